"""Samples the posterior of a logistic model of loan defaults by Hamiltonian Monte Carlo, in a jitted JAX step."""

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
LOANS, FEATURES, CHAINS, LEAPS = 16384, 64, 512, 4
WARM_UP, TARGET_ACCEPTANCE = 60, 0.75


class Loans(NamedTuple):
    features: jax.Array
    defaulted: jax.Array


class Chains(NamedTuple):
    key: jax.Array
    weights: jax.Array
    energy: jax.Array
    gradient: jax.Array
    step_size: jax.Array
    draws: jax.Array
    mean: jax.Array


def potential(weights: jax.Array, loans: Loans) -> jax.Array:
    logits = weights @ loans.features.T
    misfit = jax.nn.softplus(logits) - loans.defaulted * logits
    return misfit.sum(axis=1) + 0.5 * jnp.sum(weights**2, axis=1)


def potential_and_gradient(weights: jax.Array, loans: Loans) -> tuple[jax.Array, jax.Array]:
    energy, pull_back = jax.vjp(lambda trial: potential(trial, loans), weights)
    return energy, pull_back(jnp.ones_like(energy))[0]


@jax.jit
def transition(chains: Chains, loans: Loans) -> Chains:
    key, momentum_key, accept_key = jax.random.split(chains.key, 3)
    momentum = jax.random.normal(momentum_key, chains.weights.shape)
    before = chains.energy + 0.5 * jnp.sum(momentum**2, axis=1)

    weights, gradient = chains.weights, chains.gradient
    for _ in range(LEAPS):
        momentum = momentum - 0.5 * chains.step_size * gradient
        weights = weights + chains.step_size * momentum
        energy, gradient = potential_and_gradient(weights, loans)
        momentum = momentum - 0.5 * chains.step_size * gradient

    after = energy + 0.5 * jnp.sum(momentum**2, axis=1)
    chance = jnp.exp(jnp.minimum(before - after, 0.0))
    accepted = jax.random.uniform(accept_key, chance.shape) < chance
    weights = jnp.where(accepted[:, None], weights, chains.weights)
    draws = chains.draws + 1.0
    return Chains(
        key=key,
        weights=weights,
        energy=jnp.where(accepted, energy, chains.energy),
        gradient=jnp.where(accepted[:, None], gradient, chains.gradient),
        step_size=chains.step_size * jnp.exp((chance.mean() - TARGET_ACCEPTANCE) / jnp.sqrt(draws)),
        draws=draws,
        mean=chains.mean + (weights.mean(axis=0) - chains.mean) / draws,
    )


def make_loans(random: np.random.Generator) -> Loans:
    features = random.standard_normal((LOANS, FEATURES), dtype=np.float32)
    risk = 1.0 / (1.0 + np.exp(-features @ random.normal(0.0, 0.2, FEATURES)))
    return Loans(jax.device_put(features), jax.device_put((random.random(LOANS) < risk).astype(np.float32)))


def start_chains(random: np.random.Generator) -> Chains:
    weights = 0.1 * random.standard_normal((CHAINS, FEATURES), dtype=np.float32)
    energy = np.full(CHAINS, np.inf, np.float32)  # so the first proposal is taken
    rest = (weights, energy, np.zeros_like(weights), np.float32(0.005), np.float32(0.0), np.zeros_like(weights[0]))
    return Chains(jax.random.key(0), *jax.device_put(rest))


def sample(chains: Chains, loans: Loans, draws: int) -> Chains:
    for _ in range(draws):
        chains = transition(chains, loans)
    jax.block_until_ready(chains.mean)
    return chains


def main() -> None:
    random = np.random.default_rng(0)
    loans = make_loans(random)
    chains = sample(start_chains(random), loans, WARM_UP)
    start = time.perf_counter_ns()
    chains = sample(chains, loans, STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {np.linalg.norm(np.asarray(chains.mean)):.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
