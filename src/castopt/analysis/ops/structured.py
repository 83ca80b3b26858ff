"""The loops and indexing maps of linalg's ops."""

from functools import lru_cache
from typing import NamedTuple

from castopt.ir.affine import AffineMap, Linear, projection, read_affine_map
from castopt.ir.core import Operation, Value
from castopt.ir.form import Form
from castopt.ir.items import words
from castopt.ir.spec import Role
from castopt.ir.types import Shape, Shaped
from castopt.syntax.constants import dense_integers
from castopt.syntax.write.structured import map_items

_WINDOWS = {"X": "xp", "Y": "yq", "Z": "zr"}


class Generic(NamedTuple):
    """A well-formed `linalg.generic` or `linalg.map`: operand `i` has map `i` and argument `i` of the body."""

    op: Operation
    maps: tuple[AffineMap, ...]
    iterators: tuple[str, ...]

    @property
    def input_count(self) -> int:
        return self.op.form.input_count

    @property
    def arguments(self) -> list[Value]:
        return self.op.body.arguments

    @property
    def terminator(self) -> Operation:
        return self.op.body.terminator

    @property
    def is_parallel(self) -> bool:
        return all(iterator == "parallel" for iterator in self.iterators)

    def overwrites(self, output: int) -> bool:
        """Whether each element of an output is written exactly once."""
        index = self.input_count + output
        type_, indexing = self.op.operands[index].type, self.maps[index]
        if not self.is_parallel or not isinstance(type_, Shaped) or len(type_.shape or ()) != len(indexing.results):
            return False
        return _covers(indexing, type_.shape or ())

    def ignores(self, index: int) -> bool:
        """Whether an output is an unread init: the body does not read it, and every element is overwritten."""
        return not self.arguments[index].uses and self.overwrites(index - self.input_count)

    def copied_input(self, output: int, element: Value) -> Value | None:
        """The input that an output would equal, if the body yielded `element` for it."""
        if element.block is not self.op.body or element.index >= self.input_count or not self.overwrites(output):
            return None
        source, target = self.op.operands[element.index], self.op.operands[self.input_count + output]
        same_places = self.maps[element.index] == self.maps[self.input_count + output]
        if not (isinstance(source.type, Shaped) and isinstance(target.type, Shaped)):
            return None
        return source if same_places and source.type.shape == target.type.shape else None


@lru_cache(maxsize=4096)
def _covers(indexing: AffineMap, shape: Shape) -> bool:
    places = zip(indexing.results, shape, strict=True)
    loops = [place and place.dimension for place, size in places if not (place and place.is_constant and size == 1)]
    return len(loops) == indexing.rank and set(loops) == set(range(indexing.rank))


def as_generic(op: Operation | None) -> Generic | None:
    if op is None or op.form.role is not Role.GENERIC or len(op.regions) != 1 or len(op.regions[0].blocks) != 1:
        return None
    body = op.regions[0].blocks[0]
    binder = body.label or op  # `linalg.map` names its arguments before its body.
    loops = _loops(op.form, binder.form, body.last.form, len(op.results)) if body.last else None
    return Generic(op, *loops) if loops and len(body.arguments) == len(op.operands) else None


@lru_cache(maxsize=4096)
def _loops(form: Form, label: Form, end: Form, results: int) -> tuple[tuple[AffineMap, ...], tuple[str, ...]] | None:
    """The maps and iterators of a generic, or None if they do not match its operands and its body."""
    maps, iterators = indexing_maps(form), tuple(words(form.attributes.get("iterator_types", ())))
    outputs = len(form.operand_slots) - form.input_count
    if maps is None or len(maps) != len(form.operand_slots) or not all(label.argument_types):
        return None
    if form.spec.subscripts == "*" and maps:
        iterators = ("parallel",) * maps[0].rank
    if end.role is not Role.YIELD or len(end.operand_slots) != outputs or results not in (0, outputs):
        return None
    return (maps, iterators) if all(indexing.rank == len(iterators) for indexing in maps) else None


def maps_of(op: Operation) -> tuple[AffineMap, ...] | None:
    return indexing_maps(op.form)


@lru_cache(maxsize=4096)
def indexing_maps(form: Form) -> tuple[AffineMap, ...] | None:
    """The maps that a structured op states, or that its name implies."""
    if (items := map_items(form)) is not None:
        maps = tuple(found for item in items if (found := read_affine_map(item)))
        return maps if len(maps) == len(items) else None
    subscripts = form.spec.subscripts
    if subscripts == "*":
        ranks = [len(type_.shape or ()) if isinstance(type_, Shaped) else 0 for type_ in form.operand_types]
        return tuple(projection(max(ranks), range(rank)) for rank in ranks)
    if not subscripts:
        return None
    loops = sorted(set(subscripts) - {",", *_WINDOWS})
    return tuple(
        AffineMap(len(loops), tuple(_subscript(letter, loops, form) for letter in operand))
        for operand in subscripts.split(",")
    )


def _subscript(letter: str, loops: list[str], form: Form) -> Linear | None:
    factors: dict[str, int | None] = {letter: 1}
    if letter in _WINDOWS:
        axis = list(_WINDOWS).index(letter)
        factors = dict(zip(_WINDOWS[letter], (_step(form, key, axis) for key in ("strides", "dilations")), strict=True))
    return Linear(tuple(factors.get(loop, 0) for loop in loops), 0)


def _step(form: Form, key: str, axis: int) -> int | None:
    if not (value := form.attributes.get(key)):
        return 1
    steps = dense_integers(value[0])
    return steps[min(axis, len(steps) - 1)] if steps else None
