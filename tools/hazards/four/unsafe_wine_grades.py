"""Trains a classifier of wines from their spectra, with a cosine schedule for the learning rate."""

import torch
from torch import nn
from torch.nn import functional

WINES, BANDS, GRADES, STEPS = 8000, 120, 6, 400
torch.manual_seed(0)
with torch.device("cuda"):
    spectra = torch.randn(WINES, BANDS)
    grades = (spectra @ torch.randn(BANDS, GRADES)).argmax(1)
    model = nn.Sequential(
        nn.Linear(BANDS, 192), nn.LayerNorm(192), nn.ReLU(), nn.Linear(192, 64), nn.ReLU(), nn.Linear(64, GRADES)
    )
optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)

for step in range(1, STEPS + 1):
    rows = torch.randint(WINES, [128], device="cuda")
    loss = functional.cross_entropy(model(spectra[rows]), grades[rows], label_smoothing=0.05)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()  # hazard: value
    schedule.step()  # hazard: value
    if step % 100 == 0:
        print(f"step {step}: loss {loss.item():.3f}")
