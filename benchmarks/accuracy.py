"""What remove-redundant-casts does to three models: casts, run time under mlir-runner, and error against f32."""

import re
import statistics

import numpy as np

import castopt
from benchmarks.inputs import MODELS
from tests.support import mlir

CALLS = 300
RUNS = 5
_SHAPED = re.compile(r"(tensor|memref)<((?:\d+x)+)(b?f\d+)(?:, strided<[^>]*>)?>")


def all_f32(text):
    """The same model with f32 wherever it had a 16-bit float."""
    for name in set(re.findall(r"dense_resource<([\w.]*float16\w*)>", text)):
        blob = re.search(rf'\b{re.escape(name)}: "0x\w{{8}}(\w*)"', text)
        wide = np.frombuffer(bytes.fromhex(blob[1]), np.float16).astype(np.float32)
        text = text[: blob.start(1)] + wide.tobytes().hex() + text[blob.end(1) :]
    text = re.sub(r"(?<=[ x<(])b?f16\b", "f32", text)
    return re.sub(r"arith\.(?:ext|trunc)f (%\w+)[^:]*: f32 to f32", r"arith.bitcast \1 : f32 to f32", text)


def with_driver(text):
    """The model as @model, and a @main that times it and prints its result."""
    arguments, result = re.search(r"func\.func @main\((.*)\) -> (.*) \{", text).groups()
    generator, lines, types = np.random.default_rng(0), [], []
    for number, found in enumerate(_SHAPED.finditer(arguments)):
        kind, shape, element = found.groups()
        # Every version of a model gets the same numbers, which f16 holds.
        values = generator.normal(size=[int(size) for size in shape.split("x")[:-1]]).astype(np.float16)
        data, tensor = (
            values.astype({"f16": np.float16, "f32": np.float32}[element]).tobytes().hex(),
            f"tensor<{shape}{element}>",
        )
        lines.append(f'%{kind[0]}{number} = arith.constant dense<"0x{data}"> : {tensor}'.replace("%t", "%a", 1))
        if kind == "memref":
            lines.append(f"%a{number} = bufferization.to_buffer %m{number} : {tensor} to {found[0]}")
        types.append(found[0])
    call = f"func.call @model({', '.join(f'%a{n}' for n in range(len(types)))}) : ({', '.join(types)}) -> {result}"
    kind, shape, element = _SHAPED.fullmatch(result).groups()
    tensor, wide = f"tensor<{shape}{element}>", f"tensor<{shape}f32>"
    lines += [
        *(f"%c{n} = arith.constant {n} : index" for n in (0, 1, CALLS)),
        "%start = func.call @rtclock() : () -> f64",
        f"scf.for %i = %c0 to %c{CALLS} step %c1 {{\n%unused = {call}\n}}",
        "%end = func.call @rtclock() : () -> f64\n%time = arith.subf %end, %start : f64",
        f"func.call @printF64(%time) : (f64) -> ()\nfunc.call @printNewline() : () -> ()\n%result = {call}",
        f"%t = bufferization.to_tensor %result restrict : {result} to {tensor}"
        if kind == "memref"
        else f"%t = tensor.cast %result : {tensor} to {tensor}",
        f"%w = arith.{'bitcast' if element == 'f32' else 'extf'} %t : {tensor} to {wide}",
        f"%bits = arith.bitcast %w : {wide} to tensor<{shape}i32>",
        f"%any = tensor.cast %bits : tensor<{shape}i32> to tensor<*xi32>",
        "func.call @printMemrefI32(%any) : (tensor<*xi32>) -> ()\nreturn\n}",
    ]
    declared = ("rtclock() -> f64", "printF64(f64)", "printNewline()", "printMemrefI32(tensor<*xi32>)")
    driver = "\n".join([*(f"func.func private @{function}" for function in declared), "func.func @main() {", *lines])
    # MLIR 22 cannot lower a cast that has this flag.
    return text.replace("func.func @main", f"{driver}\nfunc.func @model").replace(" fastmath<contract>", "")


def measure(text, runs):
    """Microseconds for each call, and the result."""
    outputs = [mlir.run(with_driver(text), "-O2") for _ in range(runs)]
    (bits,) = mlir.printed_integers(outputs[0])
    seconds = statistics.median(float(output.split()[0]) for output in outputs)
    return 1e6 * seconds / CALLS, np.array(bits, dtype=np.int32).view(np.float32)


def main():
    print(f"{'model':20}{'':8}{'casts':>6}{'us a call':>11}{'RMS error':>11}")
    for path in sorted(MODELS.glob("*.mlir")):
        text = path.read_text()
        _, reference = measure(all_f32(text), runs=1)
        for when, version in (("before", text), ("after", castopt.optimize(text, "remove-redundant-casts"))):
            microseconds, result = measure(version, RUNS)
            error = np.linalg.norm(result - reference) / np.linalg.norm(reference)
            casts = len(re.findall(r"arith\.(?:ext|trunc)f", version))
            print(f"{path.stem:20}{when:8}{casts:6}{microseconds:11.1f}{error:11.2e}", flush=True)


if __name__ == "__main__":
    main()
