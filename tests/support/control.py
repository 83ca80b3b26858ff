"""Seeded random functions with nested loops, branches, several blocks and calls, on scalars, vectors and tensors.

Floats that start as small whole numbers stay whole and within `LARGEST`, so bf16 holds every one. Integers wrap.
"""

from contextlib import contextmanager
from typing import NamedTuple

from tests.support.writer import Writer, declared, listed, names, types

LARGEST = 100
FLOATS = {"bf16": 16, "f16": 16, "f32": 32, "f64": 64}
INTEGERS = {"i4": 4, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
SCALAR, VECTOR, TENSOR, DYNAMIC = "{}", "vector<4x{}>", "tensor<4x{}>", "tensor<?x{}>"
DEEPEST = 3
LAYOUTS = ("strided<[1]>", "strided<[?], offset: ?>", "affine_map<(i)[offset] -> (i + offset)>")


class Value(NamedTuple):
    name: str
    element: str
    form: str = SCALAR

    @property
    def type(self):
        return self.form.format(self.element)

    @property
    def is_float(self):
        return self.element in FLOATS


class Values(Writer):
    """Straight-line code. `scope` holds what may be used here, and the latest values are the likeliest."""

    def __init__(self, generator, elements, form):
        super().__init__(generator)
        self.elements, self.form, self.scope = elements, form, []

    @contextmanager
    def inner(self, arguments=()):
        outer, self.scope = self.scope, [*self.scope, *arguments]
        yield
        self.scope = outer

    def pick(self, like=None):
        value = self.random.choice(self.scope[-2:] if self.random.random() < 0.7 else self.scope)
        return self.shaped(self.cast(value, like.element), like.form) if like else value

    def some(self):
        """What a loop carries or a branch gives: often freshly cast, and sometimes one value twice."""
        values = [self.pick() for _ in range(self.random.choice((1, 1, 2, 3)))]
        return [self.recast(value) if self.random.random() < 0.6 else value for value in values]

    def picks(self, likes):
        return [self.pick(like) for like in likes]

    def index(self, number):
        return self.define(f"arith.constant {number} : index")

    def constant(self, like, number=None):
        number = self.random.randint(-4, 7) if number is None else number
        literal = float(number) if like.is_float else number
        if like.form == SCALAR:
            return self.like(like, f"arith.constant {literal} : {like.type}")
        static = like._replace(form=TENSOR if like.form == DYNAMIC else like.form)
        return self.shaped(self.like(static, f"arith.constant dense<{literal}> : {static.type}"), like.form)

    def shaped(self, value, form):
        result = value._replace(form=form)
        return (
            value if result == value else self.like(result, f"tensor.cast {value.name} : {value.type} to {result.type}")
        )

    def recast(self, value):
        if value.form in (TENSOR, DYNAMIC) and self.random.random() < 0.25:
            return self.shaped(value, DYNAMIC if value.form == TENSOR else TENSOR)
        return self.cast(value, self.random.choice(self.elements))

    def cast(self, value, element):
        if element == value.element:
            return value
        if {element, value.element} == {"f16", "bf16"}:
            value = self.cast(value, "f32")
        result = value._replace(element=element)
        return self.like(result, f"arith.{self._cast_name(value, result)} {value.name} : {value.type} to {result.type}")

    def _cast_name(self, source, result):
        if source.is_float:
            return "extf" if FLOATS[result.element] > FLOATS[source.element] else "truncf"
        is_signed = self.random.random() < 0.75
        if "index" in (source.element, result.element):
            return "index_cast" if is_signed else "index_castui"
        if INTEGERS[result.element] < INTEGERS[source.element]:
            return "trunci"
        return "extsi" if is_signed else "extui"

    def apply(self, name, *values):
        return self.like(values[0], f"arith.{name} {names(values)} : {values[0].type}")

    def scalar(self, value):
        if value.form == SCALAR:
            return value
        result, lane = value._replace(form=SCALAR), self.random.randrange(4)
        if value.form == VECTOR:
            return self.like(result, f"vector.extract {value.name}[{lane}] : {result.type} from {value.type}")
        return self.like(result, f"tensor.extract {value.name}[{self.index(lane)}] : {value.type}")

    def spread(self, scalar, form):
        result = scalar._replace(form=form)
        if form == SCALAR:
            return scalar
        if form == VECTOR:
            return self.like(result, f"vector.broadcast {scalar.name} : {scalar.type} to {result.type}")
        static = result._replace(form=TENSOR)
        return self.like(static, f"tensor.from_elements {names([scalar] * 4)} : {static.type}")

    def condition(self):
        left = self.scalar(self.pick())
        right = self.constant(left) if self.random.random() < 0.5 else self.cast(self.scalar(self.pick()), left.element)
        tests = ("cmpf olt", "cmpf uge", "cmpf oeq") if left.is_float else ("cmpi slt", "cmpi uge", "cmpi ne")
        return self.define(f"arith.{self.random.choice(tests)}, {names([left, right])} : {left.type}")

    def arithmetic(self):
        left = self.recast(self.pick())
        right = self.constant(left) if self.random.random() < 0.3 else self.pick(left)
        if not left.is_float:
            return [self._integer_op(left, right)]
        name = self.random.choice(("negf", "maximumf", "minimumf", "addf", "addf", "subf"))
        result = self.apply(name, left) if name == "negf" else self.apply(name, left, right)
        if name in ("addf", "subf"):
            result = self.apply("minimumf", result, self.constant(left, LARGEST))
            result = self.apply("maximumf", result, self.constant(left, -LARGEST))
        return [result]

    def _integer_op(self, left, right):
        if self.random.random() < 0.35:
            name = self.random.choice(("shli", "shrsi", "shrui", "divsi", "divui", "remsi", "remui"))
            return self.apply(name, left, self.constant(left, self.random.randint(1, 3)))
        names_ = ("addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui")
        return self.apply(self.random.choice(names_), left, right)

    def casts(self):
        first = self.recast(self.pick())
        return [first, self.recast(first)]

    def select(self):
        condition, then = self.condition(), self.pick()
        return [self.like(then, f"arith.select {condition}, {names([then, self.pick(then)])} : {then.type}")]

    def matmul(self):
        """Of 2x2 integers, whose sums wrap alike in any order."""
        left = self.as_tensor(self.recast(self.pick()))
        left = self.cast(left, "i64") if left.element == "index" else left
        square, groups = left._replace(form="tensor<2x2x{}>"), "[[0, 1]]"
        *factors, start = (
            self.like(
                square, f"tensor.expand_shape {flat.name} {groups} output_shape [2, 2] : {flat.type} into {square.type}"
            )
            for flat in (left, self.pick(left), self.constant(left, 0))
        )
        operands = f"ins({names(factors)} : {types(factors)}) outs({start.name} : {start.type})"
        product = self.define(f"linalg.matmul {operands} -> {square.type}")
        return [self.like(left, f"tensor.collapse_shape {product} {groups} : {square.type} into {left.type}")]

    def generic(self):
        """Its body may read a scalar from outside."""
        source, outer = self.as_tensor(self.pick()), self.scalar(self.pick())
        result = source._replace(element=self.random.choice(self.elements))
        same, empty = "affine_map<(i) -> (i)>", self.define(f"tensor.empty() : {result.type}")
        result = self.like(
            result,
            f'linalg.generic {{indexing_maps = [{same}, {same}], iterator_types = ["parallel"]}}'
            f" ins({source.name} : {source.type}) outs({empty} : {result.type}) {{",
        )
        read, written = self.renamed([value._replace(form=SCALAR) for value in (source, result)])
        self.lines.append(f"^bb0({declared([read, written])}):")
        with self.inner():
            self.scope = [outer, read]
            self.scope += self.arithmetic()
            yielded = self.pick(written)
        self.lines += [f"linalg.yield {yielded.name} : {yielded.type}", f"}} -> {result.type}"]
        return [result]

    def through_memory(self):
        """A vector goes through a tensor or a buffer, and anything else through a view of a buffer."""
        value = self.recast(self.pick())
        if value.form == VECTOR and value.element != "i4":
            return [self._transferred(value)]
        first, second = self.scalar(value), self.cast(self.scalar(self.pick()), value.element)
        whole, part = f"memref<2x{value.element}>", f"memref<1x{value.element}, strided<[1], offset: 1>>"
        buffer = self.define(f"memref.{self.random.choice(('alloc', 'alloca'))}() : {whole}")
        view = self.define(f"memref.subview {buffer}[1] [1] [1] : {whole} to {part}")
        self.lines.append(f"memref.store {first.name}, {buffer}[{self.index(0)}] : {whole}")
        self.lines.append(f"memref.store {second.name}, {view}[{self.index(0)}] : {part}")
        if (way := self.random.random()) < 0.25:
            layout = "offset: [0], sizes: [2], strides: [1]"
            buffer = self.define(f"memref.reinterpret_cast {view} to {layout} : {part} to {whole}")
        elif way < 0.5:
            static, whole = whole, f"memref<?x{value.element}, {self.random.choice(LAYOUTS)}>"
            buffer = self.define(f"memref.cast {buffer} : {static} to {whole}")
        loaded = self.like(first, f"memref.load {buffer}[{self.index(self.random.randrange(2))}] : {whole}")
        return [self.spread(loaded, value.form)]

    def _transferred(self, vector):
        zero, inside = self.index(0), "{in_bounds = [true]}"
        tensor = self.as_tensor(vector)
        tensor = self.cast(tensor, "i4") if not vector.is_float and self.random.random() < 0.3 else tensor
        tensor = self.cast(tensor, self.random.choice([name for name in self.elements if name != "i4"]))
        padding, result = self.constant(tensor._replace(form=SCALAR)), tensor._replace(form=VECTOR)
        operands = f"{tensor.name}[{zero}], {padding.name}"
        return self.like(result, f"vector.transfer_read {operands} {inside} : {types([tensor, result])}")

    def as_tensor(self, value):
        if value.form != VECTOR:
            return self.spread(value, TENSOR) if value.form == SCALAR else self.shaped(value, TENSOR)
        result = value._replace(form=TENSOR)
        place = f"{self.define(f'tensor.empty() : {result.type}')}[{self.index(0)}] {{in_bounds = [true]}}"
        return self.like(result, f"vector.transfer_write {value.name}, {place} : {types([value, result])}")


class ControlProgram(Values):
    """A public function of two tensors, and the private ones that it calls."""

    def __init__(self, generator, is_float):
        wide, pool = ("f32", FLOATS) if is_float else ("i32", INTEGERS)
        # With few types in one function, more casts meet their inverse.
        elements = [wide, *generator.sample([name for name in pool if name != wide], generator.choice((1, 1, 2, 3)))]
        super().__init__(generator, elements, generator.choice((SCALAR, SCALAR, VECTOR, TENSOR)))
        self.arguments = [Value("%a", wide, TENSOR), Value("%b", "f16" if is_float else "i8", TENSOR)]
        self.results, self._depth, self._callable = [], 0, []

    def build(self, name):
        self._name = name
        with self.function(f"@{name}", self.arguments, "public") as self.results:
            self.scope = [self._in_form(argument) for argument in self.arguments]
            self._steps(self.random.randint(3, 6), has_blocks=True)
            for value in (self.scope[-1], self.pick(), self.pick()):
                is_printable = value.element not in ("i4", "index")
                self.results.append(self.as_tensor(value if is_printable else self.cast(value, "i64")))
        return self.text()

    def _in_form(self, tensor):
        if self.form != VECTOR:
            return self.scalar(tensor) if self.form == SCALAR else tensor
        lanes = [self.scalar(tensor) for _ in range(4)]
        vector = tensor._replace(form=VECTOR)
        return self.like(vector, f"vector.from_elements {names(lanes)} : {vector.type}")

    def _steps(self, count, has_blocks=False):
        kinds = [self.casts, self.casts, self.arithmetic, self.arithmetic, self.select, self.through_memory]
        if self.form == TENSOR:
            kinds += [self.generic] if self.arguments[0].is_float else [self.generic, self.matmul]
        if self._depth < DEEPEST:
            kinds += [self._for, self._for, self._if, self._switch, self._region, self._call]
            # MLIR 22 may bufferize a while loop into one that writes to a constant.
            kinds += [self._tiled] * 2 if self.form == TENSOR else [self._affine_for, self._while, self._while]
            # MLIR cannot bufferize a loop of blocks.
            kinds += [self._diamond, self._block_loop, self._block_switch] if has_blocks and self.form != TENSOR else []
        for _ in range(count):
            self._depth += 1
            made = self.random.choice(kinds)()
            self._depth -= 1
            self.scope = [*self.scope, *made]

    def _body(self, likes, arguments=(), has_blocks=False):
        """Some steps, and then values like these."""
        with self.inner(arguments):
            self.scope += [self.recast(argument) for argument in arguments]
            self._steps(self.random.choice((0, 1, 1, 2)), has_blocks)
            return self.picks(likes)

    def _arm(self, likes, ending, arguments=(), terminator="scf.yield", has_blocks=False):
        yielded = self._body(likes, arguments, has_blocks)
        self.lines += [f"{terminator} {names(yielded)} : {types(yielded)}", ending]

    def _turns(self):
        return self.random.choice((0, 1, 2, 3))

    def _carry(self):
        initial = self.some()
        carried = self.renamed(initial)
        return carried, listed(f"{inner.name} = {outer.name}" for inner, outer in zip(carried, initial, strict=True))

    def _for(self):
        (carried, starts), induction = self._carry(), Value(self.fresh(), "index")
        head = f"scf.for {induction.name} = {self.index(0)} to {self.index(self._turns())} step {self.index(1)}"
        results = self.several(carried, f"{head} iter_args({starts}) -> ({types(carried)}) {{")
        counts = [] if carried[0].is_float else [self.spread(induction, self.form)]
        self._arm(carried, "}", [*counts, *carried])
        return results

    def _affine_for(self):
        carried, starts = self._carry()
        head = f"affine.for {self.fresh()} = 0 to {self._turns()}"
        results = self.several(carried, f"{head} iter_args({starts}) -> ({types(carried)}) {{")
        self._arm(carried, "}", carried, "affine.yield")
        return results

    def _while(self):
        (carried, starts), count = self._carry(), Value(self.fresh(), "index")
        passed = [count, *self.some()]
        starts, signature = (
            f"{count.name} = {self.index(0)}, {starts}",
            f"(index, {types(carried)}) -> ({types(passed)})",
        )
        results = self.several(passed, f"scf.while ({starts}) : {signature} {{")
        onward = [count, *self._body(passed[1:], carried)]
        goes_on = self.define(f"arith.cmpi ult, {count.name}, {self.index(self._turns())} : index")
        arguments = self.renamed(passed)
        self.lines += [f"scf.condition({goes_on}) {names(onward)} : {types(onward)}", "} do {"]
        self.lines.append(f"^bb0({declared(arguments)}):")
        yielded = [self._following(arguments[0]), *self._body(carried, arguments[1:])]
        self.lines += [f"scf.yield {names(yielded)} : {types(yielded)}", "}"]
        return results[1:]

    def _following(self, count):
        return self.apply("addi", count, self.constant(count, 1))

    def _if(self):
        likes = self.some()
        results = self.several(likes, f"scf.if {self.condition()} -> ({types(likes)}) {{")
        self._arm(likes, "} else {")
        self._arm(likes, "}")
        return results

    def _switch(self):
        likes = self.some()
        results = self.several(likes, f"scf.index_switch {self.index(self._turns())} -> {types(likes)}\ncase 0 {{")
        for ending in ("}\ncase 2 {", "}\ndefault {", "}"):
            self._arm(likes, ending)
        return results

    def _region(self):
        likes = self.some()
        results = self.several(likes, f"scf.execute_region -> ({types(likes)}) {{")
        self._arm(likes, "}", has_blocks=self.form == SCALAR)
        return results

    def _tiled(self):
        """Fills a tensor slice by slice, and sometimes only its first half."""
        source, start = self.shaped(self.pick(), TENSOR), self.shaped(self.recast(self.pick()), TENSOR)
        at, whole, tiles = self.fresh(), self.fresh(), self.random.choice((2, 4, 4))
        is_parallel = self.random.random() < 0.5
        if is_parallel:
            head = f"scf.forall ({at}) = (0) to ({tiles}) step (2) shared_outs"
        else:
            head = f"scf.for {at} = {self.index(0)} to {self.index(tiles)} step {self.index(2)} iter_args"
        result = self.like(start, f"{head}({whole} = {start.name}) -> ({start.type}) {{")
        tile = source._replace(form="tensor<2x{}>")
        tile = self.like(tile, f"tensor.extract_slice {source.name}[{at}] [2] [1] : {source.type} to {tile.type}")
        tile = self.cast(self.cast(tile, self.elements[0]), start.element)
        insertion = f"insert_slice {tile.name} into {whole}[{at}] [2] [1] : {tile.type} into {start.type}"
        if is_parallel:
            self.lines += ["scf.forall.in_parallel {", f"tensor.parallel_{insertion}", "}", "}"]
        else:
            filled = self.define(f"tensor.{insertion}")
            self.lines += [f"scf.yield {filled} : {start.type}", "}"]
        return [result]

    def _call(self):
        """Of a new function, which may call itself, or of one that already has a caller."""
        if not self._callable or self.random.random() < 0.5:
            self._callable.append(self._new_function())
        name, arguments, results = self.random.choice(self._callable)
        return self.call(name, [Value(self.index(self._turns()), "index"), *self.picks(arguments)], results)

    def _new_function(self):
        name, arguments, likes = self.fresh(f"@{self._name}_"), self.renamed(self.some()), self.some()
        count, outer, self.scope = Value(self.fresh(), "index"), self.scope, list(arguments)
        with self.function(name, [count, *arguments]) as results:
            if self.form != TENSOR and self.random.random() < 0.3:
                self.scope += self._recursion(name, count, arguments, likes)
            results += self._body(likes, self.scope[-len(arguments) :], has_blocks=True)
        self.scope = outer
        return name, arguments, likes

    def _recursion(self, name, count, arguments, likes):
        is_done = self.define(f"arith.cmpi eq, {count.name}, {self.index(0)} : index")
        results = self.several(likes, f"scf.if {is_done} -> ({types(likes)}) {{")
        self._arm(likes, "} else {")
        fewer = self.apply("subi", count, self.constant(count, 1))
        returned = self.call(name, [fewer, *self._body(arguments)], likes)
        self._arm(likes, "}", returned)
        return results

    def _edge(self, label, values):
        return f"{label}({names(values)} : {types(values)})"

    def _block(self, label, likes):
        arguments = self.renamed(likes)
        self.lines.append(f"{label}({declared(arguments)}):")
        return arguments

    def _leave(self, label, likes, arguments):
        self.lines.append(f"cf.br {self._edge(label, self._body(likes, arguments))}")

    def _diamond(self):
        """One edge goes straight to the join, and the last block in the text runs before the one above it."""
        late, early, join = (self.fresh("^b") for _ in range(3))
        given, joined = self.some(), self.some()
        self.lines.append(f"cf.cond_br {self.condition()}, {self._edge(early, given)}, {self._edge(join, joined)}")
        start = len(self.lines)
        with self.inner(self._block(early, given)):
            self._steps(1)
            self.lines.append(f"cf.br {late}")
            middle = len(self.lines)
            self.lines.append(f"{late}:")
            self._leave(join, joined, ())
        self.lines[start:] = self.lines[middle:] + self.lines[start:middle]
        return self._block(join, joined)

    def _block_loop(self):
        head, body, end = (self.fresh("^b") for _ in range(3))
        initial = [Value(self.index(0), "index"), *self.some()]
        self.lines.append(f"cf.br {self._edge(head, initial)}")
        count, *carried = self._block(head, initial)
        goes_on = self.define(f"arith.cmpi ult, {count.name}, {self.index(self._turns())} : index")
        self.lines += [f"cf.cond_br {goes_on}, {body}, {self._edge(end, carried)}", f"{body}:"]
        self.lines.append(f"cf.br {self._edge(head, [self._following(count), *self._body(carried, carried)])}")
        return self._block(end, carried)

    def _block_switch(self):
        other, join, given, joined = self.fresh("^b"), self.fresh("^b"), self.some(), self.some()
        # MLIR 22 prints a default operand such as `%0#1`, and cannot read it back.
        defaults = [self.constant(like) for like in joined]
        edges = [self._edge(join, defaults), self._edge(other, given), self._edge(join, joined)]
        cases = ",\n".join(f"{case}: {edge}" for case, edge in zip(("default", 1, 2), edges, strict=True))
        self.lines.append(f"cf.switch {self.define(f'arith.constant {self._turns()} : i32')} : i32, [\n{cases}\n]")
        self._leave(join, joined, self._block(other, given))
        return self._block(join, joined)


class SelectProgram(Values):
    """Only casts and selections between two types, so that one cast is often both a source and a sink."""

    def __init__(self, generator, elements):
        super().__init__(generator, elements, SCALAR)
        self.arguments = [Value("%a", elements[0]), Value("%b", elements[1]), Value("%p", "i1")]

    def build(self, name):
        with self.function(f"@{name}", self.arguments, "public") as results:
            self.scope = self.arguments[: self.random.choice((1, 2))]
            for _ in range(self.random.randint(5, 12)):
                self.scope.append(self._step(self.pick()))
            results += [self.scope[-1], *self.random.sample(self.scope[1:], self.random.randint(1, 3))]
        return self.text()

    def _cast_name(self, source, result):
        return super()._cast_name(source, result).replace("extui", "extsi")

    def _step(self, value):
        if self.random.random() < 0.65:
            return self.cast(value, self.elements[value.element == self.elements[0]])
        other = self.random.choice([other for other in self.scope if other.element == value.element])
        return self.like(value, f"arith.select %p, {names([value, other])} : {value.type}")
