"""Follows a Bose-Einstein condensate by the split-step Fourier method while its trap is slowly squeezed."""

import cupy as cp
import numpy as np

POINTS, STEPS, DT, REPULSION = 128, 600, 0.004, 30.0
x = np.linspace(-8, 8, POINTS, endpoint=False)
k = 2 * np.pi * np.fft.fftfreq(POINTS, x[1] - x[0])
radius_squared = x[:, None] ** 2 + x**2
trap = cp.asarray(0.5 * radius_squared)
drift = cp.asarray(np.exp(-0.5j * DT * (k[:, None] ** 2 + k**2)))
wave = cp.asarray(np.exp(-radius_squared / 4).astype(complex) / np.sqrt(2 * np.pi))


def half_kick(stiffness: float) -> None:
    potential = stiffness * trap  # hazard: value
    energy = potential + REPULSION * (wave.real * wave.real + wave.imag * wave.imag)
    cp.multiply(wave, cp.exp(-0.5j * DT * energy), out=wave)


for step in range(STEPS):
    stiffness = 1 + 2 * step / STEPS  # hazard: value
    half_kick(stiffness)  # hazard: value
    wave[...] = cp.fft.ifft2(cp.fft.fft2(wave) * drift)
    half_kick(stiffness)  # hazard: value
density = abs(wave.get()) ** 2
print(f"the cloud's radius is {np.sqrt((density * radius_squared).sum() / density.sum()):.4f}")
