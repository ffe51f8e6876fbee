"""Scores candidate advertisements with a deep-and-cross network in a CUDA graph, and reads back each slot's winner."""

import sys
import time

import torch
import triton
import triton.language as tl
from torch import nn

DEVICE = "cuda"
EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
STEPS = 200 if EAGER else 5000
REQUESTS, SLOTS, CANDIDATES = 32, 8, 128
ROWS, FIELDS, IDS_A_FIELD, EMBEDDING = SLOTS * CANDIDATES, 12, 20000, 16
TILE = 256


def expected_profit(logits: torch.Tensor, bid: torch.Tensor, impressions: torch.Tensor) -> torch.Tensor:
    click = torch.sigmoid(1.1 * logits[:, 0] - 0.2)  # Platt scaling
    click = click / (click + 10.0 * (1.0 - click))  # training kept one negative in ten
    purchase = torch.sigmoid(logits[:, 1])
    value = bid * click * (1.0 + 2.0 * purchase)
    fatigue = torch.exp(-0.3 * impressions)
    return (value * fatigue - 0.02).clamp(min=0.0)  # less the reserve price


@triton.jit
def profit_kernel(
    profit: tl.tensor, logits: tl.tensor, bid: tl.tensor, impressions: tl.tensor, tile: tl.constexpr
) -> None:
    row = tl.program_id(0) * tile + tl.arange(0, tile)
    click = tl.sigmoid(1.1 * tl.load(logits + 2 * row) - 0.2)
    click = click / (click + 10.0 * (1.0 - click))
    purchase = tl.sigmoid(tl.load(logits + 2 * row + 1))
    value = tl.load(bid + row) * click * (1.0 + 2.0 * purchase)
    fatigue = tl.exp(-0.3 * tl.load(impressions + row))
    tl.store(profit + row, tl.maximum(value * fatigue - 0.02, 0.0))


def expected_profit_at_once(logits: torch.Tensor, bid: torch.Tensor, impressions: torch.Tensor) -> torch.Tensor:
    profit = torch.empty_like(bid)
    profit_kernel[(ROWS // TILE,)](profit, logits, bid, impressions, TILE)
    return profit


class Ranker(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width = FIELDS * EMBEDDING
        self.table = nn.Embedding(FIELDS * IDS_A_FIELD, EMBEDDING)
        self.crosses = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.deep_in = nn.Linear(width, 256)
        self.deep_out = nn.Linear(256, 64)
        self.heads = nn.Linear(width + 64, 2, bias=False)  # click and purchase

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        features = self.table(ids).flatten(1)
        crossed = features
        for cross in self.crosses:
            crossed = features * cross(crossed) + crossed
        deep = torch.relu(self.deep_in(features))
        deep = torch.relu(self.deep_out(deep))
        return self.heads(torch.cat([crossed, deep], dim=1))


class Auctioneer:
    def __init__(self) -> None:
        self.ranker = Ranker().to(DEVICE).eval()
        self.ids = torch.zeros(ROWS, FIELDS, dtype=torch.int64, device=DEVICE)
        self.campaigns = torch.zeros(2, ROWS, device=DEVICE)  # bids, and impressions so far
        self.graph: torch.cuda.CUDAGraph | None = None

    def rank(self) -> None:
        logits = self.ranker(self.ids)
        price = expected_profit_at_once if FUSED else expected_profit
        profit = price(logits, self.campaigns[0], self.campaigns[1])
        self.best_profit, self.winner = profit.view(SLOTS, CANDIDATES).max(dim=1)

    def prepare(self) -> None:
        side_stream = torch.cuda.Stream()
        side_stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side_stream):
            for _ in range(3):
                self.rank()
        torch.cuda.current_stream().wait_stream(side_stream)
        if not EAGER:
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self.rank()

    def serve(self, ids: torch.Tensor, campaigns: torch.Tensor) -> dict[int, tuple[int, float]]:
        self.ids.copy_(ids, non_blocking=True)
        self.campaigns.copy_(campaigns, non_blocking=True)
        if self.graph is None:
            self.rank()
        else:
            self.graph.replay()
        awards = zip(self.winner.tolist(), self.best_profit.tolist(), strict=True)
        return {slot: award for slot, award in enumerate(awards) if award[1] > 0.0}


def make_request() -> tuple[torch.Tensor, torch.Tensor]:
    ids = torch.randint(IDS_A_FIELD, (ROWS, FIELDS)) + IDS_A_FIELD * torch.arange(FIELDS)
    campaigns = torch.stack([0.2 + torch.rand(ROWS), torch.randint(6, (ROWS,)).float()])
    return ids.pin_memory(), campaigns.pin_memory()


def main() -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.set_float32_matmul_precision("high")
    requests = [make_request() for _ in range(REQUESTS)]
    auctioneer = Auctioneer()
    auctioneer.prepare()
    for request in requests[:10]:
        auctioneer.serve(*request)

    revenue = 0.0
    start = time.perf_counter_ns()
    for index in range(STEPS):
        awards = auctioneer.serve(*requests[index % REQUESTS])
        revenue += sum(profit for _, profit in awards.values())
    elapsed = time.perf_counter_ns() - start
    print(f"result {revenue / STEPS:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
