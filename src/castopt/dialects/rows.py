"""The patterns that many ops share, and shorthand for writing rows. `syntax.patterns` has the notation."""

from __future__ import annotations

from castopt.ir.spec import OpSpec, Role, Trait

ANYTHING = "any"
CAST_TO = "% flags attrs : type(0) to type(r0)"
CAST_FUNCTIONAL = "% attrs : ( type(0) ) -> type(r0)"
FUNCTIONAL = "... : ( types(operands) ) -> results"
ARROW = "... : types(operands) -> results"
SAME = "... : type(all)"
TO = "... : type(0) to type(r0)"
INTO = "... : type(0) into type(r0)"
RESULT_ONLY = "... : type(r0)"
FIRST_ONLY = "... : type(0)"
FIRST_TO_RESULT = "... : type(0) -> type(r0)"
TERMINATOR = ("... : types(operands)", "attrs")
SELECT = ("... : type(1,2,r0)", "... : type(0) , type(1,2,r0)")

FIRST = slice(0, 1)
FIRST_TWO = slice(0, 2)
ALL = slice(None)
BRANCHES = slice(1, 3)


def rows(
    names: str,
    role: Role,
    syntax: str | tuple[str, ...],
    *traits: Trait,
    data: slice | None = None,
    destination: int | None = None,
    subscripts: str = "",
    result_types: tuple[str, ...] = (),
) -> list[OpSpec]:
    """One row for each op in `dialect: op op op`."""
    dialect, _, ops = names.partition(":")
    patterns = (syntax,) if isinstance(syntax, str) else syntax
    shared = (frozenset(traits), data, destination, "", subscripts, result_types)
    return [OpSpec(f"{dialect}.{op}", role, patterns, *shared) for op in ops.split()]


def casts(dialect: str, syntax: str | tuple[str, ...], conversions: dict[str, str]) -> list[OpSpec]:
    """One row for each op, with its name in `dialects.conversions`."""
    return [
        row._replace(conversion=conversion)
        for op, conversion in conversions.items()
        for row in rows(f"{dialect}: {op}", Role.CAST, syntax, Trait.PURE)
    ]


def views(
    names: str, syntax: str | tuple[str, ...], *traits: Trait, data: slice = FIRST, destination: int | None = None
) -> list[OpSpec]:
    return rows(names, Role.VIEW, syntax, Trait.PURE, *traits, data=data, destination=destination)


def monotone(names: str, syntax: str | tuple[str, ...], data: slice = ALL) -> list[OpSpec]:
    return rows(names, Role.MONOTONE, syntax, Trait.PURE, data=data)


def arithmetic(names: str, syntax: str | tuple[str, ...], *traits: Trait, data: slice = ALL) -> list[OpSpec]:
    return rows(names, Role.ARITHMETIC, syntax, Trait.PURE, *traits, data=data)


def pure(names: str, syntax: str | tuple[str, ...], *traits: Trait) -> list[OpSpec]:
    return rows(names, Role.OTHER, syntax, Trait.PURE, *traits)


def control(names: str, *traits: Trait) -> list[OpSpec]:
    """Ops whose regions run in place."""
    return rows(names, Role.OTHER, ANYTHING, Trait.OPEN_REGIONS, *traits)


def function(dialect: str) -> list[OpSpec]:
    return [
        *rows(f"{dialect}: func", Role.FUNCTION, ANYTHING, Trait.DECLARES),
        *rows(f"{dialect}: return", Role.RETURN, TERMINATOR),
    ]
