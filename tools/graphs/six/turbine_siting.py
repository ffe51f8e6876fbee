"""Moves the turbines of an offshore wind farm out of each other's wakes with Adam, in one jitted JAX step."""

import functools
import os
import sys
import time
from typing import NamedTuple

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
if sys.argv[1:] == ["eager"]:
    os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_gpu_enable_command_buffer="

import jax
import jax.numpy as jnp
import numpy as np

STEPS = 5000 if sys.argv[1:] == ["eager"] else 2800
ROWS, COLUMNS, WINDS, WARM_UP, LOG_EVERY = 16, 24, 64, 10, 5
# Lengths are in rotor diameters.
LEASE_RADIUS, CLOSEST, WAKE_GROWTH, THRUST, RATED_SPEED = 75.0, 3.0, 0.035, 0.75, 11.0


class State(NamedTuple):
    sites: jax.Array
    momentum: jax.Array
    variance: jax.Array
    age: jax.Array


def capacity_factor(sites: jax.Array, bearings: jax.Array, speeds: jax.Array) -> jax.Array:
    cos, sin = jnp.cos(bearings)[:, None], jnp.sin(bearings)[:, None]
    along, across = cos * sites[:, 0] + sin * sites[:, 1], cos * sites[:, 1] - sin * sites[:, 0]
    behind, aside = along[:, :, None] - along[:, None, :], across[:, :, None] - across[:, None, :]
    width = 0.36 + WAKE_GROWTH * jnp.maximum(behind, 0.0)
    deficit = (1 - jnp.sqrt(1 - THRUST / (8 * width**2))) * jnp.exp(-0.5 * (aside / width) ** 2)
    shelter = jnp.sqrt(jnp.sum(jnp.where(behind > 0.1, deficit**2, 0.0), axis=2) + 1e-8)
    return jnp.tanh((speeds[:, None] * (1 - shelter) / RATED_SPEED) ** 3).mean()


def violations(sites: jax.Array) -> jax.Array:
    gaps = jnp.sqrt(jnp.sum((sites[:, None] - sites[None]) ** 2, axis=2) + 1e3 * jnp.eye(len(sites)) + 1e-6)
    outside = jnp.sqrt(jnp.sum(sites**2, axis=1) + 1e-6) - LEASE_RADIUS
    return jnp.sum(jax.nn.relu(CLOSEST - gaps) ** 2) + jnp.sum(jax.nn.relu(outside) ** 2)


def cost(sites: jax.Array, bearings: jax.Array, speeds: jax.Array) -> tuple[jax.Array, jax.Array]:
    output = capacity_factor(sites, bearings, speeds)
    return 0.1 * violations(sites) - len(sites) * output, output


@functools.partial(jax.jit, donate_argnums=0)
def improve(state: State, bearings: np.ndarray, speeds: np.ndarray) -> tuple[State, jax.Array]:
    gradient, output = jax.grad(cost, has_aux=True)(state.sites, bearings, speeds)
    gradient = gradient / jnp.maximum(1.0, jnp.linalg.norm(gradient))
    age = state.age + 1
    momentum = 0.9 * state.momentum + 0.1 * gradient
    variance = 0.999 * state.variance + 0.001 * gradient**2
    move = momentum / (1 - 0.9**age) / (jnp.sqrt(variance / (1 - 0.999**age)) + 1e-8)
    return State(state.sites - 0.05 / (1 + age / 1000) * move, momentum, variance, age), output


def optimise(state: State, steps: int, random: np.random.Generator) -> tuple[State, list[float]]:
    history = []
    for step in range(1, steps + 1):
        bearings = random.vonmises(0.6, 1.5, WINDS).astype(np.float32)
        speeds = (10.5 * random.weibull(2.2, WINDS)).astype(np.float32)
        state, output = improve(state, bearings, speeds)
        if step % LOG_EVERY == 0:
            history.append(float(output))
    return jax.block_until_ready(state), history


def main() -> None:
    random = np.random.default_rng(0)
    grid = np.mgrid[:ROWS, :COLUMNS].reshape(2, -1).T
    sites = (5.0 * (grid - grid.mean(axis=0)) + random.normal(0.0, 0.3, grid.shape)).astype(np.float32)
    state = jax.device_put(State(sites, np.zeros_like(sites), np.zeros_like(sites), np.zeros((), np.float32)))

    state, _ = optimise(state, WARM_UP, random)
    start = time.perf_counter_ns()
    state, history = optimise(state, STEPS, random)
    elapsed = time.perf_counter_ns() - start
    print(f"result {np.mean(history):.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
