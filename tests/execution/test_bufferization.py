"""A loop that bufferized before a pass still does: what it yields is written into the tensor that it carries."""

import subprocess

import pytest

import castopt

pytestmark = pytest.mark.needs("mlir-opt-22")

NARROW, WIDE = "tensor<4xbf16>", "tensor<4xf32>"


def cast(name, source, destination, is_widening=False):
    op, before, after = ("extf", "bf16", "f32") if is_widening else ("truncf", "f32", "bf16")
    return f"""{name} = linalg.generic {{indexing_maps = [#id, #id], iterator_types = ["parallel"]}}
        ins({source} : tensor<4x{before}>) outs({destination} : tensor<4x{after}>) {{
      ^bb0(%in: {before}, %out: {after}):
        %cast = arith.{op} %in : {before} to {after}
        linalg.yield %cast : {after}
      }} -> tensor<4x{after}>
    """


STEP = cast("%w", "%h", "%e", True) + f"%s = linalg.add ins(%w, %x : {WIDE}, {WIDE}) outs(%e : {WIDE}) -> {WIDE}\n"
BODIES = {
    "narrowing into the carried tensor": STEP + cast("%t", "%s", "%h"),
    "through a fill": STEP
    + f"%f = linalg.fill ins(%zero : bf16) outs(%h : {NARROW}) -> {NARROW}\n"
    + cast("%t", "%s", "%f"),
    "a narrowing that repeats another": STEP
    + cast("%other", "%s", "%n")
    + f"bufferization.materialize_in_destination %other in writable %log : ({NARROW}, memref<4xbf16>) -> ()\n"
    + cast("%t", "%s", "%h"),
    "a narrow op in place": STEP
    + cast("%u", "%s", "%h")
    + f"%t = linalg.exp ins(%u : {NARROW}) outs(%u : {NARROW}) -> {NARROW}\n",
    "an inner loop": f"%t = scf.for %j = %c0 to %count step %c1 iter_args(%g = %h) -> ({NARROW}) {{\n"
    + (STEP + cast("%u", "%s", "%g")).replace("%h", "%g")
    + f"scf.yield %u : {NARROW}\n}}\n",
}


def program(body):
    return f"""#id = affine_map<(d0) -> (d0)>
    func.func @f(%init: {NARROW}, %x: {WIDE}, %count: index, %log: memref<4xbf16>) -> {NARROW} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : bf16
      %r = scf.for %i = %c0 to %count step %c1 iter_args(%h = %init) -> ({NARROW}) {{
        %e = tensor.empty() : {WIDE}
        %n = tensor.empty() : {NARROW}
        {body}
        scf.yield %t : {NARROW}
      }}
      return %r : {NARROW}
    }}"""


def bufferize(text):
    command = ["mlir-opt-22", "--one-shot-bufferize=bufferize-function-boundaries"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False).stderr


@pytest.mark.parametrize("passes", ["remove-redundant-casts", "remove-redundant-casts{widen-ops=true}"])
@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_a_loop_still_bufferizes(body, passes):
    assert bufferize(program(body)) == ""
    assert bufferize(castopt.optimize(program(body), passes)) == ""


def test_the_loop_is_still_widened():
    text = castopt.optimize(program(BODIES["narrowing into the carried tensor"]), "remove-redundant-casts")
    assert f"scf.yield %t : {WIDE}" in text
