import torch
from models import mlp
from stopwatch import report, steps

torch.cuda.set_stream(torch.cuda.Stream())
model = torch.compile(mlp(depth=2).requires_grad_(False))
x = torch.randn(32, 64, device="cuda")


def step() -> None:
    y = model(x)
    for _ in range(5):
        x.add_((y - x).tanh(), alpha=0.0005)


graph = torch.cuda.CUDAGraph()
for i in steps(1000):
    if i < 3:
        step()
    else:
        if i == 3:
            with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
                step()
        graph.replay()
report(x)
