"""Uses castopt.jax, and writes a portable artifact to the path that it is given.

It is a program of its own because a process that has started jax's threads cannot safely fork, as other tests do.
"""

import sys
from pathlib import Path

import jax
import numpy as np

import castopt

traced = []


def trip(pair, *, scale):
    traced.append(pair[0].shape)
    return {"wide": pair[0].astype("float16").astype("float32") * scale, "nothing": None}


optimized = castopt.jax.optimize(trip, "remove-redundant-casts")
odd = np.float32([2049])
assert jax.tree.map(list, optimized((odd, 0), scale=2.0)) == {"wide": [4098], "nothing": None}
assert jax.jit(optimized)((odd, 1), scale=1.0)["wide"] == 2049
optimized((np.ones(2, np.float32), 0), scale=1.0)
assert traced == [(1,), (2,)]

value, slope = jax.value_and_grad(lambda x: optimized((x, 0), scale=2049.0)["wide"][0])(odd)
assert (value, slope) == (2049 * 2049, 2048)  # the derivative is the original's, which rounds

padded = castopt.jax.optimize(lambda x: x + jax.numpy.zeros(1))
assert padded(odd).dtype == np.float32
with jax.enable_x64():
    assert padded(odd).dtype == np.float64

factored = jax.jit(jax.numpy.linalg.cholesky).lower(np.eye(2)).as_text()
assert castopt.compare(factored, inputs=[np.eye(2, dtype=np.float32)], backend="xla").ok

exported = jax.export.export(jax.jit(lambda x: x.astype("float16").astype("float32") + x))(odd)
Path(sys.argv[1]).write_bytes(exported.mlir_module_serialized)
