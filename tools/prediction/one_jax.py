"""The JAX program of set one, which runs operation by operation. timing.py says how to run it."""

import itertools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from timing import Loop, Prepare, Program, main
from with_jax import JAX


def autoencoder(prepare: Prepare) -> Loop:
    """Four layers learn to take the noise out of their input, by gradient descent with momentum."""
    random, width, batch = np.random.default_rng(1), 128, 128
    data = random.standard_normal((4096, width), np.float32)
    weights = [random.standard_normal((width, width), np.float32) / width**0.5 for _ in range(4)]
    parameters = jax.device_put([(np.zeros(width, np.float32), weight) for weight in weights])
    velocity = jax.tree.map(jnp.zeros_like, parameters)

    def loss_of(parameters: Any, noisy: Any, clean: Any) -> Any:
        x = noisy
        for bias, weight in parameters[:-1]:
            x = jnp.tanh(x @ weight + bias)
        bias, weight = parameters[-1]
        return jnp.mean((x @ weight + bias - clean) ** 2)

    @prepare
    def update(parameters: Any, velocity: Any, noisy: Any, clean: Any) -> Any:
        loss, gradients = jax.value_and_grad(loss_of)(parameters, noisy, clean)
        velocity = jax.tree.map(lambda v, g: 0.9 * v + g, velocity, gradients)
        return jax.tree.map(lambda p, v: p - 0.05 * v, parameters, velocity), velocity, loss

    for step in itertools.count():
        clean = data[random.integers(len(data), size=batch)]
        noisy = clean + 0.2 * random.standard_normal(clean.shape, np.float32)
        parameters, velocity, loss = update(parameters, velocity, jnp.asarray(noisy), jnp.asarray(clean))
        if step % 10 == 0:
            print(f"step {step}: loss {float(loss):.4f}")
        yield parameters


if __name__ == "__main__":
    main(JAX, {"autoencoder": Program(autoencoder)})
