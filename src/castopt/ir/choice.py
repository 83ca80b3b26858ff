"""An integer enum whose members are plain class attributes.

On Python 3.11, reading a member of an `enum.IntEnum` takes six times as long, and the rules do little else.
"""

from typing import TYPE_CHECKING

__all__ = ["Choice", "auto"]

if TYPE_CHECKING:
    from enum import IntEnum as Choice
    from enum import auto
else:
    auto = object

    class Choice(int):
        def __init_subclass__(cls) -> None:
            names = [name for name in vars(cls) if name.isupper()]
            for number, name in enumerate(names, start=1):
                member = cls(number) if type(vars(cls)[name]) is object else cls(vars(cls)[name])
                member.name = name
                setattr(cls, name, member)

        def __repr__(self) -> str:
            return f"{type(self).__name__}.{self.name}"

        def __reduce__(self) -> tuple[object, ...]:
            return getattr, (type(self), self.name)  # so that `is` still holds in another process
