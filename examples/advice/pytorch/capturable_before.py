import torch
from models import mlp
from stopwatch import report, steps

model = mlp()
optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4)
scheduler = torch.optim.lr_scheduler.ExponentialLR(optimiser, 0.99)
x, y = torch.randn(2, 32, 64, device="cuda")


def step() -> None:
    optimiser.zero_grad()
    (model(x) - y).square().mean().backward()
    optimiser.step()


for i in steps(300):
    step()
    scheduler.step()
report(model(x))
