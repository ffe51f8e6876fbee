"""Tags batches of sentences, each of which is only as long as its longest sentence."""

import random

import torch
from torch import nn

WORDS, TAGS, WIDTH = 6000, 17, 128
torch.manual_seed(0)
random.seed(0)
embed, head = nn.Embedding(WORDS, WIDTH).cuda(), nn.Linear(WIDTH, TAGS).cuda()
encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(WIDTH, 4, 256, batch_first=True), 6).cuda().eval()
shares = torch.zeros(TAGS, device="cuda")

with torch.no_grad():
    for batch in range(1, 501):
        tokens = torch.randint(WORDS, [8, random.randint(20, 60)], device="cuda")  # hazard: shape
        states = encoder(embed(tokens))  # hazard: shape
        chances = head(states).softmax(2)  # hazard: shape
        shares += chances.sum([0, 1])  # hazard: shape
        if batch % 100 == 0:
            print(f"batch {batch}: the commonest tag is {shares.argmax().item()}")
