"""Trains a physics-informed network for the sag of a loaded beam, at new random points in each step."""

import torch
from torch import Tensor, nn

torch.manual_seed(0)
network = nn.Sequential(nn.Linear(1, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 1)).cuda()
optimizer = torch.optim.Adam(network.parameters(), lr=2e-3, capturable=True)
supports = torch.tensor([[0.0], [1.0]], device="cuda")


def derivative(y: Tensor, x: Tensor) -> Tensor:
    return torch.autograd.grad(y.sum(), x, create_graph=True)[0]


def train_step() -> Tensor:
    x = torch.rand(512, 1, device="cuda", requires_grad=True)
    curvature = derivative(derivative(network(x), x), x)
    moment = 4 * x * (1 - x)
    loss = (curvature + moment).square().mean() + 10 * network(supports).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.detach()


for step in range(300):
    loss = train_step()
    if step % 100 == 0:
        print(f"step {step}: loss {loss.item():.5f}")
print(f"the middle sags by {network(supports.mean(0)).item():.4f}")
