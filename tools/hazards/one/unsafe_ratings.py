"""Learns users' ratings of films under Adam as it comes, which counts its steps on the host."""

from typing import Any

import torch
from torch import nn

USERS, FILMS, RATINGS = 2000, 1500, 50_000
torch.manual_seed(0)
users, films = torch.randint(USERS, [RATINGS], device="cuda"), torch.randint(FILMS, [RATINGS], device="cuda")
stars = torch.randint(1, 6, [RATINGS], device="cuda").float()
tastes, traits = nn.Embedding(USERS, 32), nn.Embedding(FILMS, 32)
judge = nn.Sequential(nn.Linear(96, 64), nn.ReLU(), nn.Dropout(0.1), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1))
model = nn.ModuleList([tastes, traits, judge]).cuda()
optimizer = torch.optim.Adam(model.parameters(), lr=2e-3)

for step in range(600):
    chosen = torch.randint(RATINGS, [512], device="cuda")
    taste, trait = tastes(users[chosen]), traits(films[chosen])
    guesses = judge(torch.cat([taste, trait, taste * trait], 1)).squeeze(1)
    loss: Any = nn.functional.mse_loss(guesses, stars[chosen])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()  # hazard: value
print(f"last loss {loss.item():.3f}")
