"""Trains a deep model of phonemes with LayerDrop, which leaves out each block in one step of five."""

import random
from typing import Any

import torch
from torch import nn
from torch.nn import functional

WIDTH, PHONEMES = 96, 40
torch.manual_seed(0)
random.seed(0)
with torch.device("cuda"):
    spectra, phonemes = torch.randn(1000, 80, 100), torch.randint(PHONEMES, [1000, 100])
    stem, head = nn.Conv1d(80, WIDTH, 3, padding=1), nn.Conv1d(WIDTH, PHONEMES, 1)
    blocks = nn.ModuleList(
        nn.Sequential(nn.GroupNorm(1, WIDTH), nn.Conv1d(WIDTH, 2 * WIDTH, 5, padding=2), nn.GLU(1)) for _ in range(8)
    )
optimizer = torch.optim.SGD(nn.ModuleList([stem, blocks, head]).parameters(), lr=0.02)

for step in range(350):
    chosen = torch.randint(len(spectra), [16], device="cuda")
    x = stem(spectra[chosen])
    for block in blocks:  # hazard: sequence
        if random.random() > 0.2:  # hazard: sequence
            x = x + block(x)  # hazard: sequence
    loss: Any = functional.cross_entropy(head(x), phonemes[chosen])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(f"loss {loss.item():.3f}")
