import torch
from models import mlp
from stopwatch import report, steps

model = mlp().requires_grad_(False)
x, chance = torch.randn(32, 64, device="cuda"), torch.tensor(0.3, device="cuda")


def advance() -> None:
    x.add_(model(x), alpha=0.001)
    chance.copy_(3.9 * chance * (1 - chance))


def correct() -> None:
    x.sub_(x.tanh().mean(0), alpha=0.01)


advance()
correct()
for _ in steps(800):
    advance()
    if chance.item() > 0.9:
        correct()
report(x)
