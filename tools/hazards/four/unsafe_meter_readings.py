"""Trains an autoencoder on days of electricity use, in batches cut from a table that is held on the GPU."""

import torch
from torch import nn
from torch.nn import functional

BATCH, BATCHES, SLOTS, EPOCHS = 128, 100, 96, 4
torch.manual_seed(0)
with torch.device("cuda"):
    days = functional.softplus(torch.randn(BATCH * BATCHES, 5) @ torch.randn(5, SLOTS))
    model = nn.Sequential(
        nn.Linear(SLOTS, 64), nn.ELU(), nn.Linear(64, 8), nn.Linear(8, 64), nn.ELU(), nn.Linear(64, SLOTS)
    )
optimizer = torch.optim.RMSprop(model.parameters(), lr=1e-3, capturable=True)

for epoch in range(EPOCHS):
    for batch in days.split(BATCH):  # hazard: address
        rebuilt = model(batch)  # hazard: address
        loss = functional.mse_loss(rebuilt, batch)  # hazard: address
        optimizer.zero_grad()
        loss.backward()  # hazard: address
        optimizer.step()
    print(f"epoch {epoch}: loss {loss.item():.4f}")
