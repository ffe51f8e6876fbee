import torch
from models import mlp
from stopwatch import report, steps

model = mlp().requires_grad_(False)
data = torch.randn(1000, 32, 64, device="cuda")
total = torch.zeros_like(data[0])


def step(batch: torch.Tensor) -> None:
    total.add_(model(batch))


for i in steps(1000):
    step(data[i])
report(total)
