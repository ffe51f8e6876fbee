"""Trains a network to satisfy the differential equation of a hanging cable, with a learning rate that decays."""

import torch
from torch import nn

POINTS, WEIGHT = 256, 1.5
torch.manual_seed(0)
network = nn.Sequential(nn.Linear(1, 48), nn.Tanh(), nn.Linear(48, 48), nn.Tanh(), nn.Linear(48, 1)).cuda()
rate = torch.tensor(5e-3, device="cuda")
optimizer = torch.optim.Adam(network.parameters(), lr=rate, fused=True, capturable=True)


def height_at(x: torch.Tensor) -> torch.Tensor:
    height: torch.Tensor = x * (1 - x) * network(x)
    return height


def train_step() -> torch.Tensor:
    x = torch.rand(POINTS, 1, device="cuda", requires_grad=True)
    (slope,) = torch.autograd.grad(height_at(x).sum(), x, create_graph=True)
    (curvature,) = torch.autograd.grad(slope.sum(), x, create_graph=True)
    loss = (curvature - WEIGHT * (1 + slope * slope).sqrt()).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    rate.mul_(0.99)
    return loss.detach()


for _ in range(250):
    residual = train_step()
sag = -height_at(torch.full([1, 1], 0.5, device="cuda")).item()
print(f"the cable sags by {sag:.4f}, with a residual of {residual.item():.2e}")
