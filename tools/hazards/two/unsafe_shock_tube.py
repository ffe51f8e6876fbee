"""Solves Euler's equations in a shock tube, with the longest time step that the fastest wave allows."""

from typing import Any

import cupy as cp
import numpy as np

CELLS, GAMMA = 4000, 1.4
left = np.arange(CELLS) < CELLS // 2
gas = cp.asarray(np.stack([np.where(left, 1, 0.125), np.zeros(CELLS), np.where(left, 2.5, 0.25)]))


def outflow_of(state: Any) -> tuple[Any, Any]:
    density, momentum, energy = state
    velocity = momentum / density
    pressure = (GAMMA - 1) * (energy - 0.5 * momentum * velocity)
    speeds = cp.abs(velocity) + cp.sqrt(GAMMA * pressure / density)
    flux = cp.stack([momentum, momentum * velocity + pressure, (energy + pressure) * velocity])
    faces = flux[:, 1:] + flux[:, :-1] - cp.maximum(speeds[1:], speeds[:-1]) * (state[:, 1:] - state[:, :-1])
    return 0.5 * CELLS * (faces[:, 1:] - faces[:, :-1]), speeds


elapsed = 0.0
for _ in range(700):
    outflow, speeds = outflow_of(gas)
    dt = 0.4 / CELLS / float(speeds.max())  # hazard: value
    halfway = gas.copy()
    halfway[:, 1:-1] -= 0.5 * dt * outflow  # hazard: value
    outflow, speeds = outflow_of(halfway)
    gas[:, 1:-1] -= dt * outflow  # hazard: value
    elapsed += dt
print(f"at time {elapsed:.4f} the greatest momentum is {float(gas[1].max()):.4f}")
