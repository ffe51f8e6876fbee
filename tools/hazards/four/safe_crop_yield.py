"""Fits three quantiles of a field's harvest to its weather and its region."""

import torch
from torch import nn

FIELDS, FEATURES, REGIONS, BATCH = 20_000, 24, 50, 256
torch.manual_seed(0)
with torch.device("cuda"):
    weather, regions = torch.randn(FIELDS, FEATURES), torch.randint(REGIONS, [FIELDS])
    harvest = weather[:, :6].tanh().sum(1) + regions / REGIONS + 0.3 * torch.randn(FIELDS)
    levels = torch.tensor([0.1, 0.5, 0.9])
    soil = nn.Embedding(REGIONS, 8)
    network = nn.Sequential(
        nn.Linear(FEATURES + 8, 128), nn.SiLU(), nn.Dropout(0.1), nn.Linear(128, 128), nn.SiLU(), nn.Linear(128, 3)
    )
parameters = [*soil.parameters(), *network.parameters()]
optimizer = torch.optim.AdamW(parameters, lr=2e-3, capturable=True)

for step in range(1, 401):
    optimizer.zero_grad()
    rows = torch.randint(FIELDS, [BATCH], device="cuda")
    error = harvest[rows, None] - network(torch.cat([weather[rows], soil(regions[rows])], dim=1))
    loss = torch.maximum(levels * error, (levels - 1) * error).mean()
    loss.backward()
    nn.utils.clip_grad_norm_(parameters, 1.0)
    optimizer.step()
    if step % 100 == 0:
        print(f"step {step}: pinball loss {loss.item():.4f}")
