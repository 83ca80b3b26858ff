"""Shared syntax patterns, and shorthand for writing op definitions. `syntax.patterns` has the notation."""

from __future__ import annotations

from typing import TypedDict, Unpack

from castopt.ir.spec import Carry, OpSpec, Role, Trait

ANYTHING = "any"
CAST_TO = "% flags attrs : type(0) to type(r0)"
CAST_ARROW = "% attrs : type(0) -> type(r0)"
CAST_FUNCTIONAL = "% attrs : ( type(0) ) -> type(r0)"
FUNCTIONAL = "... : ( types(operands) ) -> results"
ARROW = "... : types(operands) -> results"
SAME = "... : type(all)"
TO = "... : type(0) to type(r0)"
INTO = "... : type(0) into type(r0)"
RESULT_ONLY = "... : type(r0)"
FROM_ELEMENTS = "values attrs : type(r0,operands.element)"
FIRST_ONLY = "... : type(0)"
FIRST_TO_RESULT = "... : type(0) -> type(r0)"
TERMINATOR = ("... : types(operands)", "attrs")
SELECT = ("... : type(1,2,r0)", "... : type(0) , type(1,2,r0)")
FOR = "... (? -> carried ?) (? : type() ?) region attrs"
ARMS = "... -> results ... region arms"
SWITCH = "% : type(0) , ..."

FIRST = slice(0, 1)
FIRST_TWO = slice(0, 2)
ALL = slice(None)
BRANCHES = slice(1, 3)

_SOURCES = ("operands", "*operands", "inputs", "outputs", "yields", "yields:N", "inserts")
_TARGETS = ("results", "arguments", "*arguments", "arguments:N", "input_arguments")

Syntax = str | tuple[str, ...]


class Fields(TypedDict, total=False):
    """The optional fields of `OpSpec`."""

    when: str
    data: slice
    destination: int
    segments: str
    carries: tuple[Carry, ...]
    conversion: str
    sizes: str
    subscripts: str
    takes: str
    products: str
    attributes: str
    absent: tuple[int, ...]
    present: tuple[int, ...]
    accumulator: str
    asserted_dtype: int
    bounds: tuple[int | str, ...]


def define(names: str, role: Role, syntax: Syntax, *traits: Trait, **fields: Unpack[Fields]) -> list[OpSpec]:
    """Defines each op in `names`, such as `arith: addf=add negf`. What follows an `=` is what the op computes."""
    dialect, _, ops = names.partition(":")
    patterns, shared = (syntax,) if isinstance(syntax, str) else syntax, frozenset(traits)
    named = (op.partition("=") for op in ops.split())
    return [OpSpec(f"{dialect}.{op}", role, patterns, shared, computes=does, **fields) for op, _, does in named]


def casts(
    dialect: str, syntax: Syntax, conversions: dict[str, str], *traits: Trait, **fields: Unpack[Fields]
) -> list[OpSpec]:
    """Defines casts. `conversions` maps each op to a name in `dialects.conversions`."""
    return [
        spec._replace(conversion=conversion)
        for op, conversion in conversions.items()
        for spec in define(f"{dialect}: {op}", Role.CAST, syntax, Trait.PURE, *traits, **fields)
    ]


def packed_casts(names: str, syntax: Syntax, **fields: Unpack[Fields]) -> list[OpSpec]:
    """Casts that are counted and merged with their repeats, but that no rule composes with another cast."""
    fields["conversion"], fields["attributes"] = "packed", "*"
    return define(names, Role.CAST, syntax, Trait.PURE, Trait.PACKED, Trait.LOOSE, **fields)


def views(names: str, syntax: Syntax, *traits: Trait, **fields: Unpack[Fields]) -> list[OpSpec]:
    fields.setdefault("data", FIRST)
    return define(names, Role.VIEW, syntax, Trait.PURE, *traits, **fields)


def commuting(names: str, syntax: Syntax, *traits: Trait, **fields: Unpack[Fields]) -> list[OpSpec]:
    fields.setdefault("data", ALL)
    return define(names, Role.COMMUTING, syntax, Trait.PURE, *traits, **fields)


def arithmetic(names: str, syntax: Syntax, *traits: Trait, **fields: Unpack[Fields]) -> list[OpSpec]:
    fields.setdefault("data", ALL)
    return define(names, Role.ARITHMETIC, syntax, Trait.PURE, *traits, **fields)


def pure(names: str, syntax: Syntax, *traits: Trait, **fields: Unpack[Fields]) -> list[OpSpec]:
    return define(names, Role.OTHER, syntax, Trait.PURE, *traits, **fields)


def functions(names: str, syntax: Syntax, *traits: Trait, **fields: Unpack[Fields]) -> list[OpSpec]:
    """Float ops that only promotion changes. With `Trait.CATCH_ALL`, one may also pick or subtract its operands."""
    return pure(names, syntax, Trait.FLOAT_MATH, *traits, **fields)


def sums(names: str, syntax: Syntax, *traits: Trait, **fields: Unpack[Fields]) -> list[OpSpec]:
    """Contractions and sums that only promotion changes."""
    return define(names, Role.OTHER, syntax, Trait.SUMS, *traits, **fields)


def others(names: str, syntax: Syntax, *traits: Trait) -> list[OpSpec]:
    """Ops of which only the types are read."""
    return define(names, Role.OTHER, syntax, Trait.CATCH_ALL, *traits)


def control(names: str, syntax: Syntax, *traits: Trait, **fields: Unpack[Fields]) -> list[OpSpec]:
    """Ops whose regions run in place."""
    return define(names, Role.CONTROL, syntax, Trait.OPEN_REGIONS, *traits, **fields)


def function(dialect: str) -> list[OpSpec]:
    return [
        *define(f"{dialect}: func", Role.FUNCTION, ANYTHING, Trait.DECLARES),
        *define(f"{dialect}: return", Role.RETURN, TERMINATOR),
    ]


def global_loads(names: str) -> list[OpSpec]:
    """Loads of globals. Stores to globals are not understood, so analyses assume the worst of these loads too."""
    stored = "i8 i16 i32 i64 f16 bf16 f32 f64"
    return define(names, Role.OTHER, "... : type(r0) attrs", Trait.CATCH_ALL, Trait.LOADS_GLOBAL, takes=stored)


def carries(*texts: str) -> tuple[Carry, ...]:
    """Read `sources -> targets`. Each word is a list, and the lists are matched up from their ends.

    operands  results       the op's own
    inputs  outputs         the `ins` and `outs` of a structured op
    yields  arguments       those of every region; `yields:1` and `arguments:1` are those of the second
    input_arguments         the arguments for the `ins`
    inserts                 the operands of the ops that write a part of a result
    *operands               several such lists, one after another; likewise *arguments

    Values at the same position have the same element type. The shortest target gives the number of positions.
    """
    return tuple(map(_carry, texts))


def _carry(text: str) -> Carry:
    sides = [tuple(side.split()) for side in text.split("->")]
    if len(sides) != 2 or not all(sides):
        raise ValueError(f"carries '{text}' is not of the form 'sources -> targets'")
    for kind, words, known in zip(("source", "target"), sides, (_SOURCES, _TARGETS), strict=True):
        for word in words:
            name, colon, region = word.partition(":")
            if (f"{name}:N" if region.isdecimal() else name + colon) not in known:
                raise ValueError(f"carries '{text}' has the unknown {kind} '{word}'; expected {', '.join(known)}")
            if word.startswith("*") and word != words[0]:
                raise ValueError(f"carries '{text}' must have '{word}' as its first {kind}")
    return Carry(*sides)


FROM_ARMS = carries("yields -> results")
AROUND_LOOP = carries("operands yields -> arguments results")
THROUGH_REDUCER = carries("*operands yields -> *arguments results")
