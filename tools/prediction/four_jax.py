"""The JAX program of set four, which calls small compiled functions from Python. timing.py says how to run it."""

import itertools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from timing import Loop, Prepare, Program, main
from with_jax import JAX

PATIENCE, INTEREST = 0.99, 1.005


def utility(consumption: Any) -> Any:
    return jnp.where(consumption > 0, -1 / consumption, -jnp.inf)


def best_policy(values: Any, wealth: Any, cash: Any, chances: Any) -> Any:
    expected = (values[:, None] * chances).sum(2)
    return (utility(cash[:, :, None] - wealth) + PATIENCE * expected.T).argmax(2)


def follow_policy(values: Any, policy: Any, wealth: Any, cash: Any, chances: Any) -> Any:
    return utility(cash - wealth[policy]) + PATIENCE * (values[policy] * chances).sum(2)


def household_savings(prepare: Prepare) -> Loop:
    """Finds how much a household with an uncertain income should save, by optimistic policy iteration."""
    grid, shocks = np.linspace(0, 10, 200, dtype=np.float32), np.linspace(-0.7, 0.7, 40, dtype=np.float32)
    odds = np.exp(-50 * (shocks - 0.9 * shocks[:, None]) ** 2)
    model = jax.device_put((grid, INTEREST * grid[:, None] + np.exp(shocks), odds / odds.sum(1, keepdims=True)))
    improve, follow = jax.jit(best_policy), jax.jit(follow_policy)

    @prepare
    def iterate(old: Any, *model: Any) -> Any:
        policy, values = improve(old, *model), old
        for _ in range(12):
            values = follow(values, policy, *model)
        return values, jnp.abs(values - old).max()

    values, errors = jax.device_put(np.zeros((len(grid), len(shocks)), np.float32)), []
    for iteration in itertools.count():
        values, error = iterate(values, *model)
        errors.append(float(error))
        if iteration % 100 == 0:
            print(f"iteration {iteration}: error {errors[-1]:.2e}")
        yield values


if __name__ == "__main__":
    main(JAX, {"household-savings": Program(household_savings, waits=True)})
