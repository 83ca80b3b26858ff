"""ONNX's types, and their spelling in onnx-mlir's dialect."""

from __future__ import annotations

import re

from onnx import TensorProto, TypeProto

from castopt.ir.types import Type, dimensions_text

UNKNOWN = "!onnx.Unknown"

ELEMENTS: dict[int, str] = {
    getattr(TensorProto, name): text
    for name, _, text in (
        pair.partition("=")
        for pair in """
            FLOAT16=f16 BFLOAT16=bf16 FLOAT=f32 DOUBLE=f64 BOOL=i1 STRING=!onnx.String
            INT8=i8 INT16=i16 INT32=i32 INT64=i64 UINT8=ui8 UINT16=ui16 UINT32=ui32 UINT64=ui64 INT4=i4 UINT4=ui4
            FLOAT8E4M3FN=f8E4M3FN FLOAT8E4M3FNUZ=f8E4M3FNUZ FLOAT8E5M2=f8E5M2 FLOAT8E5M2FNUZ=f8E5M2FNUZ
            COMPLEX64=complex<f32> COMPLEX128=complex<f64>
        """.split()  # noqa: SIM905
    )
}
_CODES = {text: code for code, text in ELEMENTS.items()}
# How a schema spells a tensor of each, as in `tensor(float16)`.
SCHEMA_CODES = {f"tensor({name.lower()})": code for name, code in TensorProto.DataType.items()}
_CONTAINERS = {"sequence_type": "!onnx.Seq", "optional_type": "!onnx.Opt"}


def element_text(code: int) -> str:
    return ELEMENTS.get(code, f"!onnx.Element<{code}>")


def type_text(type_: TypeProto) -> str:
    kind = type_.WhichOneof("value")
    if kind in _CONTAINERS:
        return f"{_CONTAINERS[kind]}<{type_text(getattr(type_, kind).elem_type)}>"
    tensor = type_.tensor_type
    if not tensor.elem_type:
        return UNKNOWN
    shape = tuple(
        size.dim_value if size.HasField("dim_value") and size.dim_value >= 0 else None for size in tensor.shape.dim
    )
    return f"tensor<{dimensions_text(shape) if tensor.HasField('shape') else '*x'}{element_text(tensor.elem_type)}>"


def code_of(type_: Type | None) -> int:
    """ONNX's number for the elements of a tensor, also of one in a sequence. It is 0 if they have no name in MLIR."""
    found = re.search(r"tensor<(?:[\d?*]+x)*(complex<\w+>|[\w!.]+)>", type_.text) if type_ else None
    return _CODES.get(found[1], 0) if found else 0


def innermost(type_: TypeProto) -> TypeProto:
    """The type of the tensors in a sequence or an optional."""
    kind = type_.WhichOneof("value")
    return innermost(getattr(type_, kind).elem_type) if kind in _CONTAINERS else type_
