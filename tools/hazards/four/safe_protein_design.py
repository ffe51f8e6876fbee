"""Redesigns proteins by Gibbs sampling: a masked language model fills in one random residue of each at a time."""

import torch
from torch import nn

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
CHAINS, LENGTH, WIDTH, MASK, TEMPERATURE = 16, 64, 128, 20, 0.8
torch.manual_seed(0)
with torch.device("cuda"):
    embed, places = nn.Embedding(MASK + 1, WIDTH), torch.randn(LENGTH, WIDTH)
    layers = [nn.TransformerEncoderLayer(WIDTH, 4, 256, batch_first=True, norm_first=True) for _ in range(3)]
    model = nn.Sequential(*layers, nn.LayerNorm(WIDTH), nn.Linear(WIDTH, MASK)).eval()
    proteins, chains = torch.randint(MASK, [CHAINS, LENGTH]), torch.arange(CHAINS)

with torch.no_grad():
    for _ in range(400):
        sites = torch.randint(LENGTH, [CHAINS, 1], device="cuda")
        masked = proteins.scatter(1, sites, MASK)
        logits = model(embed(masked) + places)[chains, sites[:, 0]]
        noise = -torch.empty_like(logits).exponential_().log()
        proteins.scatter_(1, sites, (logits / TEMPERATURE + noise).argmax(1, keepdim=True))
print("".join(AMINO_ACIDS[residue] for residue in proteins[0].tolist()))
