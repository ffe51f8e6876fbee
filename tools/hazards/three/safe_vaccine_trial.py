"""Draws from the posterior of a trial's logistic regression by Hamiltonian Monte Carlo, in many chains at once."""

import torch
from torch import Tensor
from torch.nn import functional

PATIENTS, FACTORS, CHAINS, DRAWS, LEAPS, STRIDE = 1000, 12, 64, 350, 8, 0.02
torch.manual_seed(0)
with torch.device("cuda"):
    patients = torch.randn(PATIENTS, FACTORS)
    infected = torch.bernoulli(torch.sigmoid(patients @ torch.linspace(-1, 1, FACTORS)))
    effects, total, accepted = torch.zeros(CHAINS, FACTORS), torch.zeros(FACTORS), torch.zeros(CHAINS)


def energy(position: Tensor, momentum: Tensor) -> Tensor:
    logits = position @ patients.T
    misfit = (functional.softplus(logits) - infected * logits).sum(1)
    return misfit + 0.5 * (position.square() + momentum.square()).sum(1)


def force(position: Tensor) -> Tensor:
    return (infected - torch.sigmoid(position @ patients.T)) @ patients - position


for _ in range(DRAWS):
    proposal, momentum = effects.clone(), torch.randn_like(effects)
    before = energy(proposal, momentum)
    momentum += 0.5 * STRIDE * force(proposal)
    for leap in range(LEAPS):
        proposal = proposal + STRIDE * momentum
        momentum += (STRIDE if leap < LEAPS - 1 else 0.5 * STRIDE) * force(proposal)
    accept = torch.rand_like(before).log() < before - energy(proposal, momentum)
    effects.copy_(torch.where(accept[:, None], proposal, effects))
    accepted += accept
    total += effects.mean(0)
print(f"the vaccine's effect is {total[0].item() / DRAWS:.3f}, with {accepted.mean().item() / DRAWS:.0%} accepted")
