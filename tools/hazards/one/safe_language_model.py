"""Trains a small causal transformer in mixed precision."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

BATCH, LENGTH, WIDTH, HEADS, WORDS = 16, 64, 128, 4, 256
torch.manual_seed(0)
text, window = torch.randint(WORDS, [200_000], device="cuda"), torch.arange(LENGTH + 1, device="cuda")
embed, places, head = nn.Embedding(WORDS, WIDTH), nn.Embedding(LENGTH, WIDTH), nn.Linear(WIDTH, WORDS)
sizes = [(WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)]
blocks: Any = nn.ModuleList(nn.ModuleList(nn.Linear(*size) for size in sizes) for _ in range(2))
model = nn.ModuleList([embed, places, blocks, head]).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, capturable=True)


def predict(tokens: Tensor) -> Any:
    x = embed(tokens) + places.weight
    for mix, project, up, down in blocks:
        query, key, value = mix(functional.layer_norm(x, [WIDTH])).unflatten(2, [3, HEADS, -1]).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, dropout_p=0.1, is_causal=True)
        x = x + project(attended.transpose(1, 2).flatten(2))
        x = x + functional.dropout(down(functional.gelu(up(functional.layer_norm(x, [WIDTH])))), 0.1)
    return head(x)


for step in range(300):
    tokens = text[torch.randint(len(text) - LENGTH, [BATCH, 1], device="cuda") + window]
    with torch.autocast("cuda", torch.bfloat16):
        loss: Any = functional.cross_entropy(predict(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    if step % 33 == 0:
        print(f"step {step}: loss {loss.item():.3f}")
