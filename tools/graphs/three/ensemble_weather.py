"""Tracks a Lorenz-96 atmosphere with an ensemble Kalman filter in JAX: a jitted forecast, then a jitted analysis."""

import os
import sys
import time

EAGER = sys.argv[1:] == ["eager"]
if EAGER:
    os.environ["XLA_FLAGS"] = "--xla_gpu_enable_command_buffer="
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import jax.numpy as jnp
import numpy as np

STEPS = 200 if EAGER else 10000
SITES, MEMBERS, SOLVER_ROUNDS = 512, 64, 5
DT, FORCING, NOISE, INFLATION, REACH = 0.05, 8.0, 1.0, 1.04, 5.0
WARM_UP = 20


def tendency(state: jax.Array) -> jax.Array:
    advection = (jnp.roll(state, -1, axis=0) - jnp.roll(state, 2, axis=0)) * jnp.roll(state, 1, axis=0)
    return advection - state + FORCING


def runge_kutta(state: jax.Array) -> jax.Array:
    first = tendency(state)
    second = tendency(state + 0.5 * DT * first)
    third = tendency(state + 0.5 * DT * second)
    fourth = tendency(state + DT * third)
    return state + DT / 6.0 * (first + 2.0 * second + 2.0 * third + fourth)


def conjugate_gradients(covariance: jax.Array, innovations: jax.Array) -> jax.Array:
    """Solves (covariance + noise) x = innovations approximately, for every column at once."""
    solution = jnp.zeros_like(innovations)
    residual = direction = innovations
    size = jnp.sum(residual**2, axis=0)
    for _ in range(SOLVER_ROUNDS):
        image = covariance @ direction + NOISE**2 * direction
        length = size / (jnp.sum(direction * image, axis=0) + 1e-12)
        solution = solution + length * direction
        residual = residual - length * image
        previous, size = size, jnp.sum(residual**2, axis=0)
        direction = residual + size / (previous + 1e-12) * direction
    return solution


def assimilate(ensemble: jax.Array, observed: jax.Array, taper: jax.Array) -> tuple[jax.Array, jax.Array]:
    mean = ensemble.mean(axis=1, keepdims=True)
    anomalies = INFLATION * (ensemble - mean)
    covariance = taper * (anomalies @ anomalies.T) / (MEMBERS - 1)
    # The deterministic filter, which moves the anomalies by half the gain.
    innovations = observed[:, None] - mean - 0.5 * anomalies
    weights = conjugate_gradients(covariance, innovations)
    surprise = jnp.sqrt(jnp.mean((observed - mean[:, 0]) ** 2))
    return mean + anomalies + covariance @ weights, surprise


def true_tendency(state: np.ndarray) -> np.ndarray:
    ring = np.concatenate([state[-2:], state, state[:1]])
    rate: np.ndarray = (ring[3:] - ring[:-3]) * ring[1:-2] - state + FORCING
    return rate


def observe_nature(random: np.random.Generator, cycles: int) -> np.ndarray:
    state = random.normal(2.0, 3.0, SITES)
    history = np.empty((cycles, SITES))
    for cycle in range(cycles):
        for _ in range(2):  # the midpoint rule, so the filter's model is slightly wrong
            state = state + 0.5 * DT * true_tendency(state + 0.25 * DT * true_tendency(state))
        history[cycle] = state
    return (history + random.normal(0.0, NOISE, history.shape)).astype(np.float32)


def main() -> None:
    random = np.random.default_rng(0)
    observations = observe_nature(random, WARM_UP + STEPS)
    apart = np.abs(np.arange(SITES)[:, None] - np.arange(SITES))
    taper = jax.device_put(np.exp(-0.5 * (np.minimum(apart, SITES - apart) / REACH) ** 2).astype(np.float32))
    first_guess = observations[0][:, None] + random.normal(0.0, 2.0 * NOISE, (SITES, MEMBERS))
    ensemble = jax.device_put(first_guess.astype(np.float32))
    forecast = jax.jit(runge_kutta)
    analyse = jax.jit(assimilate, donate_argnums=0)

    def cycle_through(ensemble: jax.Array, reports: np.ndarray) -> tuple[jax.Array, jax.Array]:
        for observed in reports:
            ensemble = forecast(ensemble)
            ensemble, surprise = analyse(ensemble, observed, taper)
        jax.block_until_ready(ensemble)
        return ensemble, surprise

    ensemble, _ = cycle_through(ensemble, observations[:WARM_UP])
    start = time.perf_counter_ns()
    _, surprise = cycle_through(ensemble, observations[WARM_UP:])
    elapsed = time.perf_counter_ns() - start
    print(f"result {float(surprise):.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
