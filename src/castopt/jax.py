"""Runs castopt's passes on a JAX function. It needs jax, as `castopt[xla]` installs it.

The function is traced to a jaxpr, which one primitive stands for. JAX's transformations see that jaxpr, and only
its lowering is the optimised StableHLO.
"""

from __future__ import annotations

import dataclasses
import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, ParamSpec, TypeVar, overload

import jax
import jax.extend.mlir
import numpy as np
from jax.extend.core import ClosedJaxpr, Primitive, jaxpr_as_fun
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import ad, batching, mlir

from castopt import api
from castopt.comparison.facts import Request
from castopt.diagnostics import CompareError, UsageError
from castopt.pipeline import parse_pipeline

__all__ = ["optimize"]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])

# What a checked function was called with. `jax.jit` itself passes on only tracers.
_REAL_ARGUMENTS: ContextVar[object] = ContextVar("real_arguments", default=())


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
    **jit_options: Any,
) -> Any:
    """`jax.jit(function, **jit_options)`, computed by its StableHLO after the passes, written as for `--pass`.

    Without a function, or with the passes in its place, it is a decorator. With `check`, the first call for each set
    of shapes compares as `--compare` does, and on a fault warns and keeps the original. With `repair`, it also does
    what `--repair` does, within `max_error`.
    """
    if isinstance(function, str):
        function, passes = None, function
    steps = parse_pipeline(passes)  # a mistake shows here, and not at the first call
    if any(step.options.get("arguments") for step in steps):
        raise UsageError("arguments=true changes the signature, which a JAX function must keep; cast the arrays first")
    if max_error is not None and not repair:
        raise UsageError("max_error needs repair=True")
    Request(max_error=max_error).check()
    if function is None:
        options = {"check": check, "repair": repair, "max_error": max_error, **jit_options}
        return functools.partial(optimize, passes=passes, **options)
    check = check or repair
    optimizer = _Optimizer(getattr(function, "__name__", type(function).__name__), passes, check, repair, max_error)

    @functools.wraps(function, updated=())
    def optimized(*args: Any, **kwargs: Any) -> Any:
        real = zip(map(id, jax.tree.leaves((args, kwargs))), jax.tree.leaves(_REAL_ARGUMENTS.get()))
        return optimizer.call(lambda: _on_copies(function, args, kwargs, optimizer), dict(real) if check else {})

    jitted = jax.jit(optimized, **jit_options)
    if not check:
        return jitted
    checked = functools.wraps(function, updated=())(_noting_arguments(jitted))
    vars(checked).update({name: _noting_arguments(getattr(jitted, name)) for name in ("lower", "trace", "eval_shape")})
    vars(checked).update(clear_cache=jitted.clear_cache)
    return checked


def _noting_arguments(jitted: Callable[..., Any]) -> Callable[..., Any]:
    def noting(*args: Any, **kwargs: Any) -> Any:
        token = _REAL_ARGUMENTS.set((args, kwargs))
        try:
            return jitted(*args, **kwargs)
        finally:
            _REAL_ARGUMENTS.reset(token)

    return noting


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
        advice = "return the object too, and in Flax NNX pass that to nnx.update"
        optimizer.warn(f"changes {', '.join(lost[:3])} in a copy of its argument, so the change is lost; {advice}")
    return result


class _Optimizer(NamedTuple):
    name: str
    passes: str
    check: bool
    repair: bool
    max_error: float | None

    def call(self, function: Callable[[], Any], real: Mapping[int, Any]) -> Any:
        """The result of a function that closes over tracers. `real` has the value behind each, by its id."""
        closed, shapes = jax.make_jaxpr(function, return_shape=True)()
        operands = [value for value in closed.consts if isinstance(value, jax.core.Tracer)]

        def original(*given: Any) -> Any:
            traced = iter(given)
            consts = [next(traced) if isinstance(value, jax.core.Tracer) else value for value in closed.consts]
            return jaxpr_as_fun(ClosedJaxpr(closed.jaxpr, consts))()

        if closed.effects:
            self.warn("is not optimised, as it has a side effect, such as a callback or a write to a ref")
            results = original(*operands)
        else:
            results = self._bind(original, operands, [real.get(id(operand)) for operand in operands])
        return jax.tree.unflatten(jax.tree.structure(shapes), results)

    def _bind(self, original: Callable[..., Any], operands: Sequence[Any], real: Sequence[Any]) -> Any:
        original.__name__ = self.name
        jitted = jax.jit(original, keep_unused=True)
        try:
            exported = jax.export.export(jitted)(*operands)
        except (NotImplementedError, ValueError) as error:
            self.warn(f"is not optimised, as JAX cannot export it: {error}")
            return original(*operands)
        text = self._rewritten(exported, _as_inputs(operands, real) if self.check else None)
        if text is None:
            return original(*operands)
        jaxpr = jax.make_jaxpr(original)(*operands)
        return _OPTIMIZED.bind(*operands, jaxpr=jaxpr, exported=_with_text(exported, text), optimizer=self)

    def _rewritten(self, exported: Any, inputs: list[Any] | None) -> str | None:
        """The module after the passes. None if the original is to run."""
        text = exported.mlir_module()
        if self.repair:
            return self._repaired(text, inputs)
        module = api.parse(text, name=f"<{self.name}>")
        if not module.run(self.passes, target="xla-cpu" if exported.platforms == ("cpu",) else None):
            return None
        return None if self.check and not self._is_harmless(text, inputs) else module.text()

    def _repaired(self, text: str, inputs: list[Any] | None) -> str | None:
        if inputs is None:
            self.warn("is repaired on seeded inputs, as it is first called under jax.jit or another transformation")
        try:
            diagnosis = api.repair(text, self.passes, backend="xla", inputs=inputs, max_error=self.max_error)
        except CompareError as error:
            self.warn(f"is not optimised, as it cannot be diagnosed: {error}")
            return None
        if not (diagnosis.ok and diagnosis.is_healthy):
            outcome = "is repaired" if diagnosis.ok else "is not optimised, as it cannot be repaired"
            self.warn(f"{outcome}:\n{diagnosis}")
        return diagnosis.text if diagnosis.ok and diagnosis.comparison else None

    def _is_harmless(self, text: str, inputs: list[Any] | None) -> bool:
        if inputs is None:
            self.warn("is checked on seeded inputs, as it is first called under jax.jit or another transformation")
        try:
            comparison = api.compare(text, self.passes, backend="xla", inputs=inputs)
        except CompareError as error:
            self.warn(f"is not optimised, as it cannot be checked: {error}")
            return False
        if not comparison.ok:
            self.warn(f"is not optimised, as the passes harm it:\n{comparison}")
        return comparison.ok

    def warn(self, message: str) -> None:
        warnings.warn(f"castopt: {self.name} {message}", stacklevel=2)


def _as_inputs(operands: Sequence[Any], real: Sequence[Any]) -> list[Any] | None:
    """The real arguments as the StableHLO takes them. None unless all are known."""
    if any(value is None or isinstance(value, jax.core.Tracer | jax.ShapeDtypeStruct) for value in real):
        return None
    with jax.ensure_compile_time_eval():
        return [
            np.asarray(jax.random.key_data(value))
            if jax.dtypes.issubdtype(operand.dtype, jax.dtypes.prng_key)
            else np.asarray(value).astype(operand.dtype)
            for operand, value in zip(operands, real, strict=True)
        ]


def _with_text(exported: Any, text: str) -> Any:
    version = stablehlo.get_version_from_compatibility_requirement(stablehlo.StablehloCompatibilityRequirement.WEEK_4)
    artifact = jax.extend.mlir.serialize_portable_artifact(text, version, use_mixed_serialization=True)
    return dataclasses.replace(exported, mlir_module_serialized=artifact)


def _called(*operands: Any, exported: Any, **_: Any) -> Any:
    return exported.call(*operands)


def _differentiated(primals: Sequence[Any], tangents: Sequence[Any], *, jaxpr: ClosedJaxpr, **others: Any) -> Any:
    """The optimised value, with the derivative of the original."""
    moving = [index for index, tangent in enumerate(tangents) if not isinstance(tangent, ad.Zero)]

    def original(*values: Any) -> Any:
        return jaxpr_as_fun(jaxpr)(*(dict(enumerate(primals)) | dict(zip(moving, values))).values())

    _, slopes = jax.jvp(original, [primals[index] for index in moving], [tangents[index] for index in moving])
    return _OPTIMIZED.bind(*primals, jaxpr=jaxpr, **others), slopes


def _batched(
    operands: Sequence[Any], axes: Sequence[int | None], *, jaxpr: ClosedJaxpr, optimizer: _Optimizer, **_: Any
) -> Any:
    """The batched function is another program, and is optimised anew."""
    results = optimizer.call(lambda: jax.vmap(jaxpr_as_fun(jaxpr), tuple(axes))(*operands), {})
    return results, [0] * len(results)


# `Exported.call` alone has no derivative in forward mode and no batching, and commits its results to a device.
_OPTIMIZED = Primitive("castopt")
_OPTIMIZED.multiple_results = True
_OPTIMIZED.def_impl(_called)
_OPTIMIZED.def_abstract_eval(lambda *_, jaxpr, **__: jaxpr.out_avals)
mlir.register_lowering(_OPTIMIZED, mlir.lower_fun(_called))
ad.primitive_jvps[_OPTIMIZED] = _differentiated
batching.primitive_batchers[_OPTIMIZED] = _batched
