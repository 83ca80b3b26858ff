"""Uses castopt.jax, and writes a portable artifact to the path that it is given.

It is a program of its own because a process that has started jax's threads cannot safely fork, as other tests do.
"""

import dataclasses
import sys
import warnings
from pathlib import Path

import jax
import numpy as np
import pytest
from jax.experimental import checkify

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
warnings.simplefilter("error", UserWarning)

value, slope = jax.value_and_grad(lambda x: optimized((x, 0), scale=2049.0)["wide"][0])(odd)
assert (value, slope) == (2049 * 2049, 2048)  # the derivative is the original's, which rounds

assert jax.vmap(lambda x: optimized((x, 0), scale=1.0)["wide"])(odd[None]) == 2049
assert jax.jvp(lambda x: optimized((x, 0), scale=1.0)["wide"], [odd], [odd]) == (2049, 2048)
assert not optimized((odd, 0), scale=1.0)["wide"].committed

assert jax.linear_transpose(lambda x: optimized((x, 0), scale=2.0)["wide"], odd)(np.float32([3]))[0] == 6
assert jax.vmap(lambda x: optimized((odd, x), scale=1.0)["wide"], out_axes=None)(odd) == 2049
assert checkify.checkify(lambda x: optimized((x, 0), scale=0.0), checkify.nan_checks)(odd * np.inf)[0].get()


def rounded(x):
    return x.astype("float16").astype("float32")


@castopt.jax.optimize("remove-redundant-casts", static_argnames="mode", donate_argnums=0)
def scaled(x, mode):
    return rounded(x) * {"once": 1, "twice": 2}[mode]


donated = jax.numpy.array(odd)
assert scaled(donated, "twice") == 4098
assert donated.is_deleted()
assert jax.jit(lambda x: castopt.jax.optimize(lambda: rounded(x), "remove-redundant-casts")())(odd) == 2049


@castopt.jax.optimize(passes="remove-redundant-casts{integers=true}", check=True)
def wrapped(key, x):
    return x.astype("int8").astype("int32"), key


with pytest.warns(UserWarning, match="(?s)wrapped is not optimised, as the passes harm it.*drop-round-trip"):
    assert wrapped(jax.random.key(0), np.full(64, 200))[0][0] == -56
with pytest.warns(UserWarning, match="checked on seeded inputs"):
    assert jax.jit(castopt.jax.optimize(rounded, "remove-redundant-casts", check=True))(odd) == 2049
with pytest.warns(UserWarning, match=r"ignores a sample of inputs=, as it has no tree\.w"):
    castopt.jax.optimize(lambda tree: tree["w"] + 1, check=True, inputs=({"W": odd},))({"w": odd})
with pytest.warns(UserWarning, match="not optimised, as JAX cannot export it"):
    assert castopt.jax.optimize(lambda x: jax.pure_callback(abs, x, x))(-odd) == 2049
with pytest.warns(UserWarning, match="not optimised, as it has a side effect"):
    castopt.jax.optimize(lambda cell: cell.set(odd))(cell := jax.new_ref(odd * 0))
assert cell[0] == 2049


@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Norm:
    mean: jax.Array

    def update(self, x):
        self.mean = x
        return self


assert castopt.jax.optimize(Norm.update)(Norm(odd * 0), odd).mean == 2049
with pytest.warns(UserWarning, match=r"changes Norm\.mean in a copy"):
    castopt.jax.optimize(lambda norm, x: norm.update(x).mean * 2)(Norm(odd * 0), odd)

padded = castopt.jax.optimize(lambda x: x + jax.numpy.zeros(1))
assert padded(odd).dtype == np.float32
with jax.enable_x64():
    assert padded(odd).dtype == np.float64

factored = jax.jit(jax.numpy.linalg.cholesky).lower(np.eye(2)).as_text()
assert castopt.compare(factored, inputs=[np.eye(2, dtype=np.float32)], backend="xla").ok

exported = jax.export.export(jax.jit(lambda x: x.astype("float16").astype("float32") + x))(odd)
Path(sys.argv[1]).write_bytes(exported.mlir_module_serialized)


def length(x):
    return jax.numpy.sqrt(jax.numpy.sum(jax.lax.optimization_barrier(x) * x, dtype=x.dtype))


mended = castopt.jax.optimize(length, repair=True)
assert mended(np.float16([3, 4, 0])) == 5
with pytest.warns(UserWarning, match="(?s)length is repaired.*overflows f16"):
    assert mended(np.float16([300, 400])) == 500

large, small = np.float16([300, 400]), np.float16([3, 4])
for call in (jax.jit, lambda function: lambda x: function(x * 0)):  # with tracers, and as a warm-up
    with pytest.raises(castopt.UsageError, match="inputs="):
        call(castopt.jax.optimize(length, repair=True))(large)
warnings.filterwarnings("ignore", "castopt: length is repaired")
mended = castopt.jax.optimize(length, repair=True, inputs=[(small,), {"x": large}])
assert jax.jit(mended)(large) == 500
assert jax.vmap(mended)(np.stack([large, small])).tolist() == [500, 5]
assert np.allclose(jax.grad(mended)(large), [0.6, 0.8], rtol=1e-3)

# The quotient is healthy, but its derivative squares the divisor, which overflows.
quotient = castopt.jax.optimize(lambda a, b: (a / b).sum(), repair=True, inputs=(small, large))
assert np.allclose(jax.grad(quotient, 1)(large, large), [-1 / 300, -1 / 400], rtol=1e-3)

warnings.filterwarnings("ignore", "castopt: <lambda> is repaired")
in_tree = castopt.jax.optimize(lambda tree: length(tree["x"]) + tree["bias"], repair=True)
assert in_tree({"x": large * 0, "bias": small}).tolist() == [3, 4]
assert in_tree({"x": large, "bias": small}).tolist() == [503, 504]

# Only the lowering knows the platform, so each gets a version of its own. Exporting for a GPU needs none.
for platforms in (["cuda"], ["cpu", "rocm"]):
    exported = jax.export.export(castopt.jax.optimize(rounded, "remove-redundant-casts"), platforms=platforms)(odd)
    assert "f16" not in exported.mlir_module()
assert exported.call(odd) == 2049
checked = castopt.jax.optimize(rounded, "remove-redundant-casts", check=True, inputs=(odd,))
with pytest.warns(UserWarning, match="is measured on the CPU, as castopt cannot run a model on tpu"):
    jax.export.export(jax.jit(checked), platforms=["tpu"])(odd)
with jax.disable_jit():
    committed = jax.device_put(odd, jax.devices()[0])
    assert jax.jvp(lambda x: optimized((x, 0), scale=1.0)["wide"], [committed], [odd])[0] == 2049


# A checked autocast: the second product would overflow f16, and the first does not.
rng = np.random.default_rng(0)
up, down, batch = (rng.normal(size=(8, 8)).astype(np.float32) * scale for scale in (300, 1e-3, 300))
autocast = castopt.jax.optimize(lambda x: x @ up @ down, "demote-floats", repair=True, inputs=(batch,))
with pytest.warns(UserWarning, match="its input would overflow f16"):
    demoted = jax.jit(autocast)(batch)
assert 0 < np.linalg.norm(demoted - batch @ up @ down) / np.linalg.norm(demoted) < 2e-3
