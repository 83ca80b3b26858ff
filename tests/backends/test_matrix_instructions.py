"""Whatever a pass makes of a matrix instruction, the chip that had the old one has the new one."""

import pytest

import castopt
from benchmarks.assembly import assembly

pytestmark = pytest.mark.needs("mlir-opt-22")

PASSES = ("remove-redundant-casts", "promote-floats{ops=all}", "demote-floats{ops=all}", "demote-floats{to=f32}")
WMMA = "amdgpu.wmma 16x16x{} %a * %b + %c : $A, $B, $C"
MFMA = "amdgpu.mfma 16x16x4 %a * %b + %c blgp = none : $A, $B, $C"
MMA = "nvgpu.mma.sync(%a, %b, %c) {{mmaShape = [{}]{}}} : ($A, $B, $C) -> $C"
# Each has the types of its inputs and its accumulator, and whether that accumulator can become f32.
INSTRUCTIONS = [
    ("gfx1100", WMMA.format(16), "16xf16 16xf16 16xf16", False),
    ("gfx1200", WMMA.format(16), "8xbf16 8xbf16 8xbf16", True),
    ("gfx1250", WMMA.format(32), "16xf16 16xf16 8xf16", True),
    ("gfx1250", WMMA.format(4), "2xf32 2xf32 8xf32", False),
    ("gfx942", MFMA, "f64 f64 4xf64", False),
    ("sm_80", MMA.format("16, 8, 16", ""), "4x2xf16 2x2xf16 2x2xf16", True),
    ("sm_80", MMA.format("16, 8, 8", ", tf32Enabled"), "4x1xf32 2x1xf32 2x2xf32", False),
]


def kernel(instruction, types):
    a, b, c = (f"vector<{type_}>" if "x" in type_ else type_ for type_ in types.split())
    wide = c.replace("bf16", "f32").replace("f16", "f32")
    widening = f"arith.extf %d : {c} to {wide}" if wide != c else f"arith.negf %d : {c}"
    return f"""gpu.module @m {{
      gpu.func @k(%A: memref<{a}>, %B: memref<{b}>, %out: memref<{wide}>) kernel {{
        %a = memref.load %A[] : memref<{a}>
        %b = memref.load %B[] : memref<{b}>
        %c = arith.constant dense<0.0> : {c}
        %d = {instruction.replace("$A", a).replace("$B", b).replace("$C", c)}
        %w = {widening}
        memref.store %w, %out[] : memref<{wide}>
        gpu.return
      }}
    }}"""


@pytest.mark.long
@pytest.mark.parametrize(("chip", "instruction", "types", "is_widened"), INSTRUCTIONS)
def test_the_output_compiles(chip, instruction, types, is_widened):
    given = kernel(instruction, types)
    outputs = [castopt.optimize(given, passes) for passes in PASSES]
    assert (outputs[0].count("arith.extf") < given.count("arith.extf")) == is_widened
    for output in set(outputs):
        code = assembly(output, "nvvm" if chip.startswith("sm") else "rocdl", chip)
        assert "mma" in code or "v_mfma" in code
