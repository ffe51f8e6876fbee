"""Finds the phase mask that turns a laser beam into a grid of optical traps, by weighted Gerchberg-Saxton rounds."""

import cupy as cp
import numpy as np

SIDE = 256
y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
traps = np.zeros((SIDE, SIDE), np.float32)
traps[20:84:8, 30:94:8] = 1

beam = cp.asarray(np.exp(-2 * (x**2 + y**2)), dtype=cp.float32)
target, weights = cp.asarray(traps), cp.asarray(traps.copy())
phase = cp.asarray(np.random.default_rng(0).uniform(-np.pi, np.pi, (SIDE, SIDE)), dtype=cp.float32)
brightness = cp.zeros((SIDE, SIDE), cp.float32)
TRAPS = float(traps.sum())


def refine() -> None:
    focus = cp.fft.fft2(beam * cp.exp(1j * phase))
    cp.abs(focus, out=brightness)
    mean = (brightness * target).sum() / TRAPS
    cp.multiply(weights, cp.sqrt(mean / (brightness + 1e-6)), out=weights)
    cp.divide(weights, weights.max(), out=weights)
    mask = cp.fft.ifft2(weights * focus / (brightness + 1e-6))
    cp.arctan2(mask.imag, mask.real, out=phase)


for step in range(1, 401):
    refine()
    if step % 100 == 0:
        spots = cp.asnumpy(brightness)[traps > 0]
        print(f"round {step}: the traps differ by {spots.std() / spots.mean():.2%}")
