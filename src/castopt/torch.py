"""Exports a PyTorch model as IR whose locations name its modules. It needs what `castopt[torch]` installs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import torch
import torch.fx.traceback
from torch.utils._pytree import tree_map_only
from torch_mlir import fx, ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras.fx_decomp_util import get_decomposition_table
from torch_mlir.extras.fx_importer import ContextCache, FxImporter

from castopt.diagnostics import unknown_name
from castopt.syntax.locations import MODULE_PREFIX

__all__ = ["export"]

_OUTPUT_TYPES = {"torch": "torch", "linalg": "linalg-on-tensors"}
_ANNOTATION = "castopt_module"
_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)')
_TORCH_FOLDER = os.path.dirname(torch.__file__) + os.sep


def export(
    model: Any,
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    *,
    dynamic_shapes: Any = None,
    dialect: str = "torch",
) -> str:
    """Returns the IR of `model(*args, **kwargs)` in the dialect `torch` or `linalg`, with the weights in it.

    The location of each op has the module whose own `forward` ran it, as `model.named_modules()` calls it.
    Under `torch.autocast`, the IR has the casts that it makes. `dynamic_shapes` is as for `torch.export.export`.
    """
    if dialect not in _OUTPUT_TYPES:
        raise unknown_name("dialect", dialect, _OUTPUT_TYPES)
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"a model is a torch.nn.Module, not {type(model).__name__}")
    if not isinstance(args, tuple | list):
        raise TypeError(f"args is a tuple of arguments, as in (x,), not {type(args).__name__}")
    args, kwargs = _with_distinct_tensors((tuple(args), dict(kwargs or {})))
    with torch.fx.traceback.preserve_node_meta(), _annotating_modules(model):
        program = torch.export.export(model, args, kwargs, dynamic_shapes=dynamic_shapes)
    program = _with_explicit_casts(program)
    with ExitStack() as stack:
        # A second autocast would also narrow the ops for which the model has turned it off.
        for device in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
            stack.enter_context(torch.autocast(device, enabled=False))
        return _imported(program.run_decompositions(get_decomposition_table()), _OUTPUT_TYPES[dialect])


def _with_distinct_tensors(arguments: Any) -> Any:
    """If one tensor is given twice, as in `(x, x)`, the trace reads only one of those arguments."""
    seen: set[int] = set()

    def distinct(tensor: Any) -> Any:
        is_repeated = id(tensor) in seen
        seen.add(id(tensor))
        return tensor.detach().clone() if is_repeated else tensor

    return tree_map_only(torch.Tensor, distinct, arguments)


@contextmanager
def _annotating_modules(model: Any) -> Iterator[None]:
    """Notes its module on each traced node. torch's own `nn_module_stack` has paths like `layers.slice(1, None).0`."""
    with ExitStack() as patches:
        for path, module in model.named_modules():
            # A hook would miss a direct call of `forward`.
            annotated = torch.fx.traceback.annotate({_ANNOTATION: path})(module.forward)
            patches.enter_context(mock.patch.object(module, "forward", annotated))
        yield


def _with_explicit_casts(program: Any) -> Any:
    """Traces the program again, which turns each autocast into casts.

    The region of an autocast or a `no_grad` is a graph of its own. Its nodes keep their notes only in an interpreter.
    """
    for region in program.graph_module.modules():
        if region is not program.graph_module and isinstance(region, torch.fx.GraphModule):
            region.forward = torch.fx.Interpreter(region).run
    return program.run_decompositions({})


class _Locations(ContextCache):  # type: ignore[misc]
    def get_node_location(self, node: Any) -> Any:
        """The module, and the innermost line outside torch. `nn.Linear` has the same line in every model."""
        frames = _FRAME.findall(node.meta.get("stack_trace") or "")
        outside = [(file, line) for file, line in frames if not file.startswith(_TORCH_FOLDER)]
        with self._c:
            place = ir.Location.file(outside[-1][0], int(outside[-1][1]), 0) if outside else ir.Location.unknown()
            path = node.meta.get("custom", {}).get(_ANNOTATION)
            return place if path is None else ir.Location.name(MODULE_PREFIX + path, place)


def _imported(program: Any, output_type: str) -> str:
    program.state_dict.update(program.constants)  # The importer misses a buffer that is not persistent.
    for node in program.graph.find_nodes(op="placeholder"):
        if not node.users and not isinstance(node.meta.get("val"), torch.Tensor):
            program.graph.erase_node(node)  # The trace has fixed this flag or number.
    output = program.graph.output_node()
    output.args = (tuple(result for result in output.args[0] if isinstance(result, torch.fx.Node)),)  # without None
    context = ir.Context()
    torch_dialect.register_dialect(context)
    importer = FxImporter(context=context)
    importer._cc = _Locations(context, py_attr_tracker=importer._py_attr_tracker)  # It has no hook for locations.
    module = fx.export_and_import(program, output_type=output_type, fx_importer=importer, decomposition_table={})
    (main,) = (op for op in module.body if op.operation.name == "func.func" and op.name.value == "main")
    for argument, node in zip(main.arguments, program.graph.find_nodes(op="placeholder"), strict=True):
        argument.set_location(ir.Location.name(node.name, context=context))  # An array can then be given by name.
    return str(module.operation.get_asm(enable_debug_info=True))
