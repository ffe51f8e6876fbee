"""Finds, for each temperature of a cannery's retort, the shortest hold that sterilises a load of cans, and picks the
schedule that keeps the most vitamins. A quarter of a minute is captured in CuPy."""

import math
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import cupy as cp
import numpy as np

EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
SETPOINTS = range(116, 132, 5 if EAGER else 2)
CANS, NODES = 512, 32
MINUTES = 0.25  # of a step
VENTING, COOLING, SHORTEST_HOLD, LONGEST_HOLD, BISECTIONS = 24, 80, 100, 484, 6  # in steps, but for the last
FILLING, WATER, REFERENCE = 70.0, 25.0, 121.1  # degrees Celsius
SPORE_SLOPE, THIAMINE_SLOPE = math.log(10) / 10, math.log(10) / 27  # from their z-values
THIAMINE_LOSS = MINUTES * math.log(10) / 160
SAFE_LETHALITY = 6.0  # minutes at the reference temperature

conduct = cp.RawKernel(
    f"#define NODES {NODES}\n"
    r"""
    // A block conducts heat through half a can: rings from the axis to the wall, slices from the middle to the lid.
    extern "C" __global__ void conduct(float *celsius, const float *fourier, const float *retort) {
        __shared__ float field[NODES][NODES];
        int ring = threadIdx.x, slice = threadIdx.y, node = (blockIdx.x * NODES + slice) * NODES + ring;
        float own = celsius[node], steam = retort[0];
        float radial = fourier[blockIdx.x] / (ring + 0.5f), axial = 0.45f * fourier[blockIdx.x];
        for (int substep = 0; substep < 16; substep++) {
            field[slice][ring] = own;
            __syncthreads();
            float inner = ring > 0 ? field[slice][ring - 1] : own;
            float outer = ring < NODES - 1 ? field[slice][ring + 1] : steam;
            float below = slice > 0 ? field[slice - 1][ring] : own;
            float above = slice < NODES - 1 ? field[slice + 1][ring] : steam;
            own += radial * (ring * (inner - own) + (ring + 1) * (outer - own)) + axial * (below + above - 2 * own);
            __syncthreads();
        }
        celsius[node] = own;
    }
    """,
    "conduct",
)

react_at_once = cp.ElementwiseKernel(
    "float32 celsius",
    "float32 lethality, float32 thiamine",
    f"""
    float excess = celsius - {REFERENCE}f;
    lethality += {MINUTES}f * expf({SPORE_SLOPE}f * excess);
    thiamine *= expf(-{THIAMINE_LOSS}f * expf({THIAMINE_SLOPE}f * excess));
    """,
    "react_at_once",
)


class Outcome(NamedTuple):
    lethality: float
    thiamine: float


class Load:
    def __init__(self) -> None:
        self.fourier = cp.asarray(np.random.default_rng(0).normal(0.11, 0.005, CANS).astype(np.float32))
        self.celsius, self.lethality, self.thiamine = (cp.zeros((CANS, NODES, NODES), np.float32) for _ in range(3))
        self.retort = cp.zeros(1, np.float32)
        self.steps = 0

    def react(self) -> None:
        excess = self.celsius - REFERENCE
        self.lethality += MINUTES * cp.exp(SPORE_SLOPE * excess)
        damage = THIAMINE_LOSS * cp.exp(THIAMINE_SLOPE * excess)
        self.thiamine *= cp.exp(-damage)

    def advance(self) -> None:
        conduct((CANS,), (NODES, NODES), (self.celsius, self.fourier, self.retort))
        if FUSED:
            react_at_once(self.celsius, self.lethality, self.thiamine)
        else:
            self.react()

    def process(self, advance: Callable[[], None], setpoint: float, hold: int) -> Outcome:
        self.celsius.fill(FILLING)
        self.lethality.fill(0)
        self.thiamine.fill(1)
        recipe = {0: 100.0, VENTING: setpoint, VENTING + hold: WATER}
        for step in range(VENTING + hold + COOLING):
            if step in recipe:
                self.retort.fill(recipe[step])
            advance()
            self.steps += 1
        cold_spots = self.lethality.get().min(axis=(1, 2))
        by_ring = self.thiamine.get().mean(axis=(0, 1), dtype=np.float64)
        return Outcome(float(np.percentile(cold_spots, 1)), float(np.average(by_ring, weights=np.arange(NODES) + 0.5)))


def thiamine_when_safe(load: Load, advance: Callable[[], None], setpoint: float) -> float:
    unsafe, safe, thiamine = SHORTEST_HOLD, LONGEST_HOLD, 0.0
    for _ in range(BISECTIONS):
        hold = (unsafe + safe) // 2
        outcome = load.process(advance, setpoint, hold)
        if outcome.lethality >= SAFE_LETHALITY:
            safe, thiamine = hold, outcome.thiamine
        else:
            unsafe = hold
    return thiamine


def main() -> None:
    with cp.cuda.Stream(non_blocking=True) as stream:
        load = Load()
        for _ in range(3):
            load.advance()
        stream.synchronize()

        advance = load.advance
        if not EAGER:
            stream.begin_capture()
            load.advance()
            graph = stream.end_capture()
            advance = graph.launch

        load.process(advance, REFERENCE, SHORTEST_HOLD)
        load.steps = 0
        start = time.perf_counter_ns()
        best = max(thiamine_when_safe(load, advance, float(setpoint)) for setpoint in SETPOINTS)
        elapsed = time.perf_counter_ns() - start
    print(f"result {best:.6f}")
    print(f"step_ns {elapsed // load.steps}")


if __name__ == "__main__":
    main()
