"""Runs castopt's passes on a JAX function. It needs jax, as `castopt[xla]` installs it."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import jax
import jax.extend.mlir
from jax.extend.mlir.dialects import stablehlo

from castopt.api import parse
from castopt.pipeline import parse_pipeline

__all__ = ["optimize"]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def optimize(function: Callable[_Parameters, _Result], passes: str = "canonicalize") -> Callable[_Parameters, _Result]:
    """The same function, computed by its StableHLO after the passes, which are written as for `--pass`.

    It is exported and optimised once for each set of shapes, and may be called under `jax.jit`. Under `jax.grad` its
    value is the optimised one, and its derivative is the original function's. `jax.vmap` and `jax.jvp` must go
    inside, as for any exported function.
    """
    parse_pipeline(passes)  # a mistake shows here, and not at the first call
    jitted = jax.jit(function)

    @functools.wraps(function, updated=())
    def optimized(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> Any:
        return _rewritten(jax.export.export(jitted)(*args, **kwargs), passes).call(*args, **kwargs)

    # JAX traces this again whenever it would trace the function again: for new shapes, and for settings such as x64.
    return cast("Callable[_Parameters, _Result]", jax.jit(optimized))


def _rewritten(exported: Any, passes: str) -> Any:
    module = parse(exported.mlir_module(), name=f"<{exported.fun_name}>")
    if not module.run(passes, target="xla-cpu" if exported.platforms == ("cpu",) else None):
        return exported
    version = stablehlo.get_version_from_compatibility_requirement(stablehlo.StablehloCompatibilityRequirement.WEEK_4)
    artifact = jax.extend.mlir.serialize_portable_artifact(module.text(), version, use_mixed_serialization=True)
    return dataclasses.replace(exported, mlir_module_serialized=artifact)
