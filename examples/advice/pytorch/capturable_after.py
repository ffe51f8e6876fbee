import torch
from models import mlp
from stopwatch import report, steps

torch.cuda.set_stream(torch.cuda.Stream())
model = mlp()
optimiser = torch.optim.AdamW(model.parameters(), lr=torch.tensor(1e-4, device="cuda"), capturable=True)
scheduler = torch.optim.lr_scheduler.ExponentialLR(optimiser, 0.99)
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
    scheduler.step()
report(model(x))
