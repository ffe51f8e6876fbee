"""A flock of starlings keeps together, keeps apart and flees from a hawk, which chases the middle of the flock."""

from typing import Any

import cupy as cp
import numpy as np

BIRDS, DT = 400, 0.05
random = np.random.default_rng(0)
places = cp.asarray(random.uniform(-10, 10, (BIRDS, 3)), dtype=cp.float32)
velocities = cp.asarray(random.standard_normal((BIRDS, 3)), dtype=cp.float32)
hawk = cp.full(3, 25, cp.float32)


def length(vectors: Any) -> Any:
    return cp.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)) + 1e-6


film = []
for frame in range(700):
    offsets = places[None] - places[:, None]
    distances = length(offsets)
    seen = (distances < 4).astype(cp.float32)
    company = seen.sum(axis=1)
    cohesion = (seen * offsets).sum(axis=1) / company
    alignment = (seen * velocities[None]).sum(axis=1) / company - velocities
    crowding = (cp.maximum(1 - distances, 0) * offsets / distances).sum(axis=1)
    away = places - hawk
    velocities += DT * (0.6 * cohesion + alignment - 4 * crowding + 20 * away / length(away) ** 3 - 0.01 * places)
    speeds = length(velocities)
    velocities *= cp.minimum(cp.maximum(speeds, 1), 4) / speeds
    places += DT * velocities
    chase = places.mean(axis=0) - hawk
    hawk += 3 * DT * chase / length(chase)
    film.append(cp.asnumpy(places))
print(f"the flock ends up {film[-1].std(axis=0).mean():.2f} wide")
