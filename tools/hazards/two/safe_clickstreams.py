"""Fits a hidden Markov model to visits to a web site, by expectation and maximisation on one batch after another."""

import torch
from torch.nn import functional

MOODS, PAGES, CLICKS = 12, 60, 16
torch.manual_seed(0)
with torch.device("cuda"):
    visits = torch.randint(PAGES, [40_000, CLICKS])
    moves, views = torch.randn(MOODS, MOODS).softmax(1), torch.randn(PAGES, MOODS).softmax(0)

for step in range(500):
    pages = visits[torch.randint(len(visits), [256], device="cuda")].T
    evidence = views[pages]
    forward = [functional.normalize(evidence[0], 1)]
    for click in range(1, CLICKS):
        forward.append(functional.normalize(forward[-1] @ moves * evidence[click], 1))
    backward = [torch.ones_like(forward[0])]
    for click in range(CLICKS - 1, 0, -1):
        backward.insert(0, functional.normalize(backward[0] * evidence[click] @ moves.T, 1))
    before, after = torch.stack(forward), torch.stack(backward)
    moods = functional.normalize(before * after, 1, dim=2)
    changes = before[:-1, :, :, None] * moves * (evidence * after)[1:, :, None]
    changes = (changes / changes.sum([2, 3], keepdim=True)).sum([0, 1])
    counts = torch.full_like(views, 0.01).index_add_(0, pages.flatten(), moods.flatten(0, 1))
    moves.lerp_(changes / changes.sum(1, keepdim=True), 0.1)
    views.lerp_(counts / counts.sum(0), 0.1)
print(f"a mood lasts with a chance of {moves.diagonal().mean().item():.3f}")
