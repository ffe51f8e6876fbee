"""Learns which twelve of a building's thermometers predict all the rest, with a selection that hardens as it cools."""

import torch
from torch import nn
from torch.nn import functional

HOURS, SENSORS, KEPT, STEPS = 5000, 160, 12, 400
torch.manual_seed(0)
with torch.device("cuda"):
    readings = torch.randn(HOURS, 8) @ torch.randn(8, SENSORS) / 3 + 0.1 * torch.randn(HOURS, SENSORS)
    preference = nn.Parameter(torch.zeros(KEPT, SENSORS))
    decoder = nn.Sequential(nn.Linear(KEPT, 96), nn.LeakyReLU(), nn.Linear(96, SENSORS))
optimizer = torch.optim.Adam([preference, *decoder.parameters()], lr=0.01, capturable=True)

for step in range(STEPS):
    temperature = 5 * 0.02 ** (step / STEPS)  # hazard: value
    batch = readings[torch.randint(HOURS, [128], device="cuda")]
    selection = functional.gumbel_softmax(preference, tau=temperature)  # hazard: value
    loss = functional.mse_loss(decoder(batch @ selection.T), batch)
    optimizer.zero_grad()
    loss.backward()  # hazard: value
    optimizer.step()
print(f"sensors {sorted(preference.argmax(1).tolist())} leave an error of {loss.item():.3f}")
