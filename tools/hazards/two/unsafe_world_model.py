"""Learns how a system moves, while a second thread goes on collecting transitions from it on the same GPU."""

import threading
from typing import Any

import torch
from torch import nn

torch.manual_seed(0)
with torch.device("cuda"):
    physics, states, transitions = torch.randn(16, 16) / 4, torch.randn(256, 16), torch.zeros(8192, 32)
    model = nn.Sequential(*[nn.Sequential(nn.Linear(n, 128), nn.Mish()) for n in (16, 128, 128)], nn.Linear(128, 16))
optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)
finished = threading.Event()


def collect() -> None:
    while not finished.wait(0.002):
        after = (states @ physics).tanh() + 0.3 * torch.randn_like(states)  # hazard: threads
        slots = torch.randint(len(transitions), [len(states)], device="cuda")  # hazard: threads
        transitions[slots] = torch.cat([states, after], 1)  # hazard: threads
        states.copy_(after)  # hazard: threads


collector = threading.Thread(target=collect, daemon=True)  # hazard: threads
collector.start()  # hazard: threads
for step in range(800):
    before, after = transitions[torch.randint(len(transitions), [256], device="cuda")].chunk(2, 1)
    loss: Any = nn.functional.smooth_l1_loss(before + model(before), after)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
finished.set()
collector.join()
print(f"loss {loss.item():.4f}")
