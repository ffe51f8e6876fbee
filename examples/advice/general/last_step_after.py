import torch
from models import mlp
from stopwatch import report, steps

torch.cuda.set_stream(torch.cuda.Stream())
model = mlp().requires_grad_(False)
tokens = torch.randn(256, 64, device="cuda")
total = torch.zeros(64, device="cuda")
model(tokens)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    total += model(tokens).sum(0)
for i in steps(1000):
    if i < 999:
        graph.replay()
    else:
        total += model(tokens[:40]).sum(0)
    torch.cuda.synchronize()
report(total)
