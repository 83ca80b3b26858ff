"""MLIR text of any size, in shapes that would show an algorithm that is not linear."""

import random
import struct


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
    """It is also read narrow, so each widening might be forwarded, and is then found to meet the rounded value."""
    step = (
        "%n{0} = arith.truncf %x{0} : f32 to f16\nmemref.store %n{0}, %m[%i] : memref<4xf16>\n"
        "%l{0} = memref.load %m[%i] : memref<4xf16>\n%w{0} = arith.extf %l{0} : f16 to f32\n"
        "%x{1} = arith.mulf %w{0}, %x : f32"
    )
    start = "%m = memref.alloca() : memref<4xf16>\n%x0 = arith.negf %x : f32"
    end = "%last = memref.load %m[%i] : memref<4xf16>\n%twice = arith.addf %last, %last : f16"
    return _function([start, *(step.format(n, n + 1) for n in range(ops // 5)), end])


def _use(value, type_):
    return f'"test.use"({value}) : ({type_}) -> ()'


def equal_chains(ops):
    """Two chains of the same casts, in which merging one pair of casts makes the next pair equal."""
    lines = []
    for side in "lr":
        lines.append(f"%{side}0 = arith.fptoui %x : f32 to i32")
        for n in range(0, ops // 2, 2):
            lines.append(f"%{side}{n + 1} = arith.bitcast %{side}{n} : i32 to f32")
            lines.append(f"%{side}{n + 2} = arith.fptoui %{side}{n + 1} : f32 to i32")
        lines.append(_use(f"%{side}{n + 2}", "i32"))
    return _function(lines)


def _rounded(n, source, wide="f32", narrow="f16"):
    return f"%n{n} = arith.truncf {source} : {wide} to {narrow}\n%w{n} = arith.extf %n{n} : {narrow} to {wide}"


def results(ops):
    """One function that returns thousands of values, like a training step."""
    numbers = range(ops // 3)
    types, values = ", ".join("f32" for _ in numbers), ", ".join(f"%w{n}" for n in numbers)
    body = "\n".join(f"%t{n} = math.tanh %x : f32\n{_rounded(n, f'%t{n}')}" for n in numbers)
    return f"func.func @f(%x: f32) -> ({types}) {{\n{body}\nreturn {values} : {types}\n}}\n"


def readers_of_a_global(ops):
    read = (
        "%m{0} = memref.get_global @table : memref<3xf16>\n%l{0} = memref.load %m{0}[%i] : memref<3xf16>\n"
        "%w{0} = arith.extf %l{0} : f16 to f32\n" + _use("%w{0}", "f32")
    )
    table = 'memref.global "private" constant @table : memref<3xf16> = dense<[0.5, 1.5, 2.5]>\n'
    return table + _function(read.format(n) for n in range(ops // 4))


def one_line(ops):
    return chain(ops).replace("\n", " ")


def reversed_blocks(ops):
    """Each block uses a value of the block that is written after it."""
    count = ops // 4
    step = "^b{0}:\n%w{0} = arith.extf %v{0} : f16 to f32\n%v{1} = arith.truncf %w{0} : f32 to f16\n{2}\ncf.br ^b{1}"
    steps = (step.format(n, n + 1, _use(f"%v{n + 1}", "f16")) for n in reversed(range(count)))
    return _function(["cf.br ^b0", *steps, f"^b{count}:"])


def tangled_blocks(ops):
    """A ladder that is entered at both ends, the worst case of the simple ways to find dominators."""
    count = ops // 4
    rungs = (f"^b{n}:\n{_link(n, '%v0')}\ncf.cond_br %p, ^b{n + 1}, ^b{max(n - 1, 0)}" for n in range(count))
    start = f"cf.cond_br %p, ^b0, ^b{count - 1}\n^use:\n{_use('%late', 'f32')}\nreturn"
    return _function([start, *rungs, f"^b{count}:\n%late = math.exp %x : f32\ncf.br ^use\n^end:"])


def nested_loops(ops):
    """A value that is carried narrow through every level, and used wide in the innermost."""
    depth = ops // 3
    heads = (f"%r{n} = scf.for %i{n} = %i to %i step %i iter_args(%v{n + 1} = %v{n}) -> f16 {{" for n in range(depth))
    iteration = (
        f"%w = arith.extf %v{depth} : f16 to f32\n%t = math.tanh %w : f32\n%r{depth} = arith.truncf %t : f32 to f16"
    )
    ends = (f"scf.yield %r{n + 1} : f16\n}}" for n in reversed(range(depth)))
    return _function([*heads, iteration, *ends, _use("%r0", "f16")])


def carried_values(ops):
    numbers = range(ops // 3)
    starts, types = ", ".join(f"%c{n} = %v0" for n in numbers), ", ".join("f16" for _ in numbers)
    iteration = (
        "%w{0} = arith.extf %c{0} : f16 to f32\n%t{0} = math.tanh %w{0} : f32\n%n{0} = arith.truncf %t{0} : f32 to f16"
    )
    head = f"%r:{len(numbers)} = scf.for %j = %i to %i step %i iter_args({starts}) -> ({types}) {{"
    end = f"scf.yield {', '.join(f'%n{n}' for n in numbers)} : {types}\n}}"
    return _function([head, *map(iteration.format, numbers), end])


def callers(ops):
    callee = "func.func private @g(%n: f16) -> f32 {\n%w = arith.extf %n : f16 to f32\nreturn %w : f32\n}\n"
    call = (
        "%t{0} = math.tanh %x{0} : f32\n%n{0} = arith.truncf %t{0} : f32 to f16\n%x{1} = call @g(%n{0}) : (f16) -> f32"
    )
    return callee + _function(["%x0 = arith.negf %x : f32", *(call.format(n, n + 1) for n in range(ops // 3))])


def operands_of_a_view(ops):
    count = ops // 2
    narrowed = (f"%t{n} = math.tanh %x : f32\n%n{n} = arith.truncf %t{n} : f32 to f16" for n in range(count))
    view = f"%all = tensor.from_elements {', '.join(f'%n{n}' for n in range(count))} : tensor<{count}xf16>"
    return _function([*narrowed, view, f"%w = arith.extf %all : tensor<{count}xf16> to tensor<{count}xf32>"])


def locations(ops):
    lines = "\n".join(_link(n, f"%v{n}") for n in range(ops // 3)).splitlines()
    aliases = "".join(f'#loc{n} = loc("model.py":{n}:8)\n' for n in range(len(lines)))
    return _function(f"{line} loc(#loc{n})" for n, line in enumerate(lines)) + aliases


def distinct_types(ops):
    """No op's text comes twice."""
    functions = []
    for n in range(ops // 4):
        wide, narrow = (f"tensor<{n // 50 + 1}x{n % 50 + 1}x{element}>" for element in ("f32", "bf16"))
        body = f"{_rounded(0, '%x', wide, narrow)}\nreturn %w0 : {wide}"
        functions.append(f"func.func @f{n}(%x: {wide}) -> {wide} {{\n{body}\n}}\n")
    return "".join(functions)


def _narrowed_constant(n, literal, count):
    wide, narrow = f"tensor<{count}xf32>", f"tensor<{count}xf16>"
    cast = f"%n{n} = arith.truncf %c{n} : {wide} to {narrow}"
    return f"%c{n} = arith.constant {literal} : {wide}\n{cast}\n{_use(f'%n{n}', narrow)}"


def small_resources(ops):
    numbers = range(ops // 3)
    entries = ",\n".join(f'bias{n}: "0x04000000{struct.pack("<2f", n / 8, -n / 4).hex()}"' for n in numbers)
    function = _function(_narrowed_constant(n, f"dense_resource<bias{n}>", 2) for n in numbers)
    return function + "{-#\ndialect_resources: {\nbuiltin: {\n" + entries + "\n}\n}\n#-}\n"


def decimal_weights(elements):
    generator = random.Random(0)
    listed = ", ".join(f"{generator.gauss(0, 1):e}" for _ in range(elements))
    return _function([_narrowed_constant(0, f"dense<[{listed}]>", elements)])


def narrow_arithmetic(ops):
    """Every op is promoted, and every rounding between two of them goes."""
    step = "%e{0} = math.tanh %h{0} : f16\n%h{1} = arith.mulf %e{0}, %h{0} : f16"
    return _function(["%h0 = arith.truncf %x : f32 to f16", *(step.format(n, n + 1) for n in range(ops // 2))])


def chain_of_maxima(ops):
    """The solver gets one graph, with a cast to add and one to remove at each link."""
    step = (
        '%o{0} = "t.get"() : () -> f16\n%h{1} = arith.maximumf %h{0}, %o{0} : f16\n'
        "%e{0} = math.tanh %h{1} {{castopt.wide}} : f16"
    )
    start = "%t = arith.truncf %x : f32 to f16\n%h0 = math.exp %t {castopt.wide} : f16"
    return _function([start, *(step.format(n, n + 1) for n in range(ops // 3))])
