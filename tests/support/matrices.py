"""The same few operations on square matrices: computed in f32, written in StableHLO, and written in linalg."""

from typing import NamedTuple

import numpy as np

from tests.support.writer import Writer, declared, listed, names, types

SIZE = 16


class Matrix(NamedTuple):
    name: str
    element: str

    @property
    def type(self):
        return f"tensor<{SIZE}x{SIZE}x{self.element}>"

    def shaped(self, *sizes):
        return f"tensor<{''.join(f'{size}x' for size in sizes)}{self.element}>"


WIDE, WORDS = Matrix("", "f32"), Matrix("", "i32")
_PAYLOAD_SHIFT = 19  # a widened f16 ends in 13 bits of zero, and a widened bf16 in 16


class InNumpy:
    def vary(self):
        pass

    def narrow(self, value):
        return value

    widen = narrow

    def constant(self, number):
        return np.float32(number)

    def apply(self, name, *values):
        return getattr(np, {"exponential": "exp", "negate": "negative"}.get(name, name))(*values)

    def at_least(self, left, right, then, otherwise):
        return np.where(left >= right, then, otherwise)

    def row_maximum(self, value):
        return value.max(axis=1, keepdims=True)

    def row_second_largest(self, value):
        return np.sort(value, axis=1)[:, -2:-1]

    def row_sum(self, value):
        return value.sum(axis=1, keepdims=True)

    def matmul(self, left, right):
        return left @ right.T

    def transposed(self, value):
        return value.T

    def through_low_bits(self, carrier, payload):
        """Pack the first bits of the payload into the last of the carrier, which must be zero, and unpack them."""
        return payload

    def loop(self, iterations, iteration, *carried):
        for _ in range(iterations):
            carried = iteration(*carried)
        return carried


class InText(Writer):
    def __init__(self, generator, narrow):
        super().__init__(generator)
        self._narrow, self._detour_share = narrow, 0

    def vary(self):
        """Choose how the next idiom is written."""
        self._detour_share = self.random.choice((0, 0.15, 0.3))

    def narrow(self, value):
        return self._detour(self._cast(self._detour(value), self._narrow))

    def widen(self, value):
        return self._detour(self._cast(self._detour(value), "f32"))

    def _detour(self, value):
        return self.random.choice(self._detours())(value) if self.random.random() < self._detour_share else value

    def _detours(self):
        return [self._reshaped, self._transposed_twice, self._called, self._carried, self._branched]

    def _called(self, value):
        name, arguments = self.fresh("@f"), self.renamed([value])
        with self.function(name, arguments) as results:
            results.append(self._reshaped(arguments[0]))
        return self.call(name, [value], results)[0]

    def _carried(self, value):
        return self.loop(self.random.choice((0, 1, 2)), lambda carried: [self._reshaped(carried)], value)[0]

    def _transposed_twice(self, value):
        return self.transposed(self.transposed(value))

    def _lowest(self, value):
        return {"f32": "0xFF800000", "bf16": "0xFF80", "f16": "0xFC00"}[value.element]


class InStablehlo(InText):
    def constant(self, number):
        return self.like(WIDE, f"stablehlo.constant dense<{number}> : {WIDE.type}")

    def apply(self, name, *values):
        return self.like(values[0], f"stablehlo.{name} {names(values)} : {values[0].type}")

    def at_least(self, left, right, then, otherwise):
        mask = Matrix("", "i1")
        mask = self.like(
            mask, f"stablehlo.compare GE, {names([left, right])} : ({types([left, right])}) -> {mask.type}"
        )
        return self.like(then, f"stablehlo.select {names([mask, then, otherwise])} : {types([mask, then])}")

    def row_maximum(self, value):
        return self._reduce(value, "maximum", self._lowest(value))

    def row_sum(self, value):
        return self._reduce(value, "add", "0.0")

    def row_second_largest(self, value):
        left, right, scalar = self.fresh(), self.fresh(), value.shaped()
        ordered = self.define(f'"stablehlo.sort"({value.name}) <{{dimension = 1 : i64, is_stable = true}}> ({{')
        self.lines.append(f"^bb0({left}: {scalar}, {right}: {scalar}):")
        above = self.define(f"stablehlo.compare GT, {left}, {right} : ({scalar}, {scalar}) -> tensor<i1>")
        self.lines += [f"stablehlo.return {above} : tensor<i1>", f"}}) : ({value.type}) -> {value.type}"]
        column = value.shaped(SIZE, 1)
        second = self.define(f"stablehlo.slice {ordered} [0:{SIZE}, 1:2] : ({value.type}) -> {column}")
        return self.like(value, f"stablehlo.broadcast_in_dim {second}, dims = [0, 1] : ({column}) -> {value.type}")

    def matmul(self, *factors):
        signature = f"({types(factors)}) -> {WIDE.type}"
        return self.like(WIDE, f"stablehlo.dot_general {names(factors)}, contracting_dims = [1] x [1] : {signature}")

    def transposed(self, value):
        return self.like(value, f"stablehlo.transpose {value.name}, dims = [1, 0] : ({value.type}) -> {value.type}")

    def through_low_bits(self, carrier, payload):
        def bitcast(value, like):
            return self.like(like, f"stablehlo.bitcast_convert {value.name} : ({value.type}) -> {like.type}")

        shift = self.like(WORDS, f"stablehlo.constant dense<{_PAYLOAD_SHIFT}> : {WORDS.type}")
        low = self.apply("shift_right_logical", bitcast(payload, WORDS), shift)
        return bitcast(self.apply("shift_left", self.apply("or", bitcast(carrier, WORDS), low), shift), WIDE)

    def loop(self, iterations, iteration, *initial):
        zero, one, last = (self._integer(number) for number in (0, 1, iterations))
        count, carried = self.fresh(), self.renamed(initial)
        starts = listed(f"{inner.name} = {outer.name}" for inner, outer in zip(carried, initial, strict=True))
        results, stated = self.renamed(initial), f"tensor<i32>, {types(initial)}"
        self.lines += [f"{self.fresh()}, {names(results)} = stablehlo.while({count} = {zero}, {starts}) : {stated}"]
        self.lines.append("cond {")
        goes_on = self.define(f"stablehlo.compare LT, {count}, {last} : (tensor<i32>, tensor<i32>) -> tensor<i1>")
        self.lines += [f"stablehlo.return {goes_on} : tensor<i1>", "} do {"]
        yielded, following = iteration(*carried), self.define(f"stablehlo.add {count}, {one} : tensor<i32>")
        self.lines += [f"stablehlo.return {following}, {names(yielded)} : {stated}", "}"]
        return results

    def _integer(self, number):
        return self.define(f"stablehlo.constant dense<{number}> : tensor<i32>")

    def _cast(self, value, element):
        result = value._replace(element=element)
        return self.like(result, f"stablehlo.convert {value.name} : ({value.type}) -> {result.type}")

    def _reduce(self, value, op, start):
        scalar, row = value.shaped(), value.shaped(SIZE)
        start = self.define(f"stablehlo.constant dense<{start}> : {scalar}")
        reduced = self.define(
            f"stablehlo.reduce({value.name} init: {start}) applies stablehlo.{op} across dimensions = [1]"
            f" : ({value.type}, {scalar}) -> {row}"
        )
        return self.like(value, f"stablehlo.broadcast_in_dim {reduced}, dims = [0] : ({row}) -> {value.type}")

    def _reshaped(self, value):
        flat = value.shaped(SIZE * SIZE)
        name = self.define(f"stablehlo.reshape {value.name} : ({value.type}) -> {flat}")
        return self.like(value, f"stablehlo.reshape {name} : ({flat}) -> {value.type}")

    def _branched(self, value):
        result = self.like(value, f'"stablehlo.case"({self._integer(self.random.randrange(2))}) ({{')
        self.lines += [f"stablehlo.return {value.name} : {value.type}", "}, {"]
        other = self._reshaped(value)
        self.lines += [f"stablehlo.return {other.name} : {value.type}", f"}}) : (tensor<i32>) -> {value.type}"]
        return result


class Element(NamedTuple):
    name: str
    type: str


class InLinalg(InText):
    """An elementwise op is written on whole tensors, as a generic on tensors or on buffers, or as loops."""

    _OPS = {
        "add": "arith.addf",
        "subtract": "arith.subf",
        "multiply": "arith.mulf",
        "divide": "arith.divf",
        "negate": "arith.negf",
        "abs": "math.absf",
        "sqrt": "math.sqrt",
        "exponential": "math.exp",
    }
    _SAME, _ROW = "affine_map<(i, j) -> (i, j)>", "affine_map<(i, j) -> (i)>"

    def vary(self):
        super().vary()
        self._ways = self.random.sample(("tensors", "generic", "buffers", "loops"), self.random.choice((1, 1, 2)))

    def constant(self, number, like=WIDE):
        return self.like(like, f"arith.constant dense<{number}> : {like.type}")

    def apply(self, name, *values):
        def compute(operands, spell):
            return self.define(f"{self._OPS[name]} {listed(operands)} : {spell(values[0].element)}")

        return self._elementwise(values, values[0].element, compute)

    def at_least(self, left, right, then, otherwise):
        def compute(operands, spell):
            mask = self.define(f"arith.cmpf oge, {listed(operands[:2])} : {spell(left.element)}")
            return self.define(f"arith.select {mask}, {listed(operands[2:])} : {spell('i1')}, {spell(then.element)}")

        return self._elementwise([left, right, then, otherwise], then.element, compute)

    def row_maximum(self, value):
        return self._reduce(value, "arith.maximumf", self._lowest(value))

    def row_sum(self, value):
        return self._reduce(value, "arith.addf", "0.0")

    def row_second_largest(self, value):
        lowest = self.constant(self._lowest(value), value)
        return self.row_maximum(self.at_least(value, self.row_maximum(value), lowest, value))

    def matmul(self, left, right):
        start, factors = self._filled(WIDE, "0.0", WIDE.type), [left, self.transposed(right)]
        operands = f"ins({names(factors)} : {types(factors)}) outs({start} : {WIDE.type})"
        return self.like(WIDE, f"linalg.matmul {operands} -> {WIDE.type}")

    def transposed(self, value):
        operands = f"ins({value.name} : {value.type}) outs({self._empty(value).name} : {value.type})"
        return self.like(value, f"linalg.transpose {operands} permutation = [1, 0]")

    def through_low_bits(self, carrier, payload):
        def compute(operands, spell):
            floats, words = spell("f32"), spell("i32")
            high, bits = (self.define(f"arith.bitcast {name} : {floats} to {words}") for name in operands)
            literal = _PAYLOAD_SHIFT if words == "i32" else f"dense<{_PAYLOAD_SHIFT}>"
            shift = self.define(f"arith.constant {literal} : {words}")
            low = self.define(f"arith.shrui {bits}, {shift} : {words}")
            packed = self.define(f"arith.ori {high}, {low} : {words}")
            unpacked = self.define(f"arith.shli {packed}, {shift} : {words}")
            return self.define(f"arith.bitcast {unpacked} : {words} to {floats}")

        return self._elementwise([carrier, payload], "f32", compute)

    def loop(self, iterations, iteration, *initial):
        head, carried = self._for(self.fresh(), iterations), self.renamed(initial)
        starts = listed(f"{inner.name} = {outer.name}" for inner, outer in zip(carried, initial, strict=True))
        results = self.several(initial, f"{head} iter_args({starts}) -> ({types(initial)}) {{")
        yielded = iteration(*carried)
        self.lines += [f"scf.yield {names(yielded)} : {types(yielded)}", "}"]
        return results

    def _for(self, index, iterations):
        zero, one, last = (self.define(f"arith.constant {number} : index") for number in (0, 1, iterations))
        return f"scf.for {index} = {zero} to {last} step {one}"

    def _cast(self, value, element):
        def compute(operands, spell):
            op = "arith.extf" if element == "f32" else "arith.truncf"
            return self.define(f"{op} {operands[0]} : {spell(value.element)} to {spell(element)}")

        return self._elementwise([value], element, compute)

    def _elementwise(self, values, element, compute):
        result, way = Matrix("", element), self.random.choice(self._ways)
        if way == "tensors":
            return Matrix(compute([value.name for value in values], lambda name: Matrix("", name).type), element)
        if way == "generic":
            return Matrix(self._generic(values, self._empty(result), compute), element)
        inputs, output = [self._stored(value) for value in values], self._allocated(result)
        (self._generic if way == "buffers" else self._loops)(inputs, output, compute)
        return self._loaded(output)

    def _generic(self, inputs, output, compute):
        maps, on_tensors = listed([self._SAME] * (len(inputs) + 1)), isinstance(output, Matrix)
        result = self.fresh()
        self.lines.append(
            f"{f'{result} = ' if on_tensors else ''}linalg.generic"
            f' {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]}}'
            f" ins({names(inputs)} : {types(inputs)}) outs({output.name} : {output.type}) {{"
        )
        arguments = [Element(self.fresh(), value.element) for value in (*inputs, output)]
        self.lines.append(f"^bb0({declared(arguments)}):")
        yielded = compute([argument.name for argument in arguments[:-1]], str)
        self.lines += [f"linalg.yield {yielded} : {output.element}", f"}} -> {output.type}" if on_tensors else "}"]
        return result

    def _loops(self, inputs, output, compute):
        indices = [self.fresh(), self.fresh()]
        for index in indices:
            self.lines.append(f"{self._for(index, SIZE)} {{")
        loaded = [self.define(f"memref.load {buffer.name}[{listed(indices)}] : {buffer.type}") for buffer in inputs]
        stored = compute(loaded, str)
        self.lines += [f"memref.store {stored}, {output.name}[{listed(indices)}] : {output.type}", "}", "}"]

    def _reduce(self, value, op, start):
        row = value.shaped(SIZE)
        operands = f"ins({value.name} : {value.type}) outs({self._filled(value, start, row)} : {row})"
        if self.random.random() < 0.5:
            reduced = self.define(f"linalg.reduce {{ {op} }} {operands} dimensions = [1]")
        else:
            loops = f'indexing_maps = [{self._SAME}, {self._ROW}], iterator_types = ["parallel", "reduction"]'
            reduced = self.define(f"linalg.generic {{{loops}}} {operands} {{")
            arguments = [Element(self.fresh(), value.element) for _ in range(2)]
            self.lines.append(f"^bb0({declared(arguments)}):")
            combined = self.define(f"{op} {names(arguments)} : {value.element}")
            self.lines += [f"linalg.yield {combined} : {value.element}", f"}} -> {row}"]
        operands = f"ins({reduced} : {row}) outs({self._empty(value).name} : {value.type})"
        return self.like(value, f"linalg.broadcast {operands} dimensions = [1]")

    def _filled(self, value, number, type_):
        scalar, empty = (
            self.define(f"arith.constant {number} : {value.element}"),
            self.define(f"tensor.empty() : {type_}"),
        )
        return self.define(f"linalg.fill ins({scalar} : {value.element}) outs({empty} : {type_}) -> {type_}")

    def _empty(self, value):
        return self.like(value, f"tensor.empty() : {value.type}")

    def _allocated(self, value):
        buffer = Buffer("", value.element)
        return self.like(buffer, f"memref.alloc() : {buffer.type}")

    def _stored(self, value):
        buffer = self._allocated(value)
        self.lines.append(
            f"bufferization.materialize_in_destination {value.name} in writable {buffer.name}"
            f" : ({value.type}, {buffer.type}) -> ()"
        )
        return buffer

    def _loaded(self, buffer):
        result = Matrix("", buffer.element)
        return self.like(result, f"bufferization.to_tensor {buffer.name} restrict : {buffer.type} to {result.type}")

    def _reshaped(self, value):
        flat = value.shaped(SIZE * SIZE)
        name = self.define(f"tensor.collapse_shape {value.name} [[0, 1]] : {value.type} into {flat}")
        shape = f"output_shape [{SIZE}, {SIZE}]"
        return self.like(value, f"tensor.expand_shape {name} [[0, 1]] {shape} : {flat} into {value.type}")

    def _branched(self, value):
        condition = self.define(f"arith.constant {self.random.choice(('true', 'false'))}")
        result = self.like(value, f"scf.if {condition} -> {value.type} {{")
        self.lines += [f"scf.yield {value.name} : {value.type}", "} else {"]
        other = self._reshaped(value)
        self.lines += [f"scf.yield {other.name} : {value.type}", "}"]
        return result


class Buffer(NamedTuple):
    name: str
    element: str

    @property
    def type(self):
        return f"memref<{SIZE}x{SIZE}x{self.element}>"
