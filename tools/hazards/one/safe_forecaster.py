"""Trains an LSTM on long series, twelve samples at a time, and carries its state from one stretch to the next."""

from typing import Any

import torch
from torch import nn

SERIES, STRETCH, WIDTH, STEPS = 32, 12, 64, 300
torch.manual_seed(0)
times = torch.arange(STEPS * STRETCH + 1, device="cuda")
series = torch.sin(times[:, None, None] * torch.rand(SERIES, 1, device="cuda"))
cell, head = nn.LSTMCell(1, WIDTH).cuda(), nn.Linear(WIDTH, 1).cuda()
optimizer = torch.optim.SGD([*cell.parameters(), *head.parameters()], lr=0.05, momentum=0.9)
carried, cursor = torch.zeros(2, SERIES, WIDTH, device="cuda"), times[: STRETCH + 1].clone()

for step in range(STEPS):
    stretch = series.index_select(0, cursor)
    hidden, memory = carried.clone()
    outputs = []
    for sample in stretch[:-1]:
        hidden, memory = cell(sample, (hidden, memory))
        outputs.append(hidden)
    loss: Any = nn.functional.huber_loss(head(torch.stack(outputs)), stretch[1:])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    carried.copy_(torch.stack([hidden, memory]).detach())
    cursor += STRETCH
print(f"last loss {loss.item():.4f}")
