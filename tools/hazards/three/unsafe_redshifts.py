"""Learns the redshifts of galaxies from their colours, with a learning rate that follows a cosine."""

import torch
from torch import nn
from torch.nn import functional

GALAXIES, BANDS, STEPS = 50000, 9, 500
torch.manual_seed(0)
with torch.device("cuda"):
    redshifts = 2 * torch.rand(GALAXIES, 1)
    colours = torch.sin(redshifts * torch.linspace(0.5, 4, BANDS)) + 0.1 * torch.randn(GALAXIES, BANDS)
    hidden = [module for _ in range(3) for module in (nn.Linear(128, 128), nn.LayerNorm(128), nn.SiLU())]
    model = nn.Sequential(nn.Linear(BANDS, 128), *hidden, nn.Linear(128, 1))
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3, fused=True, capturable=True)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)  # hazard: value

for step in range(STEPS):
    batch = torch.randint(GALAXIES, [256], device="cuda")
    loss = functional.smooth_l1_loss(model(colours[batch]), redshifts[batch], beta=0.1)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()  # hazard: value
    schedule.step()  # hazard: value
    if step % 100 == 99:
        print(f"step {step + 1}: loss {loss.item():.4f}")
