from concurrent.futures import ThreadPoolExecutor

import torch
from models import mlp
from stopwatch import report, tick

model = mlp().requires_grad_(False)
requests = torch.randn(800, 64).tolist()
request = torch.zeros(64, device="cuda")
model(request)


def handle(numbers: list[float]) -> float:
    tick()
    return float(model(torch.tensor(numbers, device="cuda")).sum())


with ThreadPoolExecutor(4) as pool:
    replies = list(pool.map(handle, requests))
report(torch.tensor(replies))
