import torch
from models import mlp
from stopwatch import report, steps

model = mlp().requires_grad_(False)
x = torch.randn(1, 64, device="cuda")
cache = x.clone()


def step() -> None:
    global cache
    cache = torch.cat([cache, model(x)])
    x.add_((x @ cache.T).softmax(-1) @ cache, alpha=-0.001)


for i in steps(800):
    step()
    torch.cuda.synchronize()
report(x)
