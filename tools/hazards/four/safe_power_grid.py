"""Integrates the swing equations of a ring of generators after one of them trips, with Runge-Kutta steps."""

from typing import Any

import cupy as cp
import numpy as np

BUSES, DT, DAMPING = 2048, 0.01, 0.3
generator = np.random.default_rng(0)
supply = generator.normal(0, 0.4, BUSES)
supply -= supply.mean()
supply[0] -= 3

power = cp.asarray(supply)
inertia = cp.asarray(generator.uniform(1, 4, BUSES))
neighbours = cp.asarray((np.arange(BUSES)[:, None] + [-45, -7, -1, 1, 7, 45]) % BUSES)
angle, speed, worst = cp.zeros(BUSES), cp.zeros(BUSES), cp.zeros(BUSES)


def acceleration(at_angle: Any, at_speed: Any) -> Any:
    inflow = 2.5 * cp.sin(at_angle[neighbours] - at_angle[:, None]).sum(axis=1)
    return (power + inflow - DAMPING * at_speed) / inertia


for _ in range(400):
    speeds, accelerations = [speed], [acceleration(angle, speed)]
    for fraction in (0.5, 0.5, 1.0):
        trial_angle = angle + fraction * DT * speeds[-1]
        speeds.append(speed + fraction * DT * accelerations[-1])
        accelerations.append(acceleration(trial_angle, speeds[-1]))
    angle += DT / 6 * (speeds[0] + 2 * (speeds[1] + speeds[2]) + speeds[3])
    speed += DT / 6 * (accelerations[0] + 2 * (accelerations[1] + accelerations[2]) + accelerations[3])
    cp.maximum(worst, cp.abs(speed), out=worst)
print(f"the frequency strayed by at most {float(worst.max()) / (2 * np.pi):.3f} Hz")
