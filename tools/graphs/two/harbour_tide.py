"""Drives a tide into a shallow harbour with a captured CuPy step, and reads a tide gauge after each one."""

import sys
import time

import cupy as cp
import numpy as np

EAGER = sys.argv[1:] == ["eager"]
STEPS = 200 if EAGER else 5000
ROWS, COLUMNS = 96, 160
SPACING, DT = 50.0, 2.0  # metres, seconds
GRAVITY, CORIOLIS, BED_FRICTION, EDDY_VISCOSITY = 9.81, 1e-4, 0.0025, 20.0
TIDE_HEIGHT, TIDE_FREQUENCY = 0.5, 2.0 * np.pi / 3600.0


def laplacian(field: cp.ndarray) -> cp.ndarray:
    along = field[1:-1, 2:] + field[1:-1, :-2]
    across = field[2:, 1:-1] + field[:-2, 1:-1]
    return (along + across - 4.0 * field[1:-1, 1:-1]) / SPACING**2


class Harbour:
    def __init__(self) -> None:
        y, x = np.meshgrid(np.linspace(0.0, 1.0, ROWS), np.linspace(0.0, 1.0, COLUMNS), indexing="ij")
        shoal = np.exp(-((x - 0.5) ** 2 + (y - 0.35) ** 2) / 0.02)
        self.bed_depth = cp.asarray((12.0 - 7.0 * x - 5.0 * shoal).astype(np.float32))
        # A staggered grid: the surface at the centres of the cells, the currents on their faces.
        self.surface = cp.zeros((ROWS, COLUMNS), dtype=cp.float32)
        self.east = cp.zeros((ROWS, COLUMNS + 1), dtype=cp.float32)
        self.north = cp.zeros((ROWS + 1, COLUMNS), dtype=cp.float32)
        self.high_water = cp.zeros_like(self.surface)
        self.clock = cp.zeros(1, dtype=cp.float32)
        self.gauge = cp.zeros(1, dtype=cp.float32)

    def accelerate_east(self, face_depth: cp.ndarray) -> None:
        current = self.east[:, 1:-1]
        centred = 0.5 * (self.north[1:] + self.north[:-1])
        crossing = 0.5 * (centred[:, 1:] + centred[:, :-1])
        slope = (self.surface[:, 1:] - self.surface[:, :-1]) / SPACING
        push = CORIOLIS * crossing - GRAVITY * slope
        push[1:-1] += EDDY_VISCOSITY * laplacian(self.east)
        drag = BED_FRICTION * cp.hypot(current, crossing) / face_depth
        current[...] = (current + DT * push) / (1.0 + DT * drag)

    def accelerate_north(self, face_depth: cp.ndarray) -> None:
        current = self.north[1:-1]
        centred = 0.5 * (self.east[:, 1:] + self.east[:, :-1])
        crossing = 0.5 * (centred[1:] + centred[:-1])
        slope = (self.surface[1:] - self.surface[:-1]) / SPACING
        push = -CORIOLIS * crossing - GRAVITY * slope
        push[:, 1:-1] += EDDY_VISCOSITY * laplacian(self.north)
        drag = BED_FRICTION * cp.hypot(current, crossing) / face_depth
        current[...] = (current + DT * push) / (1.0 + DT * drag)

    def step(self) -> None:
        depth = cp.maximum(self.bed_depth + self.surface, 0.1)
        east_depth = 0.5 * (depth[:, 1:] + depth[:, :-1])
        north_depth = 0.5 * (depth[1:] + depth[:-1])
        self.accelerate_east(east_depth)
        self.accelerate_north(north_depth)
        east_flow = DT / SPACING * east_depth * self.east[:, 1:-1]
        north_flow = DT / SPACING * north_depth * self.north[1:-1]
        self.surface[:, :-1] -= east_flow
        self.surface[:, 1:] += east_flow
        self.surface[:-1] -= north_flow
        self.surface[1:] += north_flow
        self.clock += DT
        self.surface[:, 0] = TIDE_HEIGHT * cp.sin(TIDE_FREQUENCY * self.clock)  # the open sea
        cp.maximum(self.high_water, self.surface, out=self.high_water)
        self.gauge[...] = self.surface[ROWS // 2, -1:]


def main() -> None:
    with cp.cuda.Stream(non_blocking=True) as stream:
        harbour = Harbour()
        for _ in range(3):  # nothing is left to compile or allocate under capture
            harbour.step()
        stream.synchronize()

        step = harbour.step
        if not EAGER:
            stream.begin_capture()
            harbour.step()
            graph = stream.end_capture()
            graph.upload()
            step = graph.launch
        step()

        readings = []
        stream.synchronize()
        start = time.perf_counter_ns()
        for _ in range(STEPS):
            step()
            readings.append(float(harbour.gauge.get()[0]))
        stream.synchronize()
        elapsed = time.perf_counter_ns() - start
        print(f"result {np.std(readings) + harbour.high_water.get().mean():.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
