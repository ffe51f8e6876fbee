import torch
from models import mlp
from stopwatch import report, steps

model = torch.compile(mlp(depth=2).requires_grad_(False), mode="reduce-overhead")
x = torch.randn(32, 64, device="cuda")


def step() -> None:
    y = model(x)
    for _ in range(5):
        x.add_((y - x).tanh(), alpha=0.0005)


for i in steps(1000):
    step()
report(x)
