import torch
from models import mlp
from stopwatch import report, steps

torch.cuda.set_stream(torch.cuda.Stream())
model = mlp().requires_grad_(False)
data = torch.randn(1000, 32, 64, device="cuda")
total = torch.zeros_like(data[0])
batch = torch.empty_like(data[0])


def step(batch: torch.Tensor) -> None:
    total.add_(model(batch))


graph = torch.cuda.CUDAGraph()
for i in steps(1000):
    batch.copy_(data[i])
    if i < 3:
        step(batch)
    else:
        if i == 3:
            with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
                step(batch)
        graph.replay()
report(total)
