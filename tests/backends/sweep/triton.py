"""The probes of Triton: `tt.fp_to_fp`, and arith's casts as they are in a kernel."""

import re

import numpy as np

from tests.backends.sweep import values
from tests.backends.sweep.probes import COMMON_F8, FLOATS, INTEGERS, Operand, Probe, Suite, cast
from tests.backends.sweep.upstream import arith_cast_probes

LANES = 128
_VIEWS = """%square = tt.reshape %x : $X -> tensor<8x16x$T>
  %transposed = tt.trans %square {order = array<i32: 1, 0>} : tensor<8x16x$T> -> tensor<16x8x$T>
  %r = tt.reshape %transposed : tensor<16x8x$T> -> $R"""

# The cell of an 8-bit float with itself says whether all its values come back from a wider type.
_TRIP = "%wide = tt.fp_to_fp %x : $X -> <WIDE>\n%r = tt.fp_to_fp %wide, rounding = rtne : <WIDE> -> $R"


class Triton(Suite):
    types = (*INTEGERS, *FLOATS, *COMMON_F8)
    backends = ("sm_90", "gfx942", "gfx90a")

    def rows(self, backend):
        """gfx90a converts 8-bit floats in software, so its code can be run on a CPU. It is there for that alone."""
        floats, ordinary = (*FLOATS, *COMMON_F8), (*INTEGERS, *FLOATS)
        own = {
            f"tt.fp_to_fp {source}": [target for target in floats if target != source or source in COMMON_F8]
            for source in floats
        }
        if backend == "gfx90a":
            return {row: [name for name in names if "f8" in row + name] for row, names in own.items()}
        of_arith = {f"cast {source}": [target for target in ordinary if target != source] for source in ordinary}
        return {**own, **of_arith, "view": COMMON_F8, "bitcast": COMMON_F8}

    def probes(self, row, column):
        family, _, source = row.partition(" ")
        if family == "cast":
            return arith_cast_probes(source, column)
        if family == "tt.fp_to_fp" and source == column:
            return [cast(_TRIP.replace("WIDE", wide), source, source, True, True) for wide in ("f16", "f32")]
        if family == "tt.fp_to_fp":
            rounding = ", rounding = rtne" if values.width(column) < values.width(source) else ""
            return [cast(f"%r = tt.fp_to_fp %x{rounding} : $X -> $R", source, column, True, True)]
        operand = Operand(np.zeros(LANES), column)
        if family == "bitcast":
            return [Probe("%r = tt.bitcast %x : $X -> $R", [operand], operand._replace(element="i8"))]
        return [Probe(_VIEWS, [operand], operand)]


def _with_types(probe, container):
    body = probe.text(lambda operand: container.format(operand.element))
    return re.sub(r"<([fi]\d+)>", lambda found: container.format(found[1]), body)


def _with_booleans_as_bytes(probe):
    """Triton loads and stores no i1."""
    (source,), result, body = probe.inputs, probe.result, probe.body
    if source.element == "i1":
        body = "%bit = arith.trunci %x : $X to <i1>\n" + body.replace("%x", "%bit").replace("$X", "<i1>")
        source = source._replace(element="i8")
    if result.element == "i1":
        body = body.replace("%r", "%bit").replace("$R", "<i1>") + "\n%r = arith.extui %bit : <i1> to $R"
        result = result._replace(element="i8")
    return Probe(body, [source], result)


def block_kernel(probe):
    """Reads a block of elements, and writes what the probe makes of it."""

    def pointers(name, element):
        block = f"tensor<{LANES}x!tt.ptr<{element}>>"
        return (
            f"%{name}_start = tt.splat %{name} : !tt.ptr<{element}> -> {block}\n"
            f"%{name}_each = tt.addptr %{name}_start, %lane : {block}, tensor<{LANES}xi32>"
        )

    probe = _with_booleans_as_bytes(probe)
    source, target = probe.inputs[0].element, probe.result.element
    return f"""tt.func public @kernel(%in: !tt.ptr<{source}>, %out: !tt.ptr<{target}>) {{
      %lane = tt.make_range {{start = 0 : i32, end = {LANES} : i32}} : tensor<{LANES}xi32>
      {pointers("in", source)}
      {pointers("out", target)}
      %x = tt.load %in_each : tensor<{LANES}x!tt.ptr<{source}>>
      {_with_types(probe, f"tensor<{LANES}x{{}}>")}
      tt.store %out_each, %r : tensor<{LANES}x!tt.ptr<{target}>>
      tt.return
    }}"""


def scalar_kernel(probe):
    source, target = probe.inputs[0].element, probe.result.element
    return f"""tt.func public @kernel(%in: !tt.ptr<{source}>, %out: !tt.ptr<{target}>) {{
      %x = tt.load %in : !tt.ptr<{source}>
      {_with_types(probe, "{}")}
      tt.store %out, %r : !tt.ptr<{target}>
      tt.return
    }}"""
