"""Restores damaged signatures from an associative memory, updating each batch until it has settled."""

import torch
from torch.nn import functional

STORED, WIDTH, BATCH, SHARPNESS, MOST_ROUNDS = 400, 64, 4, 16.0, 25
torch.manual_seed(0)
with torch.device("cuda"):
    memory = functional.normalize(torch.randn(STORED, WIDTH))
    correct = torch.zeros([], dtype=torch.long)


def recall(state: torch.Tensor) -> torch.Tensor:
    for _ in range(MOST_ROUNDS):  # hazard: sequence
        attention = (SHARPNESS * state @ memory.T).softmax(1)  # hazard: sequence
        previous, state = state, attention @ memory  # hazard: sequence
        if (state - previous).abs().max() < 1e-4:  # hazard: sequence
            break
    return state


for _ in range(400):
    originals = torch.randint(STORED, [BATCH], device="cuda")
    damaged = functional.normalize(memory[originals] + 0.25 * torch.randn(BATCH, WIDTH, device="cuda"))
    restored = recall(damaged)  # hazard: sequence
    correct += ((restored @ memory.T).argmax(1) == originals).sum()
print(f"{correct.item()} of {400 * BATCH} signatures were restored")
