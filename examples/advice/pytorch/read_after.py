import torch
from models import mlp
from stopwatch import report, steps

model = mlp().requires_grad_(False)
x = torch.randn(32, 64, device="cuda")
weights = torch.randn(2048, 2048, device="cuda") / 2048
total = torch.zeros((), device="cuda")
for _ in steps(500):
    total += model(x).sum() + (weights @ weights).trace()
report(total)
