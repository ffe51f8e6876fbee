"""Values a pool of mortgages along paths of interest rates. A network predicts who repays early and who defaults, and
each month is one replay of a CUDA graph."""

import sys
import time
from collections.abc import Callable

import torch
import triton
import triton.language as tl
from torch import nn

MODE = sys.argv[1] if len(sys.argv) > 1 else ""
PATHS, MONTHS = (14 if MODE == "eager" else 22), 360
STEPS = PATHS * MONTHS
LOANS, TRAITS, WIDTH, BLOCK = 32768, 30, 256, 256
DEVICE = "cuda"


@triton.jit
def settle_kernel(
    logits: tl.tensor,
    coupons: tl.tensor,
    payments: tl.tensor,
    balances: tl.tensor,
    survival: tl.tensor,
    cash: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    loans = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    prepaid = tl.sigmoid(tl.load(logits + 2 * loans).to(tl.float32) - 5.0)
    defaulted = tl.sigmoid(tl.load(logits + 2 * loans + 1).to(tl.float32) - 7.0)
    balance = tl.load(balances + loans)
    alive = tl.load(survival + loans)
    interest = balance * tl.load(coupons + loans)
    principal = tl.minimum(tl.load(payments + loans) - interest, balance)
    balance = balance - principal
    performing = 1.0 - defaulted
    received = performing * (interest + principal + prepaid * balance) + 0.6 * defaulted * balance
    tl.store(balances + loans, balance)
    tl.store(survival + loans, alive * performing * (1.0 - prepaid))
    tl.store(cash + loans, alive * received)


class Pool:
    def __init__(self) -> None:
        self.behaviour = nn.Sequential(
            nn.Linear(TRAITS + 2, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, 2)
        ).to(DEVICE, torch.float16)
        self.traits = torch.randn(LOANS, TRAITS, device=DEVICE).half()
        self.lent = 100 + 400 * torch.rand(LOANS, device=DEVICE)
        self.house_price = self.lent / (0.6 + 0.35 * torch.rand(LOANS, device=DEVICE))
        self.coupon = (0.03 + 0.04 * torch.rand(LOANS, device=DEVICE)) / 12
        self.payment = self.lent * self.coupon / (1 - (1 + self.coupon) ** -MONTHS)
        self.balance, self.survival = self.lent.clone(), torch.ones(LOANS, device=DEVICE)
        self.market_rate, self.receipts = torch.full((), 0.004, device=DEVICE), torch.zeros((), device=DEVICE)

    def settle(self, logits: torch.Tensor) -> torch.Tensor:
        prepaid = torch.sigmoid(logits[:, 0].float() - 5.0)
        defaulted = torch.sigmoid(logits[:, 1].float() - 7.0)
        interest = self.balance * self.coupon
        principal = torch.minimum(self.payment - interest, self.balance)
        self.balance -= principal
        performing = 1.0 - defaulted
        received = performing * (interest + principal + prepaid * self.balance) + 0.6 * defaulted * self.balance
        cash = self.survival * received
        self.survival *= performing * (1.0 - prepaid)
        return cash

    def settle_at_once(self, logits: torch.Tensor) -> torch.Tensor:
        cash = torch.empty_like(self.balance)
        settle_kernel[(LOANS // BLOCK,)](logits, self.coupon, self.payment, self.balance, self.survival, cash, BLOCK)
        return cash

    def month(self) -> None:
        motives = torch.stack([self.coupon / self.market_rate, self.balance / self.house_price], dim=1)
        logits = self.behaviour(torch.cat([self.traits, motives.half()], dim=1))
        cash = self.settle_at_once(logits) if MODE == "fused" else self.settle(logits)
        torch.sum(cash, dim=0, out=self.receipts)

    def price(self, month: Callable[[], None], rates: torch.Tensor) -> float:
        self.balance.copy_(self.lent)
        self.survival.fill_(1.0)
        flows = torch.empty_like(rates)
        for index in range(len(rates)):
            self.market_rate.copy_(rates[index])
            month()
            flows[index].copy_(self.receipts)
        return float(100 * (flows / torch.cumprod(1 + rates, dim=0)).sum() / self.lent.sum())


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    pool = Pool()
    paths = (0.045 / 12 * torch.exp(0.02 * torch.randn(PATHS, MONTHS).cumsum(dim=1))).to(DEVICE)

    warming = torch.cuda.Stream()
    warming.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(warming):
        pool.price(pool.month, paths[0, :3])
    torch.cuda.current_stream().wait_stream(warming)
    month = pool.month
    if MODE != "eager":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            pool.month()
        month = graph.replay
    pool.price(month, paths[0])

    start = time.perf_counter_ns()
    prices = [pool.price(month, rates) for rates in paths]
    elapsed = time.perf_counter_ns() - start
    print(f"result {sum(prices) / PATHS:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
