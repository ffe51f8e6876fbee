"""Samples tokens from a decoder whose cache has a fixed size and whose position lies on the GPU."""

import torch
from torch import nn
from torch.nn import functional

LAYERS, WIDTH, HEADS, LENGTH, WORDS = 6, 256, 4, 512, 5000
torch.manual_seed(0)
with torch.device("cuda"):
    embed, places, head = nn.Embedding(WORDS, WIDTH), nn.Embedding(LENGTH, WIDTH), nn.Linear(WIDTH, WORDS)
    sizes = [(WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)]
    layers = [[nn.Linear(*size) for size in sizes] for _ in range(LAYERS)]
    caches = torch.zeros(LAYERS, 2, 1, HEADS, LENGTH, WIDTH // HEADS)
    token, position, positions = torch.tensor([1]), torch.tensor([0]), torch.arange(LENGTH)
    answer = torch.zeros(LENGTH, dtype=torch.long)

with torch.inference_mode():
    for _ in range(500):
        x, visible = embed(token) + places(position), (positions <= position).view(1, 1, 1, -1)
        for (mix, project, up, down), (keys, values) in zip(layers, caches):
            query, key, value = mix(functional.rms_norm(x, [WIDTH])).view(3, 1, HEADS, 1, -1)
            keys.index_copy_(2, position, key)
            values.index_copy_(2, position, value)
            x = x + project(functional.scaled_dot_product_attention(query, keys, values, visible).reshape(1, WIDTH))
            x = x + down(functional.silu(up(functional.rms_norm(x, [WIDTH]))))
        scores, words = (head(x)[0] / 0.8).topk(40)
        token.copy_(words[(scores.softmax(0) / torch.empty_like(scores).exponential_()).argmax(0, keepdim=True)])
        answer.index_copy_(0, position, token)
        position += 1
print(answer[:20].tolist())
