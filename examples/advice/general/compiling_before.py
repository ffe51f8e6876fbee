import jax
import jax.numpy as jnp
import numpy as np
from stopwatch import report, steps


@jax.jit
def energy(signal: jax.Array) -> jax.Array:
    return jnp.sum(jnp.sin(signal) ** 2)


samples = np.linspace(0, 50, 512, dtype=np.float32)
energies = []
for i in steps(30):
    signal = samples[: 400 + i]
    energies.append(float(energy(signal)))
report(np.array(energies))
