"""Predicts which residues of a protein touch each other, for one protein after another."""

import random

import torch
from torch import nn
from torch.nn import functional

WIDTH, HEADS = 96, 4
torch.manual_seed(0)
random.seed(0)
with torch.device("cuda"):
    embed, pair = nn.Embedding(20, WIDTH), nn.Linear(WIDTH, WIDTH)
    blocks = [(nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)) for _ in range(4)]
    contacts = torch.zeros([], dtype=torch.long)

with torch.inference_mode():
    for _ in range(400):
        length = random.randint(60, 320)  # hazard: shape
        residues = torch.randint(20, [1, length], device="cuda")  # hazard: shape
        x = embed(residues)  # hazard: shape
        for attend, mix in blocks:
            heads = attend(functional.layer_norm(x, [WIDTH])).view(1, length, 3, HEADS, -1)  # hazard: shape
            query, key, value = heads.permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(query, key, value)  # hazard: shape
            x = x + functional.gelu(mix(attended.transpose(1, 2).flatten(2)))  # hazard: shape
        scores = pair(x) @ x.mT / WIDTH  # hazard: shape
        contacts += (scores + scores.mT > 0.2).sum()  # hazard: shape
print(f"{contacts.item()} contacts were predicted")
