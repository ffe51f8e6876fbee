"""Solves for the fall of the water table around three wells, with preconditioned conjugate gradients."""

from typing import Any

import cupy as cp
import numpy as np

SIDE = 300
generator = np.random.default_rng(0)
east = cp.asarray(generator.lognormal(0, 1, (SIDE, SIDE + 1)))
north = cp.asarray(generator.lognormal(0, 1, (SIDE + 1, SIDE)))
diagonal = east[:, 1:] + east[:, :-1] + north[1:] + north[:-1]
wells = np.zeros((SIDE, SIDE))
wells[[70, 150, 220], [90, 200, 110]] = -5


def outflow_of(level: Any) -> Any:
    outflow = diagonal * level
    outflow[:, 1:] -= east[:, 1:-1] * level[:, :-1]
    outflow[:, :-1] -= east[:, 1:-1] * level[:, 1:]
    outflow[1:] -= north[1:-1] * level[:-1]
    outflow[:-1] -= north[1:-1] * level[1:]
    return outflow


head, residual = cp.zeros((SIDE, SIDE)), cp.asarray(wells)
direction = residual / diagonal
for iteration in range(1, 601):
    outflow = outflow_of(direction)
    before = (residual * residual / diagonal).sum()
    length = before / (direction * outflow).sum()
    head += length * direction
    residual -= length * outflow
    scaled = residual / diagonal
    direction *= (residual * scaled).sum() / before
    direction += scaled
    if iteration % 120 == 0:
        print(f"iteration {iteration}: the largest residual is {float(cp.abs(residual).max()):.2e}")
print(f"the water falls by {-float(head.min()):.2f} m at most")
