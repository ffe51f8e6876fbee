"""Fits a physics-informed network to Burgers' equation with a jitted JAX step, reading the loss at every step."""

import itertools
import os
import sys
import time
from typing import NamedTuple

EAGER = sys.argv[1:] == ["eager"]
if EAGER:
    os.environ["XLA_FLAGS"] = "--xla_gpu_enable_command_buffer="
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import jax.numpy as jnp
import numpy as np

STEPS = 200 if EAGER else 3000
WIDTHS = (2, 32, 32, 32, 1)
POINTS, VISCOSITY, LEARNING_RATE = 512, 0.02, 2e-3

Layers = list[tuple[jax.Array, jax.Array]]


class Training(NamedTuple):
    layers: Layers
    momentum: Layers
    energy: Layers
    count: jax.Array
    key: jax.Array


def velocity(layers: Layers, x: jax.Array, t: jax.Array) -> jax.Array:
    hidden = jnp.stack([x, 2.0 * t - 1.0], axis=1)
    for weight, bias in layers[:-1]:
        hidden = jnp.tanh(hidden @ weight + bias)
    weight, bias = layers[-1]
    correction = (hidden @ weight + bias)[:, 0]
    # Meets the initial and boundary conditions by construction.
    return t * (1.0 - x**2) * correction - jnp.sin(jnp.pi * x)


def residual_loss(layers: Layers, x: jax.Array, t: jax.Array) -> jax.Array:
    ones = jnp.ones_like(x)

    def slope_at(place: jax.Array) -> jax.Array:
        return jax.jvp(lambda moved: velocity(layers, moved, t), (place,), (ones,))[1]

    value, rate = jax.jvp(lambda moment: velocity(layers, x, moment), (t,), (ones,))
    slope, curvature = jax.jvp(slope_at, (x,), (ones,))
    residual = rate + value * slope - VISCOSITY * curvature
    return jnp.mean(residual**2)


@jax.jit
def train_step(state: Training) -> tuple[Training, jax.Array]:
    key, draw = jax.random.split(state.key)
    x, t = jax.random.uniform(draw, (2, POINTS))
    loss, gradients = jax.value_and_grad(residual_loss)(state.layers, 2.0 * x - 1.0, t)
    # Adam, on gradients clipped to unit norm.
    norm = jnp.sqrt(sum(jnp.sum(leaf**2) for leaf in jax.tree.leaves(gradients)))
    gradients = jax.tree.map(lambda leaf: leaf / jnp.maximum(norm, 1.0), gradients)
    count = state.count + 1.0
    momentum = jax.tree.map(lambda old, new: 0.9 * old + 0.1 * new, state.momentum, gradients)
    energy = jax.tree.map(lambda old, new: 0.999 * old + 0.001 * new**2, state.energy, gradients)
    rate = LEARNING_RATE * jnp.sqrt(1.0 - 0.999**count) / (1.0 - 0.9**count)
    updates = jax.tree.map(lambda mean, square: rate * mean / (jnp.sqrt(square) + 1e-8), momentum, energy)
    layers = jax.tree.map(jnp.subtract, state.layers, updates)
    return Training(layers, momentum, energy, count, key), loss


def initial_state() -> Training:
    random = np.random.default_rng(0)
    layers = [
        (random.normal(0.0, inputs**-0.5, (inputs, outputs)).astype(np.float32), np.zeros(outputs, np.float32))
        for inputs, outputs in itertools.pairwise(WIDTHS)
    ]
    zeros = jax.tree.map(np.zeros_like, layers)
    state: Training = jax.device_put(Training(layers, zeros, zeros, jnp.zeros(()), jax.random.key(0)))
    return state


def main() -> None:
    state = initial_state()
    for _ in range(10):
        state, loss = train_step(state)

    best_loss = float(loss)
    start = time.perf_counter_ns()
    for _ in range(STEPS):
        state, loss = train_step(state)
        best_loss = min(best_loss, float(loss))
    jax.block_until_ready(state)
    elapsed = time.perf_counter_ns() - start
    print(f"result {best_loss:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
