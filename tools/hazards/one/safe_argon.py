"""Molecular dynamics of 216 atoms in a periodic box, under a thermostat that stays on the GPU."""

from typing import Any

import cupy as cp
import numpy as np

SIDE, BOX, DT, TEMPERATURE = 6, 7.2, 0.004, 1.2
lattice = np.indices((SIDE, SIDE, SIDE)).reshape(3, -1).T * BOX / SIDE
positions = cp.asarray(np.ascontiguousarray(lattice))
velocities = cp.asarray(np.random.default_rng(0).standard_normal(lattice.shape))
itself = cp.asarray(1e9 * np.eye(len(lattice)))


def find_forces() -> Any:
    apart = positions[:, None] - positions[None]
    apart -= BOX * cp.rint(apart / BOX)
    squared = (apart * apart).sum(axis=2) + itself
    sixth = 1 / (squared * squared * squared)
    strength = cp.where(squared < 6.25, 24 * sixth * (2 * sixth - 1) / squared, 0)
    return (strength[:, :, None] * apart).sum(axis=1)


forces = find_forces()
for step in range(900):
    velocities += 0.5 * DT * forces
    positions += DT * velocities
    positions %= BOX
    forces[...] = find_forces()
    velocities += 0.5 * DT * forces
    temperature = (velocities * velocities).sum() / velocities.size
    velocities *= cp.sqrt(1 + 0.02 * (TEMPERATURE / temperature - 1))
    if step % 125 == 0:
        print(f"step {step}: temperature {float(temperature):.3f}")
