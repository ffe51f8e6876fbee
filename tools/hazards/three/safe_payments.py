"""Scores batches of card payments for fraud, with a transformer over each card's recent history."""

import numpy as np
import torch
from torch import nn

CARDS, HISTORY, FEATURES, WIDTH = 32, 24, 20, 64
torch.manual_seed(0)
rng = np.random.default_rng(0)
layer = nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, batch_first=True)
encoder = nn.Sequential(nn.Linear(FEATURES, WIDTH), nn.TransformerEncoder(layer, 3)).cuda().eval()
head = nn.Linear(WIDTH, 1).cuda()
inbox = torch.empty(CARDS, HISTORY, FEATURES, pin_memory=True)
outbox = torch.empty(CARDS, pin_memory=True)
payments = torch.empty(CARDS, HISTORY, FEATURES, device="cuda")


@torch.no_grad()  # type: ignore[untyped-decorator, unused-ignore]
def score() -> None:
    payments.copy_(inbox, non_blocking=True)
    usual = payments.mean(1, keepdim=True)
    risks = head(encoder(payments - usual)[:, -1]).sigmoid()
    outbox.copy_(risks.squeeze(1), non_blocking=True)


held = 0
for _ in range(500):
    rng.standard_normal(dtype=np.float32, out=inbox.numpy())
    score()
    torch.cuda.synchronize()
    held += int((outbox.numpy() > 0.75).sum())
print(f"{held} payments were held for review")
