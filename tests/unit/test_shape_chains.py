"""Every chain of three tensor or memref types up to rank 2, over the sizes 2, 3 and ?, and unranked."""

import itertools
import re

import pytest

import castopt

SHAPES = ["*", *("x".join(sizes) for rank in range(3) for sizes in itertools.product("23?", repeat=rank))]
# A size that no type states stands for all such sizes, and rank 3 for all higher ranks.
RUN_TIME = [sizes for rank in range(4) for sizes in itertools.product("234", repeat=rank)]


def accepted_by(*shapes):
    def accepts(shape, sizes):
        stated = shape.split("x") if shape else []
        return shape == "*" or (
            len(stated) == len(sizes) and all(a in ("?", b) for a, b in zip(stated, sizes, strict=True))
        )

    return {sizes for sizes in RUN_TIME if all(accepts(shape, sizes) for shape in shapes)}


@pytest.mark.parametrize("kind", ["tensor", "memref"])
def test_a_chain_loses_its_middle_exactly_when_that_checks_nothing(kind):
    def spell(shape):
        return f"{kind}<{shape}{'x' * bool(shape)}f32>"

    def is_valid(source, target):
        return accepted_by(source, target) and (kind, source, target) != ("memref", "*", "*")

    chains = [(a, b, c) for a, b, c in itertools.product(SHAPES, repeat=3) if is_valid(a, b) and is_valid(b, c)]
    text = "".join(
        f"func.func @f{number}(%a: {spell(a)}) -> {spell(c)} {{\n%b = {kind}.cast %a : {spell(a)} to {spell(b)}\n"
        f"%c = {kind}.cast %b : {spell(b)} to {spell(c)}\nreturn %c : {spell(c)}\n}}\n"
        for number, (a, b, c) in enumerate(chains)
    )
    functions = castopt.optimize(text, f"{kind}-cast-canonicalize").split("func.func")[1:]
    assert len(chains) > 400
    for (a, b, c), function in zip(chains, functions, strict=True):
        targets = re.findall(r" to \w+<(.*?)x?f32>", function)
        assert accepted_by(a, *targets) == accepted_by(a, b, c), function
        can_lose_middle = accepted_by(a, b, c) == accepted_by(a, c) and (a == c or is_valid(a, c))
        assert len(targets) == ((a != c) if can_lose_middle else 2), function
