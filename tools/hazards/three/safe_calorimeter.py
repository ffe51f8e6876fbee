"""Trains a GAN to imitate the showers in a calorimeter, and keeps a moving average of the generator."""

import copy

import torch
from torch import nn
from torch.nn import functional

CELLS, NOISE, BATCH = 48, 16, 128
torch.manual_seed(0)
with torch.device("cuda"):
    generator = nn.Sequential(nn.Linear(NOISE, 128), nn.ReLU(), nn.Linear(128, CELLS), nn.Softplus())
    critic = nn.Sequential(nn.Linear(CELLS, 128), nn.LeakyReLU(0.2), nn.Dropout(0.1), nn.Linear(128, 1))
    depth = torch.linspace(0.1, 8, CELLS)
    showers = (0.5 + torch.rand(20000, 1)) * depth**2 * torch.exp(-depth)
average = copy.deepcopy(generator).requires_grad_(False)
generator_optimizer, critic_optimizer = (
    torch.optim.Adam(network.parameters(), lr=5e-4, betas=(0.5, 0.999), fused=True, capturable=True)
    for network in (generator, critic)
)

for _ in range(300):
    for _ in range(2):
        real = showers[torch.randint(len(showers), [BATCH], device="cuda")]
        with torch.no_grad():
            fake = generator(torch.randn(BATCH, NOISE, device="cuda"))
        critic_optimizer.zero_grad()
        (functional.softplus(-critic(real)) + functional.softplus(critic(fake))).mean().backward()
        critic_optimizer.step()
    generator_optimizer.zero_grad()
    functional.softplus(-critic(generator(torch.randn(BATCH, NOISE, device="cuda")))).mean().backward()
    generator_optimizer.step()
    with torch.no_grad():
        for slow, fast in zip(average.parameters(), generator.parameters()):
            slow.lerp_(fast, 0.02)
energy = average(torch.randn(1000, NOISE, device="cuda")).sum(1).mean()
print(f"a made shower has energy {energy.item():.2f}, a real one {showers.sum(1).mean().item():.2f}")
