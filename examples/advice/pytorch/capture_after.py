import torch
from models import mlp
from stopwatch import report, steps

torch.cuda.set_stream(torch.cuda.Stream())
model = mlp()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
x, y = torch.randn(2, 32, 64, device="cuda")


def step() -> None:
    optimiser.zero_grad()
    (model(x) - y).square().mean().backward()
    optimiser.step()


graph = torch.cuda.CUDAGraph()
for i in steps(300):
    if i < 3:
        step()
    else:
        if i == 3:
            with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
                step()
        graph.replay()
report(model(x))
