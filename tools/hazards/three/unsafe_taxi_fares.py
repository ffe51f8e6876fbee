"""Fits taxi fares in one pass over a table of trips that is already on the GPU."""

import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import TensorDataset

BATCH, FEATURES = 256, 16
TRIPS = 500 * BATCH
torch.manual_seed(0)
with torch.device("cuda"):
    table = torch.randn(TRIPS, FEATURES)
    trips = TensorDataset(table, 2.5 + (table[:, :2] - table[:, 2:4]).abs().sum(1, keepdim=True))
    hidden = [module for _ in range(2) for module in (nn.Linear(96, 96), nn.BatchNorm1d(96), nn.ReLU())]
    model = nn.Sequential(nn.Linear(FEATURES, 96), nn.ReLU(), *hidden, nn.Dropout(0.05), nn.Linear(96, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, nesterov=True)

for first in range(0, TRIPS, BATCH):
    features, fares = trips[first : first + BATCH]  # hazard: address
    predicted = model(features)  # hazard: address
    loss = functional.mse_loss(predicted, fares)  # hazard: address
    optimizer.zero_grad()
    loss.backward()  # hazard: address
    optimizer.step()
print(f"the last batch was off by {loss.sqrt().item():.3f}")
