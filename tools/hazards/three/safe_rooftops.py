"""Trains a small U-Net in mixed precision to find roofs in aerial tiles, which are all kept on the GPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class UNet(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.down, self.middle, self.up = block(3, 16), block(16, 16), block(32, 16)
        self.head = nn.Conv2d(16, 1, 1)

    def forward(self, tiles: Tensor) -> Tensor:
        fine = self.down(tiles)
        coarse = functional.interpolate(self.middle(functional.max_pool2d(fine, 2)), scale_factor=2)
        logits: Tensor = self.head(self.up(torch.cat([fine, coarse], 1)))
        return logits


torch.manual_seed(0)
roofs = functional.interpolate((torch.rand(1024, 1, 8, 8, device="cuda") < 0.3).float(), scale_factor=4)
tiles = roofs + torch.randn(1024, 3, 32, 32, device="cuda")
model = UNet().cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9, weight_decay=1e-4)
running_loss = torch.zeros([], device="cuda")

for step in range(1, 251):
    batch = torch.randint(len(tiles), [16], device="cuda")
    with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
        loss = functional.binary_cross_entropy_with_logits(model(tiles[batch]), roofs[batch])
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    running_loss.lerp_(loss.detach().float(), 0.05)
    if step % 125 == 0:
        print(f"step {step}: loss {running_loss.item():.4f}")
