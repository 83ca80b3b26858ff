"""Random integer expressions between casts give the same bits before and after, at either width of index."""

import random
import re

import pytest

import castopt
from tests.support import mlir

LANES = 24
WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
TOTAL = ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "minui", "maxsi", "maxui"]
DIVISIONS = ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"]
PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
EDGES = [0, 1, 2, 7, 15, 100, 127, 128, 200, 255, 256, 300, 32767, 32768, 65535, 2**31 - 1, 2**31, 2**32 + 5]
EACH = "affine_map<(i) -> (i)>"


def signed(number, type_):
    half = 1 << (WIDTHS[type_] - 1)
    return (number + half) % (2 * half) - half


class Expression:
    """A function of three tensors. Its ops are on tensors, in one generic, or each in a generic of its own."""

    def __init__(self, name, generator):
        self.name, self.random, self.lines, self.count = name, generator, [], 0
        self.style = generator.choice(["tensors", "one generic", "many generics"])
        self.narrow, self.wide = generator.choice(
            [("i8", "i32"), ("i8", "i16"), ("i16", "i64"), ("i32", "index"), ("index", "i64"), ("i8", "index")]
        )
        self.argument_types = [self.narrow, self.narrow, generator.choice(["i8", self.narrow, self.wide])]
        self.values = [self.cast(f"%x{at}", type_, self.wide) for at, type_ in enumerate(self.argument_types)]
        for _ in range(generator.randint(1, 6)):
            self.values.append(generator.choice([self.total] * 4 + [self.division, self.shift, self.select])())
        self.results = [self.result(value) for value in (self.values[-1], *self.values[3:][: generator.randint(0, 1)])]

    def op(self, text, operands, result_type):
        """`text` has a `{}` for each operand, and each type in angle brackets."""
        self.count += 1
        name, values = f"%v{self.count}", [value for value, _ in operands]
        if self.style == "many generics":
            body = f"%r = {text.format(*(f'%e{at}' for at in range(len(operands))))}".replace("<", "").replace(">", "")
            self.lines.append(generic([name], operands, "%e", [body], [("%r", result_type)]))
        else:
            spell = rf"tensor<{LANES}x\1>" if self.style == "tensors" else r"\1"
            self.lines.append(f"{name} = {re.sub(r'<(i[a-z0-9]+)>', spell, text.format(*values))}")
        return name

    def constant(self, number):
        number = signed(number, self.wide)
        return self.op(
            f"arith.constant {f'dense<{number}>' if self.style == 'tensors' else number} : <{self.wide}>", [], self.wide
        )

    def cast(self, value, source, target):
        if source == target:
            return value
        if "index" in (source, target):
            op = self.random.choice(["index_cast", "index_cast", "index_castui"])
        else:
            op = self.random.choice(["extsi", "extui"]) if WIDTHS[target] > WIDTHS[source] else "trunci"
        return self.op(f"arith.{op} {{}} : <{source}> to <{target}>", [(value, source)], target)

    def operand(self):
        if self.random.random() < 0.3:
            return self.constant(self.random.choice(EDGES) * self.random.choice((1, 1, -1)))
        return self.random.choice(self.values[-3:] if self.random.random() < 0.7 else self.values)

    def binary(self, op, left, right, result_type=None):
        operands = [(left, self.wide), (right, self.wide)]
        return self.op(f"arith.{op} {{}}, {{}} : <{self.wide}>", operands, result_type or self.wide)

    def total(self):
        return self.binary(self.random.choice(TOTAL), self.values[-1], self.operand())

    def division(self):
        """The divisor is positive, or far below -1."""
        masked = self.binary("andi", self.operand(), self.constant(self.random.choice((6, 126, 254))))
        divisor = self.binary("ori", masked, self.constant(1))
        divisor = self.random.choice([divisor, self.constant(self.random.choice((3, 7, 200, -5, -128)))])
        return self.binary(self.random.choice(DIVISIONS), self.operand(), divisor)

    def shift(self):
        amount = self.constant(self.random.choice((1, 3, 7, 8, 15)))
        amount = self.random.choice([amount, self.binary("andi", self.operand(), amount)])
        return self.binary(self.random.choice(["shli", "shrsi", "shrui"]), self.operand(), amount)

    def compare(self, value):
        return self.binary(f"cmpi {self.random.choice(PREDICATES)},", value, self.operand(), "i1")

    def select(self):
        operands = [(self.compare(self.operand()), "i1"), (self.operand(), self.wide), (self.operand(), self.wide)]
        types = f"<i1>, <{self.wide}>" if self.style == "tensors" else f"<{self.wide}>"
        return self.op(f"arith.select {{}}, {{}}, {{}} : {types}", operands, self.wide)

    def result(self, value):
        kind = self.random.choice(["narrow", "narrow", "narrow", "byte", "round trip", "compare", "wide"])
        if kind == "compare":
            return self.compare(value), "i1"
        type_ = {"byte": "i8", "wide": self.wide}.get(kind, self.narrow)
        value = self.cast(value, self.wide, type_)
        return (self.cast(value, type_, self.wide), self.wide) if kind == "round trip" else (value, type_)

    def text(self):
        prefix, lines, names = "%x", self.lines, [value for value, _ in self.results]
        if self.style == "one generic":
            prefix, names = "%t", [f"%out{at}" for at in range(len(self.results))]
            inputs = [(f"%t{at}", type_) for at, type_ in enumerate(self.argument_types)]
            lines = [generic(names, inputs, "%x", lines, self.results)]
        arguments = ", ".join(f"{prefix}{at}: {tensor(type_)}" for at, type_ in enumerate(self.argument_types))
        types = ", ".join(tensor(type_) for _, type_ in self.results)
        head = f"func.func @{self.name}({arguments}) -> ({types}) {{"
        return "\n".join([head, *lines, f"return {', '.join(names)} : {types}", "}\n"])


def tensor(type_):
    return f"tensor<{LANES}x{type_}>"


def generic(names, inputs, prefix, body, yielded):
    def listed(word, pairs):
        values, types = (value for value, _ in pairs), (tensor(type_) for _, type_ in pairs)
        return f"{word}({', '.join(values)} : {', '.join(types)})" if pairs else ""

    outputs = [(f"{name}_room", type_) for name, (_, type_) in zip(names, yielded)]
    arguments = [f"{prefix}{at}: {type_}" for at, (_, type_) in enumerate(inputs + outputs)]
    maps = f'{{indexing_maps = [{", ".join([EACH] * len(arguments))}], iterator_types = ["parallel"]}}'
    return "\n".join(
        [
            *(f"{room} = tensor.empty() : {tensor(type_)}" for room, type_ in outputs),
            f"{', '.join(names)} = linalg.generic {maps} {listed('ins', inputs)} {listed('outs', outputs)} {{",
            f"^bb0({', '.join(arguments)}):",
            *body,
            f"linalg.yield {', '.join(value for value, _ in yielded)} : {', '.join(type_ for _, type_ in yielded)}",
            f"}} -> ({', '.join(tensor(type_) for _, type_ in outputs)})",
        ]
    )


def driver(expressions, generator, index):
    main = mlir.Driver()
    for expression in expressions:
        types = [index if type_ == "index" else type_ for type_ in expression.argument_types]
        numbers = [generator.choice(EDGES) * generator.choice((1, -1)) for _ in range(3 * LANES)]
        lists = ([signed(number, type_) for number in numbers[at::3]] for at, type_ in enumerate(types))
        arguments = [main.constant(values, tensor(type_)) for values, type_ in zip(lists, types)]
        results = [tensor(index if type_ == "index" else type_) for _, type_ in expression.results]
        main.call(expression.name, arguments, list(map(tensor, types)), results)
    return main.text()


def with_index_as(index, text):
    """The program as it runs where index is that integer."""

    def resize(cast):
        source, target = (WIDTHS[end.replace("index", index)] for end in (cast[4], cast[5]))
        op = "bitcast" if source == target else "trunci" if target < source else "extui" if cast[1] else "extsi"
        return f"arith.{op}{cast[2]}"

    pattern = r"arith\.index_cast(ui)?( (%\S+) : (?:tensor<\d+x)?(\w+)>? to (?:tensor<\d+x)?(\w+))"
    text = re.sub(pattern, resize, text)
    text = re.sub(
        r"(?<=constant )(dense<)?(-?\d+)(?=>? : \S*index)", lambda n: f"{n[1] or ''}{signed(int(n[2]), index)}", text
    )
    return re.sub(r"(?:(?<=\dx)|(?<=[ (]))index\b", index, text)


@pytest.mark.needs("mlir-opt-22", "mlir-runner-22")
def test_narrowing_keeps_every_bit(seed):
    generator = random.Random(seed)
    expressions = [Expression(f"f{number}", generator) for number in range(30)]
    before = "".join(expression.text() for expression in expressions)
    after = castopt.optimize(before, "canonicalize")
    assert castopt.optimize(after, "canonicalize") == after
    mlir.verify(after)
    counts = [list(map(mlir.count_casts, text.split("func.func"))) for text in (before, after)]
    assert all(left <= there_were for there_were, left in zip(*counts))
    assert sum(left < there_were for there_were, left in zip(*counts)) >= 5
    index = ("i32", "i64")[seed % 2]
    main = driver(expressions, generator, index)
    expected, found = (mlir.printed_integers(mlir.run(with_index_as(index, text) + main)) for text in (before, after))
    assert len(expected) >= len(expressions)
    assert found == expected
