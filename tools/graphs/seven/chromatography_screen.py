"""Screens chromatography columns in CuPy for how well they separate a product from an impurity."""

import sys
import time

import cupy as cp
import numpy as np

EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
STEPS = 6500 if EAGER else 8400
COLUMNS, CELLS, REACH = 2048, 256, 32
WARM_UP, CYCLE, INJECTION, SAMPLING = 20, 500, 40, 20
UPTAKE, PHASE_RATIO = 0.2, 0.6

transport = cp.RawKernel(
    f"#define CELLS {CELLS}\n#define REACH {REACH}\n"
    r"""
    // A block carries one solute down one column, and spreads it with a Gaussian.
    extern "C" __global__ void transport(float *liquid, const float *speed, const float *feed) {
        __shared__ float before[CELLS + 2 * REACH];
        float *column = liquid + (blockIdx.y * gridDim.x + blockIdx.x) * CELLS;
        for (int slot = threadIdx.x; slot < CELLS + 2 * REACH; slot += CELLS)
            before[slot] = slot < REACH ? feed[blockIdx.y] : column[min(slot - REACH, CELLS - 1)];
        __syncthreads();
        float shift = speed[blockIdx.x], sharpness = -0.5f / shift, total = 0.0f, weights = 0.0f;
        for (int tap = 0; tap <= 2 * REACH; tap++) {
            float distance = tap - REACH + shift, weight = __expf(sharpness * distance * distance);
            total += weight * before[threadIdx.x + tap];
            weights += weight;
        }
        column[threadIdx.x] = total / weights;
    }
    """,
    "transport",
)

detect = cp.RawKernel(
    r"""
    // A warp adds up the absorbance at the outlets of a rack of 32 columns.
    extern "C" __global__ void detect(float *signal, const float *product, const float *impurity, int cells) {
        int outlet = (blockIdx.x * 32 + threadIdx.x + 1) * cells - 1;
        float absorbance = product[outlet] + 1.7f * impurity[outlet];
        for (int lanes = 16; lanes > 0; lanes /= 2)
            absorbance += __shfl_down_sync(0xffffffffu, absorbance, lanes);
        if (threadIdx.x == 0)
            signal[blockIdx.x] = absorbance;
    }
    """,
    "detect",
)

adsorb_in_one_pass = cp.ElementwiseKernel(
    "float32 product_affinity, float32 impurity_affinity, float32 capacity",
    "float32 product, float32 impurity, float32 bound_product, float32 bound_impurity",
    f"""
    float product_pull = product_affinity * product, impurity_pull = impurity_affinity * impurity;
    float sites = capacity / (1.0f + product_pull + impurity_pull);
    float product_flux = {UPTAKE}f * (product_pull * sites - bound_product);
    float impurity_flux = {UPTAKE}f * (impurity_pull * sites - bound_impurity);
    bound_product += product_flux;
    bound_impurity += impurity_flux;
    product -= {PHASE_RATIO}f * product_flux;
    impurity -= {PHASE_RATIO}f * impurity_flux;
    """,
    "adsorb_in_one_pass",
)


class Screen:
    def __init__(self) -> None:
        random = np.random.default_rng(0)

        def packing(low: float, high: float) -> cp.ndarray:
            resin = random.uniform(low, high, (COLUMNS, 1)) * random.normal(1.0, 0.02, (COLUMNS, CELLS))
            return cp.asarray(resin.astype(np.float32))

        self.affinities = (packing(0.8, 1.4), packing(0.2, 0.6))
        self.capacity = packing(1.5, 2.5)
        self.speed = cp.asarray(random.uniform(2.0, 6.0, COLUMNS).astype(np.float32))
        self.liquid = cp.zeros((2, COLUMNS, CELLS), np.float32)
        self.solutes = (self.liquid[0], self.liquid[1])
        self.bound = (cp.zeros_like(self.capacity), cp.zeros_like(self.capacity))
        self.feed = cp.zeros(2, np.float32)
        self.signal = cp.zeros(COLUMNS // 32, np.float32)

    def adsorb(self) -> None:
        # The solutes compete for sites, by Langmuir's isotherm.
        pulls = [affinity * solute for affinity, solute in zip(self.affinities, self.solutes)]
        sites = self.capacity / (1.0 + pulls[0] + pulls[1])
        for pull, solute, bound in zip(pulls, self.solutes, self.bound):
            flux = UPTAKE * (pull * sites - bound)
            bound += flux
            solute -= PHASE_RATIO * flux

    def advance(self) -> None:
        transport((COLUMNS, 2), (CELLS,), (self.liquid, self.speed, self.feed))
        if FUSED:
            adsorb_in_one_pass(*self.affinities, self.capacity, *self.solutes, *self.bound)
        else:
            self.adsorb()
        detect((COLUMNS // 32,), (32,), (self.signal, *self.solutes, np.int32(CELLS)))


def main() -> None:
    sample, buffer = np.array([1.0, 0.3], np.float32), np.zeros(2, np.float32)
    with cp.cuda.Stream(non_blocking=True) as stream:
        screen = Screen()
        for _ in range(3):  # compiles the kernels and fills the memory pool
            screen.advance()
        stream.synchronize()

        advance = screen.advance
        if not EAGER:
            stream.begin_capture()
            screen.advance()
            graph = stream.end_capture()
            advance = graph.launch

        def chromatogram(steps: int) -> list[float]:
            trace = []
            for step in range(steps):
                if step % CYCLE in (0, INJECTION):
                    screen.feed.set(buffer if step % CYCLE else sample, stream=stream)
                advance()
                if (step + 1) % SAMPLING == 0:
                    trace.append(float(screen.signal.get().sum()) / COLUMNS)
            return trace

        chromatogram(WARM_UP)
        start = time.perf_counter_ns()
        trace = chromatogram(STEPS)
        elapsed = time.perf_counter_ns() - start
    print(f"result {np.sqrt(np.mean(np.square(trace))):.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
