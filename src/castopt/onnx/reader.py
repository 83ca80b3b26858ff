"""Prints a model's graph as MLIR text, in the generic form of onnx-mlir's dialect.

The text has what the passes need. The writer takes all else from the protos, which it finds by an op's location.
"""

from __future__ import annotations

import math
import re
import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from onnx import AttributeProto, NodeProto, TensorProto, TypeProto, helper, numpy_helper

from castopt.diagnostics import MalformedError
from castopt.ir.attributes import MARK
from castopt.ir.form import KEEP
from castopt.onnx.elements import ELEMENTS, element_text, type_text
from castopt.onnx.graphs import Graph, Node, Variable, values_of
from castopt.onnx.opset import STANDARD_DOMAINS, schema_of
from castopt.onnx.storage import Weights, byte_count, in_memory
from castopt.semantics import packed
from castopt.semantics.formats import FLOATS, format_named
from castopt.syntax.blobs import Blobs, Lazy
from castopt.syntax.constants import LONGEST_LIST
from castopt.syntax.numbers import print_number

CONSTANT, NO_VALUE = "onnx.Constant", "onnx.NoValue"
MARKS = (KEEP, MARK)  # a node has these as keys of its metadata

_LONGEST_ATTRIBUTE = 1000  # in elements. No pass reads a longer one, such as the nodes of a decision tree.
_PLAIN_CONSTANTS = {
    "value_float": np.float32,
    "value_floats": np.float32,
    "value_int": np.int64,
    "value_ints": np.int64,
}


class Original(NamedTuple):
    """What an op was printed from."""

    node: Node
    op_name: str
    literal: str = ""  # of a constant


class Reader:
    def __init__(self, opset: int, weights: Weights, blobs: Blobs, is_trained: bool) -> None:
        """`is_trained` says that graphs which are not read may update the initializers."""
        self.originals: dict[str, Original] = {}  # by location
        self.variables: dict[str, Variable] = {}  # by their name in the text
        self._opset, self._weights, self._blobs, self._is_trained = opset, weights, blobs, is_trained
        self._labels = Counter[str]()
        self._count = 0

    def text(self, graph: Graph) -> str:
        arguments = [
            f"{self._defined(variable, f'%arg{index}')}: {_named_type(variable, graph)}"
            for index, variable in enumerate(graph.arguments)
        ]
        body = list(self._block(graph, "func.return", "  "))
        results = [_named_type(variable, graph) for variable in graph.results]
        head = f"func.func @main({', '.join(arguments)}) -> ({', '.join(results)}) {{"
        return "\n".join([head, *body, "}", ""])

    def _number(self) -> int:
        self._count += 1
        return self._count - 1

    def _defined(self, variable: Variable | None, name: str = "") -> str:
        name = name or f"%{self._number()}"
        if variable:
            variable.ssa_name, self.variables[name] = name, variable
        return name

    def _block(self, graph: Graph, terminator: str, indent: str) -> Iterator[str]:
        for node in graph.nodes:
            yield from self._op(node, indent)
        names = ", ".join(variable.ssa_name for variable in graph.results)
        yield f'{indent}"{terminator}"({names}) : ({_types(graph.results)}) -> ()'

    def _op(self, node: Node, indent: str) -> Iterator[str]:
        none = f"%{self._number()}" if None in node.inputs else ""
        if none:
            yield f'{indent}{none} = "{NO_VALUE}"() {{value}} : () -> none'
        name, attributes, literal = self._meaning(node)
        location = self._location(node)
        self.originals[location] = Original(node, name, literal)
        results = ", ".join(map(self._defined, node.outputs))
        operands = ", ".join(variable.ssa_name if variable else none for variable in node.inputs)
        line = f'{indent}{results}{" = " if results else ""}"{name}"({operands})'
        for index, body in enumerate(node.bodies):
            yield f"{line}{', {' if index else ' ({'}"
            arguments = ", ".join(f"{self._defined(variable)}: {_types([variable])}" for variable in body.arguments)
            yield from [f"{indent}^bb0({arguments}):"] if arguments else ()
            yield from self._block(body, "onnx.Yield", f"{indent}  ")
            line = f"{indent}}}"
        line += ")" if node.bodies else ""
        holder = node.proto if isinstance(node.proto, NodeProto) else values_of(node.proto)
        attributes += [mark for mark in MARKS if any(entry.key == mark for entry in holder.metadata_props)]
        line += f" {{{', '.join(attributes)}}}" if attributes else ""
        result_types = _types(node.outputs) if len(node.outputs) == 1 else f"({_types(node.outputs)})"
        yield f"{line} : ({_types(node.inputs)}) -> {result_types} {location}"

    def _location(self, node: Node) -> str:
        """The name of the node, or else of its result. A name that repeats gets a number, which reports leave out."""
        own = node.proto.name if isinstance(node.proto, NodeProto) else ""
        name = _quoted(own or next((variable.name for variable in node.outputs if variable), ""))
        self._labels[name] += 1
        return f"loc({name})" if self._labels[name] == 1 else f"loc(fused<{self._labels[name]}>[{name}])"

    def _meaning(self, node: Node) -> tuple[str, list[str], str]:
        """The op's name, its attributes, and its elements if it is a constant."""
        proto, result = node.proto, next(iter(node.outputs), None)
        if not isinstance(proto, NodeProto):
            assert result is not None
            literal = self._literal(proto) if isinstance(proto, TensorProto) else self._opaque()
            is_fixed = not (result.is_overridable or self._is_trained)
            return CONSTANT if is_fixed else "onnx.Variable", [f"value = {literal}"], literal
        is_standard = proto.domain in STANDARD_DOMAINS and schema_of(proto.op_type, self._opset) is not None
        if is_standard and proto.op_type == "Constant" and result and (tensor := constant_tensor(proto)):
            result.type = helper.make_tensor_type_proto(tensor.data_type, list(tensor.dims))
            literal = self._literal(tensor)
            return CONSTANT, [f"value = {literal}"], literal
        attributes = [
            f"{_key(each.name)} = {self._attribute(each)}"
            for each in proto.attribute
            if not (each.HasField("g") or each.graphs)
        ]
        if not is_standard or proto.op_type == "Constant":
            names = f"domain_name = {_quoted(proto.domain)}", f"function_name = {_quoted(proto.op_type)}"
            return "onnx.Custom", [*names, *attributes], ""
        if proto.op_type in ("Cast", "CastLike") and result and node.inputs and node.inputs[0]:
            _take_shape(result.type, node.inputs[0].type)
        return f"onnx.{proto.op_type}", attributes, ""

    def _attribute(self, attribute: AttributeProto) -> str:
        if max(map(len, (attribute.s, attribute.ints, attribute.floats, attribute.strings))) > _LONGEST_ATTRIBUTE:
            return self._opaque()
        if attribute.type == AttributeProto.INT:
            return (
                ELEMENTS[attribute.i] if attribute.name == "to" and attribute.i in ELEMENTS else f"{attribute.i} : si64"
            )
        if attribute.type == AttributeProto.FLOAT:
            return _float(attribute.f)
        if attribute.type == AttributeProto.TENSOR:
            return self._literal(attribute.t)
        if attribute.type == AttributeProto.STRING:
            return _quoted(attribute.s)
        listed = [*map(str, attribute.ints), *map(_float, attribute.floats), *map(_quoted, attribute.strings)]
        is_list = attribute.type in (AttributeProto.INTS, AttributeProto.FLOATS, AttributeProto.STRINGS)
        return f"[{', '.join(listed)}]" if is_list else self._opaque()

    def _opaque(self) -> str:
        """Stands for what MLIR has no spelling for. Each is different, so that no pass takes two for the same."""
        return f"#onnx.opaque<{self._number()}>"

    def _literal(self, tensor: TensorProto) -> str:
        number, size = format_named(element_text(tensor.data_type)), byte_count(tensor)
        if min(tensor.dims, default=0) < 0:
            raise MalformedError(f"the tensor '{tensor.name}' has a negative size")
        if not tensor.data_type:
            raise MalformedError(f"the tensor '{tensor.name}' has no element type")
        if number is None or not size:
            return self._opaque()
        data = self._data(tensor)
        if data.size != size:
            raise MalformedError(f"the tensor '{tensor.name}' has {data.size:,} bytes, and its type needs {size:,}")
        count = math.prod(tensor.dims)
        if count > LONGEST_LIST:
            self._blobs.checked.add(digits := self._blobs.add(data))
            body = f'"0x{digits}"'
        else:
            elements = [print_number(bits, number) for bits in packed.unpack(data.read(0, size), number)]
            body = elements[0] if len(set(elements)) == 1 else _nested(elements, list(tensor.dims))
        return f"dense<{body}> : {type_text(helper.make_tensor_type_proto(tensor.data_type, list(tensor.dims)))}"

    def _data(self, tensor: TensorProto) -> Lazy:
        if stored := self._weights.of(tensor):
            return stored.data
        if tensor.HasField("raw_data"):
            return in_memory(tensor.raw_data)
        try:
            return in_memory(numpy_helper.to_array(tensor).tobytes())
        except (ValueError, TypeError):
            raise MalformedError(f"the elements of the tensor '{tensor.name}' do not fit its shape") from None


def constant_tensor(constant: NodeProto) -> TensorProto | None:
    """The value of a Constant node, unless it is sparse or a plain string."""
    if len(constant.attribute) != 1 or constant.input or len(constant.output) != 1:
        return None
    attribute = constant.attribute[0]
    if attribute.name in _PLAIN_CONSTANTS:
        is_list, is_float = attribute.name.endswith("s"), "float" in attribute.name
        numbers = (
            (attribute.floats if is_float else attribute.ints) if is_list else attribute.f if is_float else attribute.i
        )
        return numpy_helper.from_array(np.array(numbers, _PLAIN_CONSTANTS[attribute.name]))
    return attribute.t if attribute.name == "value" and attribute.HasField("t") else None


def _take_shape(result: TypeProto, operand: TypeProto) -> None:
    """A stale `value_info` may give a cast two shapes. Runtimes let that pass, and castopt's verifier would not."""
    if result.HasField("tensor_type") and operand.tensor_type.HasField("shape"):
        result.tensor_type.shape.CopyFrom(operand.tensor_type.shape)


def _nested(elements: list[str], shape: list[int]) -> str:
    for size in reversed(shape):
        elements = [f"[{', '.join(elements[start : start + size])}]" for start in range(0, len(elements), size)]
    return elements[0]


def _types(variables: Sequence[Variable | None]) -> str:
    return ", ".join(type_text(variable.type) if variable else "none" for variable in variables)


def _named_type(variable: Variable, graph: Graph) -> str:
    """An input that is also an output has one type for both. No pass retypes what has an attribute it does not know."""
    is_both = variable in graph.results and (variable.is_overridable or variable in graph.arguments)
    return (
        f"{type_text(variable.type)} {{onnx.name = {_quoted(variable.name)}{', onnx.in_and_out' if is_both else ''}}}"
    )


def _float(number: float) -> str:
    return f"{print_number(int.from_bytes(struct.pack('<f', number), 'little'), FLOATS['f32'])} : f32"


def _key(name: str | bytes) -> str:
    return name if isinstance(name, str) and re.fullmatch(r"[A-Za-z_][0-9A-Za-z_]*", name) else _quoted(name)


def _quoted(text: str | bytes) -> str:
    data = text.encode() if isinstance(text, str) else text
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%02X" % ord(found[0]), data)
    return f'"{escaped.decode()}"'
