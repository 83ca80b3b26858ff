"""Runs castopt's passes on a JAX function. It needs jax, as `castopt[xla]` installs it.

The function is traced to a jaxpr, which one primitive stands for. JAX's transformations see that jaxpr, and only
its lowering is the optimised StableHLO.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, ParamSpec, TypeVar, overload

import jax
import jax.extend.backend
import jax.extend.mlir
import numpy as np
from jax._src import checkify  # JAX has no public way to tell checkify about a primitive
from jax.extend.core import ClosedJaxpr, Primitive, jaxpr_as_fun
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import ad, batching, mlir

from castopt import api
from castopt.comparison.device import KINDS, Device
from castopt.comparison.input_files import Samples
from castopt.comparison.program import read_program
from castopt.comparison.reference import Widening, widened
from castopt.comparison.request import Request
from castopt.diagnostics import CompareError, UsageError
from castopt.pipeline import parse_pipeline

__all__ = ["optimize"]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_Arguments = tuple[Sequence[Any], dict[str, Any]]  # positional and by keyword
_Platforms = tuple[str, ...]  # There are several only under `jax.export`.
_Compute = Callable[[_Platforms, Sequence[Any]], Any]

# What a checked function was called with. `jax.jit` itself passes on only tracers.
_REAL_ARGUMENTS: ContextVar[_Arguments | None] = ContextVar("real_arguments", default=None)


@overload
def optimize(
    function: Callable[_Parameters, _Result], passes: str = ..., **options: Any
) -> Callable[_Parameters, _Result]: ...
@overload
def optimize(function: str | None = ..., passes: str = ..., **options: Any) -> Callable[[_Function], _Function]: ...
def optimize(
    function: Any = None,
    passes: str = "canonicalize",
    *,
    check: bool = False,
    repair: bool = False,
    max_error: float | None = None,
    inputs: Any = None,
    **jit_options: Any,
) -> Any:
    """`jax.jit(function, **jit_options)`, computed by its StableHLO after the passes, written as for `--pass`.

    Without a function, or with the passes in its place, it is a decorator. With `check`, the first call for each set
    of shapes compares as `--compare` does, and on a fault warns and keeps the original. With `repair`, it also does
    what `--repair` does, within `max_error`. Both run on `inputs`: a tuple of arguments or a dict of keywords, or a
    list of those. Where none has the shapes of a call, they run on that call's own arguments.
    """
    if isinstance(function, str):
        function, passes = None, function
    steps = parse_pipeline(passes)  # a mistake shows here, and not at the first call
    if any(step.options.get("arguments") for step in steps):
        raise UsageError("arguments=true changes the signature, which a JAX function must keep; cast the arrays first")
    if any(step.options.get("signatures") for step in steps):
        raise UsageError("signatures=true changes the signature, which a JAX function must keep; cast the arrays first")
    if max_error is not None and not repair:
        raise UsageError("max_error needs repair=True")
    if inputs is not None and not (check or repair):
        raise UsageError("inputs needs check=True or repair=True")
    Request(max_error=max_error).check()
    if function is None:
        options = {"check": check, "repair": repair, "max_error": max_error, "inputs": inputs, **jit_options}
        return functools.partial(optimize, passes=passes, **options)
    check, given = check or repair, _given_arguments(inputs)
    constant_leaves: dict[Any, Any] = {}  # of the call on which it was repaired, by path
    optimizer = _Optimizer(getattr(function, "__name__", type(function).__name__), passes, check, repair, max_error)

    @functools.wraps(function, updated=())
    def optimized(*args: Any, **kwargs: Any) -> Any:
        def samples_for(operands: Sequence[Any]) -> list[list[Any]]:
            samples = list(_samples(operands, (args, kwargs), given, function))
            _warn_of_missing(operands, (args, kwargs), given, function, optimizer)
            real = _REAL_ARGUMENTS.get()
            if samples or real is None or (repair and _is_warm_up(real)):
                return samples
            if repair:
                leaves = _by_parameter(real, function).items()
                constant_leaves.update((path, leaf) for path, leaf in leaves if _is_array(leaf) and not _varies(leaf))
            return list(_samples(operands, (args, kwargs), [real], function))

        return optimizer.call(lambda: _on_copies(function, args, kwargs, optimizer), samples_for)

    jitted = jax.jit(optimized, **jit_options)
    if not check:
        return jitted

    def call(*args: Any, **kwargs: Any) -> Any:
        # Zeros in a tree may be a bias or a warm-up. Once they are real values, the repair is done again.
        leaves = _by_parameter((args, kwargs), function) if constant_leaves else {}
        changed = (leaves.get(path) for path, old in constant_leaves.items() if leaves.get(path) is not old)
        if any(_is_array(leaf) and _varies(leaf) for leaf in changed):
            constant_leaves.clear()
            jitted.clear_cache()
        return jitted(*args, **kwargs)

    checked = functools.wraps(function, updated=())(_noting_arguments(call))
    vars(checked).update({name: _noting_arguments(getattr(jitted, name)) for name in ("lower", "trace")})
    vars(checked).update(clear_cache=jitted.clear_cache, eval_shape=jax.jit(function, **jit_options).eval_shape)
    return checked


def _noting_arguments(jitted: Callable[..., Any]) -> Callable[..., Any]:
    def noting(*args: Any, **kwargs: Any) -> Any:
        token = _REAL_ARGUMENTS.set((args, kwargs))
        try:
            return jitted(*args, **kwargs)
        finally:
            _REAL_ARGUMENTS.reset(token)

    return noting


def _given_arguments(inputs: Any) -> list[_Arguments]:
    samples = [] if inputs is None else inputs if isinstance(inputs, list) else [inputs]
    if not all(isinstance(sample, tuple | dict) for sample in samples):
        raise UsageError("inputs is a tuple of arguments, as in inputs=(x,), a dict of keywords, or a list of those")
    return [((), sample) if isinstance(sample, dict) else (sample, {}) for sample in samples]


def _samples(
    operands: Sequence[Any], traced: _Arguments, candidates: Sequence[_Arguments], function: Callable[..., Any]
) -> Iterator[list[Any]]:
    """The values of the operands in each candidate that has real ones of the right shapes for all of them."""
    paths = {id(leaf): path for path, leaf in _by_parameter(traced, function).items()}
    for candidate in candidates:
        leaves = _by_parameter(candidate, function)
        values: list[Any] = [leaves.get(paths.get(id(operand))) for operand in operands]
        if all(_is_real(value) and np.shape(value) == operand.shape for value, operand in zip(values, operands)):
            with jax.ensure_compile_time_eval():
                sample = list(map(_as_array, values, operands))
            yield sample


def _warn_of_missing(
    operands: Sequence[Any], traced: _Arguments, samples: Sequence[_Arguments], function: Any, optimizer: _Optimizer
) -> None:
    """Warn if a sample lacks an operand, as when a key is misspelt."""
    read, trees = set(map(id, operands)), [_by_parameter(sample, function) for sample in samples]
    paths = (path for path, leaf in _by_parameter(traced, function).items() if id(leaf) in read)
    if missing := [path for path in paths if any(path not in tree for tree in trees)]:
        name = jax.tree_util.keystr(missing[0], simple=True, separator=".")
        optimizer.warn(f"ignores a sample of inputs=, as it has no {name}")


def _by_parameter(arguments: _Arguments, function: Callable[..., Any]) -> dict[Any, Any]:
    """Each leaf by its path, which is the same whether its argument is given by position or by keyword."""
    try:
        named: Any = dict(inspect.signature(function).bind_partial(*arguments[0], **arguments[1]).arguments)
    except (TypeError, ValueError):  # it has no signature, or these arguments do not fit that
        named = arguments
    return dict(jax.tree.leaves_with_path(named))


def _is_real(value: Any) -> bool:
    return value is not None and not isinstance(value, jax.core.Tracer | jax.ShapeDtypeStruct)


def _is_key(value: Any) -> bool:
    return bool(jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key))


def _as_array(value: Any, operand: Any) -> Any:
    """As the StableHLO takes it."""
    return np.asarray(jax.random.key_data(value)) if _is_key(operand) else np.asarray(value).astype(operand.dtype)


def _is_array(leaf: Any) -> bool:
    """Whether a leaf holds several real numbers."""
    return _is_real(leaf) and hasattr(leaf, "dtype") and not _is_key(leaf) and leaf.size > 1 and leaf.dtype != bool


def _varies(leaf: Any) -> bool:
    array = np.asarray(leaf)
    return bool((array != array.flat[0]).any())


def _is_warm_up(real: _Arguments) -> bool:
    """Whether an argument holds only constant floats, or all that hold integers do. A mask of ones is common."""
    varying: dict[bool, list[bool]] = {True: [], False: []}
    for argument in (*real[0], *real[1].values()):
        if arrays := list(filter(_is_array, jax.tree.leaves(argument))):
            has_floats = any(array.dtype.kind not in "iu" for array in arrays)
            varying[has_floats].append(any(map(_varies, arrays)))
    return not all(varying[True]) or (bool(varying[False]) and not any(varying[False]))


def _on_copies(function: Callable[..., Any], args: Any, kwargs: Any, optimizer: _Optimizer) -> Any:
    """Call the function, and warn if it changes an object among its arguments, as a Flax NNX BatchNorm does."""
    args, kwargs = jax.tree.map(lambda leaf: leaf, (args, kwargs))  # Flax lets a trace change only its own objects
    objects = jax.tree.leaves((args, kwargs), is_leaf=lambda node: not isinstance(node, dict | list | tuple))
    before = [dict(jax.tree.leaves_with_path(owner)) for owner in objects]
    result = function(*args, **kwargs)
    returned = set(map(id, jax.tree.leaves(result)))
    lost = [
        type(owner).__name__ + jax.tree_util.keystr(path)
        for owner, old in zip(objects, before)
        for path, leaf in jax.tree.leaves_with_path(owner)
        if leaf is not old.get(path) and id(leaf) not in returned
    ]
    if lost:
        advice = "return the object too, and in Flax NNX call nnx.update(model, nnx.state(returned))"
        optimizer.warn(f"changes {', '.join(lost[:3])} in a copy of its argument, so the change is lost; {advice}")
    return result


@dataclasses.dataclass(frozen=True, eq=False)
class _Body:
    """What the primitive stands for."""

    jaxpr: ClosedJaxpr
    compute: _Compute  # the same function, as it is lowered for some platforms
    rebind: Callable[[Callable[..., Any], Sequence[Any], Sequence[int | None]], Any]  # for its batched version
    is_repaired: bool  # so that the jaxpr, as it stands, gives wrong values
    derives_in_f32: bool  # a derivative can overflow where the function itself is healthy

    def derivative(self, function: Callable[..., Any], operands: Sequence[Any]) -> Any:
        """The results of a function that is derived from the jaxpr. There are no samples on which to repair that."""
        return _in_f32(function, operands) if self.derives_in_f32 else function(*operands)


class _Optimizer(NamedTuple):
    name: str
    passes: str
    check: bool
    repair: bool
    max_error: float | None

    def call(self, function: Callable[[], Any], samples_for: Callable[[Sequence[Any]], list[list[Any]]]) -> Any:
        """The result of a function that closes over tracers. `samples_for` gives real values for them."""
        closed, shapes = jax.make_jaxpr(function, return_shape=True)()
        operands = [value for value in closed.consts if isinstance(value, jax.core.Tracer)]
        constants = [None if isinstance(value, jax.core.Tracer) else value for value in closed.consts]

        def original(*given: Any) -> Any:
            traced = iter(given)
            consts = [next(traced) if value is None else value for value in constants]
            return jaxpr_as_fun(ClosedJaxpr(closed.jaxpr, consts))()

        if closed.effects:
            self.warn("is not optimised, as it has a side effect, such as a callback or a write to a ref")
            results = original(*operands)
        else:
            results = self._bind(original, operands, samples_for(operands) if self.check else [])
        return jax.tree.unflatten(jax.tree.structure(shapes), results)

    def _bind(self, original: Callable[..., Any], operands: Sequence[Any], samples: list[list[Any]]) -> Any:
        if self.repair and not samples:
            cause = "it is called under a transformation, on constant arrays, or closes over a traced value"
            shapes = ", ".join(jax.typeof(operand).str_short() for operand in operands[:4])
            advice = f"give real arguments of these shapes with inputs=(...): {shapes}{', ...' * (len(operands) > 4)}"
            raise UsageError(f"{self.name} has no real values to be repaired on, as {cause}; {advice}")
        original.__name__ = self.name
        inputs = Samples(samples) if len(samples) > 1 else next(iter(samples), None)
        likely = _device_of(jax.tree.leaves(_REAL_ARGUMENTS.get()))
        optimized, is_repaired = self._version(original, operands, inputs, (likely.kind,), likely.ordinal)
        if optimized is None:
            return original(*operands)
        versions: dict[_Platforms, Callable[..., Any]] = {(likely.kind,): optimized}

        def compute(platforms: _Platforms, arrays: Sequence[Any]) -> Any:
            """Tracers have no device, so only the lowering knows for sure where the function runs."""
            if platforms not in versions:
                versions[platforms] = self._version(original, arrays, inputs, platforms, 0)[0] or original
            return versions[platforms](*arrays)

        def rebind(batched: Callable[..., Any], arrays: Sequence[Any], axes: Sequence[int | None]) -> Any:
            """The batched function is another program, and is optimised anew. Its samples repeat along the batch."""
            repeated = [list(map(_repeated, sample, arrays, axes)) for sample in samples]
            return self._bind(batched, arrays, repeated)

        body = _Body(jax.make_jaxpr(original)(*operands), compute, rebind, is_repaired, derives_in_f32=self.repair)
        return _OPTIMIZED.bind(*operands, body=body)

    def _version(
        self, original: Callable[..., Any], operands: Sequence[Any], inputs: Any, platforms: _Platforms, ordinal: int
    ) -> tuple[Callable[..., Any] | None, bool]:
        """The function to run on these platforms, if castopt has any part in it, and whether ops were promoted."""
        try:
            exported = _exported(original, operands, platforms)
        except (NotImplementedError, ValueError) as error:
            self.warn(f"is not optimised, as JAX cannot export it: {error}")
            return None, False
        device = str(Device(platforms[0], ordinal)) if platforms[0] in KINDS else "cpu"
        if self.check and platforms[0] not in KINDS:
            self.warn(f"is measured on the CPU, as castopt cannot run a model on {platforms[0]}")
        if self.repair:
            text, is_repaired = self._repaired(exported, inputs, device)
            return original if text is None else _with_text(exported, text).call, is_repaired
        text = self._rewritten(exported, inputs, device)
        return None if text is None else _with_text(exported, text).call, False

    def _rewritten(self, exported: Any, inputs: Any, device: str) -> str | None:
        """The module after the passes. None if the original is to run."""
        text = exported.mlir_module()
        module = api.parse(text, name=f"<{self.name}>")
        if not module.run(self.passes, target="xla-cpu" if exported.platforms == ("cpu",) else None):
            return None
        return None if self.check and not self._is_harmless(text, inputs, device) else module.text()

    def _repaired(self, exported: Any, inputs: Any, device: str) -> tuple[str | None, bool]:
        """The same, and whether ops had to be promoted."""
        try:
            found = api.repair(
                exported.mlir_module(),
                self.passes,
                backend="xla",
                device=device,
                inputs=inputs,
                max_error=self.max_error,
            )
        except CompareError as error:
            self.warn(f"is not optimised, as it cannot be diagnosed: {error}")
            return None, False
        if not (found.ok and found.is_healthy):
            self.warn(f"{'is repaired' if found.ok else 'is not optimised, as it cannot be repaired'}:\n{found}")
        return found.text if found.ok and found.comparison else None, not found.is_healthy

    def _is_harmless(self, text: str, inputs: Any, device: str) -> bool:
        if inputs is None:
            self.warn("is checked on seeded inputs, as it is first called under a transformation; give it inputs=")
        try:
            comparison = api.compare(text, self.passes, backend="xla", device=device, inputs=inputs)
        except CompareError as error:
            self.warn(f"is not optimised, as it cannot be checked: {error}")
            return False
        if not comparison.ok:
            self.warn(f"is not optimised, as the passes harm it:\n{comparison}")
        return comparison.ok

    def warn(self, message: str) -> None:
        warnings.warn(f"castopt: {self.name} {message}", stacklevel=2)


def _repeated(array: Any, batched: Any, axis: int | None) -> Any:
    return array if axis is None else np.stack([array] * batched.shape[axis], axis)


def _device_of(leaves: Sequence[Any]) -> Device:
    """Where JAX runs a call: on the device that an argument is committed to, and otherwise on the default one."""
    arrays = (leaf for leaf in leaves if isinstance(leaf, jax.Array) and _is_real(leaf) and leaf.committed)
    committed = (device for array in arrays for device in array.sharding.addressable_devices)
    device = min(committed, key=lambda device: device.id, default=None) or jax.extend.backend.get_default_device()
    # `device.platform` is "gpu" for both vendors.
    kind = next(name for name, client in jax.extend.backend.backends().items() if client is device.client)
    return Device(kind, 0 if kind == "cpu" else device.local_hardware_id or 0)


def _exported(function: Callable[..., Any], operands: Sequence[Any], platforms: _Platforms) -> Any:
    return jax.export.export(jax.jit(function, keep_unused=True), platforms=platforms)(*operands)


def _with_text(exported: Any, text: str) -> Any:
    version = stablehlo.get_version_from_compatibility_requirement(stablehlo.StablehloCompatibilityRequirement.WEEK_4)
    artifact = jax.extend.mlir.serialize_portable_artifact(text, version, use_mixed_serialization=True)
    return dataclasses.replace(exported, mlir_module_serialized=artifact)


def _in_f32(function: Callable[..., Any], operands: Sequence[Any], _axes: object = None) -> Any:
    """The results of a function with its 16-bit floats widened, as the reference of a repair computes them."""
    jaxpr = jax.make_jaxpr(function)(*operands)

    def compute(platforms: _Platforms, arrays: Sequence[Any]) -> Any:
        exported = _exported(jaxpr_as_fun(jaxpr), arrays, platforms)
        wide = read_program(widened(exported.mlir_module(), Widening()))
        ins, outs = (
            tuple(aval.update(dtype=type_.dtype) if _is_float(aval) else aval for aval, type_ in zip(avals, types))
            for avals, types in ((exported.in_avals, wide.arguments), (exported.out_avals, wide.results))
        )
        call = dataclasses.replace(_with_text(exported, wide.text), in_avals=ins, out_avals=outs).call
        return _converted(call(*_converted(arrays, ins)), exported.out_avals)

    return _OPTIMIZED.bind(*operands, body=_Body(jaxpr, compute, _in_f32, is_repaired=True, derives_in_f32=True))


def _is_float(aval: Any) -> bool:
    return bool(jax.dtypes.issubdtype(aval.dtype, np.floating))


def _converted(arrays: Sequence[Any], avals: Sequence[Any]) -> list[Any]:
    return [jax.numpy.asarray(one, aval.dtype) if _is_float(aval) else one for one, aval in zip(arrays, avals)]


def _with(values: Sequence[Any], places: Sequence[int], others: Sequence[Any]) -> list[Any]:
    return list((dict(enumerate(values)) | dict(zip(places, others))).values())


def _computed(*operands: Any, body: _Body) -> Any:
    return body.compute((_device_of(operands).kind,), operands)


def _lowered(context: Any, *operands: Any, body: _Body) -> Any:
    platforms = tuple(context.module_context.platforms)
    return mlir.lower_fun(lambda *arrays: body.compute(platforms, arrays))(context, *operands)


def _differentiated(primals: Sequence[Any], tangents: Sequence[Any], *, body: _Body) -> Any:
    """The optimised value, with the derivative of the original."""
    moving = [index for index, tangent in enumerate(tangents) if not isinstance(tangent, ad.Zero)]
    inexact = [at for at, aval in enumerate(body.jaxpr.out_avals) if jax.dtypes.issubdtype(aval.dtype, np.inexact)]
    count = len(primals)

    def slopes(*values: Any) -> Any:
        def original(*moved: Any) -> Any:
            results = jaxpr_as_fun(body.jaxpr)(*_with(values[:count], moving, moved))
            return [results[at] for at in inexact]

        return jax.jvp(original, [values[index] for index in moving], list(values[count:]))[1]

    zeros = [ad.Zero(aval.to_tangent_aval()) for aval in body.jaxpr.out_avals]
    found = body.derivative(slopes, [*primals, *(tangents[index] for index in moving)])
    return _OPTIMIZED.bind(*primals, body=body), _with(zeros, inexact, found)


def _transposed(cotangents: Sequence[Any], *operands: Any, body: _Body) -> Any:
    linear = [index for index, operand in enumerate(operands) if ad.is_undefined_primal(operand)]
    known = [index for index in range(len(operands)) if index not in linear]
    used = [index for index, cotangent in enumerate(cotangents) if not isinstance(cotangent, ad.Zero)]

    def pulled_back(*values: Any) -> Any:
        def original(*unknown: Any) -> Any:
            results = jaxpr_as_fun(body.jaxpr)(*_with(operands, [*known, *linear], [*values[: len(known)], *unknown]))
            return [results[index] for index in used]

        return list(jax.linear_transpose(original, *(operands[at].aval for at in linear))(list(values[len(known) :])))

    found = body.derivative(pulled_back, [*(operands[at] for at in known), *(cotangents[at] for at in used)])
    return _with([None] * len(operands), linear, found)


def _batched(operands: Sequence[Any], axes: Sequence[int | None], *, body: _Body) -> Any:
    """A result that no batched operand reaches stays unbatched, as `out_axes=None` needs."""
    out_axes: list[int | None] = []

    def note_axes(*arrays: Any) -> None:
        results = jaxpr_as_fun(body.jaxpr)(*arrays)
        out_axes.extend(None if getattr(result, "batch_dim", None) is None else 0 for result in results)

    jax.make_jaxpr(jax.vmap(note_axes, tuple(axes)))(*operands)
    return body.rebind(jax.vmap(jaxpr_as_fun(body.jaxpr), tuple(axes), out_axes), operands, axes), out_axes


def _checked(error: Any, enabled: frozenset[Any], *operands: Any, body: _Body) -> Any:
    """The checks run on the original. Where that is known to give wrong floats, its results are checked instead."""
    results = _OPTIMIZED.bind(*operands, body=body)
    if body.is_repaired:
        passed_on = jax.make_jaxpr(lambda *arrays: [one * 1 for one in arrays if _is_float(one)])(*results)
        error, enabled = (
            checkify.checkify_jaxpr(passed_on, enabled, error, *results)[0],
            enabled - checkify.float_checks,
        )
    return checkify.checkify_jaxpr(body.jaxpr, enabled, error, *operands)[0], results


# `Exported.call` alone has no derivative in forward mode and no batching, and commits its results to a device.
_OPTIMIZED = Primitive("castopt")
_OPTIMIZED.multiple_results = True
_OPTIMIZED.def_impl(_computed)
_OPTIMIZED.def_abstract_eval(lambda *_, body: body.jaxpr.out_avals)
mlir.register_lowering(_OPTIMIZED, _lowered)
ad.primitive_jvps[_OPTIMIZED] = _differentiated
ad.primitive_transposes[_OPTIMIZED] = _transposed
batching.primitive_batchers[_OPTIMIZED] = _batched
checkify.error_checks[_OPTIMIZED] = _checked
