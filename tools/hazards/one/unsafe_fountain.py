"""Moves the drops of a fountain, which gives off more of them in every frame."""

from typing import Any

import cupy as cp
import numpy as np

FRAMES, BIRTHS, DT = 600, 50, 0.004
random = np.random.default_rng(0)
positions = cp.zeros((FRAMES * BIRTHS, 3), cp.float32)
velocities = cp.asarray(random.normal([0, 0, 8], 1, (FRAMES * BIRTHS, 3)), dtype=cp.float32)
gravity = cp.asarray([0, 0, -9.8], dtype=cp.float32)


def move(position: Any, velocity: Any) -> None:
    speed = cp.sqrt((velocity * velocity).sum(axis=1, keepdims=True))  # hazard: shape
    velocity += DT * (gravity - 0.05 * speed * velocity)  # hazard: shape
    position += DT * velocity  # hazard: shape
    velocity[:, 2] *= cp.where(position[:, 2] < 0, cp.float32(-0.4), cp.float32(1))  # hazard: shape
    position[:, 2] = cp.abs(position[:, 2])  # hazard: shape


for frame in range(1, FRAMES + 1):
    alive = frame * BIRTHS
    for _ in range(4):
        move(positions[:alive], velocities[:alive])  # hazard: shape
    highest = positions[:, 2].max()
    if frame % 100 == 0:
        print(f"frame {frame}: the highest drop is at {float(highest):.2f}")
