"""Turns the short examples in the manual's tables into MLIR."""

import ast
import re

_OPERATORS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.Pow: "power"}
_COMPARISONS = {ast.Eq: "EQ", ast.Lt: "LT", ast.GtE: "GE"}
_FUNCTIONS = {"exp": "exponential", "max": "maximum", "isfinite": "is_finite", "bits": "bitcast_convert"}
_RESULTS = {"narrow": "f16", "widen": "f32", "isfinite": "i1", "bits": "i32"}
_DEFINED = {"r": "narrow(x)", "w": "widen(r)"}


def _tensor(element, shape="4x4x"):
    return f"tensor<{shape}{element}>"


class Formula:
    """A formula such as `r, log(1 - w)` as a StableHLO function. Every value is a 4x4 tensor."""

    def __init__(self, text, element="f32"):
        self._element, self._lines, self._arguments, self._values = element, [], [], {}
        self._types = {}
        tree = ast.parse(text, mode="eval").body
        self.results = [self._value(node) for node in (tree.elts if isinstance(tree, ast.Tuple) else [tree])]

    def __str__(self):
        arguments = ", ".join(f"{name}: {self._types[name]}" for name in self._arguments)
        types = ", ".join(self._types[name] for name in self.results)
        body = [*self._lines, f"return {', '.join(self.results)} : {types}"]
        return "\n  ".join([f"func.func @f({arguments}) -> ({types}) {{", *body]) + "\n}\n"

    def _value(self, node):
        """A subexpression that is written twice is computed once."""
        if (key := ast.dump(node)) not in self._values:
            self._values[key] = self._build(node)
        return self._values[key]

    def _build(self, node):
        match node:
            case ast.Name(name) if name in _DEFINED:
                return self._value(ast.parse(_DEFINED[name], mode="eval").body)
            case ast.Name(name):
                self._arguments.append(f"%{name}")
                self._types[f"%{name}"] = _tensor("f16" if name == "saved" else self._element)
                return f"%{name}"
            case ast.Constant(number):
                return self._constant(number, _tensor(self._element))
            case ast.UnaryOp(ast.USub(), operand):
                return self._op("negate", [self._value(operand)])
            case ast.BinOp(left, operator, right):
                return self._op(_OPERATORS[type(operator)], [self._value(left), self._value(right)])
            case ast.Compare(left, [operator], [right]):
                operands = f"{self._value(left)}, {self._value(right)}"
                types = f"({_tensor(self._element)}, {_tensor(self._element)}) -> {_tensor('i1')}"
                return self._line(f"compare {_COMPARISONS[type(operator)]}, {operands} : {types}", _tensor("i1"))
            case ast.Call(ast.Name(name), operands):
                return self._call(name, [self._value(operand) for operand in operands])
        raise ValueError(ast.unparse(node))

    def _call(self, name, operands):
        if name == "sum":
            return self._reduce("add", operands[0], 0)
        if name == "max" and len(operands) == 1:
            return self._reduce("maximum", operands[0], -65504)
        op = "convert" if name in ("narrow", "widen") else _FUNCTIONS.get(name, name)
        return self._op(op, operands, _tensor(_RESULTS[name]) if name in _RESULTS else None)

    def _reduce(self, op, operand, start):
        """Reduces each row, and broadcasts the result along it."""
        whole = self._types[operand]
        scalar, rows = whole.replace("4x4x", ""), whole.replace("4x4x", "4x")
        text = f"reduce({operand} init: {self._constant(start, scalar)}) applies stablehlo.{op} across dimensions = [1]"
        reduced = self._line(f"{text} : ({whole}, {scalar}) -> {rows}", rows)
        return self._line(f"broadcast_in_dim {reduced}, dims = [0] : ({rows}) -> {whole}", whole)

    def _constant(self, number, type_):
        return self._line(f"constant dense<{float(number):e}> : {type_}", type_)

    def _op(self, name, operands, result=None):
        types = [self._types[operand] for operand in operands]
        result = result or types[0]
        return self._line(f"{name} {', '.join(operands)} : ({', '.join(types)}) -> {result}", result)

    def _line(self, text, type_):
        name = f"%{len(self._lines)}"
        self._lines.append(f"{name} = stablehlo.{text}")
        self._types[name] = type_
        return name


def chain(casts):
    """A function that applies casts such as `extsi i8 to i16` and `trunci i16 to i8 overflow<nsw>` in turn."""
    parts = [re.fullmatch(r"(\w+) (\w+) to (\w+)(.*)", cast).groups() for cast in casts]
    lines = [
        f"  %{at + 1} = arith.{op} %{at}{flags} : {source} to {target}\n"
        for at, (op, source, target, flags) in enumerate(parts)
    ]
    first, last = parts[0][1], parts[-1][2]
    return f"func.func @f(%0: {first}) -> {last} {{\n{''.join(lines)}  return %{len(parts)} : {last}\n}}\n"


def casts_in(text):
    """The inverse of `chain`."""
    found = re.findall(r"arith\.(\w+) %\w+(.*) : (\w+ to \w+)", text)
    return [f"{op} {types}{flags}" for op, flags, types in found]
