"""The same program with its narrow floats made wide, which errors are measured against."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from castopt.comparison.program import Array, dtype_of
from castopt.dialects import onnx, torch

SIXTEEN_BIT_FLOATS = ("f16", "bf16")

_ALIGNMENT_DIGITS = 8  # a resource starts with its alignment
_NUMBER = r"0x[0-9A-Fa-f]+|-?\d+\.\d*(?:[eE][-+]?\d+)?"
_STRING_OR_COMMENT = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|//[^\n]*'
_TYPE = r"(?:\w+<[^<>]*>|!?[\w.]+)"
_LITERAL = re.compile(
    rf"(?:\b(?P<kind>dense|dense_resource)<(?P<elements>[^<>]*)>|(?<![\w.%#])(?P<number>{_NUMBER}))"
    rf"\s*:\s*(?P<type>{_TYPE})|{_STRING_OR_COMMENT}"
)
_GLOBAL = re.compile(r"(?P<type>memref<[^=\n]*>|![\w.]+)\s*=\s*(?P<kind>dense|dense_resource)<(?P<elements>[^<>]*)>")
# These ops must change the width, so where both sides become wide a bitcast stands in for them.
_FLOAT_CAST = re.compile(
    r'(?P<quote>"?)\b(?P<dialect>arith|llvm)\.(?:extf|truncf|fpext|fptrunc)\b"?\s*\(?\s*(?P<operand>%[\w$.#-]+)'
    rf"(?:\{{[^{{}}]*\}}|[^:{{}}])*:\s*\(?\s*(?P<source>{_TYPE})\s*\)?\s*(?:to|->)\s*(?P<result>{_TYPE})"
)
_TORCH_OP = re.compile(
    r'(?P<head>%[\w$.-]+ = "?torch\.(?:aten|prims)\.(?P<name>[\w.]+)"?[ (]+)(?P<operands>%[%\w$.#, -]+?)'
    r"(?P<tail>\)?(?: \{.*\})? : (?P<types>.*) -> !torch\.vtensor<.*,(?P<element>\w+)>)"
)
_ONNX_TO = re.compile(rf"(?<=torch\.onnx\.to = )(?:{onnx.DTYPES['f16']}|{onnx.DTYPES['bf16']})\b")
_TYPE_ALIAS = re.compile(rf"^\s*(![\w.]+)\s*=\s*({_TYPE})", re.MULTILINE)
_RESOURCE = re.compile(r'(?P<head>(?<![\w$.-])"?(?P<name>[\w$.-]+)"?\s*:\s*"0x)(?P<digits>[0-9A-Fa-f]*)')


class Widening(NamedTuple):
    narrow: Collection[str] = SIXTEEN_BIT_FLOATS
    wide: str = "f32"


def widened(text: str, widening: Widening) -> str:
    """Constants keep their values. A program that looks at the bits of a narrow float is no longer valid."""
    return _Widener(text, widening).text()


class _Widener:
    def __init__(self, text: str, widening: Widening) -> None:
        self._text, (self._narrow, self._wide) = text, widening
        self._dtype = np.dtype(dtype_of(self._wide))
        self._aliases: dict[str, str] = dict(_TYPE_ALIAS.findall(text))
        self._resources: dict[str, str] = {}  # the element type of each narrow one

    def text(self) -> str:
        text = _LITERAL.sub(self._literal, _FLOAT_CAST.sub(self._cast, self._text))
        code, opening, metadata = _GLOBAL.sub(self._global, text).partition("{-#")
        code = _TORCH_OP.sub(self._torch_op, code) if "torch." in code else code
        code = _ONNX_TO.sub(str(onnx.DTYPES[self._wide]), code)
        names = "|".join(self._narrow)
        # A narrow type stands alone or after a size, as in `4xf16`, and never inside a name, as in `%x_f16`.
        types = rf"(?P<kept>{_STRING_OR_COMMENT}|[%@^#!][\w$.-]+)|(?:\b|(?<=[\d?*\]]x))(?:{names})\b"
        code = re.sub(types, lambda found: found["kept"] or self._wide, code)
        return code + opening + _RESOURCE.sub(self._resource, metadata)

    def _element(self, type_: str) -> str:
        type_ = self._aliases.get(type_, type_)
        element = re.sub(r"^\w+<(?:[\d?*\[\]\s]+x)*\s*|\s*[,>].*", "", type_)
        return self._aliases.get(element, element)

    def _cast(self, found: re.Match[str]) -> str:
        source, result = found["source"], found["result"]
        if any(self._element(type_) not in (*self._narrow, self._wide) for type_ in (source, result)):
            return found[0]
        return f"{found['dialect']}.bitcast {found['operand']} : {source} to {result}"

    def _torch_op(self, found: re.Match[str]) -> str:
        """torch also names the type of a result by an integer, which other ops may use as a size."""
        place, operands = torch.dtype_place(found["name"]), found["operands"].split(", ")
        types = re.findall(r"!torch\.\w+(?:<[^<>]*>)?", found["types"])
        if place is None or found["element"] not in self._narrow or len(types) != len(operands):
            return found[0]
        if not -len(types) <= place < len(types) or types[place] != "!torch.int":
            return found[0]
        operands[place] = name = f"%castopt_dtype{found.start()}"
        constant = f"{name} = torch.constant.int {torch.DTYPES[self._wide]}"
        return f"{constant} {found['head']}{', '.join(operands)}{found['tail']}"

    def _literal(self, found: re.Match[str]) -> str:
        if not found["type"] or (element := self._element(found["type"])) not in self._narrow:
            return found[0]
        if found["number"]:
            return f"{_wide_number(found['number'], element, self._dtype)} : {found['type']}"
        return f"{self._elements(found, element)} : {found['type']}"

    def _global(self, found: re.Match[str]) -> str:
        element = self._element(found["type"])
        return f"{found['type']} = {self._elements(found, element)}" if element in self._narrow else found[0]

    def _elements(self, found: re.Match[str], element: str) -> str:
        elements = found["elements"].strip()
        if found["kind"] == "dense_resource":
            self._resources[elements.strip('"')] = element
        elif elements.startswith('"0x'):
            elements = f'"0x{_wide_digits(elements[3:-1], element, self._dtype)}"'
        else:
            elements = re.sub(_NUMBER, lambda number: _wide_number(number[0], element, self._dtype), elements)
        return f"{found['kind']}<{elements}>"

    def _resource(self, found: re.Match[str]) -> str:
        if found["name"] not in self._resources:
            return found[0]
        alignment = max(
            int.from_bytes(bytes.fromhex(found["digits"][:_ALIGNMENT_DIGITS]), "little"), self._dtype.itemsize
        )
        digits = _wide_digits(found["digits"][_ALIGNMENT_DIGITS:], self._resources[found["name"]], self._dtype)
        return found["head"] + alignment.to_bytes(4, "little").hex() + digits


def _wide_number(number: str, element: str, wide: np.dtype[np.generic]) -> str:
    dtype = np.dtype(dtype_of(element))
    value: Array
    if number.startswith("0x"):
        value = np.array(int(number, 16), f"u{dtype.itemsize}").view(dtype)
    else:
        with np.errstate(over="ignore"):
            value = np.array(float(number)).astype(dtype)
    return f"0x{int(value.astype(wide).view(f'u{wide.itemsize}')):X}"


def _wide_digits(digits: str, element: str, wide: np.dtype[np.generic]) -> str:
    return np.frombuffer(bytes.fromhex(digits), dtype_of(element)).astype(wide).tobytes().hex()
