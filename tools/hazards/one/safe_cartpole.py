"""A policy balances 1,024 poles that are simulated on the GPU, and fills a ring of experience."""

import torch
from torch import nn

POLES, RING, DT = 1024, 128, 0.02
torch.manual_seed(0)
with torch.device("cuda"):
    policy = nn.Sequential(nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 1), nn.Sigmoid())
    state, experience = 0.1 * torch.rand(POLES, 4) - 0.05, torch.zeros(RING, POLES, 6)
    slot, falls = torch.tensor([0]), torch.tensor(0)

with torch.no_grad():
    for step in range(1, 901):
        action = torch.bernoulli(policy(state)[:, 0])
        _, speed, angle, spin = state.unbind(1)
        sine, cosine = angle.sin(), angle.cos()
        push = (20 * action - 10 + 0.05 * spin**2 * sine) / 1.1
        turn = (9.8 * sine - cosine * push) / (0.5 * (4 / 3 - 0.1 * cosine**2 / 1.1))
        moved = state + DT * torch.stack([speed, push - 0.05 * turn * cosine / 1.1, spin, turn], 1)
        fallen = (moved[:, 0].abs() > 2.4) | (moved[:, 2].abs() > 0.21)
        experience.index_copy_(0, slot, torch.cat([state, action[:, None], fallen[:, None].float()], 1)[None])
        slot.add_(1).remainder_(RING)
        state.copy_(torch.where(fallen[:, None], 0.1 * torch.rand_like(state) - 0.05, moved))
        falls += fallen.sum()
        if step % 128 == 0:
            print(f"step {step}: an episode lasts {step * POLES / falls.item():.1f} steps")
