"""Classifies signals with a small network, and asks a larger one whenever the small one is unsure."""

from typing import Any

import torch
from torch import nn


def network(width: int, depth: int) -> Any:
    sizes = [8] + (depth - 1) * [width]
    layers = [nn.Sequential(nn.Conv1d(n, width, 5, padding=2), nn.GroupNorm(4, width), nn.GELU()) for n in sizes]
    return nn.Sequential(*layers, nn.Flatten(), nn.LayerNorm(64 * width), nn.Linear(64 * width, 5)).cuda()


torch.manual_seed(0)
small, large = network(32, 6), network(64, 10)
totals = torch.zeros(1, 5, device="cuda")
referred = 0
with torch.no_grad():
    for _ in range(700):
        signal = torch.randn(1, 8, 64, device="cuda")
        chances = small(signal).softmax(1)
        if chances.max().item() < 0.32:  # hazard: sequence
            chances = large(signal).softmax(1)  # hazard: sequence
            referred += 1
        totals += chances
print(f"{referred} signals were referred; totals {totals.round().tolist()}")
