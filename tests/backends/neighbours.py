"""Ops beside a bf16 dot in which XLA finds a transpose. Run this file to print the programs as JSON.

Only that child process imports jax, whose threads would make it unsafe for the tests to fork.
"""

import json


def convolved(images, filters):
    import jax

    return jax.lax.conv(images, filters, (1,), "SAME")


def called(function):
    import jax

    return jax.jit(function)


def indices(numbers):
    return abs(numbers).astype("int32")


A, B = (16, 32), (32, 24)
# Each function takes `dot`, which gives f32, and bf16 arrays of the shapes that follow it.
NEIGHBOURS = {
    "times one, then transposed": (lambda dot, a, b: (dot(a, b) * 1).T, A, B),
    "transposed by the caller": (lambda dot, a, b: called(dot)(a, b).T, A, B),
    "transposed by a callee": (lambda dot, a, b: called(lambda x: x.T)(dot(a, b)), A, B),
    "into a contraction": (lambda dot, a, b, c: dot(c.astype("float32"), dot(a, b), axis=1), A, B, (4, 8, 24)),
    "into a scatter": (lambda dot, a, b, c, i: c.astype("float32").at[:, indices(i)].set(dot(a, b)), A, B, A, (24,)),
    "into a running sum": (lambda dot, a, b: dot(a, b).cumsum(0), (160, 32), B),
    "into a convolution": (
        lambda dot, a, b, c: convolved(dot(a, b), c.astype("float32")),
        (2, *A),
        (2, *B),
        (8, 16, 3),
    ),
    "from a gather of columns": (lambda dot, a, b, i: dot(a[:, indices(i)], b), (16, 50), B, (32,)),
    "from a convolution": (lambda dot, a, b, c: dot(convolved(a, c), b), (2, 8, 32), (2, *B), (16, 8, 3)),
    "from a running sum": (lambda dot, a, b: dot(a.cumsum(0), b), (160, 32), B),
    "from a maximum of a transpose": (lambda dot, a, b: dot(a.T.max(1), b), (32, 4, 16), B),
    "from a transpose with a bias": (lambda dot, a, b, c: dot((a.T + c)[None], b), (32, 16), B, (32,)),
    "from the caller's transpose": (lambda dot, a, b: called(dot)(a.T[None], b), (32, 16), B),
}


def exported(function, shapes):
    import jax

    def dot(left, right, axis=-2):
        batch = (0,) if right.ndim == 3 else ()
        dimensions = ((left.ndim - 1,), (axis % right.ndim,)), (batch, batch)
        return jax.lax.dot_general(left, right, dimensions).astype("float32")

    arguments = [jax.ShapeDtypeStruct(shape, "bfloat16") for shape in shapes]
    return jax.jit(lambda *arrays: function(dot, *arrays)).lower(*arguments).as_text()


if __name__ == "__main__":
    programs = {name: exported(function, shapes) for name, (function, *shapes) in NEIGHBOURS.items()}
    print(json.dumps(programs))
