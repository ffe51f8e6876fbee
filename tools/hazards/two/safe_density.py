"""Fits a normalising flow of affine couplings to a table of measurements."""

import torch
from torch import nn

COLUMNS, HALF = 12, 6
torch.manual_seed(0)
with torch.device("cuda"):
    table = (torch.randn(30_000, COLUMNS) @ torch.randn(COLUMNS, COLUMNS) / 3).tanh()
    couplings = nn.ModuleList(nn.Sequential(nn.Linear(HALF, 96), nn.SiLU(), nn.Linear(96, COLUMNS)) for _ in range(5))
    orders = [torch.randperm(COLUMNS) for _ in couplings]
optimizer = torch.optim.RMSprop(couplings.parameters(), lr=3e-4, capturable=True)

losses = []
for step in range(300):
    x = table[torch.randint(len(table), [256], device="cuda")]
    x = x + 0.01 * torch.randn_like(x)
    volume = torch.zeros(len(x), device="cuda")
    for coupling, order in zip(couplings, orders):
        kept, changed = x.index_select(1, order).chunk(2, 1)
        scale, shift = coupling(kept).chunk(2, 1)
        scale = scale.tanh()
        x = torch.cat([kept, changed * scale.exp() + shift], 1)
        volume = volume + scale.sum(1)
    loss = (0.5 * x.square().sum(1) - volume).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
print(f"the loss fell from {losses[0]:.2f} to {losses[-1]:.2f}")
