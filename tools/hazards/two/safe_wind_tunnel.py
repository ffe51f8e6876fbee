"""Air flows around a cylinder, by the lattice Boltzmann method."""

import cupy as cp
import numpy as np

MOVES = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)]
OPPOSITE = [MOVES.index((-down, -across)) for down, across in MOVES]
rows, columns = np.ogrid[:64, :256]
solid = cp.asarray(np.hypot(rows - 30, columns - 60) < 8)
shares = cp.asarray([4 / 9] + 4 * [1 / 9] + 4 * [1 / 36]).reshape(9, 1, 1)
downs, acrosses = cp.asarray(MOVES, dtype=cp.float64).T.reshape(2, 9, 1, 1)
inflow = shares * (1 + 0.24 * acrosses)
air = inflow * cp.ones((9, 64, 256))

for step in range(700):
    density = air.sum(axis=0)
    u, v = (air * acrosses).sum(axis=0) / density, (air * downs).sum(axis=0) / density
    along = 3 * (acrosses * u + downs * v)
    settled = shares * density * (1 + along + 0.5 * along**2 - 1.5 * (u**2 + v**2))
    collided = air + 1.5 * (settled - air)
    leaving = [cp.where(solid, air[back], collided[way]) for way, back in enumerate(OPPOSITE)]
    for way, move in enumerate(MOVES):
        air[way] = cp.roll(leaving[way], move, axis=(0, 1))
    air[:, :, :1] = inflow
    if step % 175 == 0:
        print(f"step {step}: top speed {float(cp.hypot(u, v).max()):.4f}")
