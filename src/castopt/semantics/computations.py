"""The names by which an op definition says what its op computes, whichever dialect spells it."""

# The low bits of the result depend only on the low bits of the operands.
MODULAR = frozenset({"add", "subtract", "multiply", "negate", "and", "or", "xor", "not", "select"})
# The result is one of the operands, chosen by their order.
CHOOSING = frozenset({"maximum", "minimum", "clamp"})
# `divide` rounds toward zero, and `remainder` has the sign of the dividend.
DIVIDING = frozenset({"divide", "remainder", "ceil-divide", "floor-divide"})
# On integers, each of these ends in `-signed` or `-unsigned`, or else takes its sign from the type.
SIGNED_OR_NOT = CHOOSING | DIVIDING | {"shift-right"}
# On floats, these round nothing.
ORDER_ONLY = CHOOSING | {"negate", "abs", "select"}
# On floats, these give the exact result, rounded once.
ROUNDED_ONCE = frozenset({"add", "subtract", "multiply", "divide", "sqrt"})
# These reduce to the largest or the least element. Each maps to the binary op that it applies.
EXTREMES = {
    f"reduce-{name}{sign}": name + sign for name in ("maximum", "minimum") for sign in ("", "-signed", "-unsigned")
}

OPERAND_COUNTS = {
    **dict.fromkeys((*MODULAR, *SIGNED_OR_NOT, "shift-left", "compare"), 2),
    **dict.fromkeys(("negate", "not", "abs", "sqrt", *EXTREMES), 1),
    **dict.fromkeys(("select", "clamp"), 3),
}


def stem(computes: str) -> str:
    """The name without its `-signed` or `-unsigned` suffix."""
    return computes.removesuffix("-signed").removesuffix("-unsigned")


def depends_on_width(computes: str) -> bool:
    """Whether an integer op may differ in fewer bits though its operands and result fit, as a shift by 40 does."""
    return computes.startswith("shift") or (stem(computes) in DIVIDING and computes.endswith("-unsigned"))


def reads_signed(computes: str, type_is_signed: bool) -> bool:
    """Whether an integer op reads its operands as signed numbers."""
    if computes == "abs":
        return True
    return type_is_signed if stem(computes) == computes else computes.endswith("-signed")


def with_sign(computes: str, signed: bool) -> str:
    """The name with this sign spelt out, if the sign matters."""
    name = stem(computes)
    if name not in SIGNED_OR_NOT:
        return name
    if name == "floor-divide" and not signed:
        name = "divide"
    return f"{name}-signed" if signed else f"{name}-unsigned"


def spelt_out(computes: str, type_is_signed: bool) -> str:
    """What an op computes on integers of a type, with the sign in its name."""
    return with_sign(computes, reads_signed(computes, type_is_signed))
