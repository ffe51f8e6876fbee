"""Screens generated molecules one at a time with a continuous-filter network, and keeps the lowest energy."""

import random

import torch
from torch import nn
from torch.nn import functional

WIDTH, BASIS, ELEMENTS = 64, 16, 9
torch.manual_seed(0)
random.seed(0)
with torch.device("cuda"):
    embed, readout = nn.Embedding(ELEMENTS, WIDTH), nn.Linear(WIDTH, 1)
    interactions = [(nn.Linear(BASIS, WIDTH), nn.Linear(WIDTH, WIDTH)) for _ in range(3)]
    centres, lowest = torch.linspace(0, 6, BASIS), torch.tensor(torch.inf)


def energy_of(elements: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    distances = (positions[:, None] - positions).norm(dim=2, keepdim=True)  # hazard: shape
    basis = torch.exp(-4 * (distances - centres).square())  # hazard: shape
    state = embed(elements)  # hazard: shape
    for radial, update in interactions:
        messages = (radial(basis) * state).mean(1)  # hazard: shape
        state = state + functional.silu(update(messages))  # hazard: shape
    energy: torch.Tensor = readout(state).sum()  # hazard: shape
    return energy


with torch.no_grad():
    for _ in range(500):
        atoms = random.randint(12, 48)  # hazard: shape
        species = torch.randint(ELEMENTS, [atoms], device="cuda")  # hazard: shape
        geometry = 2 * torch.randn(atoms, 3, device="cuda")  # hazard: shape
        torch.minimum(lowest, energy_of(species, geometry), out=lowest)  # hazard: shape
print(f"the lowest energy is {lowest.item():.3f}")
