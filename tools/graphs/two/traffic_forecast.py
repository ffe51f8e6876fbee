"""Forecasts road speeds with a compiled graph attention network, reading a congestion score back at every tick."""

import sys
import time

import torch
from torch import nn
from torch.nn import functional

DEVICE = "cuda"
EAGER = sys.argv[1:] == ["eager"]
STEPS = 200 if EAGER else 4000
SENSORS, NEIGHBOURS, HISTORY, AHEAD, WIDTH, HEADS, LAYERS = 320, 8, 24, 12, 64, 4, 3
TICKS_A_DAY = 288


class RoadAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(WIDTH)
        self.query_key_value = nn.Linear(WIDTH, 3 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.feed_norm = nn.LayerNorm(WIDTH)
        self.widen = nn.Linear(WIDTH, 2 * WIDTH)
        self.narrow = nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, state: torch.Tensor, roads: torch.Tensor) -> torch.Tensor:
        normed = self.attention_norm(state)
        query, key, value = self.query_key_value(normed).view(SENSORS, 3, HEADS, -1).unbind(1)
        scores = (query[:, None] * key[roads]).sum(dim=3) * (WIDTH // HEADS) ** -0.5
        weights = torch.softmax(scores, dim=1)
        message = (weights[..., None] * value[roads]).sum(dim=1)
        state = state + self.merge(message.flatten(1))
        hidden = functional.gelu(self.widen(self.feed_norm(state)))
        return state + self.narrow(hidden)


class Forecaster(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("roads", torch.randint(SENSORS, (SENSORS, NEIGHBOURS)))
        self.location = nn.Parameter(0.1 * torch.randn(SENSORS, WIDTH))
        self.embed = nn.Linear(HISTORY, WIDTH)
        self.layers = nn.ModuleList(RoadAttention() for _ in range(LAYERS))
        self.head = nn.Linear(WIDTH, AHEAD)

    def forward(self, speeds: torch.Tensor) -> torch.Tensor:
        level = speeds.mean(dim=1, keepdim=True)
        spread = speeds.std(dim=1, keepdim=True) + 1e-3
        state = self.embed((speeds - level) / spread) + self.location
        for layer in self.layers:
            state = layer(state, self.roads)
        forecast = self.head(state) * spread + level
        jam_risk = torch.sigmoid((45.0 - forecast.amin(dim=1)) / 5.0)
        return jam_risk.mean()


def make_windows() -> torch.Tensor:
    # Every sensor's recent speeds at each tick of a day with two rush hours.
    daytime = torch.arange(TICKS_A_DAY + HISTORY - 1) / TICKS_A_DAY
    rush = torch.sin(2.0 * torch.pi * daytime) ** 4
    speeds = 70.0 - 45.0 * torch.rand(SENSORS, 1) * rush + 2.0 * torch.randn(SENSORS, len(daytime))
    return speeds.unfold(1, HISTORY, 1).transpose(0, 1).contiguous().to(DEVICE)


def main() -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    windows = make_windows()
    model = Forecaster().to(DEVICE).eval()
    congestion = torch.compile(model, mode=None if EAGER else "reduce-overhead")

    with torch.inference_mode():
        for tick in range(5):
            congestion(windows[tick]).item()

        total = 0.0
        start = time.perf_counter_ns()
        for tick in range(STEPS):
            total += congestion(windows[tick % TICKS_A_DAY]).item()
        torch.cuda.synchronize()
        elapsed = time.perf_counter_ns() - start
    print(f"result {total / STEPS:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
