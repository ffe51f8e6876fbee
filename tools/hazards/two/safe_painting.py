"""Paints a photograph in the style of another picture, by optimising its pixels against a fixed network."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

torch.manual_seed(0)
photograph, artwork = torch.rand(2, 1, 3, 96, 96, device="cuda")
stages = [
    nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.AvgPool2d(2)).cuda().requires_grad_(False)
    for inputs, outputs in [(3, 32), (32, 64), (64, 128), (128, 128)]
]


def describe(x: Tensor) -> tuple[Tensor, list[Tensor]]:
    grams = []
    for stage in stages:
        x = stage(x)
        features = x[0].flatten(1)
        grams.append(features @ features.T / features.shape[1])
    return x, grams


content, styles = describe(photograph)[0], describe(artwork)[1]
canvas = photograph.clone().requires_grad_()
optimizer = torch.optim.Adam([canvas], lr=0.02, capturable=True)
for step in range(500):
    features, grams = describe(canvas)
    roughness = canvas.diff(dim=2).abs().mean() + canvas.diff(dim=3).abs().mean()
    style = sum(functional.mse_loss(gram, wanted) for gram, wanted in zip(grams, styles))
    loss: Any = functional.mse_loss(features, content) + 1e4 * style + 1e-3 * roughness
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    with torch.no_grad():
        canvas.clamp_(0, 1)
print(f"loss {loss.item():.6f}")
