"""The files that the speed benchmark reads. Each function returns MLIR text, or writes it if it is large."""

import random
import re
from pathlib import Path

MODELS = Path(__file__).parent / "models"


def repeated_model(name, copies):
    """A two-layer model many times over, each copy with a function, globals and weights of its own."""
    text = (MODELS / f"{name}.mlir").read_text()
    aliases, body, weights = re.fullmatch(
        r"(.*?)module \{\n(.*)\n\}\n+\{-#.*?builtin: \{\n(.*?)\n *\}.*", text, re.S
    ).groups()

    def copied(part, joint):
        return joint.join(re.sub(r"(@|torch_tensor)", rf"\1c{copy}_", part) for copy in range(copies))

    resources = "{-#\ndialect_resources: {\nbuiltin: {\n" + copied(weights, ",\n") + "\n}\n}\n#-}\n"
    return aliases + "module {\n" + copied(body, "\n") + "\n}\n" + resources


def _function(lines, name="f"):
    return f"func.func @{name}(%v0: f16, %x: f32, %i: index, %p: i1) {{\n" + "\n".join(lines) + "\nreturn\n}\n"


def _link(n, source):
    return (
        f"%w{n} = arith.extf {source} : f16 to f32\n%n{n} = arith.truncf %w{n} : f32 to f16\n"
        f"%v{n + 1} = arith.addf %n{n}, %v0 : f16"
    )


def chain(ops):
    return _function(_link(n, f"%v{n}") for n in range(ops // 3))


def views(ops):
    start = "%t = vector.broadcast %x : f32 to vector<2xf32>\n%u0 = arith.truncf %t : vector<2xf32> to vector<2xf16>"
    view = (
        "%u{1} = vector.transpose %u{0}, [0] : vector<2xf16> to vector<2xf16>\n"
        "%w{0} = arith.extf %u{1} : vector<2xf16> to vector<2xf32>"
    )
    return _function([start, *(view.format(n, n + 1) for n in range(ops // 2))])


def users(ops):
    return _function(_link(n, "%v0") for n in range(ops // 3))


def blocks(ops):
    steps = (f"{_link(n, f'%v{n}')}\ncf.cond_br %p, ^b{n}, ^end\n^b{n}:" for n in range(ops // 4))
    return _function([*steps, "cf.br ^end\n^end:"])


def functions(ops):
    return "".join(_function([_link(0, "%v0")], f"f{n}") for n in range(ops // 5))


def buffers(ops):
    step = (
        "%m{0} = memref.alloca() : memref<4xf16>\n%n{0} = arith.truncf %x{0} : f32 to f16\n"
        "memref.store %n{0}, %m{0}[%i] : memref<4xf16>\n%l{0} = memref.load %m{0}[%i] : memref<4xf16>\n"
        "%w{0} = arith.extf %l{0} : f16 to f32\n%x{1} = arith.mulf %w{0}, %x : f32"
    )
    return _function(["%x0 = arith.negf %x : f32", *(step.format(n, n + 1) for n in range(ops // 6))])


def one_busy_buffer(ops):
    """It is also read narrow, so each widening is forwarded instead."""
    step = (
        "%n{0} = arith.truncf %x{0} : f32 to f16\nmemref.store %n{0}, %m[%i] : memref<4xf16>\n"
        "%l{0} = memref.load %m[%i] : memref<4xf16>\n%w{0} = arith.extf %l{0} : f16 to f32\n"
        "%x{1} = arith.mulf %w{0}, %x : f32"
    )
    start = "%m = memref.alloca() : memref<4xf16>\n%x0 = arith.negf %x : f32"
    end = "%last = memref.load %m[%i] : memref<4xf16>\n%twice = arith.addf %last, %last : f16"
    return _function([start, *(step.format(n, n + 1) for n in range(ops // 5)), end])


def write_weights(path, source, cast, target):
    """200 MB of text: 50 resources, each with one cast."""
    generator, count = random.Random(0), 2_000_000 // {"f16": 2, "f32": 4}[source]
    old, new = (f"tensor<{count}x{element}>" for element in (source, target))
    with path.open("w") as out:
        for n in range(50):
            out.write(f"func.func @f{n}() -> {new} {{\n%w = arith.constant dense_resource<w{n}> : {old}\n")
            out.write(f"%c = arith.{cast} %w : {old} to {new}\nreturn %c : {new}\n}}\n")
        out.write("{-#\ndialect_resources: {\nbuiltin: {\n")
        for n in range(50):
            out.write(f'{"," * (n > 0)}w{n}: "0x04000000{generator.randbytes(2_000_000).hex()}"\n')
        out.write("}\n}\n#-}\n")
    return path
