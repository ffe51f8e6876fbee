"""Draws images from a diffusion model, with a schedule of noise that lies on the host."""

import math

import numpy as np
import torch
from torch import nn

STEPS = 600
torch.manual_seed(0)
betas = np.linspace(1e-4, 0.02, STEPS).tolist()
kept = np.cumprod([1 - beta for beta in betas]).tolist()
with torch.device("cuda"):
    stem, head, timing = nn.Conv2d(3, 32, 3, padding=1), nn.Conv2d(32, 3, 3, padding=1), nn.Linear(32, 32)
    blocks = [nn.Sequential(nn.GroupNorm(8, 32), nn.SiLU(), nn.Conv2d(32, 32, 3, padding=1)) for _ in range(6)]
    frequencies, images = torch.logspace(0, -3, 16), torch.randn(4, 3, 32, 32)

with torch.no_grad():
    for t in reversed(range(STEPS)):
        angles = frequencies * t  # hazard: value
        when = timing(torch.cat([angles.sin(), angles.cos()]))[:, None, None]
        x = stem(images)
        for block in blocks:
            x = x + block(x + when)
        noise = head(x)
        images -= betas[t] / math.sqrt(1 - kept[t]) * noise  # hazard: value
        images /= math.sqrt(1 - betas[t])  # hazard: value
        images += math.sqrt(betas[t]) * torch.randn_like(images)  # hazard: value
print(f"spread of the pixels {images.std().item():.2f}")
