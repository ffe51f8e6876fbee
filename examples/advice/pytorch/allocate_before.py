import torch
from models import mlp
from stopwatch import report, steps

model = mlp().requires_grad_(False)
x = torch.randn(8192, 64, device="cuda")
for _ in steps(150):
    x += 0.01 * model(x)
    torch.cuda.empty_cache()
report(x)
