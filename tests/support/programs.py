"""Seeded random functions. On small whole numbers every value that they compute is exact in f16."""

from typing import NamedTuple

FLOATS = ("f16", "f32", "f64")
LARGEST = 2048
ARGUMENT_BOUND = 4
ARGUMENT_TYPES = ("tensor<4x4xf32>", "tensor<4x4xf32>", "tensor<4x4xf16>", "i1")
MAPS = ("affine_map<(i, j) -> (i, j)>", "affine_map<(i, j) -> (j, i)>")


class Val(NamedTuple):
    name: str
    element: str
    bound: int = ARGUMENT_BOUND

    @property
    def tensor(self):
        return f"tensor<4x4x{self.element}>"


def cast_op(source, target):
    return "arith.extf" if FLOATS.index(target) > FLOATS.index(source) else "arith.truncf"


class Program:
    """Takes `ARGUMENT_TYPES`, and returns tensors."""

    def __init__(self, generator):
        self.random = generator
        self.lines = []
        self.count = 0
        self.result_types = []

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def define(self, text):
        self.lines.append(f"{(name := self.fresh())} = {text}")
        return name

    def element(self):
        return self.random.choice(("f16", "f16", "f16", "f32", "f32", "f32", "f32", "f64"))

    def cast(self, value, element, spell=str):
        if element == value.element:
            return value
        text = f"{cast_op(value.element, element)} {value.name} : {spell(value.element)} to {spell(element)}"
        return Val(self.define(text), element, value.bound)

    def compute(self, values, element, spell=str):
        """One op, or none, on some of the values, as a value of the given type."""
        first = self.random.choice(values)
        kind = self.random.choice(("none", "none", "none", "negate", "relu", "add", "maximum"))
        if kind == "none":
            return self.cast(first, element, spell)
        first = self.cast(first, self.random.choice((first.element, "f32")), spell)
        type_ = spell(first.element)
        if kind == "negate":
            result = first._replace(name=self.define(f"arith.negf {first.name} : {type_}"))
        elif kind == "relu":
            one = self.define(f"arith.constant {'1.0' if spell is str else 'dense<1.0>'} : {type_}")
            test = self.define(f"arith.cmpf ugt, {first.name}, {one} : {type_}")
            result = first._replace(
                name=self.define(f"arith.select {test}, {first.name}, {one} : {spell('i1')}, {type_}")
            )
        else:
            second = self.cast(self.random.choice(values), first.element, spell)
            adds = kind == "add" and first.bound + second.bound <= LARGEST
            name = self.define(f"arith.{'addf' if adds else 'maximumf'} {first.name}, {second.name} : {type_}")
            result = Val(name, first.element, first.bound + second.bound if adds else max(first.bound, second.bound))
        return self.cast(result, element, spell)

    def generic(self, inputs, outputs, types, results=""):
        """The text of a generic from its maps to its end. Returns the values that it yields."""
        maps = ", ".join(self.random.choice((*MAPS, MAPS[0])) for _ in (*inputs, *outputs))
        listed = [f"{', '.join(v.name for v in group)} : {', '.join(map(types, group))}" for group in (inputs, outputs)]
        self.lines.append(
            f'{results}linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]}}'
            f" ins({listed[0]}) outs({listed[1]}) {{"
        )
        arguments = [value._replace(name=self.fresh()) for value in (*inputs, *outputs)]
        self.lines.append(f"^bb0({', '.join(f'{value.name}: {value.element}' for value in arguments)}):")
        yielded = [self.compute(arguments[: len(inputs)], output.element) for output in outputs]
        self.lines.append(
            f"linalg.yield {', '.join(v.name for v in yielded)} : {', '.join(v.element for v in yielded)}"
        )
        self.lines.append(f"}} -> ({', '.join(map(types, outputs))})" if results else "}")
        return yielded

    def function(self, name, results):
        self.result_types = [value.tensor for value in results]
        arguments = ", ".join(f"%{letter}: {type_}" for letter, type_ in zip("abcp", ARGUMENT_TYPES, strict=True))
        types = ", ".join(self.result_types)
        body = "\n".join([*self.lines, f"return {', '.join(value.name for value in results)} : {types}"])
        return f"func.func @{name}({arguments}) -> ({types}) {{\n{body}\n}}\n"


def as_tensor(element):
    return f"tensor<4x4x{element}>"


class TensorProgram(Program):
    """Casts, views, generics, constants and matmuls."""

    def build(self, name):
        self.values = [Val("%a", "f32"), Val("%b", "f32"), Val("%c", "f16")]
        steps = [self._cast] * 5 + [self._generic] * 4 + [self._elementwise, self._constant, self._matmul]
        steps += [self._transpose, self._reshape, self._concat, self._pad, self._insert]
        for _ in range(self.random.randrange(4, 14)):
            self.values += self.random.choice(steps)(self._pick())
        return self.function(name, [self.values[-1], *(self._pick() for _ in range(self.random.randrange(3)))])

    def _pick(self, element=None):
        recent = self.values[-1:] if self.random.random() < 0.6 else self.values
        value = self.random.choice(recent)
        return self.cast(value, element or value.element, as_tensor)

    def _empty(self, element):
        if self.random.random() < 0.15:
            return self._pick(element)
        return Val(self.define(f"tensor.empty() : {as_tensor(element)}"), element)

    def _cast(self, value):
        return [self.cast(value, "f32" if value.element != "f32" else self.element(), as_tensor)]

    def _elementwise(self, value):
        return [self.compute([value, self._pick()], value.element, as_tensor)]

    def _constant(self, _):
        numbers = [[float(self.random.randint(-4, 4)) for _ in range(4)] for _ in range(4)]
        element, literal = self.element(), self.random.choice((numbers, 3.0))
        return [Val(self.define(f"arith.constant dense<{literal}> : {as_tensor(element)}"), element)]

    def _generic(self, value):
        inputs = [value, *(self._pick() for _ in range(self.random.choice((0, 0, 1, 2))))]
        outputs = [self._empty(self.element()) for _ in range(self.random.choice((1, 1, 2)))]
        group = self.fresh()
        yielded = self.generic(inputs, outputs, lambda v: v.tensor, f"{group}:{len(outputs)} = ")
        return [result._replace(name=f"{group}#{index}") for index, result in enumerate(yielded)]

    def _matmul(self, left):
        right = self._pick(left.element)
        if (bound := 4 * left.bound * right.bound + 1) > LARGEST:
            return []
        one, type_ = self.define(f"arith.constant 1.0 : {left.element}"), left.tensor
        start = self.define(
            f"linalg.fill ins({one} : {left.element}) outs({self._empty(left.element).name} : {type_}) -> {type_}"
        )
        text = f"linalg.matmul ins({left.name}, {right.name} : {type_}, {type_}) outs({start} : {type_}) -> {type_}"
        return [Val(self.define(text), left.element, bound)]

    def _transpose(self, value):
        ends = f"ins({value.name} : {value.tensor}) outs({self._empty(value.element).name} : {value.tensor})"
        return [value._replace(name=self.define(f"linalg.transpose {ends} permutation = [1, 0]"))]

    def _reshape(self, value):
        flat = f"tensor<16x{value.element}>"
        name = self.define(f"tensor.collapse_shape {value.name} [[0, 1]] : {value.tensor} into {flat}")
        name = self.define(f"tensor.expand_shape {name} [[0, 1]] output_shape [4, 4] : {flat} into {value.tensor}")
        return [value._replace(name=name)]

    def _middle(self, tall, value, bound):
        text = f"tensor.extract_slice {tall}[2, 0] [4, 4] [1, 1] : tensor<8x4x{value.element}> to {value.tensor}"
        return [Val(self.define(text), value.element, max(value.bound, bound))]

    def _concat(self, value):
        other = self._pick(value.element)
        signature = f"({value.tensor}, {value.tensor}) -> tensor<8x4x{value.element}>"
        return self._middle(
            self.define(f"tensor.concat dim(0) {value.name}, {other.name} : {signature}"), value, other.bound
        )

    def _pad(self, value):
        two = self.define(f"arith.constant 2.0 : {value.element}")
        body = f"{{\n^bb0({self.fresh()}: index, {self.fresh()}: index):\ntensor.yield {two} : {value.element}\n}}"
        text = f"tensor.pad {value.name} low[3, 0] high[1, 0] {body} : {value.tensor} to tensor<8x4x{value.element}>"
        return self._middle(self.define(text), value, 2)

    def _insert(self, value):
        other, part = self._pick(value.element), f"tensor<2x4x{value.element}>"
        rows = self.define(f"tensor.extract_slice {value.name}[0, 0] [2, 4] [1, 1] : {value.tensor} to {part}")
        text = f"tensor.insert_slice {rows} into {other.name}[1, 0] [2, 4] [1, 1] : {part} into {value.tensor}"
        return [Val(self.define(text), value.element, max(value.bound, other.bound))]


def as_buffer(value):
    return f"memref<4x4x{value.element}>"


class BufferProgram(Program):
    """Loops, generics, copies, branches, aliases and calls on local buffers, each filled before it is read."""

    def build(self, name):
        self.zero, self.one, self.four = (self.define(f"arith.constant {number} : index") for number in (0, 1, 4))
        self.buffers, self.bounds = [], {}
        for argument in (Val("%a", "f32"), Val("%b", "f32"), Val("%c", "f16")):
            self._allocate(argument.element)
            signature = f"({argument.tensor}, {as_buffer(argument)}) -> ()"
            self.lines.append(
                f"bufferization.materialize_in_destination {argument.name} in writable"
                f" {self.buffers[-1].name} : {signature}"
            )
        for _ in range(self.random.randrange(3, 10)):
            if self.random.random() < 0.7:
                source = self._pick()
                target = self._allocate("f32" if source.element == "f16" else self.element())
                self._overwrite(source, target)
            else:
                self._update()
        results = dict.fromkeys([self.buffers[-1], self.random.choice(self.buffers)])
        copies = [self._copy_out(buffer) for buffer in results]
        return self.function(name, copies)

    def _pick(self):
        buffer = self.random.choice(self.buffers[-1:] if self.random.random() < 0.6 else self.buffers)
        # Every buffer may by now hold anything that any has held, and a loop may double that.
        return buffer._replace(bound=max(self.bounds.values(), default=ARGUMENT_BOUND))

    def _allocate(self, element):
        kind = self.random.choice(("alloc", "alloca"))
        self.buffers.append(Val(self.define(f"memref.{kind}() : memref<4x4x{element}>"), element))
        return self.buffers[-1]

    def _copy_out(self, buffer):
        wide = Val(self.define("memref.alloc() : memref<4x4xf32>"), "f32")
        self._loop(buffer, wide, plain=True)
        return Val(
            self.define(f"bufferization.to_tensor {wide.name} restrict : {as_buffer(wide)} to {wide.tensor}"), "f32"
        )

    def _overwrite(self, source, target):
        way = self.random.choice(("loop", "loop", "generic", "copy"))
        if way == "copy" and source.element == target.element:
            self.lines.append(f"memref.copy {source.name}, {target.name} : {as_buffer(source)} to {as_buffer(target)}")
        elif way == "generic":
            self.bounds[target.name] = self.generic([source], [target], as_buffer)[0].bound
        else:
            self._loop(source, target, plain=self.random.random() < 0.5)

    def _loop(self, source, target, plain, limit=None):
        row, column = self.fresh(), self.fresh()
        for index in (row, column):
            self.lines.append(f"scf.for {index} = {self.zero} to {limit or self.four} step {self.one} {{")
        at = f"{row}, {column}" if plain else self.random.choice((f"{row}, {column}", f"{column}, {row}"))
        loaded = source._replace(name=self.define(f"memref.load {source.name}[{at}] : {as_buffer(source)}"))
        value = self.cast(loaded, target.element) if plain else self.compute([loaded], target.element)
        self.lines += [f"memref.store {value.name}, {target.name}[{row}, {column}] : {as_buffer(target)}", "}", "}"]
        self.bounds[target.name] = max(value.bound, ARGUMENT_BOUND)

    def _update(self):
        source, target = self._pick(), self.random.choice(self.buffers)
        way = self.random.choice(("branch", "corner", "row", "call", "fill", "again", "element"))
        if source.name == target.name or way == "fill":
            three = self.define(f"arith.constant 3.0 : {target.element}")
            self.lines.append(f"linalg.fill ins({three} : {target.element}) outs({target.name} : {as_buffer(target)})")
        elif way == "branch":
            self.lines.append("scf.if %p {")
            self._overwrite(source, target)
            self.lines.append("}")
        elif way == "corner":
            self._loop(source, target, plain=True, limit=self.one)
        elif way == "call":
            self.lines.append(f"func.call @poke_{target.element}({target.name}) : ({as_buffer(target)}) -> ()")
        elif way == "again":
            self._overwrite(source, target)
        else:
            self._through_a_view(source, target, reads_back=way == "element")

    def _through_a_view(self, source, target, reads_back):
        row = f"memref<4x{target.element}, strided<[1], offset: 4>>"
        view = self.define(f"memref.subview {target.name}[1, 0] [1, 4] [1, 1] : {as_buffer(target)} to {row}")
        at = f"[{self.zero}, {self.one}] : {as_buffer(source)}"
        value = self.cast(source._replace(name=self.define(f"memref.load {source.name}{at}")), target.element)
        self.lines.append(f"memref.store {value.name}, {view}[{self.one}] : {row}")
        if reads_back:
            index = self.random.choice((self.zero, self.one))
            again = value._replace(name=self.define(f"memref.load {view}[{index}] : {row}"))
            self.lines.append(f"memref.store {self.cast(again, source.element).name}, {source.name}{at}")


HELPERS = "".join(
    f"func.func @poke_{element}(%m: memref<4x4x{element}>) {{\n%i = arith.constant 2 : index\n"
    f"%x = arith.constant -3.0 : {element}\nmemref.store %x, %m[%i, %i] : memref<4x4x{element}>\nreturn\n}}\n"
    for element in FLOATS
)
