"""Sharpens a fluorescence micrograph by Richardson-Lucy deconvolution."""

from typing import Any

import cupy as cp
import numpy as np

SIDE, BACKGROUND = 256, 2.0
rng = np.random.default_rng(0)
beads = 4000.0 * (rng.random((SIDE, SIDE)) < 0.002)
optics = np.exp(-90 * (np.fft.fftfreq(SIDE)[:, None] ** 2 + np.fft.rfftfreq(SIDE) ** 2))
counts = rng.poisson(np.fft.irfft2(np.fft.rfft2(beads) * optics) + BACKGROUND)

observed = cp.asarray(counts.astype(np.float32))
transfer = cp.asarray(optics.astype(np.complex64))
estimate = cp.asarray(np.full((SIDE, SIDE), counts.mean(), np.float32))


def blurred(image: Any) -> Any:
    return cp.fft.irfft2(cp.fft.rfft2(image) * transfer)


with cp.cuda.Stream() as stream:
    for iteration in range(1, 501):
        estimate *= blurred(observed / (blurred(estimate) + BACKGROUND))
        if iteration % 125 == 0:
            print(f"iteration {iteration}: the brightest bead has {estimate.get().max():.0f} photons")
    stream.synchronize()
