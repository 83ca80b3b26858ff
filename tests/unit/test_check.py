"""The check after each pass stops what a broken rule does."""

import pytest

import castopt
from castopt.ir.spec import Role
from castopt.ir.types import Scalar
from castopt.pipeline import Step
from castopt.registry import Pass
from castopt.rewrite.rule import Rule

PROGRAM = """
func.func @f(%x: i8, %p: i1, %t: tensor<4xi8>) -> i32 {
  %wide = arith.extsi %x : i8 to i32
  %chosen = scf.if %p -> i32 {
    %late = arith.constant 7 : i32
    %inner = arith.addi %wide, %late : i32
    scf.yield %inner : i32
  } else {
    %other = arith.muli %wide, %wide : i32
    scf.yield %other : i32
  }
  %late = arith.subi %wide, %chosen : i32
  %turned = tosa.reverse %t {axis = 0 : i32} : (tensor<4xi8>) -> tensor<4xi8>
  %empty = tensor.empty() : tensor<4xi8>
  "test.use"(%empty) : (tensor<4xi8>) -> ()
  %spare = tensor.empty() : tensor<4xi8>
  npu.use %spare
  cf.cond_br %p, ^left, ^right
^left:
  %of_left = arith.xori %wide, %wide : i32
  return %of_left : i32
^right:
  %of_right = arith.andi %wide, %wide : i32
  return %of_right : i32
}
"""


def retype(rewriter, value, scalar):
    rewriter.set_type(value, value.type.with_scalar(Scalar(scalar)))


def erases_a_used_op(rewriter, values):
    rewriter.erase(values["%chosen"].op)


def uses_a_later_value(rewriter, values):
    rewriter.set_operand(values["%other"].op, 0, values["%late"])


def uses_a_value_of_another_region(rewriter, values):
    rewriter.set_operand(values["%other"].op, 0, values["%inner"])


def uses_a_value_of_another_branch(rewriter, values):
    rewriter.set_operand(values["%of_right"].op, 0, values["%of_left"])


def uses_a_name_that_an_inner_region_has(rewriter, values):
    values["%wide"].name = "%late"
    rewriter.update_types(values["%inner"].op)


def retypes_one_end_of_an_edge(rewriter, values):
    rewriter.set_operand(values["%other"].op.next, 0, values["%x"])


def retypes_an_operand_of_an_unknown_op(rewriter, values):
    retype(rewriter, values["%spare"], "i16")


def retypes_one_operand_of_two(rewriter, values):
    rewriter.set_operand(values["%of_left"].op, 1, values["%x"])


def gives_a_type_not_taken(rewriter, values):
    retype(rewriter, values["%turned"], "f64")


def changes_what_a_function_returns(rewriter, values):
    rewriter.set_operand(values["%of_left"].op.next, 0, values["%x"])


FAULTS = {
    erases_a_used_op: "uses %chosen, which is erased",
    uses_a_later_value: "uses %late where that name does not stand for it",
    uses_a_value_of_another_region: "uses %inner where that name does not stand for it",
    uses_a_value_of_another_branch: "uses %of_left where that name does not stand for it",
    uses_a_name_that_an_inner_region_has: "uses %late where that name does not stand for it",
    retypes_one_end_of_an_edge: "'scf.if' forwards i8 as i32",
    retypes_an_operand_of_an_unknown_op: "'npu.use' does not state the new type of %spare",
    retypes_one_operand_of_two: "states i8 for %of_left",
    gives_a_type_not_taken: "'tosa.reverse' does not take f64",
    changes_what_a_function_returns: "gives i8, but its function returns i32",
}


GUARDED = """
#sparse = #sparse_tensor.encoding<{map = (d0) -> (d0 : compressed), implicitVal = 0.0 : f32}>
func.func @g(%x: f32, %k: i32, %n: index, %m: memref<8xf32>, %small: tensor<4xf8E5M2>, %bits: tensor<4xi8>) -> i32 {
  %kept = arith.truncf %x {castopt.keep} : f32 to f16
  %back = arith.extf %kept : f16 to f32
  %sum = arith.addf %back, %back : f32
  %idle = arith.fptosi %x {castopt.keep} : f32 to i32
  affine.for %i = 0 to 8 {
    %inner = arith.index_cast %k : i32 to index
    %least = arith.minsi %n, %n : index
    %loaded = affine.load %m[%i + symbol(%least)] : memref<8xf32>
    affine.store %loaded, %m[%n] : memref<8xf32>
  }
  %sparse = tensor.empty() : tensor<8xf32, #sparse>
  %buffer = memref.alloca() : memref<4xf32>
  %mapped = memref.alloca()[%n] : memref<4xf32, affine_map<(d0)[s0] -> (d0)>>
  %single = stablehlo.convert %small : (tensor<4xf8E5M2>) -> tensor<4xf32>
  %half = stablehlo.convert %single : (tensor<4xf32>) -> tensor<4xf16>
  %nibbles = stablehlo.convert %bits : (tensor<4xi8>) -> tensor<4xi4>
  %part = stablehlo.slice %bits [1:3] : (tensor<4xi8>) -> tensor<2xi8>
  %pair:2 = "test.two"() : () -> (i32, i32)
  %plain = arith.addi %k, %k : i32
  llvm.switch %k : i32, ^join(%k : i32) [1: ^join(%plain : i32)]
^join(%joined: i32):
  return %joined : i32
}
"""


def skips_a_protected_cast(rewriter, values):
    rewriter.replace(values["%back"].op, [values["%x"]])


def erases_a_protected_cast(rewriter, values):
    rewriter.erase(values["%idle"].op)


def retypes_a_protected_cast(rewriter, values):
    retype(rewriter, values["%idle"], "i16")


def makes_a_symbol_of_a_cast_in_a_loop(rewriter, values):
    rewriter.set_operand(values["%least"].op, 0, values["%inner"])


def makes_a_dimension_of_a_cast_in_a_loop(rewriter, values):
    rewriter.set_operand(values["%loaded"].op.next, 2, values["%inner"])


def keeps_an_encoding_for_another_element_type(rewriter, values):
    retype(rewriter, values["%sparse"], "f16")


def gives_an_allocation_a_layout_with_a_symbol(rewriter, values):
    rewriter.set_type(values["%buffer"], values["%mapped"].type)


def gives_a_switch_one_of_several_results(rewriter, values):
    switch = values["%plain"].op.next
    switch.set_operand(2, values["%pair#1"])  # past the rewriter, which would name the results apart
    rewriter.update_types(switch)


def writes_a_cast_that_the_target_lacks(rewriter, values):
    rewriter.set_operand(values["%half"].op, 0, values["%small"])


def gives_an_op_a_type_that_the_target_lacks(rewriter, values):
    rewriter.set_operand(values["%part"].op, 0, values["%nibbles"])
    retype(rewriter, values["%part"], "i4")


FAULTS_IN_GUARDED = {
    skips_a_protected_cast: "a use skips 'arith.truncf', which castopt.keep protects",
    erases_a_protected_cast: "'arith.fptosi' is erased, though castopt.keep protects it",
    retypes_a_protected_cast: "'arith.fptosi' is changed, though castopt.keep protects it",
    makes_a_symbol_of_a_cast_in_a_loop: "'affine.load' depends on %inner, which is no affine symbol",
    makes_a_dimension_of_a_cast_in_a_loop: "'affine.store' depends on %inner, which is no affine symbol",
    keeps_an_encoding_for_another_element_type: "is one for f32",
    gives_an_allocation_a_layout_with_a_symbol: "'memref.alloca' has no operands for the symbols",
    gives_a_switch_one_of_several_results: "MLIR cannot read %pair#1 in 'llvm.switch'",
    writes_a_cast_that_the_target_lacks: "iree does not run 'stablehlo.convert' from f8E5M2 to f16",
    gives_an_op_a_type_that_the_target_lacks: "iree does not run 'stablehlo.slice' on i4",
}


def run_once(edit, program=PROGRAM, **options):
    run = castopt.parse(program)._run
    ops = run.module.ops()
    values = {value.name: value for op in ops for value in (*op.operands, *op.results)}
    edits = [edit]

    def apply(_, rewriter):
        if edits:
            edits.pop()(rewriter, values)

    rule = Rule("broken", "", (Role.CAST,), apply, True, None)
    return run.apply(Step(Pass("test", "", (lambda: [rule],)), options))


@pytest.mark.parametrize("edit", FAULTS | FAULTS_IN_GUARDED, ids=lambda edit: edit.__name__)
def test_a_broken_rule_is_stopped(edit):
    with pytest.raises(castopt.InputError) as stopped:
        run_once(edit, PROGRAM if edit in FAULTS else GUARDED)
    message = stopped.value.diagnostic.message
    assert message.startswith("internal error: the rule broken made invalid IR")
    assert (FAULTS | FAULTS_IN_GUARDED)[edit] in message


def test_a_valid_edit_is_let_through():
    assert run_once(lambda rewriter, values: rewriter.set_operand(values["%of_left"].op, 0, values["%chosen"])).changed


def test_a_protected_op_may_be_given_another_operand():
    assert run_once(
        lambda rewriter, values: rewriter.set_operand(values["%idle"].op, 0, values["%sum"]), GUARDED
    ).changed


@pytest.mark.parametrize("edit", [writes_a_cast_that_the_target_lacks, gives_an_op_a_type_that_the_target_lacks])
def test_the_target_any_lacks_nothing(edit):
    assert run_once(edit, GUARDED, target="any").changed
