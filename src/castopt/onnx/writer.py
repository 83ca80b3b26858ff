"""Builds a graph from the IR. Each op starts from the proto that it was read from, so nothing else changes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from google.protobuf.message import Message
from onnx import (
    AttributeProto,
    GraphProto,
    NodeProto,
    SparseTensorProto,
    TensorProto,
    ValueInfoProto,
    helper,
    numpy_helper,
)

from castopt.ir.attributes import has_attribute, integer_attribute
from castopt.ir.core import Block, Operation, Value
from castopt.ir.items import text_of
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, is_none_type
from castopt.onnx.elements import code_of, innermost
from castopt.onnx.graphs import Graph, Initializer, Variable, subgraphs, values_of
from castopt.onnx.opset import schema_of
from castopt.onnx.reader import CONSTANT, MARKS, NO_VALUE, Original, Reader, constant_tensor
from castopt.onnx.storage import Weights, in_memory
from castopt.onnx.transposes import must_stay_apart
from castopt.syntax.blobs import Lazy
from castopt.syntax.constants import ConstantData, constant_data
from castopt.syntax.parser import ParsedModule

Proto = TypeVar("Proto", bound=Message)

_NAMING_THE_RESULT_TYPE = ("to", "dtype", "output_dtype", "output_datatype")
_ONE_FOR_EACH_SCAN_OUTPUT = ("scan_output_axes", "scan_output_directions")
_SIXTEEN_BITS = (TensorProto.FLOAT16, TensorProto.BFLOAT16)
_WITH_ONE_TYPE = (Role.VIEW, Role.COMMUTING, Role.ARITHMETIC)


class Writer:
    def __init__(
        self, module: ParsedModule, reader: Reader, weights: Weights, opset: int, lists_initializers: bool, strict: bool
    ) -> None:
        """With `lists_initializers`, every initializer must be an input too. `strict` spells out every rounding."""
        self._module, self._reader, self._weights = module, reader, weights
        self._opset, self._lists_initializers, self._is_strict = opset, lists_initializers, strict
        blocks = (block for op in module.ops() for region in op.regions for block in region.blocks)
        self._alive = {value.name: value for block in blocks for value in block.values()}
        self._names: dict[Value, str] = {}
        protos = (original.node.proto for original in reader.originals.values())
        self._node_names = {proto.name for proto in protos if isinstance(proto, NodeProto)}
        self._taken = self._node_names | {variable.name for variable in reader.variables.values()}

    def main_graph(self, old: Graph) -> GraphProto:
        block = next(op for op in self._module.ops() if op.role is Role.FUNCTION).body
        self._name_outputs(block, old.results)
        return self._graph(block, old, is_main=True)

    # Names. A value keeps its name, unless that is the name of an output which another value now gives.

    def _name_outputs(self, block: Block, outputs: Sequence[Variable]) -> None:
        given = dict(zip(outputs, block.terminator.operands))
        self._names.update((value, output.name) for output, value in given.items() if value.name == output.ssa_name)
        for output, value in given.items():
            if value not in self._names and self._is_node_result(value, block):
                self._names[value] = output.name
        for output in outputs:
            if (holder := self._alive.get(output.ssa_name)) and holder not in self._names:
                self._names[holder] = self._fresh(f"{output.name}_{_suffix(holder)}")

    def _name(self, value: Value) -> str:
        if is_none_type(value.type):
            return ""
        if value not in self._names:
            variable = self._reader.variables.get(value.name)
            if variable is None:
                self._names[value] = self._fresh(f"{self._stem(value)}_{_suffix(value)}")
            else:
                # The value that it hides may have become an operand here.
                must_change = variable.is_shadowing and not variable.is_overridable
                self._names[value] = self._fresh(variable.name) if must_change else variable.name
        return self._names[value]

    def _stem(self, new: Value) -> str:
        """The name of the value that a new one is a cast or a clone of."""
        op = new.op
        if op and op.role is Role.CAST:
            source = self._reader.variables.get(op.operands[0].name)
            return source.name if source else self._name(op.operands[0])
        original = self._original(op) if op else None
        return next((variable.name for variable in original.node.outputs if variable), "") if original else "value"

    def _fresh(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self._taken:
            name, number = f"{wanted}_{number}", number + 1
        self._taken.add(name)
        return name

    def _original(self, op: Operation) -> Original | None:
        """What an op was read from, or is a clone of. A new op has the location of another, and so no original."""
        original = self._reader.originals.get(op.location.strip())
        return original if original and original.op_name == op.name else None

    def _is_node_result(self, value: Value, block: Block) -> bool:
        return value.op is not None and value.op.block is block and not self._is_initializer(value.op)

    def _is_initializer(self, op: Operation) -> bool:
        original = self._original(op)
        if original and isinstance(original.node.proto, NodeProto):
            return False
        is_new_constant = op.name == CONSTANT and not (original and _is_same(op, original))
        return not self._lists_initializers if is_new_constant else original is not None

    # Graphs.

    def _graph(self, block: Block, old: Graph, is_main: bool = False) -> GraphProto:
        graph = _copy(old.proto)
        for field in ("node", "initializer", "sparse_initializer", "input", "output", "value_info"):
            graph.ClearField(field)
        graph.input.extend(self._infos(old.proto.input, old, self._is_input))
        for op in block:
            if self._is_initializer(op):
                self._add_initializer(op, graph)
            elif op is not block.last and op.name != NO_VALUE:
                graph.node.extend(self._nodes(op))
        self._add_outputs(block, old, graph, is_main)
        graph.value_info.extend(self._infos(old.proto.value_info, old, lambda _: True))
        return graph

    def _is_input(self, value: Value) -> bool:
        return value.op is None or self._is_initializer(value.op)

    def _infos(
        self, infos: Iterable[ValueInfoProto], old: Graph, keeps: Callable[[Value], bool]
    ) -> list[ValueInfoProto]:
        """The entries for the values that are left, with their names and types. Those for no value stay as they are."""
        kept = []
        for info in infos:
            if (variable := old.scope.get(info.name)) is None:
                kept.append(info)
            elif (value := self._alive.get(variable.ssa_name)) and keeps(value):
                kept.append(_info(info, self._name(value), value))
        return kept

    def _add_outputs(self, block: Block, old: Graph, graph: GraphProto, is_main: bool) -> None:
        values = block.terminator.operands
        counts, given = Counter(values), set[str]()
        for index, value in enumerate(values):
            is_old = index < len(old.results)
            info, name = old.proto.output[index] if is_old else None, self._name(value)
            if is_old and is_main:
                name = old.results[index].name
            elif not (is_old and value.name == old.results[index].ssa_name):
                # Each output of a subgraph must be the result of one of its own nodes.
                is_own = self._is_node_result(value, block) and counts[value] == 1
                name = name if is_own else self._fresh(f"{name}_output")
            if name != self._name(value) and name not in given:
                graph.node.append(helper.make_node("Identity", [self._name(value)], [name]))
            given.add(name)
            graph.output.append(
                _info(info or helper.make_tensor_value_info("", code_of(value.type), None), name, value)
            )

    def _add_initializer(self, op: Operation, graph: GraphProto) -> None:
        original = self._original(op)
        old = original.node.proto if original else TensorProto()
        assert not isinstance(old, NodeProto)
        new = self._tensor(op, old, original)
        values_of(new).name = self._name(op.result)
        _set_marks(op, values_of(new))
        if isinstance(new, SparseTensorProto):
            graph.sparse_initializer.append(new)
        else:
            graph.initializer.append(new)

    # Nodes.

    def _nodes(self, op: Operation) -> list[NodeProto]:
        node = self._node(op)
        nodes = self._in_f32(node, op) if self._is_strict else [node]
        if must_stay_apart(node, op):
            # A Concat of one operand is a copy that onnxruntime does not remove, as it would an Identity.
            given, moved = node.output[0], self._fresh(f"{node.output[0]}_transposed")
            nodes.insert(nodes.index(node) + 1, helper.make_node("Concat", [moved], [given], moved, axis=0))
            node.output[0] = moved
        return nodes

    def _node(self, op: Operation) -> NodeProto:
        original = self._original(op)
        if original and isinstance(original.node.proto, NodeProto):
            node = _copy(original.node.proto)
            for body, region, old in zip(subgraphs(node), op.regions, original.node.bodies, strict=True):
                body.CopyFrom(self._graph(region.blocks[0], old))
            self._update_attributes(node, op, original)
        else:
            node = self._new_node(op, original)
        node.input[:], node.output[:] = (list(map(self._name, values)) for values in (op.operands, op.results))
        if not (original and _is_same(op, original)):
            # Some releases of onnxruntime crash on a Cast of a weight unless it has the name of its result.
            node.name = self._fresh(node.output[0]) if node.output[0] in self._node_names else node.output[0]
            self._node_names.add(node.name)
        if op.name == "onnx.CastLike" and code_of(op.operands[-1].type) != code_of(op.result.type):
            node = helper.make_node("Cast", node.input[:1], node.output, node.name, to=code_of(op.result.type))
        _set_marks(op, node)
        return node

    def _new_node(self, op: Operation, original: Original | None) -> NodeProto:
        schema = schema_of(op.name.removeprefix("onnx."), self._opset)
        if schema is None:
            raise self._module.source.error(op.start, f"opset {self._opset} has no op that could stand for '{op.name}'")
        if op.name == CONSTANT:
            old = original.node.proto if original else TensorProto()
            assert not isinstance(old, NodeProto)
            return helper.make_node("Constant", [], [], value=self._tensor(op, old, original))
        if op.role is Role.CAST:
            return helper.make_node("Cast", [], [], to=code_of(op.result.type))
        node = helper.make_node(schema.name, [], [])
        node.attribute.extend(helper.make_attribute(name, integer_attribute(op, name)) for name in op.form.attributes)
        return node

    def _update_attributes(self, node: NodeProto, op: Operation, original: Original) -> None:
        """Brings up to date those that name a type, hold a tensor of the result's type, or count the results."""
        if op.name == CONSTANT:
            if _literal(op) != original.literal:
                tensor = self._tensor(op, constant_tensor(node) or TensorProto(), original)
                node.attribute[0].CopyFrom(helper.make_attribute("value", tensor))
            return
        first = next(iter(original.node.outputs), None)
        old, new = (innermost(first.type).tensor_type.elem_type, code_of(op.result.type)) if first else (0, 0)
        for attribute in node.attribute:
            if attribute.name == op.spec.accumulator:
                attribute.i = integer_attribute(op, attribute.name) or attribute.i
            elif attribute.name in _ONE_FOR_EACH_SCAN_OUTPUT:
                attribute.ints.extend([0] * (len(op.results) - len(original.node.outputs)))
            elif new and new != old:
                self._retype_attribute(attribute, old, new)

    def _retype_attribute(self, attribute: AttributeProto, old: int, new: int) -> None:
        if attribute.name in _NAMING_THE_RESULT_TYPE and attribute.i == old:
            attribute.i = new
        for tensor in (attribute.t, attribute.sparse_tensor.values):
            if tensor.data_type == old and old:
                self._convert(tensor, new)

    def _in_f32(self, node: NodeProto, op: Operation) -> list[NodeProto]:
        """The node in f32 between casts. onnxruntime adds such casts itself, but then drops those that meet."""
        computes = op.role in _WITH_ONE_TYPE or op.has(Trait.FLOAT_MATH) or op.has(Trait.SUMS)
        before, after = [], []
        for index, value in enumerate(op.operands if computes else ()):
            if code_of(value.type) in _SIXTEEN_BITS and isinstance(value.type, Shaped):
                wide = self._fresh(f"{node.input[index]}_wide")
                before.append(helper.make_node("Cast", [node.input[index]], [wide], to=TensorProto.FLOAT))
                node.input[index] = wide
        for index, value in enumerate(op.results if before else ()):
            if (code := code_of(value.type)) in _SIXTEEN_BITS:
                wide = self._fresh(f"{node.output[index]}_wide")
                after.append(helper.make_node("Cast", [wide], [node.output[index]], to=code))
                node.output[index] = wide
        return [*before, node, *after]

    # Tensors.

    def _tensor(self, op: Operation, old: Initializer, original: Original | None) -> Initializer:
        """A copy of `old` with the op's elements."""
        new, type_ = _copy(old), op.result.type
        values, code = values_of(new), code_of(type_)
        data = constant_data(op, self._module) if op.role is Role.CONSTANT else None
        if not isinstance(data, ConstantData):
            if code and code != values.data_type:  # only the reference widens what is no plain constant
                self._convert(values, code)
        elif original is None or _literal(op) != original.literal:
            assert isinstance(type_, Shaped)
            values.data_type, values.dims[:] = code, [size or 0 for size in type_.shape or ()]
            self._store(values, data.stored() or in_memory(_repeated(data, math.prod(values.dims))))
        return new

    def _convert(self, tensor: TensorProto, code: int) -> None:
        whole = _copy(tensor)
        if stored := self._weights.of(tensor):
            whole.raw_data = stored.data.read(0, stored.data.size)
        tensor.data_type = code
        self._store(
            tensor, in_memory(numpy_helper.to_array(whole).astype(helper.tensor_dtype_to_np_dtype(code)).tobytes())
        )

    def _store(self, tensor: TensorProto, data: Lazy) -> None:
        old = self._weights.of(tensor)
        self._weights.give(tensor, data, is_external=old is not None and old.is_external)


def _is_same(op: Operation, original: Original) -> bool:
    """Whether an op is the one that was read, and not a clone of it."""
    return all(old is None or old.ssa_name == new.name for old, new in zip(original.node.outputs, op.results))


def _literal(constant: Operation) -> str:
    return text_of(constant.form.attributes.get("value", ()))


def _repeated(data: ConstantData, count: int) -> bytes:
    return b"".join(data.chunks()) * (1 if data.splat is None else count)


def _info(old: ValueInfoProto, name: str, value: Value) -> ValueInfoProto:
    info, code = _copy(old), code_of(value.type)
    info.name = name
    if code and (tensor := innermost(info.type).tensor_type).elem_type:
        tensor.elem_type = code
    return info


def _set_marks(op: Operation, proto: NodeProto | TensorProto) -> None:
    for mark in MARKS:
        entries = [entry for entry in proto.metadata_props if entry.key == mark]
        if has_attribute(op, mark) and not entries:
            proto.metadata_props.add(key=mark, value="")


def _suffix(value: Value) -> str:
    return value.known_type.scalar.text


def _copy(proto: Proto) -> Proto:
    copy: Proto = type(proto)()
    copy.CopyFrom(proto)
    return copy
