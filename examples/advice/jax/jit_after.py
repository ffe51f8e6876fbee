import jax
import jax.numpy as jnp
from stopwatch import report, steps


@jax.jit
def step(x: jax.Array, v: jax.Array) -> tuple[jax.Array, jax.Array]:
    force = jnp.roll(x, 1) + jnp.roll(x, -1) - 2 * x - 0.1 * jnp.sin(x)
    v = 0.999 * v + 0.01 * force
    return x + 0.01 * v, v


x, v = jnp.cos(jnp.linspace(0, 20, 4096)), jnp.zeros(4096)
for _ in steps(400):
    x, v = step(x, v)
    x.block_until_ready()
report(x)
