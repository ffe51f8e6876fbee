"""Bends 512 arms of seven joints towards their targets and away from an obstacle, by differentiating their poses."""

import torch
from torch.nn import functional

ARMS, JOINTS = 512, 7
torch.manual_seed(0)
with torch.device("cuda"):
    axes, identity = functional.normalize(torch.randn(JOINTS, 3)), torch.eye(3)
    crosses = torch.linalg.cross(identity[None], axes[:, None])
    squares, links = crosses @ crosses, 0.2 * functional.normalize(torch.randn(JOINTS, 3))
    targets, obstacle = 0.3 * torch.randn(ARMS, 3), torch.tensor([0.2, 0.0, 0.3])
    angles, velocity = torch.zeros(ARMS, JOINTS, requires_grad=True), torch.zeros(ARMS, JOINTS)

for step in range(350):
    turns = identity + angles.sin()[..., None, None] * crosses + (1 - angles.cos())[..., None, None] * squares
    pose, reaches = identity.expand(ARMS, 3, 3), []
    for turn, link in zip(turns.unbind(1), links):
        pose = pose @ turn
        reaches.append(pose @ link)
    elbows = torch.stack(reaches, 1).cumsum(1)
    misses = (elbows[:, -1] - targets).square().sum(1)
    intrusion = (0.15 - (elbows - obstacle).norm(dim=2)).relu().square().sum(1)
    (gradient,) = torch.autograd.grad((misses + 10 * intrusion).sum(), angles)
    with torch.no_grad():
        velocity.mul_(0.8).sub_(gradient, alpha=0.1)
        angles.add_(velocity).clamp_(-2.8, 2.8)
    if step % 70 == 0:
        print(f"step {step}: {int((misses < 1e-4).sum())} arms are within a centimetre")
