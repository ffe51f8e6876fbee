"""Learns a policy and two critics from logged transitions. Their target networks follow them slowly."""

import copy
from typing import Any

import torch
from torch import nn
from torch.nn import functional


def network(inputs: int, outputs: int) -> Any:
    return nn.Sequential(nn.Linear(inputs, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, outputs))


torch.manual_seed(0)
log = torch.randn(50_000, 17 + 6 + 1 + 17, device="cuda")
actor, critics = network(17, 6).append(nn.Tanh()), nn.ModuleList([network(23, 1), network(23, 1)])
online = nn.ModuleList([actor, critics]).cuda()
targets: Any = copy.deepcopy(online).requires_grad_(False)
acting, judging = (torch.optim.Adam(part.parameters(), lr=3e-4, capturable=True) for part in online)

for step in range(300):
    state, action, reward, after = log[torch.randint(len(log), [256], device="cuda")].split([17, 6, 1, 17], 1)
    with torch.no_grad():
        following = (targets[0](after) + (0.2 * torch.randn_like(action)).clamp(-0.5, 0.5)).clamp(-1, 1)
        wanted = reward + 0.99 * torch.minimum(*[critic(torch.cat([after, following], 1)) for critic in targets[1]])
    error: Any = sum(functional.mse_loss(critic(torch.cat([state, action], 1)), wanted) for critic in critics)
    judging.zero_grad()
    error.backward()
    judging.step()
    proposed = actor(state)
    worth = critics[0](torch.cat([state, proposed], 1))
    acting.zero_grad()
    (functional.mse_loss(proposed, action) - 2.5 * worth.mean() / worth.abs().mean().detach()).backward()
    acting.step()
    with torch.no_grad():
        for target, parameter in zip(targets.parameters(), online.parameters()):
            target.lerp_(parameter, 0.005)
print(f"the critics' error is {error.item():.3f}")
