"""Trains a small U-Net to find pores in weld radiographs, in mixed precision, with each update in one CUDA graph."""

import sys
import time

import torch
from torch import nn
from torch.nn import functional

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
STEPS = 100 if EAGER else 600
IMAGES, BATCH, SIDE, EXPOSURES, WIDTH = 512, 32, 64, 8, 32
LOG_EVERY = 50


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.first_norm = nn.BatchNorm2d(outputs)
        self.second = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.second_norm = nn.BatchNorm2d(outputs)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        image = self.first(image)
        image = functional.relu(self.first_norm(image))
        image = self.second(image)
        return functional.relu(self.second_norm(image))


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = Block(EXPOSURES, WIDTH)
        self.bottom = Block(WIDTH, 2 * WIDTH)
        self.up = Block(3 * WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, 1)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        fine = self.down(image)
        coarse = self.bottom(functional.max_pool2d(fine, 2))
        coarse = functional.interpolate(coarse, scale_factor=2.0)
        features = self.up(torch.cat([fine, coarse], dim=1))
        return self.head(features.permute(0, 2, 3, 1)).squeeze(3)


def segmentation_loss(logits: torch.Tensor, pores: torch.Tensor) -> torch.Tensor:
    entropy = functional.binary_cross_entropy_with_logits(logits, pores)
    found = torch.sigmoid(logits)
    overlap = (found * pores).sum(dim=(1, 2))
    area = found.sum(dim=(1, 2)) + pores.sum(dim=(1, 2))
    dice = (2.0 * overlap + 1.0) / (area + 1.0)
    return entropy + 1.0 - dice.mean()


def make_radiographs() -> tuple[torch.Tensor, torch.Tensor]:
    # A bright seam with one dark pore, in several noisy exposures.
    axis = torch.linspace(-1.0, 1.0, SIDE, device=DEVICE)
    x, y, size = torch.rand(3, IMAGES, 1, 1, device=DEVICE)
    distance = torch.hypot(axis[None, :] - 1.6 * (x - 0.5), axis[:, None] - 0.6 * (y - 0.5))
    pores = (distance < 0.06 + 0.12 * size).float()
    clean = torch.exp(-4.0 * axis[:, None] ** 2) - 0.4 * pores
    return clean[:, None] + 0.5 * torch.randn(IMAGES, EXPOSURES, SIDE, SIDE, device=DEVICE), pores


def main() -> None:
    torch.manual_seed(0)
    radiographs, labels = make_radiographs()
    order = torch.randint(IMAGES, (STEPS, BATCH), device=DEVICE)
    model = UNet().to(DEVICE, memory_format=torch.channels_last)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9, weight_decay=1e-4, nesterov=True)
    images = radiographs[:BATCH].clone(memory_format=torch.channels_last)
    pores = labels[:BATCH].clone()

    def update() -> torch.Tensor:
        optimiser.zero_grad(set_to_none=True)
        with torch.autocast(DEVICE, dtype=torch.bfloat16, cache_enabled=False):
            logits = model(images)
        loss = segmentation_loss(logits.float(), pores)
        loss.backward()
        optimiser.step()
        return loss.detach()

    side_stream = torch.cuda.Stream()
    side_stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side_stream):
        for _ in range(3):
            update()
    torch.cuda.current_stream().wait_stream(side_stream)

    if not EAGER:
        graph = torch.cuda.CUDAGraph()
        optimiser.zero_grad(set_to_none=True)
        with torch.cuda.graph(graph):
            loss = update()

    def train(steps: int) -> list[float]:
        log = []
        for step in range(steps):
            images.copy_(radiographs[order[step]])
            pores.copy_(labels[order[step]])
            if EAGER:
                latest = update()
            else:
                graph.replay()
                latest = loss
            if (step + 1) % LOG_EVERY == 0:
                log.append(latest.item())
        torch.cuda.synchronize()
        return log

    train(5)
    start = time.perf_counter_ns()
    losses = train(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {sum(losses) / len(losses):.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
