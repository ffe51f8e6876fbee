"""Logs the minerals along a drill core from a hyperspectral scanner. NumPy calibrates each section, and a jitted JAX
step unmixes its spectra by accelerated projected gradients."""

import os
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np

EAGER = sys.argv[1:] == ["eager"]
STEPS = 2400 if EAGER else 1500
SECTIONS, PIXELS, BANDS, MINERALS, ORES, ITERATIONS, WARM_UP = 24, 1024, 192, 32, 4, 20, 10
DARK_LEVEL, WHITE_LEVEL, SPARSITY = 200.0, 12000.0, 1e-3


@jax.jit
def unmix(reflectance: jax.Array, library: jax.Array) -> tuple[jax.Array, jax.Array]:
    absorbance = -jnp.log(reflectance)
    overlap = library @ library.T
    rate = 1 / overlap.sum(axis=1).max()
    evidence = absorbance @ library.T - SPARSITY
    amounts = ahead = jnp.maximum(rate * evidence, 0)
    for iteration in range(ITERATIONS):
        improved = jnp.maximum(ahead - rate * (ahead @ overlap - evidence), 0)
        ahead = improved + iteration / (iteration + 3) * (improved - amounts)
        amounts = improved
    misfit = jnp.sqrt(jnp.square(amounts @ library - absorbance).mean(axis=1))
    return amounts / (amounts.sum(axis=1, keepdims=True) + 1e-6), misfit


def make_library(random: np.random.Generator) -> np.ndarray:
    # A mineral absorbs in three bands.
    centres, widths = random.uniform(0, BANDS, (MINERALS, 3, 1)), random.uniform(1.5, 5, (MINERALS, 3, 1))
    library: np.ndarray = np.exp(-0.5 * np.square((np.arange(BANDS) - centres) / widths)).sum(axis=1)
    return library.astype(np.float32)


def scan_core(random: np.random.Generator, library: np.ndarray, lamp: np.ndarray) -> np.ndarray:
    mixtures = random.dirichlet(np.full(MINERALS, 0.1), (SECTIONS, PIXELS))
    light = lamp * np.exp(-mixtures @ library)
    counts: np.ndarray = DARK_LEVEL + light + random.normal(0, 30, light.shape)
    return counts.astype(np.uint16)


def ore_grade(counts: np.ndarray, lamp: np.ndarray, library: jax.Array) -> float:
    reflectance = np.clip((counts.astype(np.float32) - DARK_LEVEL) / lamp, 1e-3, 1.0)
    shares, misfit = jax.device_get(unmix(reflectance, library))
    trusted = misfit <= 2 * np.median(misfit)
    return float(shares[trusted, :ORES].sum(axis=1).mean())


def main() -> None:
    # The backend has not started yet.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if EAGER:
        os.environ["XLA_FLAGS"] = (os.environ.get("XLA_FLAGS", "") + " --xla_gpu_enable_command_buffer=").strip()

    random = np.random.default_rng(0)
    spectra = make_library(random)
    lamp = (WHITE_LEVEL * (0.6 + 0.4 * np.sin(np.linspace(0, np.pi, BANDS)))).astype(np.float32)
    core = scan_core(random, spectra, lamp)
    library = jax.device_put(spectra)
    for section in core[:WARM_UP]:
        ore_grade(section, lamp, library)

    start = time.perf_counter_ns()
    grades = [ore_grade(core[step % SECTIONS], lamp, library) for step in range(STEPS)]
    elapsed = time.perf_counter_ns() - start
    print(f"result {np.mean(grades):.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
