"""Learns discrete codes for word vectors through a Gumbel softmax, whose temperature falls as it trains."""

import math
from typing import Any

import torch
from torch import nn
from torch.nn import functional

BOOKS, CODES, WIDTH = 8, 16, 300
torch.manual_seed(0)
vectors = torch.randn(20_000, WIDTH, device="cuda")
encoder = nn.Sequential(nn.Linear(WIDTH, 256), nn.Tanh(), nn.Linear(256, BOOKS * CODES)).cuda()
decoder = nn.Sequential(nn.Linear(BOOKS * CODES, 256), nn.GELU(), nn.Linear(256, WIDTH)).cuda()
optimizer = torch.optim.SGD([*encoder.parameters(), *decoder.parameters()], lr=0.05, momentum=0.9)

for step in range(700):
    temperature = 2 * math.exp(-0.003 * step)  # hazard: value
    batch = vectors[torch.randint(len(vectors), [128], device="cuda")]
    scores = encoder(batch).view(-1, BOOKS, CODES)
    codes = functional.gumbel_softmax(scores, tau=temperature)  # hazard: value
    usage = scores.softmax(2).mean(0)
    loss: Any = functional.mse_loss(decoder(codes.flatten(1)), batch) + 0.01 * (usage * usage.log()).sum()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 100 == 0:
        print(f"step {step}: loss {loss.item():.4f}")
