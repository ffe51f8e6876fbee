"""Simulates a patch of cortex with Izhikevich's spiking neurons, a millisecond at a time."""

import cupy as cp
import numpy as np

NEURONS, SYNAPSES, MILLISECONDS = 4000, 64, 800
rng = np.random.default_rng(0)
excitatory = np.arange(NEURONS) < 0.8 * NEURONS
wiring = rng.integers(NEURONS, size=(NEURONS, SYNAPSES))
sources = cp.asarray(wiring)
weights = cp.asarray(np.where(excitatory[wiring], 1.5, -4) * rng.random(wiring.shape), dtype=cp.float32)
drive = cp.asarray(rng.uniform(2, 8, NEURONS), dtype=cp.float32)
rate = cp.asarray(np.where(excitatory, 0.02, 0.1), dtype=cp.float32)
voltage = cp.asarray(rng.uniform(-70, -55, NEURONS), dtype=cp.float32)
recovery = 0.2 * voltage
fired, current, spikes = (cp.zeros(NEURONS, cp.float32) for _ in range(3))

integrate = cp.ElementwiseKernel(
    "float32 current, float32 rate, float32 dt",
    "float32 v, float32 u",
    "v = fminf(30, v + dt * (0.04f * v * v + 5 * v + 140 - u + current)); u += dt * rate * (0.2f * v - u)",
    "integrate",
)
fire = cp.ElementwiseKernel(
    "float32 threshold",
    "float32 v, float32 u, float32 fired",
    "fired = v >= threshold; if (v >= threshold) { v = -65; u += 6; }",
    "fire",
)

with cp.cuda.Stream() as stream:
    for _ in range(MILLISECONDS):
        current *= 0.7
        current += (weights * fired.take(sources)).sum(axis=1)
        total = current + drive
        for _ in range(4):
            integrate(total, rate, 0.25, voltage, recovery)
        fire(30.0, voltage, recovery, fired)
        spikes += fired
    stream.synchronize()
print(f"the mean rate is {1000 * spikes.get().mean() / MILLISECONDS:.1f} Hz")
