"""Listens to a night's recording window by window, and adds up how likely each species is to have sung."""

import torch
from torch import nn

WINDOWS, HOP, WINDOW, BANDS, SPECIES = 500, 2048, 4096, 40, 30
torch.manual_seed(0)
with torch.device("cuda"):
    recording = 0.1 * torch.randn(WINDOWS * HOP + WINDOW)
    cursor, taper = torch.arange(WINDOW), torch.hann_window(256)
    filters = (1 - (torch.arange(129) - torch.linspace(2, 126, BANDS)[:, None]).abs() / 3).clamp(min=0)
    encoder = nn.Sequential(nn.Conv1d(BANDS, 64, 5), nn.GELU(), nn.Conv1d(64, 64, 3, stride=2), nn.GELU())
    cell, head = nn.GRUCell(64, 96), nn.Linear(96, SPECIES)
    memory, background, heard = torch.zeros(1, 96), torch.ones(BANDS, 1), torch.zeros(SPECIES)

with torch.inference_mode():
    for _ in range(WINDOWS):
        spectrum = torch.stft(recording[cursor], 256, 128, window=taper, center=False, return_complex=True)
        energy = filters @ spectrum.abs().square()
        background.lerp_(energy.mean(1, keepdim=True), 0.05)
        features = encoder(torch.log1p(energy / background)[None]).amax(2)
        memory.copy_(cell(features, memory))
        heard += head(memory)[0].sigmoid()
        cursor += HOP
print(f"the commonest species are {heard.topk(3).indices.tolist()}")
