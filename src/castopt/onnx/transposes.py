"""Finds the transposes on which onnxruntime would crash as it loads a model.

Its optimizer moves a cast ahead of a transpose, in order to fuse that into a MatMul. If the transpose moves the batch
dimension and the MatMul's operands differ in rank, it then gives up and leaves a broken node. The cast may be one that
it added itself, so any 16-bit model is at risk, such as an LSTM with `batch_first` before a linear layer. This was
seen with onnxruntime 1.32 on x86-64.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from onnx import NodeProto

from castopt.dialects.dimensions import shape_of
from castopt.ir.core import Operation, Value

_SEEN_THROUGH = ("onnx.Cast", "onnx.CastLike", "onnx.Identity", "onnx.Dropout")


def must_stay_apart(node: NodeProto, op: Operation) -> bool:
    """Whether this is such a transpose, so that another node must stand between it and its users."""
    if op.name != "onnx.Transpose" or op.result.known_type.scalar.text == "f32":
        return False
    order = next((attribute.ints for attribute in node.attribute if attribute.name == "perm"), ())
    return _moves_batch(order) and not all(map(_has_one_rank, _products_of(op.result)))


def _moves_batch(order: Sequence[int]) -> bool:
    return len(order) > 2 and order[0] == 1 and 0 in order[-2:]


def _products_of(value: Value) -> Iterator[Operation]:
    for user in value.users():
        if user.name == "onnx.MatMul":
            yield user
        elif user.name in _SEEN_THROUGH and user.operands[0] is value:
            yield from _products_of(user.result)


def _has_one_rank(product: Operation) -> bool:
    left, right = (shape_of(value.type) for value in product.operands)
    return left is not None and right is not None and len(left) == len(right)
