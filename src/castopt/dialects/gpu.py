"""The gpu dialect."""

from castopt.dialects.rows import ANYTHING, control, function, pure, rows
from castopt.ir.spec import Role, Trait

ROWS = [
    *function("gpu"),
    *control("gpu: launch=launch", ANYTHING, Trait.ASSIGNS, Trait.DECLARES, Trait.THREADS),
    *pure("gpu: thread_id=id block_id=id cluster_id=id cluster_block_id=id lane_id=id subgroup_id=id", "..."),
    *pure("gpu: block_dim=id-count grid_dim=id-count subgroup_size=id-count num_subgroups=id-count", "..."),
    *rows("gpu: module", Role.OTHER, ANYTHING, Trait.SYMBOL_TABLE),
    *rows("gpu: terminator barrier", Role.OTHER, ANYTHING),
]
