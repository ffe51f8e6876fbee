"""Moves chains of soft beads, and lists each bead's neighbours again when one of them has strayed too far."""

from typing import Any

import cupy as cp
import numpy as np

CHAINS, LENGTH, NEIGHBOURS, BOX, SKIN, DT = 32, 16, 32, 8.0, 0.4, 0.005
BEADS = CHAINS * LENGTH
generator = np.random.default_rng(0)
walks = generator.normal(0, 0.4, (CHAINS, LENGTH, 3)).cumsum(axis=1) + generator.uniform(0, BOX, (CHAINS, 1, 3))
position = cp.asarray(walks.reshape(BEADS, 3))
velocity = cp.asarray(generator.normal(0, 1, (BEADS, 3)))
listed_at = cp.zeros((BEADS, 3))
neighbours = cp.zeros((BEADS, NEIGHBOURS), cp.int64)


def list_neighbours() -> None:
    gaps = position[:, None] - position[None]  # hazard: sequence
    gaps -= BOX * cp.rint(gaps / BOX)  # hazard: sequence
    neighbours[:] = cp.argsort((gaps * gaps).sum(axis=2), axis=1)[:, 1 : NEIGHBOURS + 1]  # hazard: sequence
    listed_at[:] = position  # hazard: sequence


def forces() -> Any:
    gaps = position[:, None] - position[neighbours]
    gaps -= BOX * cp.rint(gaps / BOX)
    distance = cp.sqrt((gaps * gaps).sum(axis=2, keepdims=True))
    force = (25 * cp.maximum(1 - distance, 0) * gaps / distance).sum(axis=1).reshape(CHAINS, LENGTH, 3)
    chains = position.reshape(CHAINS, LENGTH, 3)
    tension = 4 * (chains[:, 1:] - chains[:, :-1])
    force[:, :-1] += tension
    force[:, 1:] -= tension
    return force.reshape(BEADS, 3)


list_neighbours()
for _ in range(500):
    velocity += DT * forces()
    position += DT * velocity
    strayed = ((position - listed_at) ** 2).sum(axis=1).max()
    if strayed > (SKIN / 2) ** 2:  # hazard: sequence
        list_neighbours()  # hazard: sequence
print(f"the temperature is {float((velocity * velocity).mean()):.3f}")
