"""Turns the fringes from an optical coherence scanner into depth profiles, and averages them into one image."""

from collections.abc import Iterator
from typing import Any

import cupy as cp
import numpy as np

LINES, PIXELS, FRAMES = 32, 1024, 500
wavenumber = np.linspace(-1, 1, PIXELS)


def scanner() -> Iterator[Any]:
    generator = np.random.default_rng(0)
    fringes = 2000 + 300 * np.cos(np.linspace(300, 420, LINES)[:, None] * wavenumber + 25 * wavenumber**2)
    for _ in range(FRAMES):
        yield (fringes + generator.integers(0, 200, fringes.shape)).astype(np.uint16)


correction = cp.asarray(np.hanning(PIXELS) * np.exp(-25j * wavenumber**2), dtype=cp.complex64)
image = cp.zeros((LINES, PIXELS // 2), cp.float32)
for frame in scanner():  # hazard: address
    raw = cp.asarray(frame)  # hazard: address
    spectra = raw.astype(cp.float32)  # hazard: address
    spectra -= spectra.mean(axis=1, keepdims=True)
    depths = cp.fft.fft(spectra * correction, axis=1)[:, : PIXELS // 2]
    decibels = 20 * cp.log10(cp.abs(depths) + 1)
    image += decibels / FRAMES
layer = cp.asnumpy(image).argmax(axis=1)
print(f"the brightest layer runs from pixel {layer[0]} to pixel {layer[-1]}")
