"""Serves forty customers from one network. Each request runs with the low-rank adapters of its own customer."""

import random

import torch
from torch import nn
from torch.nn import functional

CUSTOMERS, LAYERS, WIDTH, RANK = 40, 10, 256, 8
torch.manual_seed(0)
random.seed(0)
with torch.device("cuda"):
    embed, head = nn.Embedding(8000, WIDTH), nn.Linear(WIDTH, 12)
    layers = [nn.Linear(WIDTH, WIDTH) for _ in range(LAYERS)]
    adapters = [
        [(0.05 * torch.randn(WIDTH, RANK), 0.05 * torch.randn(RANK, WIDTH)) for _ in layers] for _ in range(CUSTOMERS)
    ]

intents = []
with torch.no_grad():
    for _ in range(700):
        adapter = adapters[random.randrange(CUSTOMERS)]  # hazard: address
        x = embed(torch.randint(8000, [32], device="cuda"))
        for layer, (down, up) in zip(layers, adapter):  # hazard: address
            normal = functional.layer_norm(x, [WIDTH])
            correction = normal @ down @ up  # hazard: address
            x = x + functional.gelu(layer(normal) + correction)
        intents.append(int(head(x.mean(0)).argmax()))
print(f"{len(set(intents))} different intents")
