import torch
from models import mlp
from stopwatch import report, steps

torch.cuda.set_stream(torch.cuda.Stream())
model = mlp()
optimiser = torch.optim.AdamW(model.parameters())
scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=301)
x, y = torch.randn(2, 32, 64, device="cuda")


def find_gradients() -> None:
    optimiser.zero_grad()
    (model(x) - y).square().mean().backward()


graph = torch.cuda.CUDAGraph()
for i in steps(300):
    if i < 3:
        find_gradients()
    else:
        if i == 3:
            with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
                find_gradients()
        graph.replay()
    optimiser.step()
    scheduler.step()
report(model(x))
