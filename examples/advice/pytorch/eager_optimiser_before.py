import torch
from models import mlp
from stopwatch import report, steps

model = mlp()
optimiser = torch.optim.AdamW(model.parameters())
scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=301)
x, y = torch.randn(2, 32, 64, device="cuda")


def find_gradients() -> None:
    optimiser.zero_grad()
    (model(x) - y).square().mean().backward()


for i in steps(300):
    find_gradients()
    optimiser.step()
    scheduler.step()
report(model(x))
