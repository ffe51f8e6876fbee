"""Runs every cell of a storage battery through a duty cycle in CuPy. A second of it is captured from two streams, and
an inverter on the host sets the next current from the voltage of the pack."""

import sys
import time

import cupy as cp
import numpy as np

EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
STEPS = 200 if EAGER else 13000
SERIES, PARALLEL, WARM_UP = 256, 128, 10
AMPERE_SECONDS, HEAT_CAPACITY, COOLANT = 18000.0, 70.0, 298.0
RELAXATION, POLARISATION_OHMS, ACTIVATION = 0.03, 0.012, 2500.0

SOURCE = (
    f"#define SERIES {SERIES}\n#define PARALLEL {PARALLEL}\n#define COOLANT {COOLANT}f\n"
    r"""
    // A block for each group of parallel cells, which have one voltage between them.
    extern "C" __global__ void share_current(float *current, float *volts, const float *emf, const float *conductance,
                                             const float *demand) {
        __shared__ float drive[PARALLEL], total[PARALLEL];
        int own = threadIdx.x, cell = blockIdx.x * PARALLEL + own;
        drive[own] = emf[cell] * conductance[cell];
        total[own] = conductance[cell];
        __syncthreads();
        for (int width = PARALLEL / 2; width > 0; width /= 2) {
            if (own < width) {
                drive[own] += drive[own + width];
                total[own] += total[own + width];
            }
            __syncthreads();
        }
        float terminal = (drive[0] - demand[0]) / total[0];
        current[cell] = (emf[cell] - terminal) * conductance[cell];
        if (own == 0)
            volts[blockIdx.x] = terminal;
    }

    // Watts into each cell from its neighbours, and from a cold plate that is warmer downstream.
    extern "C" __global__ void conduct_heat(float *inflow, const float *kelvin) {
        int row = blockIdx.x, column = threadIdx.x, cell = row * PARALLEL + column;
        float around = kelvin[row > 0 ? cell - PARALLEL : cell] + kelvin[row < SERIES - 1 ? cell + PARALLEL : cell] +
                       kelvin[column > 0 ? cell - 1 : cell] + kelvin[column < PARALLEL - 1 ? cell + 1 : cell];
        float plate = COOLANT + 3.0f * column / PARALLEL;
        inflow[cell] = 0.4f * (around - 4.0f * kelvin[cell]) + 0.05f * (plate - kelvin[cell]);
    }
    """
)
share_current = cp.RawKernel(SOURCE, "share_current")
conduct_heat = cp.RawKernel(SOURCE, "conduct_heat")

advance_at_once = cp.ElementwiseKernel(
    "float32 current, float32 inflow, float32 rated_conductance",
    "float32 charge, float32 polarisation, float32 kelvin, float32 emf, float32 conductance",
    f"""
    charge -= current / {AMPERE_SECONDS}f;
    polarisation += {RELAXATION}f * ({POLARISATION_OHMS}f * current - polarisation);
    float heat = current * (current / conductance + polarisation);
    kelvin += (heat + inflow) / {HEAT_CAPACITY}f;
    emf = 3.4f + 0.75f * charge - 0.5f * expf(-15.0f * charge) - polarisation;
    conductance = rated_conductance * expf({ACTIVATION / COOLANT}f - {ACTIVATION}f / kelvin);
    """,
    "advance_at_once",
)


class Pack:
    def __init__(self) -> None:
        random = np.random.default_rng(0)

        def cells(mean: float, spread: float = 0.0) -> cp.ndarray:
            return cp.asarray(random.normal(mean, spread, (SERIES, PARALLEL)).astype(np.float32))

        self.rated_conductance = cells(45.0, 2.0)
        self.charge, self.polarisation, self.kelvin = cells(0.65, 0.01), cells(0.0), cells(COOLANT, 0.5)
        self.emf, self.conductance = cells(3.89), self.rated_conductance.copy()
        self.current, self.inflow = cells(0.0), cells(0.0)
        self.group_volts = cp.zeros(SERIES, np.float32)
        self.demand = cp.zeros(1, np.float32)
        self.heat_stream = cp.cuda.Stream(non_blocking=True)
        self.forked, self.joined = cp.cuda.Event(disable_timing=True), cp.cuda.Event(disable_timing=True)

    def advance_cells(self) -> None:
        self.charge -= self.current / AMPERE_SECONDS
        self.polarisation += RELAXATION * (POLARISATION_OHMS * self.current - self.polarisation)
        heat = self.current * (self.current / self.conductance + self.polarisation)
        self.kelvin += (heat + self.inflow) / HEAT_CAPACITY
        open_circuit = 3.4 + 0.75 * self.charge - 0.5 * cp.exp(-15.0 * self.charge)
        cp.subtract(open_circuit, self.polarisation, out=self.emf)
        arrhenius = cp.exp(ACTIVATION / COOLANT - ACTIVATION / self.kelvin)
        cp.multiply(self.rated_conductance, arrhenius, out=self.conductance)

    def second(self) -> None:
        stream = cp.cuda.get_current_stream()
        self.forked.record(stream)
        self.heat_stream.wait_event(self.forked)
        with self.heat_stream:
            conduct_heat((SERIES,), (PARALLEL,), (self.inflow, self.kelvin))
        self.joined.record(self.heat_stream)
        share_current((SERIES,), (PARALLEL,), (self.current, self.group_volts, self.emf, self.conductance, self.demand))
        self.volts = self.group_volts.sum()
        stream.wait_event(self.joined)
        if FUSED:
            state = (self.charge, self.polarisation, self.kelvin, self.emf, self.conductance)
            advance_at_once(self.current, self.inflow, self.rated_conductance, *state)
        else:
            self.advance_cells()


def duty_cycle(seconds: int) -> list[float]:
    """Watts drawn: a slow swing, with quick corrections of the grid's frequency on top."""
    moment = np.arange(seconds) + 0.5
    watts: list[float] = (4e5 * np.sin(moment / 200.0) + 1.5e5 * np.sin(moment / 7.0)).tolist()
    return watts


def main() -> None:
    duty = duty_cycle(WARM_UP + STEPS)
    with cp.cuda.Stream(non_blocking=True) as stream:
        pack = Pack()
        for _ in range(3):  # compiles the kernels and fills the memory pool
            pack.second()
        stream.synchronize()

        second = pack.second
        if not EAGER:
            stream.begin_capture()
            pack.second()
            graph = stream.end_capture()
            second = graph.launch

        def supply(loads: list[float], volts: float) -> float:
            for watts in loads:
                pack.demand.fill(watts / volts)
                second()
                volts = float(pack.volts.get())
            return volts

        volts = supply(duty[:WARM_UP], 3.9 * SERIES)
        start = time.perf_counter_ns()
        volts = supply(duty[WARM_UP:], volts)
        elapsed = time.perf_counter_ns() - start
        print(f"result {volts / SERIES + float(pack.kelvin.get().max()) - COOLANT:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
