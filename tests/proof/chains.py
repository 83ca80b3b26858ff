"""Chains of casts as text, and what castopt makes of them. Nothing here knows castopt's algebra."""

import re
from typing import NamedTuple

import castopt

INTEGERS = ["i1", "i4", "i8", "i12", "i16", "i32", "i64"]
FLOATS = [
    *("f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E3M4", "f8E4M3", "f8E4M3FN", "f8E4M3FNUZ", "f8E4M3B11FNUZ"),
    *("f8E5M2", "f8E5M2FNUZ", "f8E8M0FNU", "bf16", "f16", "tf32", "f32", "f64", "f80", "f128"),
]
TOSA_TYPES = ["i1", "i8", "i16", "i32", "i64", "f8E4M3FN", "f8E5M2", "bf16", "f16", "f32", "f64"]
STABLEHLO_TYPES = [*TOSA_TYPES, "i4", "ui8", "ui16", "ui32", "f8E4M3FNUZ"]

_CAST = re.compile(r"(%\w+) = (\w+\.\w+) (%\w+) ?(.*?) ?: \(?(?:tensor<)?(\w+)>?\)? (?:to|->) (?:tensor<)?(\w+)")


class Step(NamedTuple):
    op: str
    source: str
    target: str
    flag: str = ""


def is_float(type_):
    return "f" in type_[:2]


def width(type_, index_width=64):
    return {"index": index_width, "tf32": 19}.get(type_) or int(re.search(r"\d+", type_)[0])


def arith_steps(source, target):
    """Every arith cast between two types, with each flag that changes its meaning."""
    if "index" in (source, target):
        is_valid = source != target and not is_float(source) and not is_float(target)
        return [Step(f"arith.{op}", source, target) for op in ("index_cast", "index_castui") if is_valid]
    grows, shrinks = width(target) > width(source), width(target) < width(source)
    if is_float(source) != is_float(target):
        variants = [(op, "") for op in (("fptosi", "fptoui") if is_float(source) else ("sitofp", "uitofp"))]
    elif is_float(source):
        directed = [("truncf", "upward")] * (shrinks and target in ("f16", "f8E5M2"))
        variants = [("extf", "")] * grows + [("truncf", "")] * shrinks + directed
    else:
        flagged = [("trunci", flag) for flag in ("", "overflow<nsw>", "overflow<nuw>")]
        variants = [("extsi", ""), ("extui", "")] * grows + flagged * shrinks
    variants += [("bitcast", "")] * (width(source) == width(target) and source != target)
    return [Step(f"arith.{op}", source, target, flag) for op, flag in variants]


def steps_from(dialect, source):
    if dialect == "arith":
        return [step for target in (*INTEGERS, "index", *FLOATS) for step in arith_steps(source, target)]
    op, types = ("tosa.cast", TOSA_TYPES) if dialect == "tosa" else ("stablehlo.convert", STABLEHLO_TYPES)
    return [Step(op, source, target) for target in types if target != source]


def sources(dialect):
    return {"arith": [*INTEGERS, "index", *FLOATS], "tosa": TOSA_TYPES, "stablehlo": STABLEHLO_TYPES}[dialect]


def pairs(dialect, source):
    return [(first, second) for first in steps_from(dialect, source) for second in steps_from(dialect, first.target)]


def random_chain(dialect, source, length, generator):
    chain = []
    for _ in range(length):
        chain.append(generator.choice(steps_from(dialect, chain[-1].target if chain else source)))
    return tuple(chain)


def _function(number, chain, within):
    form, spell = ("{} to {}", str) if chain[0].op.startswith("arith") else ("({}) -> {}", "tensor<{}>".format)
    lines = [
        f"%v{at + 1} = {step.op} %v{at} {step.flag} : {form.format(spell(step.source), spell(step.target))}"
        for at, step in enumerate(chain)
    ]
    result = spell(chain[-1].target)
    source = chain[0].source
    head = f"func.func @f{number}({'%x' if within else '%v0'}: {spell(source)}) -> {result} {{"
    if within:
        lines[:0] = [
            f"%low = arith.constant {within[0]} : {source}",
            f"%more = arith.constant {within[1] - within[0]} : {source}",
            f"%step = arith.minui %x, %more : {source}",
            f"%v0 = arith.addi %low, %step {{castopt.keep}} : {source}",
        ]
    return "\n".join([head, *lines, f"return %v{len(chain)} : {result}", "}\n"])


def folds(chains, within=None):
    """Each chain that castopt changes, with what it becomes. `within` has the ends of an integer source's range."""
    functions = (_function(number, chain, within) for number, chain in enumerate(chains))
    output = castopt.optimize("".join(functions), "canonicalize{target=any}")
    for chain, text in zip(chains, output.split("func.func")[1:], strict=True):
        made = {name: (operand, Step(op, *types, flag)) for name, op, operand, flag, *types in _CAST.findall(text)}
        value, folded = re.search(r"return (%\w+)", text)[1], ()
        while value != "%v0":
            value, step = made[value]
            folded = (step, *folded)
        if folded != chain:
            yield chain, folded
