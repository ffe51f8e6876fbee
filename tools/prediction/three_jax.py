"""The JAX program of set three, which runs operation by operation. timing.py says how to run it."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from timing import Loop, Prepare, Program, main
from with_jax import JAX


def posterior_sampler(prepare: Prepare) -> Loop:
    """Hamiltonian Monte Carlo for a logistic regression, on 64 chains. The host keeps every draw."""
    random, chains, size, stride = np.random.default_rng(3), 64, 20, 0.02
    features = jnp.asarray(random.standard_normal((1000, size), np.float32))
    outcomes = jnp.asarray(random.random(1000) < 0.5, jnp.float32)

    def energy(weights: Any, momentum: Any) -> Any:
        scores = weights @ features.T
        return (jax.nn.softplus(scores) - outcomes * scores).sum(1) + 0.5 * (weights**2 + momentum**2).sum(1)

    def force(weights: Any) -> Any:
        return (outcomes - jax.nn.sigmoid(weights @ features.T)) @ features - weights

    @prepare
    def draw(key: Any, weights: Any) -> Any:
        key, push, toss = jax.random.split(key, 3)
        proposal, momentum = weights, jax.random.normal(push, weights.shape)
        before = energy(proposal, momentum)
        for _ in range(5):
            proposal = proposal + stride / 2 * momentum
            momentum = momentum + stride * force(proposal)
            proposal = proposal + stride / 2 * momentum
        accepted = jnp.log(jax.random.uniform(toss, (chains,))) < before - energy(proposal, momentum)
        return key, jnp.where(accepted[:, None], proposal, weights)

    key, weights, draws = jax.random.PRNGKey(3), jnp.zeros((chains, size)), []
    while True:
        key, weights = draw(key, weights)
        draws.append(np.asarray(weights))
        yield weights


if __name__ == "__main__":
    main(JAX, {"posterior-sampler": Program(posterior_sampler, waits=True)})
