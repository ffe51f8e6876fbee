"""Follows the ash of an eruption through a sheared wind, and drops each grain from the cloud when it lands."""

import cupy as cp
import numpy as np

GRAINS, DT = 60_000, 10.0
generator = np.random.default_rng(0)
heights, settling = generator.uniform(50, 9000, GRAINS), generator.lognormal(0, 0.7, GRAINS)
cloud = cp.asarray(np.stack([np.zeros(GRAINS), heights, settling], axis=1))
carried = cp.zeros(())

for _ in range(500):
    distance, height, speed = cloud[:, 0], cloud[:, 1], cloud[:, 2]  # hazard: shape
    wind = 4 * cp.log1p(height / 30)  # hazard: shape
    updraught = 0.3 * cp.sin(distance / 4000)  # hazard: shape
    distance += DT * wind  # hazard: shape
    height += DT * (updraught - speed * cp.exp(height / 16000))  # hazard: shape
    aloft = height > 0  # hazard: shape
    carried += cp.where(aloft, 0.0, distance).sum()  # hazard: shape
    cloud = cloud[aloft]  # hazard: shape
landed = GRAINS - len(cloud)
print(f"{landed} grains landed, {float(carried) / landed / 1000:.1f} km away on average")
