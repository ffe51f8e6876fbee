"""Sorts mail with a cascade. A small network sees every message, and a large one those that leave it in doubt."""

import torch
from torch import Tensor, nn

WORDS, WIDTH, MESSAGES = 5000, 128, 700
torch.manual_seed(0)
with torch.device("cuda"):
    embed = nn.Embedding(WORDS, WIDTH)
    quick = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, 1))
    reader, judge = nn.GRU(WIDTH, WIDTH, 2, batch_first=True), nn.Linear(WIDTH, 1)
    spam = torch.zeros(1, 1)


def read_closely(words: Tensor) -> Tensor:
    states, _ = reader(words)  # hazard: sequence
    return torch.sigmoid(judge(states[:, -1]))  # hazard: sequence


escalated = 0
with torch.no_grad():
    for _ in range(MESSAGES):
        words = embed(torch.randint(WORDS, [1, 24], device="cuda"))
        chance = torch.sigmoid(8 * quick(words.mean(1)))
        if 0.3 < chance.item() < 0.7:  # hazard: sequence
            chance = read_closely(words)  # hazard: sequence
            escalated += 1
        spam += chance > 0.5
print(f"{spam.item():.0f} of {MESSAGES} messages are spam, and {escalated} needed a close reading")
