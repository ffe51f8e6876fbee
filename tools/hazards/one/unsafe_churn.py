"""Trains a classifier of customers on batches that a DataLoader makes anew."""

from typing import Any

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)
customers = torch.randn(12_800, 40)
data = TensorDataset(customers, (customers[:, :3].sum(1, keepdim=True) > 0).float())
loader = DataLoader(data, batch_size=64, shuffle=True, pin_memory=True)
hidden = [nn.Sequential(nn.Linear(n, 128), nn.BatchNorm1d(128), nn.ReLU()) for n in (40, 128, 128)]
model = nn.Sequential(*hidden, nn.Linear(128, 1)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)

for epoch in range(2):
    for features, left in loader:
        features, left = features.cuda(non_blocking=True), left.cuda(non_blocking=True)  # hazard: address
        scores = model(features)  # hazard: address
        loss: Any = nn.functional.binary_cross_entropy_with_logits(scores, left)  # hazard: address
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch}: loss {loss.item():.3f}")
