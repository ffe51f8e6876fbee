"""The JAX program of set two, which runs operation by operation. timing.py says how to run it."""

import itertools
from typing import Any

import jax.numpy as jnp
import numpy as np
from timing import Loop, Prepare, Program, main
from with_jax import JAX


def ensemble_forecast(prepare: Prepare) -> Loop:
    """Runge-Kutta steps of 200 copies of Lorenz's model of 1996."""
    forcing, dt = 8.0, 0.01
    state = jnp.asarray(forcing + np.random.default_rng(2).standard_normal((200, 400), np.float32))

    def tendency(x: Any) -> Any:
        return (jnp.roll(x, -1, axis=1) - jnp.roll(x, 2, axis=1)) * jnp.roll(x, 1, axis=1) - x + forcing

    @prepare
    def advance(x: Any) -> Any:
        k1 = tendency(x)
        k2 = tendency(x + dt / 2 * k1)
        k3 = tendency(x + dt / 2 * k2)
        k4 = tendency(x + dt * k3)
        return x + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)

    for step in itertools.count():
        state = advance(state)
        if step % 37 == 0:
            print(f"time {step * dt:.2f}: spread {float(state.std(axis=0).mean()):.3f}")
        yield state


if __name__ == "__main__":
    main(JAX, {"ensemble-forecast": Program(ensemble_forecast)})
