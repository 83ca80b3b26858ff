"""Runs a small mixed-precision transformer in JAX, as it is and optimised. It needs castopt[xla]."""

import jax
import jax.numpy as jnp
import numpy as np

import castopt.jax

WORDS, WIDTH, LAYERS = 50, 32, 2


def transformer(weights, tokens, narrow=jnp.float16):
    def product(left, right):
        return (left.astype(narrow) @ right.astype(narrow)).astype(jnp.float32)

    x = weights["embedding"][tokens]
    for layer in weights["layers"]:
        normal = jax.nn.standardize(x)
        query, key, value = (product(normal, layer[name]) for name in ("query", "key", "value"))
        scores = jnp.where(jnp.tri(len(tokens), dtype=bool), product(query, key.T) / WIDTH**0.5, -jnp.inf)
        x += product(jax.nn.softmax(scores), value)
        x += product(jax.nn.gelu(product(jax.nn.standardize(x), layer["up"])), layer["down"])
    return {"logits": product(x, weights["embedding"].T)}


def random_weights(generator):
    def matrix(rows):
        return generator.standard_normal((rows, WIDTH), np.float32) / WIDTH**0.5

    layers = [{name: matrix(WIDTH) for name in ("query", "key", "value", "up", "down")} for _ in range(LAYERS)]
    return {"embedding": matrix(WORDS), "layers": layers}


generator = np.random.default_rng(0)
weights, tokens = random_weights(generator), generator.integers(WORDS, size=16)
optimized = castopt.jax.optimize(transformer, "remove-redundant-casts")

right = jax.jit(transformer, static_argnums=2)(weights, tokens, jnp.float32)["logits"]
for name, function in (("before", transformer), ("after", optimized)):
    logits = jax.jit(function)(weights, tokens)["logits"]
    error = np.linalg.norm(logits - right) / np.linalg.norm(right)
    print(f"{name}: next word {logits[-1].argmax()}, error {error:.2e}")
