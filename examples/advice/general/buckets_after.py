import torch
from models import mlp
from stopwatch import report, steps

torch.cuda.set_stream(torch.cuda.Stream())
model = mlp().requires_grad_(False)
tokens = torch.randn(256, 64, device="cuda")
total = torch.zeros(64, device="cuda")
mask = torch.zeros(256, 1, device="cuda")
model(tokens)
graphs = {}
for bucket in 128, 256:
    graphs[bucket] = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graphs[bucket]):
        total += (model(tokens[:bucket]) * mask[:bucket]).sum(0)
for i in steps(1000):
    length = 32 + 16 * (i * i % 13)
    mask.zero_()[:length].fill_(1)
    graphs[128 if length <= 128 else 256].replay()
    torch.cuda.synchronize()
report(total)
