"""The CuPy program of set four. timing.py says how to run it."""

import itertools
from typing import Any

import cupy as cp
import numpy as np
from timing import Loop, Prepare, Program, main
from with_cupy import CUPY


def epidemic(prepare: Prepare) -> Loop:
    """Follows a disease through towns that commuters link, a day to a step, for many rates of contact at once."""
    scenarios, towns, parts_of_day = 32, 200, 3
    random = np.random.default_rng(4)
    commuting = cp.asarray((0.8 * np.eye(towns) + 0.2 * random.dirichlet([0.1] * towns, towns)).astype(np.float32))
    contact = cp.asarray(random.uniform(0.3, 0.7, (scenarios, 1)).astype(np.float32))
    seeded = random.uniform(0, 0.01, (scenarios, towns)).astype(np.float32)
    susceptible, exposed, infectious, recovered = map(cp.asarray, (1 - 2 * seeded, seeded, seeded.copy(), 0 * seeded))

    @prepare
    def live_a_day() -> Any:
        nonlocal susceptible, exposed, infectious, recovered
        dt = 1 / parts_of_day
        for _ in range(parts_of_day):
            met = (infectious[:, None] * commuting).sum(axis=2)
            caught = susceptible * (1 - cp.exp(-dt * contact * met))
            sickened, healed, waned = dt / 3 * exposed, dt / 5 * infectious, dt / 180 * recovered
            susceptible += waned - caught
            exposed += caught - sickened
            infectious += sickened - healed
            recovered += healed - waned
        return infectious.sum(axis=1)

    curves = []
    for day in itertools.count(1):
        cases = live_a_day()
        if day % 28 == 0:
            curves.append(cp.asnumpy(cases) / towns)
        yield infectious


if __name__ == "__main__":
    main(CUPY, {"town-epidemic": Program(epidemic)})
