"""The CuPy program of set two. timing.py says how to run it."""

from typing import Any

import cupy as cp
import numpy as np
from timing import Loop, Prepare, Program, main
from with_cupy import CUPY


def total_variation(prepare: Prepare) -> Loop:
    """Chambolle's method takes the noise out of an image. Each iteration's energy is kept for a plot."""
    size, weight, tau = 512, 0.2, 0.25
    random = np.random.default_rng(2)
    clean = np.kron(random.random((8, 8)), np.ones((size // 8, size // 8)))
    noisy = cp.asarray(clean + 0.1 * random.standard_normal(clean.shape), dtype=cp.float32)
    image = noisy.copy()
    dual, gradient = cp.zeros((2, size, size), cp.float32), cp.zeros((2, size, size), cp.float32)

    @prepare
    def iterate() -> Any:
        nonlocal dual
        divergence = -dual.sum(axis=0)
        divergence[1:] += dual[0, :-1]
        divergence[:, 1:] += dual[1, :, :-1]
        cp.add(noisy, divergence, out=image)
        gradient[0, :-1] = image[1:] - image[:-1]
        gradient[1, :, :-1] = image[:, 1:] - image[:, :-1]
        norm = cp.sqrt((gradient**2).sum(axis=0))
        dual -= tau * gradient
        dual /= 1 + tau / weight * norm
        return ((divergence**2).sum() + weight * norm.sum()) / image.size

    energies = []
    while True:
        energies.append(float(iterate()))
        yield image


if __name__ == "__main__":
    main(CUPY, {"total-variation": Program(total_variation, waits=True)})
