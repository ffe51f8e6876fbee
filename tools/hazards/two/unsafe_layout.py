"""Lays out 300 items on a map by gradient descent on their stress, and halves each stride until the stress falls."""

from typing import Any

import cupy as cp
import numpy as np

random = np.random.default_rng(0)
items = random.standard_normal((300, 10))
wanted = cp.asarray(np.linalg.norm(items[:, None] - items, axis=2))
places, stride = cp.asarray(random.standard_normal((300, 2))), cp.full(1, 1e-3)


def stress_of(points: Any) -> Any:
    squares = ((points[:, None] - points) ** 2).sum(axis=2)  # hazard: sequence
    return ((cp.sqrt(squares) - wanted) ** 2).sum()  # hazard: sequence


for step in range(600):
    offsets = places[:, None] - places
    distances = cp.sqrt((offsets**2).sum(axis=2))
    errors = distances - wanted
    stress = (errors**2).sum()
    gradient = 4 * ((errors / (distances + 1e-9))[:, :, None] * offsets).sum(axis=1)
    stride *= 1.6
    for _ in range(12):  # hazard: sequence
        if stress_of(places - stride * gradient) <= stress:  # hazard: sequence
            break  # hazard: sequence
        stride *= 0.5  # hazard: sequence
    places -= stride * gradient
    places -= places.mean(axis=0)
print(f"stress {float(stress):.1f}")
