"""Gives a labour force survey's unemployment rate a bootstrap error. CuPy rakes each replicate's weights to the census
margins, with a captured sweep over them, until they all agree."""

import sys
import time

import cupy as cp
import numpy as np

EAGER = sys.argv[1:] == ["eager"]
REPLICATES = 200 if EAGER else 360
DISTRICTS, INTERVIEWS = 1500, 40
PEOPLE = DISTRICTS * INTERVIEWS
CATEGORIES = {"region": 24, "age and sex": 16, "education": 6, "tenure": 4, "household size": 5}
HEAVIEST, TOLERANCE, MOST_SWEEPS, WARM_UP = 8.0, 1e-4, 50, 2

tally = cp.RawKernel(
    r"""
    // A block of 1024 threads adds up the weights of one category.
    extern "C" __global__ void tally(float *totals, const float *weights, const int *codes, int people) {
        __shared__ float partial[1024];
        float total = 0.0f;
        for (int person = threadIdx.x; person < people; person += 1024)
            total += weights[person] * (codes[person] == (int)blockIdx.x);
        partial[threadIdx.x] = total;
        for (int reach = 512; reach > 0; reach /= 2) {
            __syncthreads();
            if (threadIdx.x < reach)
                partial[threadIdx.x] += partial[threadIdx.x + reach];
        }
        if (threadIdx.x == 0)
            totals[blockIdx.x] = partial[0];
    }
    """,
    "tally",
)


class Margin:
    def __init__(self, answers: np.ndarray, census: np.ndarray, factors: cp.ndarray) -> None:
        self.codes = cp.asarray(answers.astype(np.int32))
        self.census = cp.asarray(census.astype(np.float32))
        self.totals = cp.zeros_like(self.census)
        self.factors = factors

    def fit(self, weights: cp.ndarray) -> None:
        tally((self.totals.size,), (1024,), (self.totals, weights, self.codes, np.int32(PEOPLE)))
        cp.divide(self.census, self.totals, out=self.factors)
        weights *= self.factors.take(self.codes)


class Survey:
    def __init__(self, random: np.random.Generator) -> None:
        # The answers all go with affluence, and so does the will to take part.
        affluence = 0.6 * np.repeat(random.normal(size=DISTRICTS), INTERVIEWS) + 0.8 * random.normal(size=PEOPLE)
        self.unemployed = (random.random(PEOPLE) < 1 / (1 + np.exp(2.8 + 0.7 * affluence))).astype(np.float32)
        self.design_weights = random.lognormal(0, 0.25, PEOPLE).astype(np.float32)
        represented = self.design_weights * np.exp(-0.3 * affluence)
        self.weights = cp.asarray(self.design_weights)
        self.factors = cp.zeros(sum(CATEGORIES.values()), np.float32)
        self.margins: list[Margin] = []
        first = 0
        for count in CATEGORIES.values():
            trait = affluence + 0.7 * random.normal(size=PEOPLE)
            answers = np.digitize(trait, np.quantile(trait, np.arange(1, count) / count))
            census = np.bincount(answers, represented / represented.mean())
            self.margins.append(Margin(answers, census, self.factors[first : first + count]))
            first += count

    def sweep(self) -> None:
        cp.minimum(self.weights, HEAVIEST, out=self.weights)
        for margin in self.margins:
            margin.fit(self.weights)

    def resample(self, random: np.random.Generator) -> np.ndarray:
        draws = np.bincount(random.integers(DISTRICTS, size=DISTRICTS - 1), minlength=DISTRICTS)
        return np.asarray(self.design_weights * np.repeat(draws.astype(np.float32), INTERVIEWS))


def main() -> None:
    random = np.random.default_rng(0)
    with cp.cuda.Stream(non_blocking=True) as stream:
        survey = Survey(random)
        for _ in range(3):
            survey.sweep()
        stream.synchronize()

        sweep = survey.sweep
        if not EAGER:
            stream.begin_capture()
            survey.sweep()
            graph = stream.end_capture()
            sweep = graph.launch

        def bootstrap(replicates: int) -> tuple[list[float], int]:
            rates, sweeps = [], 0
            for _ in range(replicates):
                resampled = survey.resample(random)
                survey.weights.set(resampled, stream=stream)
                for _ in range(MOST_SWEEPS):
                    sweep()
                    sweeps += 1
                    if np.abs(survey.factors.get() - 1).max() < TOLERANCE:
                        break
                rates.append(100 * float(np.average(survey.unemployed, weights=survey.weights.get())))
            return rates, sweeps

        bootstrap(WARM_UP)
        start = time.perf_counter_ns()
        rates, sweeps = bootstrap(REPLICATES)
        elapsed = time.perf_counter_ns() - start
    print(f"result {np.std(rates):.6f}")
    print(f"step_ns {elapsed // sweeps}")


if __name__ == "__main__":
    main()
