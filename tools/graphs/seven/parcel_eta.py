"""Estimates delivery windows for batches of scanned parcels, with a model compiled in reduce-overhead mode."""

import sys
import time
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

EAGER = sys.argv[1:] == ["eager"]
STEPS = 2400 if EAGER else 1900
DEPOTS, BATCH, BATCHES, WIDTH, WARM_UP = 2000, 256, 64, 384, 10
PROMISED_HOURS = 24.0
DEVICE = "cuda"


class Scan(NamedTuple):
    origin: int
    destination: int
    hour: float
    kilograms: float


class Estimator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.depots = nn.Embedding(DEPOTS, 30)
        self.stem = nn.Linear(64, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.SiLU(), nn.Linear(2 * WIDTH, WIDTH))
            for _ in range(3)
        )
        self.head = nn.Linear(WIDTH, 2)

    def forward(self, route: torch.Tensor, measures: torch.Tensor) -> torch.Tensor:
        hidden = self.stem(torch.cat([self.depots(route).flatten(1), measures], dim=1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        earliest, slack = (16 * nn.functional.softplus(self.head(hidden))).unbind(1)
        return torch.stack([earliest, earliest + slack], dim=1)


def record_scans(random: np.random.Generator) -> list[Scan]:
    routes = random.integers(DEPOTS, size=(BATCH, 2)).tolist()
    return [Scan(origin, destination, random.uniform(0, 24), random.lognormal()) for origin, destination in routes]


def featurise(scans: list[Scan], locations: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    origins, destinations, hours, kilograms = (np.array(column) for column in zip(*scans))
    distance = np.linalg.norm(locations[origins] - locations[destinations], axis=1)
    angle = hours * (2 * np.pi / 24)
    measures = np.stack([np.log1p(distance), np.log1p(kilograms), np.sin(angle), np.cos(angle)], axis=1)
    return torch.from_numpy(np.stack([origins, destinations], axis=1)), torch.from_numpy(measures.astype(np.float32))


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    random = np.random.default_rng(0)
    locations = random.uniform(0, 800, (DEPOTS, 2))
    feed = [record_scans(random) for _ in range(BATCHES)]
    model = torch.compile(Estimator().eval().to(DEVICE), mode="default" if EAGER else "reduce-overhead")

    def share_late(steps: int) -> float:
        late = 0
        for step in range(steps):
            route, measures = featurise(feed[step % BATCHES], locations)
            windows = model(route.to(DEVICE), measures.to(DEVICE)).cpu().numpy()
            late += int(np.count_nonzero(windows[:, 1] > PROMISED_HOURS))
        return late / (steps * BATCH)

    share_late(WARM_UP)
    start = time.perf_counter_ns()
    late = share_late(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {late:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
