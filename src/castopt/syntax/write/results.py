"""Templates for functions, calls, loops and branches that get more results."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.ir.core import Operation, Value
from castopt.ir.items import REGION_MARK, VALUE_MARK, text_of
from castopt.ir.types import Shaped, Type
from castopt.syntax.write.templates import listed, marks

# Attributes with these prefixes describe the old signature, so they are dropped.
_OF_THE_SIGNATURE = ("iree.", "llvm.")


def quoted(symbol: bytes) -> str:
    escaped = "".join(chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\{byte:02X}" for byte in symbol)
    return f'@"{escaped}"'


def function(op: Operation, dialect: str, symbol: bytes, is_private: bool, results: Sequence[Value]) -> str:
    """A function with new results. It keeps dialect attributes, which hold the opset of an imported ONNX model."""
    arguments = ", ".join(f"{VALUE_MARK}: {value.type}" for value in op.body.arguments)
    kept = [
        f"{key} = {text_of(value)}" if value else key
        for key, value in op.form.attributes.items()
        if "." in key and not key.startswith(_OF_THE_SIGNATURE)
    ]
    head = f"{dialect}.func {'private ' if is_private else ''}{quoted(symbol)}({arguments})"
    return f"{head} -> ({_types(results)}) attributes {{{', '.join(kept)}}} {REGION_MARK}"


def call(op: Operation, dialect: str, symbol: bytes) -> str:
    return f"{dialect}.call {quoted(symbol)}({marks(len(op.operands))}) : {_signature(op.operands, op.results)}"


def generic_form(name: str, operands: Sequence[Value], results: Sequence[Value] = (), regions: int = 0) -> str:
    """The generic form of an op that has no attributes."""
    bodies = f" ({', '.join([REGION_MARK] * regions)})" if regions else ""
    return f'"{name}"({marks(len(operands))}){bodies} : {_signature(operands, results)}'


def with_signature(op: Operation) -> str:
    """An op in generic form, with the types of the operands and results that it has now."""
    colon = [item for item in op.form.items if item.head == ":"][-1]
    return f"{op.form.template[: colon.end]} {_signature(op.operands, op.results)}"


def unranked(type_: Type) -> str:
    return f"tensor<*x{type_.scalar}>"


def onnx_zero(scalar: Type) -> str:
    return f'"onnx.Constant"() {{value = dense<0.0> : tensor<{scalar}>}} : () -> tensor<{scalar}>'


def onnx_largest(type_: Type) -> str:
    return f'"onnx.ReduceMax"({VALUE_MARK}) {{keepdims = 0 : si64}} : ({type_}) -> tensor<{type_.scalar}>'


def zeros(dialect: str, type_: Type) -> str:
    return f"{dialect}.constant {'dense<0.0>' if isinstance(type_, Shaped) else '0.0'} : {type_}"


def tensor_of(scalar: Type) -> str:
    return f"tensor.from_elements {VALUE_MARK} : tensor<{scalar}>"


def _signature(operands: Sequence[Value], results: Sequence[Value]) -> str:
    return f"({_types(operands)}) -> ({_types(results)})"


def _types(values: Sequence[Value]) -> str:
    return listed([value.type for value in values])
