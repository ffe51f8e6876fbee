"""Follows a mountain range's glaciers through centuries of monthly weather in CuPy, with a month captured once."""

import sys
import time

import cupy as cp
import cupyx
import numpy as np

EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
STEPS = 4800 if EAGER else 9000
ROWS, COLUMNS, WARM_UP = 768, 512, 12
LAPSE, SNOW_MELT, ICE_MELT, FIRN = 0.0065, 0.1, 0.22, 0.04

SOURCE = (
    f"#define ROWS {ROWS}\n#define COLUMNS {COLUMNS}\n"
    r"""
    // Cells are 100 m wide, and each row has a block.
    __device__ int neighbour(int south, int east) {
        int row = min(max((int)blockIdx.x + south, 0), ROWS - 1);
        return row * COLUMNS + min(max((int)threadIdx.x + east, 0), COLUMNS - 1);
    }

    // The shallow-ice diffusivity over a week, capped to keep the scheme stable.
    extern "C" __global__ void deform(float *mobility, const float *ice, const float *bed) {
        int cell = neighbour(0, 0);
        int n = neighbour(-1, 0), s = neighbour(1, 0), w = neighbour(0, -1), e = neighbour(0, 1);
        float across = (bed[e] + ice[e] - bed[w] - ice[w]) / 200.0f;
        float along = (bed[s] + ice[s] - bed[n] - ice[n]) / 200.0f;
        mobility[cell] = fminf(4e-11f * powf(ice[cell], 5.0f) * (across * across + along * along), 0.06f);
    }

    extern "C" __global__ void creep(float *moved, const float *ice, const float *bed, const float *mobility) {
        int cell = neighbour(0, 0), others[4] = {neighbour(-1, 0), neighbour(1, 0), neighbour(0, -1), neighbour(0, 1)};
        float depth = ice[cell];
        for (int side = 0; side < 4; side++) {
            int other = others[side];
            float rise = (bed[other] - bed[cell]) + (ice[other] - ice[cell]);
            depth += rise * mobility[rise > 0.0f ? other : cell];
        }
        moved[cell] = fmaxf(depth, 0.0f);
    }
    """
)
deform = cp.RawKernel(SOURCE, "deform")
creep = cp.RawKernel(SOURCE, "creep")

balance_cell = cp.ElementwiseKernel(
    "float32 bed, float32 sea_celsius, float32 precipitation",
    "float32 snow, float32 ice",
    f"""
    float celsius = sea_celsius - {LAPSE}f * (bed + ice);
    float fallen = snow + precipitation / (1.0f + expf(celsius - 1.0f));
    float warmth = fmaxf(celsius, 0.0f);
    float thaw = fminf(fallen, {SNOW_MELT}f * warmth);
    float firn = {FIRN}f * (fallen - thaw);
    snow = fallen - thaw - firn;
    ice = fmaxf(ice + firn - {ICE_MELT}f * (warmth - thaw / {SNOW_MELT}f), 0.0f);
    """,
    "balance_cell",
)


class Range:
    def __init__(self) -> None:
        south, east = np.mgrid[:ROWS, :COLUMNS]
        bed = 2500 + 900 * np.sin(south / 61) * np.cos(east / 47) + 200 * np.sin(east / 13 + south / 29)
        self.bed = cp.asarray(bed.astype(np.float32))
        self.ice = cp.asarray(np.clip((bed - 2500) / 4, 0, 110).astype(np.float32))
        self.snow, self.moved, self.mobility = (cp.zeros_like(self.ice) for _ in range(3))
        self.weather = cp.zeros(2, np.float32)
        self.sea_celsius, self.precipitation = self.weather[:1], self.weather[1:]

    def flow(self) -> None:
        for before, after in [(self.ice, self.moved), (self.moved, self.ice)] * 2:
            deform((ROWS,), (COLUMNS,), (self.mobility, before, self.bed))
            creep((ROWS,), (COLUMNS,), (after, before, self.bed, self.mobility))

    def balance(self) -> None:
        celsius = self.sea_celsius - LAPSE * (self.bed + self.ice)
        self.snow += self.precipitation / (1.0 + cp.exp(celsius - 1.0))
        warmth = cp.maximum(celsius, 0.0)
        thaw = cp.minimum(self.snow, SNOW_MELT * warmth)
        self.snow -= thaw
        firn = FIRN * self.snow
        self.snow -= firn
        self.ice += firn
        self.ice -= ICE_MELT * (warmth - thaw / SNOW_MELT)
        cp.maximum(self.ice, 0.0, out=self.ice)

    def month(self) -> None:
        self.flow()
        if FUSED:
            balance_cell(self.bed, self.sea_celsius, self.precipitation, self.snow, self.ice)
        else:
            self.balance()


def weather_record(months: int) -> np.ndarray:
    random, month = np.random.default_rng(0), np.arange(months)
    record: np.ndarray = cupyx.empty_pinned((months, 2), np.float32)
    record[:, 0] = 14.0 + month / 6000 - 8.0 * np.cos(month * np.pi / 6) + random.normal(0.0, 1.0, months)
    record[:, 1] = random.gamma(4.0, 0.04, months)
    return record


def main() -> None:
    record = weather_record(WARM_UP + STEPS)
    with cp.cuda.Stream(non_blocking=True) as stream:
        mountains = Range()
        for _ in range(3):  # compiles the kernels and fills the memory pool
            mountains.month()
        stream.synchronize()

        month = mountains.month
        if not EAGER:
            stream.begin_capture()
            mountains.month()
            graph = stream.end_capture()
            month = graph.launch

        def yearly_depths(months: np.ndarray) -> list[float]:
            depths = []
            for year in months.reshape(-1, 12, 2):
                for weather in year:
                    mountains.weather.set(weather, stream=stream)
                    month()
                depths.append(float(mountains.ice.sum()) / (ROWS * COLUMNS))
            return depths

        yearly_depths(record[:WARM_UP])
        start = time.perf_counter_ns()
        depths = yearly_depths(record[WARM_UP:])
        elapsed = time.perf_counter_ns() - start
    print(f"result {np.mean(depths) / 100:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
