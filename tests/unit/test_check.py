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
  %blank = tensor.empty() : tensor<4xi8>
  "test.use"(%blank) : (tensor<4xi8>) -> ()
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
    rewriter.restate(values["%inner"].op)


def retypes_one_end_of_a_transfer(rewriter, values):
    rewriter.set_operand(values["%other"].op.next, 0, values["%x"])


def retypes_an_operand_of_an_unknown_op(rewriter, values):
    retype(rewriter, values["%spare"], "i16")


def retypes_one_operand_of_two(rewriter, values):
    rewriter.set_operand(values["%of_left"].op, 1, values["%x"])


def leaves_the_row(rewriter, values):
    retype(rewriter, values["%turned"], "f64")


def changes_what_a_function_returns(rewriter, values):
    rewriter.set_operand(values["%of_left"].op.next, 0, values["%x"])


FAULTS = {
    erases_a_used_op: "uses %chosen, which is erased",
    uses_a_later_value: "uses %late where that name does not stand for it",
    uses_a_value_of_another_region: "uses %inner where that name does not stand for it",
    uses_a_value_of_another_branch: "uses %of_left where that name does not stand for it",
    uses_a_name_that_an_inner_region_has: "uses %late where that name does not stand for it",
    retypes_one_end_of_a_transfer: "'scf.if' hands i8 on as i32",
    retypes_an_operand_of_an_unknown_op: "'npu.use' does not state the new type of %spare",
    retypes_one_operand_of_two: "states i8 for %of_left",
    leaves_the_row: "'tosa.reverse' does not take f64",
    changes_what_a_function_returns: "gives i8, but its function returns i32",
}


def run_once(edit):
    run = castopt.parse(PROGRAM)._run
    ops = run.module.ops()
    values = {value.name: value for op in ops for value in (*op.operands, *op.results)}
    edits = [edit]

    def apply(_, rewriter):
        if edits:
            edits.pop()(rewriter, values)

    rule = Rule("broken", "", (Role.CAST,), apply, True, None)
    return run.apply(Step(Pass("test", "", (lambda: [rule],)), {}))


@pytest.mark.parametrize("edit", FAULTS, ids=lambda edit: edit.__name__)
def test_a_broken_rule_is_stopped(edit):
    with pytest.raises(castopt.InputError) as stopped:
        run_once(edit)
    message = stopped.value.diagnostic.message
    assert message.startswith("internal error: the rule broken made invalid IR")
    assert FAULTS[edit] in message


def test_a_valid_edit_is_let_through():
    assert run_once(lambda rewriter, values: rewriter.set_operand(values["%of_left"].op, 0, values["%chosen"])).changed
