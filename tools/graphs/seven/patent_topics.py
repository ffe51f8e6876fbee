"""Learns the topics of a stream of patent abstracts by online latent Dirichlet allocation in JAX."""

import os
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import digamma

EAGER = sys.argv[1:] == ["eager"]
STEPS = 4500 if EAGER else 3000
VOCABULARY, TOPICS, ABSTRACTS, BATCH, WORDS = 8192, 64, 16384, 256, 128
WARM_UP, REFINEMENTS, LOG_EVERY = 10, 8, 25
TOPIC_PRIOR, WORD_PRIOR = 0.1, 0.05


def geometric_mean(concentration: jax.Array, axis: int) -> jax.Array:
    return jnp.exp(digamma(concentration) - digamma(concentration.sum(axis, keepdims=True)))


def assign(mixture: jax.Array, affinity: jax.Array) -> tuple[jax.Array, jax.Array]:
    joint = geometric_mean(mixture, 1)[:, None, :] * affinity
    evidence = joint.sum(2, keepdims=True) + 1e-30
    return joint / evidence, evidence


def learn(topics: jax.Array, seen: jax.Array, words: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
    affinity = geometric_mean(topics, 0)[words]
    mixture = jnp.ones((BATCH, TOPICS))
    for _ in range(REFINEMENTS):
        shares, _ = assign(mixture, affinity)
        mixture = TOPIC_PRIOR + shares.sum(1)
    shares, evidence = assign(mixture, affinity)
    counts = jnp.zeros_like(topics).at[words].add(shares)
    rate = (seen + 16.0) ** -0.7
    topics = (1 - rate) * topics + rate * (WORD_PRIOR + ABSTRACTS / BATCH * counts)
    return topics, seen + 1, -jnp.log(evidence).mean()


def make_corpus(random: np.random.Generator) -> np.ndarray:
    # An abstract draws its words from the jargon of three fields.
    fields = random.integers(TOPICS, size=(ABSTRACTS, 3))
    field = np.take_along_axis(fields, random.integers(3, size=(ABSTRACTS, WORDS)), axis=1)
    rank = random.geometric(0.015, (ABSTRACTS, WORDS))
    return ((field * (VOCABULARY // TOPICS) + rank) % VOCABULARY).astype(np.int32)


def main() -> None:
    # XLA reads these when the first array is made.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if EAGER:
        os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} --xla_gpu_enable_command_buffer=".strip()

    random = np.random.default_rng(0)
    corpus = make_corpus(random)
    step = jax.jit(learn, donate_argnums=(0, 1))

    def train(topics: jax.Array, seen: jax.Array, steps: int) -> tuple[jax.Array, jax.Array, list[float]]:
        history = []
        for index in range(steps):
            words = corpus[random.integers(ABSTRACTS, size=BATCH)]
            topics, seen, surprise = step(topics, seen, words)
            if (index + 1) % LOG_EVERY == 0:
                history.append(float(surprise))
        return topics.block_until_ready(), seen, history

    topics = jax.device_put(random.gamma(100.0, 0.01, (VOCABULARY, TOPICS)).astype(np.float32))
    topics, seen, _ = train(topics, jax.device_put(np.float32(0)), WARM_UP)
    start = time.perf_counter_ns()
    topics, seen, history = train(topics, seen, STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {np.mean(history[-10:]):.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
