"""Follows snow, soil and streams over a mountain catchment in CuPy. An hour is captured from a stream, and finds its
weather in a table on the GPU, so the host waits for nothing until the hydrograph is complete."""

import sys
import time

import cupy as cp
import numpy as np

EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
STEPS = 3600 if EAGER else 17000
SIDE, STATIONS, THREADS, HOURS_A_YEAR, WARM_UP = 384, 96, 256, 8760, 24
CELLS = SIDE * SIDE
MELT_RATE, FIELD_CAPACITY, DRYING, RECESSION = 0.15, 180.0, 0.012, 0.02

SOURCE = (
    f"#define SIDE {SIDE}\n#define STATIONS {STATIONS}\n#define HOURS_A_YEAR {HOURS_A_YEAR}\n"
    r"""
    // Weights the stations by inverse distance, and corrects for each cell's height.
    extern "C" __global__ void spread_weather(float *precipitation, float *celsius, const float2 *records,
                                              const float2 *places, const float *height, const int *hour) {
        __shared__ float2 record[STATIONS], place[STATIONS];
        if (threadIdx.x < STATIONS) {
            record[threadIdx.x] = records[hour[0] % HOURS_A_YEAR * STATIONS + threadIdx.x];
            place[threadIdx.x] = places[threadIdx.x];
        }
        __syncthreads();
        int cell = blockIdx.x * blockDim.x + threadIdx.x;
        float wet = 0, warm = 0, weights = 0;
        for (int station = 0; station < STATIONS; station++) {
            float across = cell % SIDE - place[station].x, along = cell / SIDE - place[station].y;
            float weight = 1.0f / (1.0f + across * across + along * along);
            wet += weight * record[station].x;
            warm += weight * record[station].y;
            weights += weight;
        }
        precipitation[cell] = wet / weights * (1.0f + 0.0003f * height[cell]);
        celsius[cell] = warm / weights - 0.0065f * height[cell];
    }

    // A block for each valley. Water reaches the river at its foot an hour later for every sixteen cells.
    extern "C" __global__ void route(float *outflow, float *channel, const float *runoff) {
        __shared__ float water[SIDE];
        int own = threadIdx.x, cell = blockIdx.x * SIDE + own;
        float held = channel[cell] + runoff[cell], delivered = 0;
        for (int substep = 0; substep < 32; substep++) {
            water[own] = 0.5f * held;
            __syncthreads();
            held = 0.5f * held + (own + 1 < SIDE ? water[own + 1] : 0.0f);
            delivered += water[0];
            __syncthreads();
        }
        channel[cell] = held;
        if (own == 0)
            outflow[blockIdx.x] = delivered;
    }

    extern "C" __global__ void read_gauge(float *hydrograph, int *hour, const float *discharge) {
        hydrograph[hour[0]] = discharge[0] / (SIDE * SIDE);
        hour[0] += 1;
    }
    """
)
spread_weather = cp.RawKernel(SOURCE, "spread_weather")
route = cp.RawKernel(SOURCE, "route")
read_gauge = cp.RawKernel(SOURCE, "read_gauge")

balance_at_once = cp.ElementwiseKernel(
    "float32 precipitation, float32 celsius",
    "float32 snow, float32 soil, float32 groundwater, float32 runoff",
    f"""
    float warmth = fmaxf(celsius, 0.0f);
    float rain = precipitation * fminf(0.5f * warmth, 1.0f);
    snow += precipitation - rain;
    float melt = fminf({MELT_RATE}f * warmth, snow);
    snow -= melt;
    float water = rain + melt, wetness = soil / {FIELD_CAPACITY}f;
    float recharge = water * wetness * wetness;
    soil += water - recharge - {DRYING}f * warmth * wetness;
    groundwater += recharge;
    runoff = groundwater * {RECESSION}f;
    groundwater -= runoff;
    """,
    "balance_at_once",
)


def station_records(random: np.random.Generator) -> np.ndarray:
    """Millimetres and degrees at sea level, for each hour and station."""
    hour = np.arange(HOURS_A_YEAR)[:, None]
    storms = np.repeat(random.random((HOURS_A_YEAR // 12, 1)) < 0.2, 12, axis=0)
    precipitation = storms * random.exponential(0.6, (HOURS_A_YEAR, STATIONS))
    seasons = 12.0 - 11.0 * np.cos(2.0 * np.pi * hour / HOURS_A_YEAR) - 4.0 * np.cos(2.0 * np.pi * hour / 24.0)
    celsius = seasons + random.normal(0.0, 1.0, (HOURS_A_YEAR, STATIONS))
    return np.stack([precipitation, celsius], axis=2).astype(np.float32)


class Catchment:
    def __init__(self) -> None:
        random = np.random.default_rng(0)
        y, x = np.mgrid[:SIDE, :SIDE] / SIDE
        self.height = cp.asarray((200.0 + x * (1600.0 + 400.0 * np.sin(20.0 * y))).astype(np.float32).ravel())
        self.records = cp.asarray(station_records(random))
        self.places = cp.asarray(random.uniform(0.0, SIDE, (STATIONS, 2)).astype(np.float32))
        self.precipitation, self.celsius, self.runoff = (cp.zeros(CELLS, np.float32) for _ in range(3))
        self.snow, self.groundwater, self.channel = (cp.zeros(CELLS, np.float32) for _ in range(3))
        self.soil = cp.asarray(random.uniform(80.0, 120.0, CELLS).astype(np.float32))
        self.outflow = cp.zeros(SIDE, np.float32)
        self.hour = cp.zeros(1, np.int32)
        self.hydrograph = cp.zeros(2 * WARM_UP + STEPS, np.float32)

    def balance_water(self) -> None:
        warmth = cp.maximum(self.celsius, 0.0)
        rain = self.precipitation * cp.minimum(0.5 * warmth, 1.0)
        self.snow += self.precipitation - rain
        melt = cp.minimum(MELT_RATE * warmth, self.snow)
        self.snow -= melt
        water = rain + melt
        wetness = self.soil / FIELD_CAPACITY
        recharge = water * wetness * wetness
        evaporation = DRYING * warmth * wetness
        self.soil += water - recharge - evaporation
        self.groundwater += recharge
        cp.multiply(self.groundwater, RECESSION, out=self.runoff)
        self.groundwater -= self.runoff

    def advance(self) -> None:
        weather = (self.precipitation, self.celsius)
        spread_weather((CELLS // THREADS,), (THREADS,), (*weather, self.records, self.places, self.height, self.hour))
        if FUSED:
            balance_at_once(*weather, self.snow, self.soil, self.groundwater, self.runoff)
        else:
            self.balance_water()
        route((SIDE,), (SIDE,), (self.outflow, self.channel, self.runoff))
        discharge = self.outflow.sum()
        read_gauge((1,), (1,), (self.hydrograph, self.hour, discharge))


def main() -> None:
    with cp.cuda.Stream(non_blocking=True) as stream:
        catchment = Catchment()
        for _ in range(WARM_UP):  # compiles the kernels and fills the memory pool
            catchment.advance()
        stream.synchronize()

        advance = catchment.advance
        if not EAGER:
            stream.begin_capture()
            catchment.advance()
            graph = stream.end_capture()
            advance = graph.launch
        for _ in range(WARM_UP):
            advance()
        stream.synchronize()

        start = time.perf_counter_ns()
        for _ in range(STEPS):
            advance()
        stream.synchronize()
        elapsed = time.perf_counter_ns() - start
        print(f"result {HOURS_A_YEAR * catchment.hydrograph.get().mean():.6f}")  # millimetres a year
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
