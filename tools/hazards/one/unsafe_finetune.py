"""Trains a residual perceptron with SGD, at a rate that falls along a cosine."""

from typing import Any

import torch
from torch import nn

STEPS = 500
torch.manual_seed(0)
features, labels = torch.randn(5000, 192, device="cuda"), torch.randint(20, [5000], device="cuda")
blocks = nn.ModuleList(nn.Sequential(nn.LayerNorm(192), nn.Linear(192, 192), nn.GELU()) for _ in range(5)).cuda()
head = nn.Linear(192, 20).cuda()
optimizer = torch.optim.SGD([*blocks.parameters(), *head.parameters()], lr=0.05, momentum=0.9)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)

for step in range(STEPS):
    chosen = torch.randint(len(features), [96], device="cuda")
    x = features[chosen]
    for block in blocks:
        x = x + block(x)
    loss: Any = nn.functional.cross_entropy(head(x), labels[chosen])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()  # hazard: value
    schedule.step()
    if step % 40 == 0:
        print(f"step {step}: loss {loss.item():.3f}")
