"""Trains a convolutional classifier on a data set that lies on the GPU."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

torch.manual_seed(0)
images, labels = torch.rand(6000, 1, 28, 28, device="cuda"), torch.randint(10, [6000], device="cuda")
stages = [
    nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2))
    for inputs, outputs in [(1, 16), (16, 32), (32, 64)]
]
model = nn.Sequential(*stages, nn.Flatten(), nn.Dropout(0.25), nn.Linear(576, 128), nn.ReLU(), nn.Linear(128, 10))
model.cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=1e-4)

for step in range(400):
    chosen = torch.randint(len(images), [64], device="cuda")
    batch = images[chosen]
    batch = batch + 0.05 * torch.randn_like(batch)
    optimizer.zero_grad()
    loss: Any = functional.cross_entropy(model(batch), labels[chosen])
    loss.backward()
    optimizer.step()
    if step % 50 == 0:
        print(f"step {step}: loss {loss.item():.3f}")
