"""The CuPy program of set one. timing.py says how to run it."""

import itertools
from typing import Any

import cupy as cp
import numpy as np
from timing import Loop, Prepare, Program, main
from with_cupy import CUPY


def shallow_water(prepare: Prepare) -> Loop:
    """A hump of water spreads over a rotating, periodic basin."""
    size, dt, gravity, coriolis, viscosity = 256, 0.02, 9.81, 0.05, 0.2
    x, y = np.meshgrid(np.linspace(-1, 1, size), np.linspace(-1, 1, size))
    height = cp.asarray(1 + 0.1 * np.exp(-200 * (x**2 + y**2)))
    u, v = cp.zeros_like(height), cp.zeros_like(height)

    def slope(field: Any, axis: int) -> Any:
        return (cp.roll(field, -1, axis) - cp.roll(field, 1, axis)) / 2

    def laplacian(field: Any) -> Any:
        return cp.roll(field, 1, 0) + cp.roll(field, -1, 0) + cp.roll(field, 1, 1) + cp.roll(field, -1, 1) - 4 * field

    @prepare
    def advance() -> Any:
        nonlocal height, u, v
        u += dt * (coriolis * v - gravity * slope(height, 1) + viscosity * laplacian(u))
        v += dt * (-coriolis * u - gravity * slope(height, 0) + viscosity * laplacian(v))
        height -= dt * (slope(height * u, 1) + slope(height * v, 0))
        return height

    for step in itertools.count():
        advance()
        if step % 73 == 0:
            print(f"step {step}: mass {float(height.sum()):.3f}, fastest {float(cp.hypot(u, v).max()):.4f}")
        yield height


if __name__ == "__main__":
    main(CUPY, {"shallow-water": Program(shallow_water)})
