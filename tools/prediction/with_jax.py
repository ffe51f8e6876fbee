"""JAX has no capture. What its users do instead is to compile the whole step, which also fuses kernels."""

import jax
from timing import Framework

JAX = Framework(jax.jit, lambda result: jax.device_get(jax.tree.leaves(result)[-1]))
