"""Grows Gray and Scott's patterns of reaction and diffusion, three time steps to a frame."""

from typing import Any

import cupy as cp
import numpy as np

SIZE, FEED, KILL = 192, 0.037, 0.06
spots = np.random.default_rng(0).random((SIZE // 8, SIZE // 8)) < 0.1
v = cp.asarray(0.25 * np.kron(spots, np.ones((8, 8))), dtype=cp.float32)
u = 1 - 2 * v
picture = cp.zeros((SIZE, SIZE), cp.uint8)


def laplacian(field: Any) -> Any:
    return field[:-2, 1:-1] + field[2:, 1:-1] + field[1:-1, :-2] + field[1:-1, 2:] - 4 * field[1:-1, 1:-1]


for frame in range(500):
    for _ in range(3):
        inner_u, inner_v = u[1:-1, 1:-1], v[1:-1, 1:-1]
        reaction = inner_u * inner_v * inner_v
        inner_u += 0.16 * laplacian(u) - reaction + FEED * (1 - inner_u)
        inner_v += 0.08 * laplacian(v) + reaction - (FEED + KILL) * inner_v
    picture[...] = (255 * v / v.max()).astype(cp.uint8)
    if frame % 60 == 0:
        print(f"frame {frame}: brightness {cp.asnumpy(picture).mean():.1f}")
