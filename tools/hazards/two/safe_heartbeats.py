"""Learns to describe heartbeats without labels, by matching two distorted views of each recording."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

BATCH, SAMPLES = 64, 256
torch.manual_seed(0)
with torch.device("cuda"):
    recordings, times, pairs = torch.randn(4000, 2, 2 * SAMPLES), torch.arange(SAMPLES), torch.arange(BATCH)
    stages = [nn.Sequential(nn.Conv1d(n, 64, 7, 2, 3), nn.BatchNorm1d(64), nn.ReLU()) for n in (2, 64, 64)]
    model = nn.Sequential(*stages, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(64, 32))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True, capturable=True)


def distort(batch: Tensor) -> Tensor:
    starts, gaps = torch.randint(SAMPLES, [2, BATCH, 1, 1], device="cuda")
    view = batch.gather(2, (starts + times).expand(-1, 2, -1))
    view = view * torch.empty(BATCH, 2, 1, device="cuda").uniform_(0.7, 1.3) + 0.05 * torch.randn_like(view)
    return view.masked_fill((times - gaps).abs() < 12, 0)


for step in range(400):
    batch = recordings[torch.randint(len(recordings), [BATCH], device="cuda")]
    first, second = functional.normalize(model(torch.cat([distort(batch), distort(batch)]))).chunk(2)
    likeness = first @ second.T / 0.1
    loss: Any = (functional.cross_entropy(likeness, pairs) + functional.cross_entropy(likeness.T, pairs)) / 2
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    if step % 80 == 0:
        print(f"step {step}: loss {loss.item():.3f}")
