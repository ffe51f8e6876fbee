"""Compares vaccination campaigns over an ensemble of influenza seasons in CuPy, replaying a graph for each day."""

import sys
import time
from collections.abc import Callable

import cupy as cp
import numpy as np

MODE = sys.argv[1] if len(sys.argv) > 1 else ""
CAMPAIGNS, DAYS = (20 if MODE == "eager" else 64), 240
STEPS = CAMPAIGNS * DAYS
MEMBERS, TOWNS, LINKS = 192, 1024, 48
ONSET, RECOVERY, WANING, ADMITTED = 0.5, 0.3, 0.002, 0.012

SIZES = f"#define TOWNS {TOWNS}\n#define LINKS {LINKS}\n#define DAYS {DAYS}\n"

# In both kernels a block is a member of the ensemble, and a thread is a town.
commute = cp.RawKernel(
    SIZES
    + r"""
    extern "C" __global__ void __launch_bounds__(TOWNS)
    commute(float *contact, const float *infectious, const int *destinations, const float *shares, const int *day) {
        __shared__ float prevalence[TOWNS];
        int town = threadIdx.x;
        prevalence[town] = infectious[blockIdx.x * TOWNS + town];
        __syncthreads();
        float met = 0.8f * prevalence[town];
        for (int link = 0; link < LINKS; link++)
            met += 0.2f * shares[link * TOWNS + town] * prevalence[destinations[link * TOWNS + town]];
        float winter = 0.8f + 0.3f * sinpif(day[blockIdx.x] / (float)DAYS);
        contact[blockIdx.x * TOWNS + town] = winter * met;
    }
    """,
    "commute",
)

close_day = cp.RawKernel(
    SIZES
    + r"""
    extern "C" __global__ void __launch_bounds__(TOWNS)
    close_day(float *history, const float *admissions, int *day) {
        __shared__ float sums[TOWNS];
        int town = threadIdx.x;
        sums[town] = admissions[blockIdx.x * TOWNS + town];
        for (int half = TOWNS / 2; half > 0; half /= 2) {
            __syncthreads();
            if (town < half)
                sums[town] += sums[town + half];
        }
        if (town == 0) {
            int today = day[blockIdx.x];
            history[blockIdx.x * DAYS + today] = sums[0];
            day[blockIdx.x] = (today + 1) % DAYS;
        }
    }
    """,
    "close_day",
)

progress_at_once = cp.ElementwiseKernel(
    "float32 contact, float32 transmission, float32 residents",
    "float32 susceptible, float32 exposed, float32 infectious, float32 admissions",
    f"""
    float caught = -susceptible * expm1f(-transmission * contact);
    float fallen_ill = {ONSET}f * exposed;
    float immune = 1.0f - susceptible - exposed - infectious;
    susceptible += {WANING}f * immune - caught;
    exposed += caught - fallen_ill;
    infectious += fallen_ill - {RECOVERY}f * infectious;
    admissions = {ADMITTED}f * fallen_ill * residents;
    """,
    "progress_at_once",
)


class Country:
    def __init__(self, random: np.random.Generator) -> None:
        shape = (MEMBERS, TOWNS)
        nearby = np.arange(TOWNS) + random.integers(-80, 81, (LINKS, TOWNS))
        self.destinations = cp.asarray((nearby % TOWNS).astype(np.int32))
        self.shares = cp.asarray(np.ascontiguousarray(random.dirichlet(np.ones(LINKS), TOWNS).T, np.float32))
        self.residents = cp.asarray(random.lognormal(10, 1, TOWNS).astype(np.float32))
        self.transmission = cp.asarray(random.uniform(0.5, 0.7, (MEMBERS, 1)).astype(np.float32))
        self.imported = cp.asarray((1e-3 * (random.random(shape) < 0.02)).astype(np.float32))
        self.susceptible, self.exposed, self.infectious = (cp.zeros(shape, np.float32) for _ in range(3))
        self.contact, self.admissions = cp.zeros(shape, np.float32), cp.zeros(shape, np.float32)
        self.history = cp.zeros((MEMBERS, DAYS), np.float32)
        self.day = cp.zeros(MEMBERS, np.int32)

    def begin_season(self, protected: float) -> None:
        self.susceptible.fill(0.99 - protected)
        self.infectious.fill(0)
        self.day.fill(0)
        cp.copyto(self.exposed, self.imported)

    def progress(self) -> None:
        caught = -self.susceptible * cp.expm1(-self.transmission * self.contact)
        fallen_ill = ONSET * self.exposed
        immune = 1.0 - self.susceptible - self.exposed - self.infectious
        self.susceptible += WANING * immune - caught
        self.exposed += caught - fallen_ill
        self.infectious += fallen_ill - RECOVERY * self.infectious
        cp.multiply(ADMITTED * fallen_ill, self.residents, out=self.admissions)

    def live_a_day(self) -> None:
        commute((MEMBERS,), (TOWNS,), (self.contact, self.infectious, self.destinations, self.shares, self.day))
        if MODE == "fused":
            compartments = (self.susceptible, self.exposed, self.infectious)
            progress_at_once(self.contact, self.transmission, self.residents, *compartments, self.admissions)
        else:
            self.progress()
        close_day((MEMBERS,), (TOWNS,), (self.history, self.admissions, self.day))


def peak_admissions(country: Country, live_a_day: Callable[[], None], protected: float, days: int) -> float:
    country.begin_season(protected)
    for _ in range(days):
        live_a_day()
    return float(country.history.get().max(axis=1).mean())


def main() -> None:
    stream = cp.cuda.Stream(non_blocking=True)
    with stream:
        country = Country(np.random.default_rng(0))
        live_a_day = country.live_a_day
        peak_admissions(country, live_a_day, 0.0, 3)  # nothing may be compiled or allocated during the capture
        if MODE != "eager":
            stream.begin_capture()
            country.live_a_day()
            graph = stream.end_capture()
            live_a_day = graph.launch
        peak_admissions(country, live_a_day, 0.0, 10)

        start = time.perf_counter_ns()
        peaks = [peak_admissions(country, live_a_day, 0.4 * index / CAMPAIGNS, DAYS) for index in range(CAMPAIGNS)]
        elapsed = time.perf_counter_ns() - start
    print(f"result {np.mean(peaks):.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
