"""Trains a quantile forecaster of shop demand, with its loss under torch.compile and its optimiser left eager."""

import sys
import time

import torch
from torch import nn
from torch.nn import functional

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
STEPS = 200 if EAGER else 3600
BATCHES, BATCH, HISTORY, HORIZON, WIDTH = 40, 512, 56, 8, 128
QUANTILES = (0.1, 0.5, 0.9)
WARM_UP = 8


class Forecaster(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Linear(HISTORY, 2 * WIDTH)
        self.decode = nn.Linear(WIDTH, HORIZON * len(QUANTILES))
        self.register_buffer("levels", torch.tensor(QUANTILES))

    def forward(self, history: torch.Tensor, future: torch.Tensor) -> torch.Tensor:
        scale = history.mean(dim=1, keepdim=True) + 1.0
        hidden = functional.glu(self.encode(history / scale - 1.0), dim=1)
        forecast = functional.softplus(self.decode(hidden)).view(BATCH, HORIZON, len(QUANTILES))
        error = (future / scale)[:, :, None] - forecast
        pinball = torch.maximum(self.levels * error, (self.levels - 1.0) * error)
        return pinball.mean()


def make_sales() -> list[tuple[torch.Tensor, torch.Tensor]]:
    # Counts with a weekly rhythm, kept on the host as a data loader would deliver them.
    day = torch.arange(HISTORY + HORIZON) + torch.randint(7, (BATCHES, BATCH, 1))
    popularity = 2.0 + 30.0 * torch.rand(BATCHES, BATCH, 1)
    sales = torch.poisson(popularity * (1.0 + 0.5 * torch.sin(2.0 * torch.pi * day / 7.0)))
    return [
        (batch[:, :HISTORY].contiguous().pin_memory(), batch[:, HISTORY:].contiguous().pin_memory()) for batch in sales
    ]


def main() -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    batches = make_sales()
    model = Forecaster().to(DEVICE)
    compiled = torch.compile(model, mode="default" if EAGER else "reduce-overhead", fullgraph=True)
    optimiser = torch.optim.AdamW(model.parameters(), lr=2e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, T_max=WARM_UP + STEPS)

    def train_step(index: int) -> float:
        history, future = (part.to(DEVICE, non_blocking=True) for part in batches[index % BATCHES])
        torch.compiler.cudagraph_mark_step_begin()
        loss = compiled(history, future)
        loss.backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad(set_to_none=True)
        return float(loss.detach())

    for index in range(WARM_UP):
        train_step(index)

    start = time.perf_counter_ns()
    losses = [train_step(index) for index in range(STEPS)]
    elapsed = time.perf_counter_ns() - start
    print(f"result {sum(losses[-BATCHES:]) / BATCHES:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
