import torch
from models import mlp
from stopwatch import report, steps

model = mlp().requires_grad_(False)
x = torch.randn(32, 64, device="cuda")


def step(rate: float) -> None:
    x.add_(rate * model(x))


for i in steps(1000):
    step(1 / (10 + i))
report(x)
