import torch
from models import mlp
from stopwatch import report, steps

model = mlp(depth=1).requires_grad_(False)
x = torch.randn(65536, 64, device="cuda")
for _ in steps(400):
    x += 0.01 * model(x)
    torch.cuda.empty_cache()
report(x)
