import torch
from models import mlp
from stopwatch import report, steps

torch.cuda.set_stream(torch.cuda.Stream())
model = mlp().requires_grad_(False)
x = torch.randn(1, 64, device="cuda")
cache, position = x.repeat(801, 1), torch.ones(1, dtype=torch.long, device="cuda")
rows = torch.arange(801, device="cuda")


def step() -> None:
    cache.index_copy_(0, position, model(x))
    x.add_((x @ cache.T).masked_fill(rows > position, -torch.inf).softmax(-1) @ cache, alpha=-0.001)
    position.add_(1)


graph = torch.cuda.CUDAGraph()
for i in steps(800):
    if i < 3:
        step()
    else:
        if i == 3:
            with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
                step()
        graph.replay()
    torch.cuda.synchronize()
report(x)
