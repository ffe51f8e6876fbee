import torch
from models import mlp
from stopwatch import report, steps

model = mlp()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
x, y = torch.randn(2, 32, 64, device="cuda")


def step() -> None:
    optimiser.zero_grad()
    (model(x) - y).square().mean().backward()
    optimiser.step()


for i in steps(300):
    step()
report(model(x))
