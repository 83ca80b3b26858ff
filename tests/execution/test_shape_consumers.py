"""Random casts that drop static sizes, upstream of ops that can take their operand. mlir-opt judges the result."""

import itertools
import math
import random

import pytest

import castopt
from tests.support import mlir

pytestmark = pytest.mark.needs("mlir-opt-22")

SEPARATOR = "\n// -----\n"
PROGRAMS = 6  # of each kind


def text(size):
    return "?" if size is None else str(size)


def tensor(shape):
    return f"tensor<{''.join(f'{text(size)}x' for size in shape)}f32>"


def memref(shape, layout=None):
    """A layout is the strides, and then the offset."""
    strided = f", strided<[{', '.join(map(text, layout[:-1]))}], offset: {text(layout[-1])}>" if layout else ""
    return f"memref{tensor(shape)[6:-1]}{strided}>"


class Program:
    def __init__(self, generator):
        self.random, self.arguments, self.lines = generator, ["%n: index", "%x: f32"], []

    def shape(self, rank):
        return [
            self.random.choice((1, 1, 2, 3, 4, 0) if self.random.random() < 0.2 else (1, 2, 4)) for _ in range(rank)
        ]

    def forget(self, sizes, chance=0.5):
        return [None if self.random.random() < chance else size for size in sizes]

    def cast(self, source, target):
        name = f"%a{len(self.arguments)}"
        self.arguments.append(f"{name}: {source}")
        return self.define(f"{source[:6]}.cast {name} : {source} to {target}")

    def tensor(self, shape):
        known = self.forget(shape, 0.15)
        seen = self.forget(known)
        return self.cast(tensor(known), tensor(seen)), seen

    def define(self, op):
        self.lines.append(f"%v{len(self.lines)} = {op}")
        return f"%v{len(self.lines) - 1}"

    def sizes(self, real, seen):
        """Each size that the type does not state is an argument, a constant, or now and then a wrong constant."""

        def operand(size):
            wrong = self.random.random() < 0.1
            return "%n" if self.random.random() < 0.3 else self.define(f"arith.constant {size + wrong} : index")

        return f"[{', '.join(operand(size) if stated is None else str(stated) for size, stated in zip(real, seen))}]"

    def groups(self, rank):
        cuts = [0, *(at for at in range(1, rank) if self.random.random() < 0.4), rank]
        return [list(range(start, end)) for start, end in itertools.pairwise(cuts)]

    def ending(self, op, type_, real):
        """The result is returned, cast to its real sizes, or both."""
        lines, results = [*self.lines, f"%r = {op}"], []
        choice = self.random.randrange(3)
        if choice != 0:
            results.append(("%r", type_))
        if choice != 1:
            lines.append(f"%s = {type_[:6]}.cast %r : {type_} to {real}")
            results.append(("%s", real))
        names, types = (", ".join(side) for side in zip(*results))
        body = "".join(f"  {line}\n" for line in (*lines, f"return {names} : {types}"))
        return f"func.func @f({', '.join(self.arguments)}) -> ({types}) {{\n{body}}}\n"


def joined(shape, groups):
    parts = [[shape[at] for at in group] for group in groups]
    return [None if None in sizes else math.prod(sizes) for sizes in parts]


def reshape(program, is_buffer):
    """Gives one program for each layout that the result might have, of which mlir-opt accepts at most one."""
    high = program.shape(program.random.randint(2, 3))
    groups, expands = program.groups(len(high)), program.random.random() < 0.5
    known_high = program.forget(high, 0.15)
    seen_high = program.forget(known_high)
    sides = [(joined(shape, groups), shape) for shape in (high, known_high, seen_high)]
    (real, real_result), (known, _), (seen, result) = sides if expands else [side[::-1] for side in sides]
    spell, layouts, result_layouts = memref if is_buffer else lambda shape, _: tensor(shape), (None, None), [None]
    if is_buffer and program.random.random() < 0.8:
        step, offset = program.random.choice(((1, 0), (1, 0), (2, 5)))
        before, after = (
            [*(step * math.prod(s[at + 1 :]) for at in range(len(s))), offset] for s in (real, real_result)
        )
        if program.random.random() < 0.2:
            before[0] += 1
        known_layout = program.forget(before, 0.15)
        is_plain = (step, offset) == (1, 0) and program.random.random() < 0.5
        layouts = None if is_plain else known_layout, program.forget(known_layout)
        result_layouts += itertools.product(*((size, None) for size in after))
    source = program.cast(spell(known, layouts[0]), spell(seen, layouts[1]))
    sizes = f" output_shape {program.sizes(high, result)}" if expands else ""
    name = f"{'memref' if is_buffer else 'tensor'}.{'expand' if expands else 'collapse'}_shape"
    for layout in result_layouts:
        op = f"{name} {source} {groups}{sizes} : {spell(seen, layouts[1])} into {spell(result, layout)}"
        yield program.ending(op, spell(result, layout), spell(real_result, layout))


def pad(program):
    shape = program.shape(2)
    (source, seen), low, high = program.tensor(shape), program.shape(2), program.shape(2)
    stated = program.forget(low, 0.2), program.forget(high, 0.2)
    real = [sum(parts) for parts in zip(shape, low, high)]
    result = [
        None if None in parts and program.random.random() < 0.8 else size for size, *parts in zip(real, seen, *stated)
    ]
    body = "{\n^bb0(%i: index, %j: index):\n  tensor.yield %x : f32\n}"
    op = f"tensor.pad {source} low{program.sizes(low, stated[0])} high{program.sizes(high, stated[1])} {body}"
    yield program.ending(f"{op} : {tensor(seen)} to {tensor(result)}", tensor(result), tensor(real))


def concatenate(program):
    shape, dimension = program.shape(2), program.random.randrange(2)
    shapes = [program.shape(2) if program.random.random() < 0.2 else shape for _ in range(3)]
    names, seen = zip(*map(program.tensor, shapes))
    real = [sum(sizes) if at == dimension else sizes[0] for at, sizes in enumerate(zip(*shapes))]
    result = tensor(program.forget(real, 0.7))
    op = f"tensor.concat dim({dimension}) {', '.join(names)} : ({', '.join(map(tensor, seen))}) -> {result}"
    yield program.ending(op, result, tensor(real))


def insert(program):
    part, whole = program.shape(2), [size + 3 for size in program.shape(3)]
    (source, seen_part), (target, seen_whole) = program.tensor(part), program.tensor(whole)
    unit, starts = program.random.randrange(3), program.shape(3)
    sizes = program.sizes([*part[:unit], 1, *part[unit:]], [*seen_part[:unit], 1, *seen_part[unit:]])
    bounds = program.sizes(starts, program.forget(starts)), sizes, program.sizes([1] * 3, program.forget([1] * 3, 0.3))
    tail = f"{' '.join(bounds)} : {tensor(seen_part)} into {tensor(seen_whole)}"
    yield program.ending(f"tensor.insert_slice {source} into {target}{tail}", tensor(seen_whole), tensor(whole))
    body = f"scf.forall.in_parallel {{\n  tensor.parallel_insert_slice {source} into %o{tail}\n}}"
    loop = f"scf.forall (%i) in (2) shared_outs(%o = {target}) -> ({tensor(seen_whole)}) {{\n{body}\n}}"
    yield program.ending(loop, tensor(seen_whole), tensor(whole))


def transfer(program):
    shape = program.shape(2)
    source, seen = program.tensor(shape)
    read = program.define(f"vector.transfer_read {source}[%n, %n], %x : {tensor(seen)}, vector<4xf32>")
    op = f"vector.transfer_write {read}, {source}[%n, %n] {{in_bounds = [true]}} : vector<4xf32>, {tensor(seen)}"
    yield program.ending(op, tensor(seen), tensor(shape))


KINDS = [lambda p: reshape(p, False), lambda p: reshape(p, True), pad, concatenate, insert, transfer]


def count_casts(program):
    return program.count("tensor.cast") + program.count("memref.cast")


def test_what_takes_the_operand_of_a_cast_still_verifies(seed, thorough):
    generator, count = random.Random(seed), PROGRAMS * (3 if thorough else 1)  # so that each kind folds with any seed
    tried = [(kind, program) for kind in KINDS for _ in range(count) for program in kind(Program(generator))]
    kinds, custom = zip(*itertools.compress(tried, mlir.accepted([program for _, program in tried])))
    generic = mlir.verify(SEPARATOR.join(custom), "--split-input-file", "--mlir-print-op-generic").split("// -----\n")
    before = [*custom, *generic]
    after = [castopt.optimize(program) for program in before]
    for old, new, is_valid in zip(before, after, mlir.accepted(after), strict=True):
        assert is_valid, f"{old}\nbecame\n{new}"
        assert count_casts(new) <= count_casts(old), f"{old}\nbecame\n{new}"
    left = list(map(count_casts, after))
    assert left[: len(custom)] == left[len(custom) :]
    assert {kind for kind, old, count in zip(kinds, custom, left) if count < count_casts(old)} == set(KINDS)
