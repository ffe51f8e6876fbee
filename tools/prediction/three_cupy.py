"""The CuPy program of set three. timing.py says how to run it."""

import itertools
from typing import Any

import cupy as cp
import numpy as np
from timing import Loop, Prepare, Program, main
from with_cupy import CUPY


def colour_transfer(prepare: Prepare) -> Loop:
    """Moves one palette towards another, along a plan of optimal transport that Sinkhorn's iterations find."""
    colours, blur = 600, 0.05
    random = np.random.default_rng(3)
    palette = cp.asarray(random.beta(2, 5, (colours, 3)), dtype=cp.float32)
    wanted = cp.asarray(random.beta(4, 2, (colours, 3)), dtype=cp.float32)

    @prepare
    def move() -> Any:
        nonlocal palette
        costs = ((palette[:, None] - wanted[None]) ** 2).sum(axis=2)
        affinity = cp.exp(-costs / blur)
        columns = cp.ones(colours, cp.float32)
        for _ in range(8):
            rows = 1 / (affinity * columns).sum(axis=1, keepdims=True)
            columns = 1 / (affinity * rows).sum(axis=0)
        plan = rows * affinity * columns
        goals = (plan[:, :, None] * wanted).sum(axis=1) / plan.sum(axis=1, keepdims=True)
        palette += 0.01 * (goals - palette)
        return (plan * costs).sum() / colours

    for step in itertools.count():
        cost = move()
        if step % 60 == 0:
            print(f"step {step}: cost {float(cost):.4f}")
        yield palette


if __name__ == "__main__":
    main(CUPY, {"colour-transfer": Program(colour_transfer)})
