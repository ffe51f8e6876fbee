"""Answers queries for the nearest document, on a pool of four threads."""

from concurrent.futures import ThreadPoolExecutor

import torch
from torch import nn

WORDS, WIDTH = 10_000, 128
torch.manual_seed(0)
with torch.device("cuda"):
    embed = nn.Embedding(WORDS, WIDTH)
    blocks = [nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU()) for _ in range(8)]
    documents = nn.functional.normalize(torch.randn(20_000, WIDTH))


def answer(_request: int) -> int:
    with torch.inference_mode():
        x = embed(torch.randint(WORDS, [24], device="cuda"))  # hazard: threads
        for block in blocks:
            x = x + block(x)  # hazard: threads
        query = nn.functional.normalize(x.mean(0), dim=0)  # hazard: threads
        return int((documents @ query).argmax())  # hazard: threads


with ThreadPoolExecutor(4) as pool:  # hazard: threads
    found = list(pool.map(answer, range(800)))  # hazard: threads
print(f"{len(set(found))} different documents were found")
