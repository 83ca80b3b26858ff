"""XLA's MHLO, from which StableHLO took its ops and their syntax."""

from castopt.dialects import stablehlo
from castopt.dialects.rows import FUNCTIONAL, SAME, others, views
from castopt.ir.spec import OpSpec, Role, Trait

TAKES = stablehlo.TAKES

_OLDER_CAST = "( % ) attrs : ( type(0) ) -> type(r0)"


def _renamed(row: OpSpec) -> OpSpec:
    name, when = (text.replace("stablehlo.", "mhlo.") for text in (row.name, row.when))
    return row._replace(
        name=name, when=when, syntax=(*row.syntax, _OLDER_CAST) if row.role is Role.CAST else row.syntax
    )


ROWS = [
    *map(_renamed, stablehlo.ROWS),
    *others("mhlo: bitcast", FUNCTIONAL, Trait.READS_BITS),
    *views("mhlo: copy", (FUNCTIONAL, SAME)),
]
