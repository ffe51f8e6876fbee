"""Follows the energy in each octave of a long recording of 16 sensors, one window after another."""

import cupy as cp
import numpy as np

WINDOW, HOP, WINDOWS, OCTAVES = 1024, 256, 600, 7
recording = cp.asarray(np.random.default_rng(0).standard_normal((16, WINDOWS * HOP + WINDOW), np.float32))
taper = cp.asarray(np.hanning(WINDOW), dtype=cp.float32)
levels, peaks = cp.zeros((OCTAVES, 16), cp.float32), cp.zeros((OCTAVES, 16), cp.float32)

for number in range(WINDOWS):
    start = number * HOP
    smooth = recording[:, start : start + WINDOW] * taper  # hazard: address
    for octave in range(OCTAVES):
        even, odd = smooth[:, ::2], smooth[:, 1::2]
        smooth, detail = (even + odd) * 0.5**0.5, (even - odd) * 0.5**0.5
        levels[octave] = 0.9 * levels[octave] + 0.1 * (detail * detail).mean(axis=1)
    cp.maximum(peaks, levels, out=peaks)
    if number % 90 == 0:
        print(f"window {number}: loudest {float(peaks.max()):.3f}")
