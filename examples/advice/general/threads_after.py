from concurrent.futures import ThreadPoolExecutor
from threading import Lock

import torch
from models import mlp
from stopwatch import report, tick

model = mlp().requires_grad_(False)
requests = torch.randn(800, 64).tolist()
request = torch.zeros(64, device="cuda")
model(request)
graph, lock = torch.cuda.CUDAGraph(), Lock()
with torch.cuda.graph(graph):
    reply = model(request).sum()


def handle(numbers: list[float]) -> float:
    tick()
    with lock:
        request.copy_(torch.tensor(numbers))
        graph.replay()
        return float(reply)


with ThreadPoolExecutor(4) as pool:
    replies = list(pool.map(handle, requests))
report(torch.tensor(replies))
