"""Tracks a submarine with a particle filter, from its recorded distances to four buoys."""

import torch

PARTICLES, PINGS, NOISE = 8192, 600, 0.5
torch.manual_seed(0)
with torch.device("cuda"):
    buoys = torch.tensor([[-30.0, -30], [-30, 30], [30, -30], [30, 30]])
    angles = torch.linspace(0, 5, PINGS)
    course = 20 * torch.stack([angles.cos(), angles.sin()], 1)
    recorded = (course[:, None] - buoys).norm(dim=2) + NOISE * torch.randn(PINGS, len(buoys))
    positions, velocities = course[0] + torch.randn(PARTICLES, 2), 0.2 * torch.randn(PARTICLES, 2)
    comb = torch.arange(PARTICLES) / PARTICLES
    track = torch.zeros(PINGS, 2)
    ping = torch.zeros(1, dtype=torch.long)


def predict() -> None:
    velocities.add_(torch.randn_like(velocities), alpha=0.02)
    positions.add_(velocities)


def correct() -> None:
    misses = (positions[:, None] - buoys).norm(dim=2) - recorded.index_select(0, ping)
    weights = torch.softmax(-0.5 * (misses / NOISE).square().sum(1), 0)
    track.index_copy_(0, ping, weights[None] @ positions)
    teeth = comb + torch.rand(1, device="cuda") / PARTICLES
    survivors = torch.searchsorted(weights.cumsum(0), teeth).clamp_(max=PARTICLES - 1)
    positions.copy_(positions[survivors])
    velocities.copy_(velocities[survivors])
    ping.add_(1)


for _ in range(PINGS):
    predict()
    correct()
print(f"the track is off by {(track - course).norm(dim=1).mean().item():.3f} on average")
