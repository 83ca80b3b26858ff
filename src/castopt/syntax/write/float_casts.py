"""How each dialect writes a cast between floats, for a pass that has no cast at hand to copy."""

from __future__ import annotations

from typing import NamedTuple

from castopt.dialects import onnx, torch
from castopt.ir.form import Form
from castopt.ir.items import VALUE_MARK
from castopt.ir.types import Type, kind_of
from castopt.semantics.formats import IntFormat, format_of

# The dialects that do not use arith's casts, by the kind of value that theirs take.
WITH_OWN_CASTS = {"tensor": ("stablehlo", "chlo", "mhlo", "tosa", "onnx"), "!torch.vtensor": ("torch",)}
_TORCH_SETTINGS = "!torch.int, !torch.bool, !torch.bool, !torch.none"


class Setting(NamedTuple):
    """A constant that a cast takes as an extra operand, such as the `dtype` of `torch.aten.to.dtype`."""

    name: str
    template: str
    type: str


class FloatCast(NamedTuple):
    template: str
    settings: tuple[Setting, ...] = ()


def float_cast(like: Form, source: Type, target: Type) -> FloatCast:
    """A cast between two floats, or between two signed integers, that may stand next to an op of this form.

    Next to an op in generic form it is generic too, so that a tool which lacks the dialect still reads the file.
    """
    old, new = format_of(source), format_of(target)
    assert old is not None
    assert new is not None
    value, signature, widens = VALUE_MARK, f"({source}) -> {target}", new.width > old.width
    is_integer = isinstance(new, IntFormat)
    match "torch" if kind_of(source) == "!torch.vtensor" else like.spec.dialect:
        case "stablehlo" | "chlo" | "mhlo" | "tosa":
            name = {"mhlo": "mhlo.convert", "tosa": "tosa.cast"}.get(like.spec.dialect, "stablehlo.convert")
            return FloatCast(f'"{name}"({value}) : {signature}' if like.is_generic else f"{name} {value} : {signature}")
        case "migraphx" if like.is_generic:
            return FloatCast(f'"migraphx.convert"({value}) : {signature}')
        case "migraphx":
            return FloatCast(f"migraphx.convert {value} : {source} to {target}")
        case "llvm":
            extend, truncate = ("sext", "trunc") if is_integer else ("fpext", "fptrunc")
            return FloatCast(f"llvm.{extend if widens else truncate} {value} : {source} to {target}")
        case "onnx":
            return FloatCast(f'"onnx.Cast"({value}) {{saturate = 1 : si64, to = {new.name}}} : {signature}')
        case "torch" if like.name == "torch.operator":
            generic = f'"torch.operator"({value}) <{{name = "onnx.Cast"}}>'
            custom = f'torch.operator "onnx.Cast"({value})'
            to = f"{{torch.onnx.to = {onnx.DTYPES[new.name]} : si64}}"
            return FloatCast(f"{generic if like.is_generic else custom} {to} : {signature}")
        case "torch":
            return _to_dtype(source, target, like.is_generic or like.spec.dialect != "torch")
    extend, truncate = ("extsi", "trunci") if is_integer else ("extf", "truncf")
    return FloatCast(f"arith.{extend if widens else truncate} {value} : {source} to {target}")


def torch_dtype(scalar: Type, is_generic: bool) -> Setting:
    """The constant that names an element type, or `none` if torch has no number for it."""
    number = format_of(scalar)
    code = torch.DTYPES.get(number.name) if number else None
    if code is None:
        return _torch_constant("%none", "none", "", is_generic)
    return _torch_constant(f"%int{code}", "int", str(code), is_generic)


def _torch_constant(name: str, kind: str, literal: str, is_generic: bool) -> Setting:
    properties = f" <{{value = {literal}}}>" if literal else ""
    generic = f'"torch.constant.{kind}"(){properties} : () -> !torch.{kind}'
    return Setting(name, generic if is_generic else f"torch.constant.{kind} {literal}".strip(), f"!torch.{kind}")


def _to_dtype(source: Type, target: Type, is_generic: bool) -> FloatCast:
    no, operands = _torch_constant("%false", "bool", "false", is_generic), ", ".join([VALUE_MARK] * 5)
    settings = torch_dtype(target.scalar, is_generic), no, no, _torch_constant("%none", "none", "", is_generic)
    if is_generic:
        return FloatCast(f'"torch.aten.to.dtype"({operands}) : ({source}, {_TORCH_SETTINGS}) -> {target}', settings)
    return FloatCast(f"torch.aten.to.dtype {operands} : {source}, {_TORCH_SETTINGS} -> {target}", settings)
