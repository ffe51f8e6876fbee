"""Builds an occupancy map from the sweeps of a lidar. Only the beams that come back are mapped."""

import cupy as cp
import numpy as np

BEAMS, SIDE, SWEEPS = 20000, 256, 500
rng = np.random.default_rng(0)
bearings = np.linspace(0, 2 * np.pi, BEAMS, dtype=np.float32)
walls = 40 / np.maximum(abs(np.cos(bearings)), abs(np.sin(bearings)))
directions = cp.asarray(np.stack([np.cos(bearings), np.sin(bearings)], axis=1))
ranges = cp.empty(BEAMS, cp.float32)
evidence = cp.zeros(SIDE * SIDE, cp.float32)
sweep = np.empty(BEAMS, np.float32)
mark = cp.ElementwiseKernel(
    "int32 column, int32 row, int32 side, float32 amount",
    "raw float32 evidence",
    "atomicAdd(&evidence[row * side + column], amount)",
    "mark",
)

for _ in range(SWEEPS):
    sweep[:] = walls + 0.1 * rng.standard_normal(BEAMS)
    sweep[rng.random(BEAMS) < rng.uniform(0.05, 0.5)] = 0
    ranges.set(sweep)
    evidence *= 0.98
    returned = cp.flatnonzero(ranges > 0)  # hazard: shape
    points = directions[returned] * ranges[returned][:, None]  # hazard: shape
    for fraction, amount in [(0.3, -0.1), (0.6, -0.1), (0.9, -0.1), (1.0, 0.4)]:
        cells = (points * (2 * fraction) + SIDE / 2).astype(cp.int32)  # hazard: shape
        mark(cells[:, 0], cells[:, 1], SIDE, amount, evidence)  # hazard: shape
print(f"{(evidence.get() > 1).sum()} cells are occupied")
