import torch
from models import mlp
from stopwatch import report, steps

model = mlp().requires_grad_(False)
tokens = torch.randn(256, 64, device="cuda")
total = torch.zeros(64, device="cuda")
for i in steps(1000):
    total += model(tokens if i < 999 else tokens[:40]).sum(0)
    torch.cuda.synchronize()
report(total)
