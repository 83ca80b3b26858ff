"""The width of index that a module's data layout states."""

import re
from functools import lru_cache

from castopt.ir.core import Operation
from castopt.ir.form import Form

_ENTRY = re.compile(r"[<,]\s*index\s*[=,]\s*([1-9]\d?)\b")


def stated_index_width(op: Operation) -> int | None:
    """By the nearest op around this one that states any."""
    around = op.fence.op
    while around is not None:
        if (width := _width_in(around.form)) is not None:
            return width
        around = around.fence.op
    return None


@lru_cache(maxsize=4096)
def _width_in(form: Form) -> int | None:
    for item in (value[0].resolved() for value in form.attributes.values() if value):
        if item.name == "#dlti.dl_spec":
            texts = (item.text, *(part.resolved().text for part in item.children))
            return next((int(entry[1]) for entry in map(_ENTRY.search, texts) if entry), None)
    return None
