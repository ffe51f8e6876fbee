"""Trains a convolutional network in mixed precision to measure the ellipticity of simulated galaxies."""

import torch
from torch import nn
from torch.nn import functional

BATCH, SIDE = 64, 32
torch.manual_seed(0)


def block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, 2, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


model = nn.Sequential(block(1, 16), block(16, 32), block(32, 32), nn.Flatten(), nn.Linear(512, 2)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.005, momentum=0.9, nesterov=True, weight_decay=1e-4)
axis = torch.linspace(-3, 3, SIDE, device="cuda")
y, x = torch.meshgrid(axis, axis, indexing="ij")
total = torch.zeros([], device="cuda")


def simulate() -> tuple[torch.Tensor, torch.Tensor]:
    shear = torch.rand(BATCH, 2, device="cuda") - 0.5
    plus, cross = shear[:, :, None, None].unbind(1)
    light = torch.exp(-((1 - plus) * x * x + (1 + plus) * y * y - 2 * cross * x * y))
    return (light + 0.05 * torch.randn_like(light)).unsqueeze(1), shear


for step in range(1, 251):
    images, truth = simulate()
    optimizer.zero_grad()
    with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
        measured = model(images)
    loss = functional.smooth_l1_loss(measured.float(), truth)
    loss.backward()
    optimizer.step()
    total += loss.detach()
    if step % 50 == 0:
        print(f"step {step}: mean loss {total.item() / 50:.5f}")
        total.zero_()
