import torch
from models import mlp
from stopwatch import report, steps

torch.cuda.set_stream(torch.cuda.Stream())
model = mlp().requires_grad_(False)
x = torch.randn(32, 64, device="cuda")
rate = torch.zeros((), device="cuda")


def step() -> None:
    x.add_(rate * model(x))


graph = torch.cuda.CUDAGraph()
for i in steps(1000):
    rate.fill_(1 / (10 + i))
    if i < 3:
        step()
    else:
        if i == 3:
            with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
                step()
        graph.replay()
report(x)
