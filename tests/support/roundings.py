"""Random functions on scalars with one rounding each, in loops, branches and buffers.

A seed gives the same function with and without padding, which leads values through ops that change nothing.
"""

import random
from typing import NamedTuple

from tests.support.writer import Writer, names

_DEEPEST = 2


class Scalar(NamedTuple):
    name: str
    type: str


_WIDE, _NARROW = Scalar("", "f32"), Scalar("", "bf16")
_ARGUMENTS = [Scalar("%x", "f32"), Scalar("%y", "f32"), Scalar("%saved", "bf16")]
_CONTROLS = [Scalar("%flag", "i1"), Scalar("%count", "index")]


class RoundingProgram(Writer):
    def __init__(self, seed, padding_share=0.0):
        super().__init__(random.Random(seed))
        self._padding, self._padding_share = random.Random(f"{seed} {padding_share}"), padding_share
        self._visible, self._used = [*_ARGUMENTS], set(_ARGUMENTS)
        self._depth, self._steps_to_rounding = 0, self.random.randrange(4)
        with self.function("@f", [*_ARGUMENTS, *_CONTROLS], "public") as results:
            self.lines += [f"%c{number} = arith.constant {number} : index" for number in (0, 1)]
            self.lines += ["%slot = memref.alloca() : memref<f32>", "memref.store %y, %slot[] : memref<f32>"]
            while self._steps_to_rounding > -4:
                self._step()
            results += [value for value in self._visible if value not in self._used]

    def _step(self):
        steps = [self._arithmetic] * 4 + [self._shifted, self._narrow_use, self._test, self._bits, self._exchange]
        steps += [self._if, self._for, self._while] if self._depth < _DEEPEST else []
        self._steps_to_rounding -= 1
        self._visible.append(self._rounding() if self._steps_to_rounding == -1 else self.random.choice(steps)())

    def _pick(self, like=_WIDE):
        """Mostly one of the latest values."""
        values = [value for value in self._visible if value.type == like.type]
        value = self.random.choice(values[-self.random.choice((1, 2, 3, len(values))) :])
        self._used.add(value)
        return self._padded(value)

    def _rounding(self):
        narrow = self.like(_NARROW, f"arith.truncf {self._pick().name} : f32 to bf16")
        self._visible.append(narrow)
        if self.random.random() < 0.7:
            self._used.add(narrow)  # or else it is returned
        return self._widened(self._padded(narrow))

    def _widened(self, value):
        return self.like(_WIDE, f"arith.extf {value.name} : bf16 to f32")

    def _arithmetic(self):
        op = self.random.choice(("addf", "addf", "subf", "subf", "mulf", "divf", "maximumf"))
        return self.like(_WIDE, f"arith.{op} {names([self._pick(), self._pick()])} : f32")

    def _shifted(self):
        shift = self._padded(self.like(_WIDE, "arith.constant 192.0 : f32"))
        return self.like(_WIDE, f"arith.{self.random.choice(('addf', 'subf'))} {names([self._pick(), shift])} : f32")

    def _narrow_use(self):
        return self._widened(self.like(_NARROW, f"math.exp {self._pick(_NARROW).name} : bf16"))

    def _compare(self):
        predicate = self.random.choice(("oeq", "olt"))
        return self.define(f"arith.cmpf {predicate}, {names([self._pick(), self._pick()])} : f32")

    def _test(self):
        return self.like(_WIDE, f"arith.uitofp {self._compare()} : i1 to f32")

    def _bits(self):
        bits = self.define(f"arith.bitcast {self._pick().name} : f32 to i32")
        return self.like(_WIDE, f"arith.uitofp {bits} : i32 to f32")

    def _exchange(self):
        stored, loaded = self._pick(), self.like(_WIDE, "memref.load %slot[] : memref<f32>")
        self.lines.append(f"memref.store {stored.name}, %slot[] : memref<f32>")
        return loaded

    def _body(self, *arguments):
        """It yields the sum of all that it has not used, so that none of it is dead."""
        outer, self._visible, self._depth = self._visible, [*self._visible, *arguments], self._depth + 1
        for _ in range(self.random.randint(1, 2)):
            self._step()
        total, *others = (
            value for value in self._visible[len(outer) :] if value not in self._used and value.type == "f32"
        )
        for value in others:
            total = self.like(_WIDE, f"arith.addf {names([total, value])} : f32")
        self._visible, self._depth = outer, self._depth - 1
        self._yield(self._padded(total))

    def _yield(self, value):
        self.lines.append(f"scf.yield {value.name} : {value.type}")

    def _if(self):
        result = self.like(_WIDE, f"scf.if {self._compare() if self.random.random() < 0.5 else '%flag'} -> f32 {{")
        self._body()
        self.lines.append("} else {")
        self._yield(self._pick())
        self.lines.append("}")
        return result

    def _start_for(self, start):
        [carried] = self.renamed([start])
        head = f"scf.for {self.fresh()} = %c0 to %count step %c1 iter_args({carried.name} = {start.name})"
        return carried, self.like(start, f"{head} -> {start.type} {{")

    def _for(self):
        carried, result = self._start_for(self._pick())
        self._body(carried)
        self.lines.append("}")
        return result

    def _while(self):
        start, limit, (before, after) = self._pick(), self._pick(), self.renamed([_WIDE, _WIDE])
        result = self.like(_WIDE, f"scf.while ({before.name} = {start.name}) : (f32) -> f32 {{")
        goes_on = self.define(f"arith.cmpf olt, {names([self._padded(before), limit])} : f32")
        self.lines += [f"scf.condition({goes_on}) {before.name} : f32", "} do {", f"^bb0({after.name}: f32):"]
        self._body(after)
        self.lines.append("}")
        return result

    def _padded(self, value):
        ways = self._negated_twice, self._in_vector, self._in_buffer, self._branched, self._carried, self._called
        while self._padding.random() < self._padding_share:
            value = self._padding.choice(ways)(value)
        return value

    def _negated_twice(self, value):
        for _ in range(2):
            value = self.like(value, f"arith.negf {value.name} : {value.type}")
        return value

    def _in_vector(self, value):
        vector = self.define(f"vector.broadcast {value.name} : {value.type} to vector<2x{value.type}>")
        return self.like(value, f"vector.extract {vector}[1] : {value.type} from vector<2x{value.type}>")

    def _in_buffer(self, value):
        buffer = self.define(f"memref.alloca() : memref<{value.type}>")
        self.lines.append(f"memref.store {value.name}, {buffer}[] : memref<{value.type}>")
        return self.like(value, f"memref.load {buffer}[] : memref<{value.type}>")

    def _branched(self, value):
        result = self.like(value, f"scf.if %flag -> {value.type} {{")
        self._yield(value)
        self.lines.append("} else {")
        self._yield(self._in_vector(value))
        self.lines.append("}")
        return result

    def _carried(self, value):
        carried, result = self._start_for(value)
        self._yield(self._in_vector(carried))
        self.lines.append("}")
        return result

    def _called(self, value):
        name, arguments = self.fresh("@same"), self.renamed([value])
        with self.function(name, arguments) as results:
            results += arguments
        return self.call(name, [value], [value])[0]
