"""Fits a recommender to film ratings in JAX: a jitted step takes a batch from the host, and updates by Adagrad only the
rows of the embedding tables that it used."""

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

STEPS = 3000
VIEWERS, FILMS, RATINGS, BATCH, FACTORS, WIDTH = 20000, 4000, 1 << 20, 2048, 32, 64
WARM_UP, LOG_EVERY, RATE, SHRINKAGE = 20, 250, 0.05, 0.02
TABLES = ("viewers", "films")
Arrays = dict[str, jax.Array]


def misfit(used: Arrays, stars: jax.Array) -> tuple[jax.Array, jax.Array]:
    viewer, film = used["viewers"], used["films"]
    hidden = jax.nn.relu(jnp.concatenate([viewer, film], axis=1) @ used["mix"] + used["offset"])
    affinity = jnp.sum(viewer * film, axis=1) + jnp.sum(hidden * used["verdict"], axis=1)
    squares = (1.0 + 4.0 * jax.nn.sigmoid(affinity) - stars) ** 2
    return squares.sum() + SHRINKAGE * (jnp.sum(viewer**2) + jnp.sum(film**2)), squares.mean()


def train_step(weights: Arrays, history: Arrays, batch: jax.Array) -> tuple[Arrays, Arrays, jax.Array]:
    rows = {"viewers": batch[:, 0], "films": batch[:, 1]}
    used = {name: value[rows[name]] if name in TABLES else value for name, value in weights.items()}
    gradients, error = jax.grad(misfit, has_aux=True)(used, batch[:, 2].astype(jnp.float32))
    weights, history = dict(weights), dict(history)
    for name, gradient in gradients.items():
        if name in TABLES:  # one accumulator for each row
            history[name] = history[name].at[rows[name]].add(jnp.mean(gradient**2, axis=1))
            pace = RATE * jax.lax.rsqrt(history[name][rows[name]])
            weights[name] = weights[name].at[rows[name]].add(-pace[:, None] * gradient)
        else:
            history[name] = history[name] + gradient**2
            weights[name] = weights[name] - RATE * gradient * jax.lax.rsqrt(history[name])
    return weights, history, error


def collect_ratings(random: np.random.Generator) -> np.ndarray:
    """Rows of a viewer, a film and one to five stars. A few films get most of the attention."""
    tastes, traits = random.normal(0.0, 0.7, (VIEWERS, 4)), random.normal(0.0, 0.7, (FILMS, 4))
    viewer, film = random.integers(VIEWERS, size=RATINGS), (FILMS * random.random(RATINGS) ** 2).astype(int)
    liking = 3.3 + (tastes[viewer] * traits[film]).sum(axis=1) + random.normal(0.0, 0.4, RATINGS)
    return np.stack([viewer, film, liking.round().clip(1, 5)], axis=1).astype(np.int32)


def initial_state(random: np.random.Generator) -> tuple[Arrays, Arrays]:
    shapes = {
        "viewers": (VIEWERS, FACTORS),
        "films": (FILMS, FACTORS),
        "mix": (2 * FACTORS, WIDTH),
        "offset": (WIDTH,),
        "verdict": (WIDTH,),
    }
    weights = {name: 0.1 * random.standard_normal(shape, dtype=np.float32) for name, shape in shapes.items()}
    history = {name: np.full(shape[0] if name in TABLES else shape, 0.1, np.float32) for name, shape in shapes.items()}
    return jax.device_put(weights), jax.device_put(history)


def main() -> None:
    random = np.random.default_rng(0)
    ratings = collect_ratings(random)
    weights, history = initial_state(random)
    update = jax.jit(train_step, donate_argnums=(0, 1))

    def train(steps: int) -> list[float]:
        nonlocal weights, history
        log = []
        for step in range(1, steps + 1):
            batch = ratings.take(random.integers(RATINGS, size=BATCH), axis=0)
            weights, history, error = update(weights, history, batch)
            if step % LOG_EVERY == 0 or step == steps:
                log.append(float(error) ** 0.5)
        return log

    train(WARM_UP)
    start = time.perf_counter_ns()
    errors = train(STEPS)
    elapsed = time.perf_counter_ns() - start
    print(f"result {errors[-1]:.6f}")
    print(f"step_ns {elapsed // STEPS}")


if __name__ == "__main__":
    main()
