"""Types. Two are equal when they mean the same, however each is spelt."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

Size = int | None  # None is dynamic
Shape = tuple[Size, ...]


class Type:
    """A type that castopt does not look into, and the base of the others."""

    __slots__ = ("key", "text")

    def __init__(self, text: str, key: Hashable) -> None:
        self.text = text
        self.key = key

    @property
    def scalar(self) -> Type:
        """The innermost element type."""
        return self

    def with_scalar(self, scalar: Type) -> Type:
        return scalar

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Type) and self.key == other.key)

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return self.text


class Scalar(Type):
    """A builtin integer, float or index type."""

    __slots__ = ("name",)

    def __init__(self, name: str, text: str | None = None) -> None:
        super().__init__(text or name, name)
        self.name = name


class Pointer(Type):
    """An LLVM pointer."""

    __slots__ = ("space",)

    def __init__(self, text: str, space: str) -> None:
        super().__init__(text, ("pointer", space))
        self.space = space


class Layout(NamedTuple):
    """Where the elements of a buffer lie, counted in elements."""

    strides: Shape
    offset: Size


class Container(NamedTuple):
    """Everything in a shaped type except its element type."""

    kind: str  # tensor, memref, vector, !torch.vtensor, !migraphx.shaped or !llvm.array
    shape: Shape | None  # None is unranked
    opening: str  # the text before the element type
    closing: str  # the text after it
    detail: Hashable = None  # an encoding, an explicit layout, or the scalable dimensions
    layout: Layout | None = None  # of a ranked, strided memref
    space: str = ""  # the memory space, the same however it is spelt
    space_text: str = ""
    named_element: str = ""  # the element type, if the tensor's encoding names it too


class Shaped(Type):
    """A tensor, buffer or vector."""

    __slots__ = ("container", "element", "kind", "shape")

    def __init__(self, container: Container, element: Type, text: str | None = None) -> None:
        key = (container.kind, container.shape, container.detail, container.space, element.key)
        super().__init__(text or container.opening + element.text + container.closing, key)
        self.container = container
        self.element = element
        self.kind = container.kind
        self.shape = container.shape

    @property
    def scalar(self) -> Type:
        return self.element.scalar

    def with_scalar(self, scalar: Type) -> Type:
        return self if scalar == self.scalar else Shaped(self.container, self.element.with_scalar(scalar))

    @property
    def is_static(self) -> bool:
        return self.shape is not None and None not in self.shape


INDEX = Scalar("index")
BOOL = Scalar("i1")
GPU_TOKEN = Type("!gpu.async.token", ("!gpu.async.token", None))


def kind_of(type_: Type | None) -> str:
    """Returns `tensor`, `vector` and so on, or an empty string for a type that is not shaped."""
    return type_.kind if isinstance(type_, Shaped) else ""


def rank_of(type_: Type | None) -> int | None:
    return len(type_.shape) if isinstance(type_, Shaped) and type_.shape is not None else None


def is_memref(type_: Type | None) -> bool:
    return isinstance(type_, Shaped) and type_.kind == "memref"


def is_tensor(type_: Type | None) -> bool:
    return isinstance(type_, Shaped) and type_.kind == "tensor"


def is_buffer(type_: Type | None) -> bool:
    """Whether a value of this type refers to memory instead of holding elements."""
    return type_.kind == "memref" if isinstance(type_, Shaped) else isinstance(type_, Pointer)


def is_quantized(type_: Type | None) -> bool:
    """Whether its elements are of the quant dialect."""
    key = type_.scalar.key if type_ else None
    return isinstance(key, tuple) and str(key[0]).startswith("!quant.")


def is_none_type(type_: Type | None) -> bool:
    """Whether an operand of this type stands for one that is left out."""
    return type_ is not None and type_.text in ("none", "!torch.none")


def is_truth_value(type_: Type | None) -> bool:
    """Whether it is one boolean, alone or in a tensor."""
    if isinstance(type_, Shaped):
        return type_.element == BOOL and set(type_.shape or ()) <= {1}
    return type_ is not None and (type_ == BOOL or type_.text == "!torch.bool")


def differ_only_in_elements(first: Type, second: Type) -> bool:
    while isinstance(first, Shaped) and isinstance(second, Shaped):
        one, other = first.container, second.container
        if (one.kind, one.shape, one.detail, one.space) != (other.kind, other.shape, other.detail, other.space):
            return False
        if one.named_element or other.named_element:
            return False
        first, second = first.element, second.element
    return not isinstance(first, Shaped) and not isinstance(second, Shaped)


def surely_differ(first: Type, second: Type) -> bool:
    """Whether two types differ for certain. Types that may be two spellings of one type do not."""
    if first is second:
        return False
    while isinstance(first, Shaped) and isinstance(second, Shaped):
        if (first.kind, first.shape) != (second.kind, second.shape):
            return True
        layouts = first.container.layout, second.container.layout
        if (None not in layouts and layouts[0] != layouts[1]) or has_symbols(first) != has_symbols(second):
            return True
        first, second = first.element, second.element
    known = Scalar | Shaped | Pointer
    return isinstance(first, known) and isinstance(second, known) and first != second


def dimensions_text(shape: Shape) -> str:
    return "".join(f"{size_text(size)}x" for size in shape)


def size_text(size: Size) -> str:
    return "?" if size is None else str(size)


def has_symbols(buffer: Shaped) -> bool:
    """Whether a buffer's layout is a map with symbols, for each of which an allocation needs an operand."""
    detail = buffer.container.detail
    return isinstance(detail, tuple) and any(
        isinstance(part, tuple) and part[:1] == ("[",) and part[1] for part in detail
    )


def is_tied_to_its_element(type_: Type | None) -> bool:
    """Whether the encoding names the element type, as a sparse one does with `implicitVal = 0.0 : f32`."""
    return isinstance(type_, Shaped) and bool(type_.container.named_element)
