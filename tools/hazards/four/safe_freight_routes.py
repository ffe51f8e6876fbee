"""Places depots so that freight to the shops is cheap, with a few Sinkhorn rounds between moves."""

import math

import torch

SHOPS, DEPOTS, BLUR, ROUNDS = 1500, 40, 0.01, 5
torch.manual_seed(0)
with torch.device("cuda"):
    shops, depots = torch.rand(SHOPS, 2).square(), torch.rand(DEPOTS, 2)
    log_demand = torch.randn(SHOPS, 1).log_softmax(0)
    prices = torch.zeros(1, DEPOTS)

for move in range(1, 301):
    cost = (shops[:, None] - depots).square().sum(2)
    for _ in range(ROUNDS):
        offers = BLUR * (log_demand - torch.logsumexp((prices - cost) / BLUR, 1, keepdim=True))
        prices.copy_(-BLUR * (math.log(DEPOTS) + torch.logsumexp((offers - cost) / BLUR, 0, keepdim=True)))
    plan = ((offers + prices - cost) / BLUR).exp()
    depots.lerp_(DEPOTS * plan.T @ shops, 0.2)
    if move % 75 == 0:
        print(f"move {move}: the freight costs {(plan * cost).sum().item():.5f}")
