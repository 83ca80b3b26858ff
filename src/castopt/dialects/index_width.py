"""The width of index that a module's data layout states."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from castopt.ir.core import Operation
from castopt.ir.form import Form
from castopt.ir.items import Item, integer

_WIDEST = 128


def stated_index_width(op: Operation) -> int | None:
    """The index width in the data layout of the nearest enclosing op that states one."""
    around = op.isolated_region.op
    while around is not None:
        if (width := _width_in(around.form)) is not None:
            return width
        around = around.isolated_region.op
    return None


@lru_cache(maxsize=4096)
def _width_in(form: Form) -> int | None:
    attributes = (value[0].resolved() for value in form.attributes.values() if value)
    entries = (entry for item in attributes if item.name == "#dlti.dl_spec" for entry in _entries(item))
    widths = (_number(entry[2]) for entry in entries if len(entry) > 2 and entry[0].resolved().head == "index")
    return next((width for width in widths if width and 0 < width <= _WIDEST), None)


def _entries(layout: Item) -> Iterator[Sequence[Item]]:
    """Yields a key, a separator and a value for each `key = value` or `#dlti.dl_entry<key, value>`."""
    for entry in filter(None, layout.entries()):
        first = entry[0].resolved()
        yield first.children if first.name == "#dlti.dl_entry" else entry


def _number(item: Item) -> int | None:
    item = item.resolved()
    return integer(item.phrase.aliases.definition(item.head) or [item])
