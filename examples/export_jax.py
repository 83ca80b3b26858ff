"""Prints a mixed-precision layer as StableHLO: python export_jax.py | castopt --pass=remove-redundant-casts"""

import jax
import jax.numpy as jnp


def layer(x, weights):
    scores = x.astype(jnp.bfloat16) @ weights.astype(jnp.bfloat16)
    return jax.nn.softmax(scores.T.astype(jnp.float32))


print(jax.jit(layer).lower(jnp.zeros((8, 16)), jnp.zeros((16, 4))).as_text())
