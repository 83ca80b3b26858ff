"""Gives IREE's runtime the weights that a program names."""

from __future__ import annotations

from typing import Any

import numpy as np
from iree import runtime

from castopt.comparison.backends import CallingError, Setup
from castopt.comparison.parameters import parameters_in
from castopt.comparison.program import Program, dtype_of
from castopt.diagnostics import printable
from castopt.semantics.formats import format_named


def parameters_module(instance: Any, program: Program, setup: Setup) -> Any:
    """In the program that errors are measured against, 16-bit weights are wide. Those are converted here."""
    indices: dict[str, Any] = {}
    for scope, path in setup.parameter_files:
        try:
            indices.setdefault(scope, runtime.ParameterIndex()).load(path)
        except (RuntimeError, ValueError) as error:
            reason = str(error).partition("\n")[0].rpartition("; ")[2]
            raise CallingError(printable(f"IREE cannot read the weights in {path}: {reason}")) from None
    entries = {(scope, name): entry for scope, index in indices.items() for name, entry in index.items()}
    given = {scope: runtime.ParameterIndex() for scope in indices}
    for (scope, name), wanted in parameters_in(program.text).items():
        stored, entry = setup.parameters.get((scope, name), wanted), entries.get((scope, name))
        if entry is None:
            raise CallingError(printable(f"no file of --parameters has the weight '{name}'"))
        number = format_named(stored.element)
        if number and number.width % 8 == 0 and entry.length != stored.elements * number.width // 8:
            sizes = f"{entry.length:,} bytes, and not {stored.elements:,} elements of {stored.element}"
            raise CallingError(printable(f"the weight '{name}' has {sizes}"))
        data = entry.splat_pattern * (entry.length // len(entry.splat_pattern)) if entry.is_splat else entry.file_view
        if wanted != stored:
            data = np.frombuffer(data, dtype_of(stored.element)).astype(dtype_of(wanted.element))
        given[scope].add_buffer(name, data)
    providers = (index.create_provider(scope=scope) for scope, index in given.items())
    return runtime.create_io_parameters_module(instance, *providers)
