"""Composes a melody note by note, and appends each note's keys and values to those of the notes before it."""

import torch
from torch import nn

LAYERS, WIDTH, HEADS, NOTES = 4, 192, 6, 128
torch.manual_seed(0)
with torch.device("cuda"):
    embed, head, norm = nn.Embedding(NOTES, WIDTH), nn.Linear(WIDTH, NOTES), nn.LayerNorm(WIDTH)
    mixers = [nn.Linear(WIDTH, 3 * WIDTH) for _ in range(LAYERS)]
    feeds = [nn.Sequential(nn.Linear(WIDTH, 512), nn.GELU(), nn.Linear(512, WIDTH)) for _ in range(LAYERS)]
    keys = [torch.zeros(HEADS, 1, WIDTH // HEADS) for _ in range(LAYERS)]
    values = [torch.zeros(HEADS, 1, WIDTH // HEADS) for _ in range(LAYERS)]
    note = torch.tensor([60])

melody = []
with torch.no_grad():
    for _ in range(600):
        x = embed(note)
        for layer in range(LAYERS):
            query, key, value = mixers[layer](norm(x)).view(3, HEADS, 1, -1)
            keys[layer] = torch.cat([keys[layer], key], 1)  # hazard: shape
            values[layer] = torch.cat([values[layer], value], 1)  # hazard: shape
            attention = (query @ keys[layer].mT / (WIDTH // HEADS) ** 0.5).softmax(2)  # hazard: shape
            x = x + (attention @ values[layer]).view(1, WIDTH)  # hazard: shape
            x = x + feeds[layer](norm(x))
        scores = head(norm(x))
        note.copy_((scores - torch.empty_like(scores).exponential_().log()).argmax(1))
        melody.append(note.item())
print(melody[:24])
