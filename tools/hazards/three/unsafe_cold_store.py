"""Simulates the air in a cold store. A thermostat starts the chiller and its fan when the goods grow warm."""

import cupy as cp
import numpy as np

SIDE, MINUTES, OUTSIDE, COIL = 48, 700, 20.0, -12.0
start = np.full((SIDE + 2, SIDE + 2), OUTSIDE, np.float32)
start[1:-1, 1:-1] = 4
grid = cp.asarray(start)
air = grid[1:-1, 1:-1]
ceiling = air[:12]


def conduct() -> None:
    around = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
    air[...] += 0.05 * (around - 4 * air)


def chill() -> None:
    ceiling[...] += 0.08 * (COIL - ceiling)  # hazard: sequence
    air[...] += 0.3 * (air.mean() - air)  # hazard: sequence


running, minutes_run = False, 0
for _ in range(MINUTES):
    for _ in range(3):
        conduct()
    temperature = float(air.mean())  # hazard: sequence
    running = temperature > (3 if running else 5)  # hazard: sequence
    if running:  # hazard: sequence
        chill()  # hazard: sequence
        minutes_run += 1
print(f"the chiller ran for {minutes_run} of {MINUTES} minutes")
