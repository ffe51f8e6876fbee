"""Sharpens a star field by regularised Richardson-Lucy deconvolution in CuPy, replaying one captured iteration."""

import sys
import time

import cupy as cp
import numpy as np

EAGER, FUSED = sys.argv[1:] == ["eager"], sys.argv[1:] == ["fused"]
STEPS = 200 if EAGER else 15000
SIDE, RADIUS, STARS, TILE = 256, 12, 300, 16
SKY, ENTROPY_WEIGHT, RELAXATION, FLOOR = 20.0, 0.01, 1.3, 1e-3
CHECK_EVERY = 100

convolve_kernel = cp.RawKernel(
    f"#define SIDE {SIDE}\n#define RADIUS {RADIUS}\n"
    r"""
    extern "C" __global__ void convolve(float *out, const float *image, const float *spread) {
        int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
        float total = 0;
        for (int row = 0; row <= 2 * RADIUS; row++) {
            const float *line = image + (y + RADIUS - row + SIDE) % SIDE * SIDE;
            for (int column = 0; column <= 2 * RADIUS; column++)
                total += spread[row * (2 * RADIUS + 1) + column] * line[(x + RADIUS - column + SIDE) % SIDE];
        }
        out[y * SIDE + x] = total;
    }
    """,
    "convolve",
)

refine_at_once = cp.ElementwiseKernel(
    "float32 correction, float32 sensitivity, float32 prior",
    "float32 estimate, float32 change",
    f"""
    float penalty = {ENTROPY_WEIGHT}f * logf(estimate / prior);
    float factor = correction / (sensitivity + penalty);
    factor = fminf(fmaxf(powf(factor, {RELAXATION}f), 0.5f), 2.0f);
    float refined = estimate * factor;
    change = fabsf(refined - estimate) / (refined + {SKY}f);
    estimate = fmaxf(refined, {FLOOR}f);
    """,
    "refine_at_once",
)


def convolve(image: cp.ndarray, spread: cp.ndarray) -> cp.ndarray:
    out = cp.empty_like(image)
    convolve_kernel((SIDE // TILE, SIDE // TILE), (TILE, TILE), (out, image, spread))
    return out


def point_spread() -> np.ndarray:
    # A Moffat profile, with a tail from poor tracking.
    y, x = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1]
    profile = (1.0 + (x**2 + y**2) / 9.0) ** -2.5 + 0.2 * np.exp(-((x - 3.0) ** 2) / 12.0 - y**2 / 4.0)
    return np.asarray(profile / profile.sum(), dtype=np.float32)


class Restoration:
    def __init__(self) -> None:
        random = np.random.default_rng(0)
        stars = np.full((SIDE, SIDE), 2.0, np.float32)
        stars[random.integers(SIDE, size=STARS), random.integers(SIDE, size=STARS)] = random.lognormal(7.5, 1.0, STARS)
        y, x = np.mgrid[:SIDE, :SIDE] / SIDE - 0.5
        flat = (1.0 - 0.6 * (x**2 + y**2)).astype(np.float32)  # vignetting

        spread = point_spread()
        self.spread, self.mirrored = cp.asarray(spread), cp.asarray(spread[::-1, ::-1].copy())
        self.sensitivity = convolve(cp.asarray(flat), self.mirrored)
        counts = random.poisson(flat * (convolve(cp.asarray(stars), self.spread).get() + SKY))
        self.counts = cp.asarray(counts.astype(np.float32))
        self.prior = cp.asarray(np.maximum(counts / flat - SKY, 1.0).astype(np.float32))
        self.estimate = self.prior.copy()
        self.change = cp.zeros_like(self.estimate)

    def refine(self, correction: cp.ndarray) -> None:
        penalty = ENTROPY_WEIGHT * cp.log(self.estimate / self.prior)
        factor = correction / (self.sensitivity + penalty)
        factor = cp.minimum(cp.maximum(factor**RELAXATION, 0.5), 2.0)
        refined = self.estimate * factor
        cp.divide(cp.abs(refined - self.estimate), refined + SKY, out=self.change)
        cp.maximum(refined, FLOOR, out=self.estimate)

    def iterate(self) -> None:
        blurred = convolve(self.estimate, self.spread)
        ratio = self.counts / (blurred + SKY)
        correction = convolve(ratio, self.mirrored)
        if FUSED:
            refine_at_once(correction, self.sensitivity, self.prior, self.estimate, self.change)
        else:
            self.refine(correction)
        self.total_change = self.change.sum()


def main() -> None:
    with cp.cuda.Stream(non_blocking=True) as stream:
        restoration = Restoration()
        for _ in range(3):  # compiles the kernels and fills the memory pool
            restoration.iterate()
        stream.synchronize()

        iterate = restoration.iterate
        if not EAGER:
            stream.begin_capture()
            restoration.iterate()
            graph = stream.end_capture()
            iterate = graph.launch
        iterate()

        stream.synchronize()
        start = time.perf_counter_ns()
        for step in range(1, STEPS + 1):
            iterate()
            if step % CHECK_EVERY == 0 and not np.isfinite(restoration.total_change.get()):
                sys.exit(f"diverged by iteration {step}")
        stream.synchronize()
        elapsed = time.perf_counter_ns() - start
        print(f"result {restoration.estimate.get().std():.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
