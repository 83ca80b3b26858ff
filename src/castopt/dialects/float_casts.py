"""How each dialect writes a cast between floats, for a pass that has no cast at hand to copy."""

from __future__ import annotations

from typing import NamedTuple

from castopt.ir.items import VALUE_MARK
from castopt.ir.spec import OpSpec
from castopt.ir.types import Type
from castopt.semantics.formats import format_of

_TORCH_DTYPES = {"f16": 5, "bf16": 15, "f32": 6}
_ONNX_TYPES = {"f16": 10, "bf16": 16, "f32": 1}
_TORCH_SETTINGS = "!torch.int, !torch.bool, !torch.bool, !torch.none"


class Setting(NamedTuple):
    """A constant that a cast takes beside its operand."""

    name: str
    template: str
    type: str


class FloatCast(NamedTuple):
    template: str
    settings: tuple[Setting, ...] = ()


def float_cast(like: OpSpec, source: Type, target: Type) -> FloatCast:
    """A cast between f32 and a 16-bit float that may stand next to an op of this row."""
    old, new = format_of(source), format_of(target)
    assert old is not None
    assert new is not None
    value, signature, widens = VALUE_MARK, f"({source}) -> {target}", new.width > old.width
    match like.dialect:
        case "stablehlo" | "chlo":
            return FloatCast(f"stablehlo.convert {value} : {signature}")
        case "mhlo":
            return FloatCast(f"mhlo.convert {value} : {signature}")
        case "tosa":
            return FloatCast(f"tosa.cast {value} : {signature}")
        case "migraphx":
            return FloatCast(f"migraphx.convert {value} : {source} to {target}")
        case "llvm":
            return FloatCast(f"llvm.{'fpext' if widens else 'fptrunc'} {value} : {source} to {target}")
        case "onnx":
            return FloatCast(f'"onnx.Cast"({value}) {{saturate = 1 : si64, to = {new.name}}} : {signature}')
        case "torch" if like.name == "torch.operator":
            to = f"{{torch.onnx.to = {_ONNX_TYPES[new.name]} : si64}}"
            return FloatCast(f'torch.operator "onnx.Cast"({value}) {to} : {signature}')
        case "torch":
            code = _TORCH_DTYPES[new.name]
            no = Setting("%false", "torch.constant.bool false", "!torch.bool")
            dtype = Setting(f"%int{code}", f"torch.constant.int {code}", "!torch.int")
            template = f"torch.aten.to.dtype {', '.join([value] * 5)} : {source}, {_TORCH_SETTINGS} -> {target}"
            return FloatCast(template, (dtype, no, no, Setting("%none", "torch.constant.none", "!torch.none")))
    return FloatCast(f"arith.{'extf' if widens else 'truncf'} {value} : {source} to {target}")
