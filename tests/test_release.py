"""All that the releases offered still works. Add to this file, but take nothing out of it.

The files in release/ were written by those releases, with the commands below: report.json and npu.out.mlir by 24ed7d7,
and surface.json, repair.json, norm.marked.mlir and norm.promoted.mlir by ae18cdf.
"""

import inspect
import json
import shlex
import shutil

import pytest

import castopt as api
from tests.support.command import ROOT, castopt
from tests.support.surface import surface

RELEASE = ROOT / "tests" / "release"

RULES = """
merge-repeated-casts remove-identity-cast fold-cast-pair contract-round-trip fold-casts-through-views fold-constant-cast
fold-cast-into-consumers merge-shape-casts fold-cast-into-producer allocate-in-cast-type-if-it-lowers
erase-unused-unrealized-casts cancel-unrealized-casts drop-round-trip widen-round-trip widen-accumulator widen-sum
forward-wide-value widen-arithmetic narrow-monotone-ops allocate-in-cast-type specialize-matmul
"""


def function(argument, *ops, result=None):
    """A function of %0, in which each op makes the next number, and the last is returned."""
    body = "".join(f"  %{number} = {op}\n" for number, op in enumerate(ops, 1))
    result = result or argument
    return f"func.func @f(%0: {argument}) -> {result} {{\n{body}  return %{len(ops)} : {result}\n}}\n"


def trip(there, back, outer, inner):
    return function(outer, f"{there} %0 : {outer} to {inner}", f"{back} %1 : {inner} to {outer}")


def float_trip(inner):
    return trip("arith.truncf", "arith.extf", "f32", inner)


MATRIX = "tensor<2x2xf32>"
MAPS = ", ".join(f"affine_map<(i, j, k) -> ({indices})>" for indices in ("i, k", "k, j", "i, j"))
MATMUL = f"""linalg.generic {{indexing_maps = [{MAPS}], iterator_types = ["parallel", "parallel", "reduction"]}}
    ins(%0, %0 : {MATRIX}, {MATRIX}) outs(%0 : {MATRIX}) {{
  ^bb0(%a: f32, %b: f32, %c: f32):
    %product = arith.mulf %a, %b : f32
    %sum = arith.addf %c, %product : f32
    linalg.yield %sum : f32
  }} -> {MATRIX}"""
INTEGER_TRIP = trip("arith.extsi", "arith.trunci", "i8", "i32")
UNREALIZED = "builtin.unrealized_conversion_cast"

# For each pass, a program, and a piece of it that the pass removes.
PASSES = {
    "canonicalize": (INTEGER_TRIP, "arith."),
    "remove-redundant-casts": (float_trip("f16"), "arith."),
    "rock-remove-redundant-casts": (float_trip("f16"), "arith."),
    "arith-cast-canonicalize": (INTEGER_TRIP, "arith."),
    "tosa-cast-canonicalize": (
        function(
            "tensor<2xi8>",
            "tosa.cast %0 : (tensor<2xi8>) -> tensor<2xi32>",
            "tosa.cast %1 : (tensor<2xi32>) -> tensor<2xi8>",
        ),
        "tosa.cast",
    ),
    "tensor-cast-canonicalize": (trip("tensor.cast", "tensor.cast", "tensor<2xi8>", "tensor<?xi8>"), "tensor.cast"),
    "memref-cast-canonicalize": (trip("memref.cast", "memref.cast", "memref<2xi8>", "memref<?xi8>"), "memref.cast"),
    "fold-casted-alloc": (
        function(
            "index",
            "memref.alloc() : memref<2xi8>",
            "memref.cast %1 : memref<2xi8> to memref<2xi8, strided<[1]>>",
            result="memref<2xi8, strided<[1]>>",
        ),
        "memref.cast",
    ),
    "reconcile-unrealized-casts": (trip(UNREALIZED, UNREALIZED, "i8", "i32"), UNREALIZED),
    "fold-constant-casts": (function("i32", "arith.constant 1 : i8", "arith.extsi %1 : i8 to i32"), "arith.extsi"),
    "linalg-specialize-generic-ops": (function(MATRIX, MATMUL), "linalg.generic"),
}


@pytest.mark.parametrize("name", PASSES)
def test_a_pass_does_its_job(name):
    text, piece = PASSES[name]
    assert piece in api.optimize(text, "")
    assert piece not in api.optimize(text, name)


def test_every_pass_is_listed_and_is_a_flag():
    listed = castopt("--list-passes").stdout.replace(")", " ").split()
    assert [name for name in PASSES if name not in listed] == []
    assert "arith." not in castopt(*(f"--{name}" for name in PASSES), text=float_trip("f16")).stdout


def test_every_rule_is_listed_and_can_be_disabled():
    listed = castopt("--list-rules").stdout.split()
    assert [name for name in RULES.split() if name not in listed] == []
    assert not api.parse(INTEGER_TRIP).run("remove-redundant-casts", disable=RULES.split())


INDEX_TRIP = trip("arith.index_cast", "arith.index_cast", "i64", "index")
WRAPPING = trip("arith.trunci", "arith.extsi", "i32", "i8")
NARROW_SUM = function("f32", "arith.truncf %0 : f32 to f16", "math.exp %1 : f16", "arith.extf %2 : f16 to f32")


@pytest.mark.parametrize(
    ("option", "text", "changing", "keeping"),
    [
        ("index-bitwidth", INDEX_TRIP, "64", "0 32"),
        ("min-bits", float_trip("f16"), "16 8 6 4", "32"),
        ("min-bits", float_trip("f8E5M2"), "8 6 4", "16"),
        ("min-bits", float_trip("f6E2M3FN"), "6 4", "8"),
        ("min-bits", float_trip("f4E2M1FN"), "4", "6"),
        ("integers", WRAPPING, "true 1", "false 0"),
        ("widen-ops", NARROW_SUM, "true 1", "false 0"),
    ],
    ids=lambda value: value[:14],
)
def test_an_option_has_its_effect(option, text, changing, keeping):
    values = (*changing.split(), *keeping.split())
    changes = [value for value in values if api.parse(text).run(f"remove-redundant-casts{{{option}={value}}}")]
    assert changes == changing.split()


@pytest.mark.parametrize("name", ["canonicalize", "arith-cast-canonicalize"])
def test_other_passes_heed_the_width_of_index(name):
    assert [api.parse(INDEX_TRIP).run(f"{name}{{index-bitwidth={bits}}}") for bits in (0, 32, 64)] == [0, 0, 1]


@pytest.mark.parametrize("name", ["fold-constant-casts", "linalg-specialize-generic-ops"])
def test_other_passes_take_the_width_of_index(name):
    assert api.parse(PASSES[name][0]).run(f"{name}{{index-bitwidth=32}}")


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)
    (tmp_path / "a.mlir").write_text(f"// note\n{INTEGER_TRIP}")
    (tmp_path / "split.mlir").write_text("a.b\n// -----\n// expected-error @+1 {{undefined}}\na.b %x\n")
    return tmp_path


FOLDED = "return %0 : i8"
IGNORED = "--allow-unregistered-dialect --mlir-print-debuginfo --mlir-disable-threading"


@pytest.mark.parametrize(
    ("command", "status", "stream", "piece"),
    [
        (f"--pass=canonicalize {IGNORED} a.mlir", 0, "stdout", FOLDED),
        ("--pass tosa-cast-canonicalize,canonicalize -o - -- a.mlir", 0, "stdout", FOLDED),
        ("--pass-pipeline='builtin.module(func.func(canonicalize))' -", 0, "stdout", FOLDED),
        ("-canonicalize=index-bitwidth=32 -keep-layout a.mlir", 0, "stdout", "// note"),
        ("--canonicalize --disable-rule=fold-cast-pair a.mlir", 0, "stdout", "return %2"),
        ("--canonicalize --diff --jobs=1 a.mlir", 0, "stdout", f"+  {FOLDED}"),
        ("--canonicalize --check -j1 -j 1 a.mlir", 3, "stderr", "would change a.mlir"),
        ("--canonicalize --explain a.mlir", 0, "stderr", "a.mlir:4:3: remark: removed arith.trunci"),
        ("--canonicalize --summary a.mlir", 0, "stderr", "arith.extsi i8 to i32"),
        ("--strict model.mlir", 1, "stderr", "model.mlir:8:3: error: 'loom.weave' is not understood"),
        ("--split-input-file --verify-diagnostics split.mlir", 0, "stdout", "a.b\n// -----\n"),
        ("--canonicalize --mlir-print-ir-before-all", 0, "stderr", "IR Dump Before canonicalize"),
        ("--tosa-cast-canonicalize --mlir-print-ir-after-all", 0, "stderr", "IR Dump After tosa-cast-canonicalize"),
        ("--canonicalize --mlir-print-ir-after-change", 0, "stderr", "IR Dump After canonicalize"),
        ("--canonicalize --mlir-timing", 0, "stderr", "Execution time report"),
        ("--canonicalize --mlir-pass-statistics", 0, "stderr", "(S) 1 fold-cast-pair"),
        ("--version", 0, "stdout", f"castopt {api.__version__}\n"),
        ("--help", 0, "stdout", "Usage: castopt"),
        ("-h", 0, "stdout", "Usage: castopt"),
        ("bad.mlir", 1, "stderr", "bad.mlir:1:12: error:"),
        ("absent.mlir", 1, "stderr", "absent.mlir"),
        ("--pass=absent", 2, "stderr", "unknown pass"),
    ],
)
def test_a_flag_and_its_exit_status(folder, command, status, stream, piece):
    assert piece in getattr(castopt(*shlex.split(command), text=INTEGER_TRIP, cwd=folder, status=status), stream)


@pytest.mark.parametrize(
    ("flags", "file", "piece"),
    [
        ("-o b.mlir", "b.mlir", FOLDED),
        ("-o=b.mlir", "b.mlir", FOLDED),
        ("--output=b.mlir", "b.mlir", FOLDED),
        ("-i", "a.mlir", FOLDED),
        ("--in-place", "a.mlir", FOLDED),
        ("--report=r.sarif", "r.sarif", '"ruleId": "cast-removed"'),
        ("--report r.dot", "r.dot", "digraph"),
    ],
)
def test_a_flag_that_writes_a_file(folder, flags, file, piece):
    castopt("--canonicalize", "a.mlir", *flags.split(), cwd=folder)
    assert piece in (folder / file).read_text()


def test_a_dialect_file_of_version_1_acts_as_it_did():
    done = castopt("--dialect-file=npu.toml", "--remove-redundant-casts", "npu.mlir", cwd=RELEASE)
    assert done.stdout == (RELEASE / "npu.out.mlir").read_text()


def cut_to(old, new, key=None):
    """The new document without the fields that the old one lacks. Words for people may change, and versions do."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key], key) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [cut_to(*pair) for pair in zip(old, new)]
    is_free_text = key in ("reason", "message", "castopt") and isinstance(old, str) and isinstance(new, str)
    return old if is_free_text and new else new


def test_a_report_has_every_field_of_version_1_with_the_same_values(folder):
    castopt("--canonicalize", "--check", "model.mlir", "bad.mlir", "--report=new.json", cwd=folder, status=1)
    old, new = (json.loads((folder / name).read_text()) for name in ("report.json", "new.json"))
    assert cut_to(old, new) == old


SIGNATURES = {
    api.parse: "text, *, name='<string>', dialect_files=()",
    api.parse_file: "path, *, dialect_files=()",
    api.optimize: "text, passes='canonicalize'",
    api.Module.run: "self, passes, *, disable=()",
    api.Module.text: "self, *, keep_layout=False",
    api.Module.remarks: "self",
}
FIELDS = {
    api.Location: "file line column",
    api.Diagnostic: "severity message location source_line",
    api.Remark: "location op source_type result_type outcome rule exact reason blocker hint producer users source_line",
}


@pytest.mark.parametrize("callable_", SIGNATURES, ids=lambda callable_: callable_.__name__)
def test_a_function_keeps_its_parameters_and_new_ones_are_optional(callable_):
    signature = inspect.signature(eval(f"lambda {SIGNATURES[callable_]}: None"))
    old, new = (list(found.parameters.values()) for found in (signature, inspect.signature(callable_)))
    assert [parameter.replace(annotation=parameter.empty) for parameter in new[: len(old)]] == old
    assert [parameter.name for parameter in new[len(old) :] if parameter.default is parameter.empty] == []


@pytest.mark.parametrize("record", FIELDS, ids=lambda record: record.__name__)
def test_a_record_keeps_its_fields_in_order(record):
    names = FIELDS[record].split()
    made = record(*names)
    assert [getattr(made, name) for name in names] == list(made[: len(names)]) == names


def test_the_api_answers_as_it_did():
    names = "CastoptError Diagnostic InputError Location Module Remark UsageError __version__ optimize parse parse_file"
    assert [name for name in names.split() if name not in api.__all__ or not hasattr(api, name)] == []
    module = api.parse_file(RELEASE / "model.mlir", dialect_files=[RELEASE / "npu.toml"])
    assert isinstance(module, api.Module)
    assert module.run("canonicalize") is True
    assert str(module) == module.text() == api.optimize((RELEASE / "model.mlir").read_bytes())
    kept = module.remarks()[3]
    assert (kept.outcome, kept.hint, kept.blocker.op) == ("kept", "remove-redundant-casts", "arith.truncf")
    assert (kept.blocker.location.line, kept.producer.op, kept.users[0].location.line) == (4, "arith.truncf", 10)
    assert kept.message.startswith("kept arith.extf tensor<4xf16> to tensor<4xf32>")
    assert kept.diagnostic() == api.Diagnostic("remark", kept.message, kept.location, kept.source_line)


def test_errors_keep_their_types_and_text():
    with pytest.raises(api.InputError) as caught:
        api.parse("a.b %x", name="f")
    diagnostic = caught.value.diagnostic
    assert (str(diagnostic.location), diagnostic.excerpt()) == ("f:1:5", "a.b %x\n    ^")
    assert str(diagnostic).startswith("f:1:5: error: ")
    with pytest.raises(api.UsageError):
        api.optimize("", "absent")
    assert issubclass(api.InputError, api.CastoptError)
    assert issubclass(api.UsageError, api.CastoptError)


def test_every_released_name_is_still_there():
    released, current = json.loads((RELEASE / "surface.json").read_text()), surface()
    assert {kind: missing for kind, names in released.items() if (missing := set(names) - set(current[kind]))} == {}


def test_marked_ir_is_promoted_as_it_was():
    done = castopt("--pass=promote-floats{ops=marked}", "norm.marked.mlir", cwd=RELEASE)
    assert done.stdout == (RELEASE / "norm.promoted.mlir").read_text()


def field_paths(document, path=""):
    if isinstance(document, dict):
        return {
            found
            for key, value in document.items()
            for found in (f"{path}.{key}", *field_paths(value, f"{path}.{key}"))
        }
    return {found for value in document for found in field_paths(value, path)} if isinstance(document, list) else set()


@pytest.mark.long
@pytest.mark.needs("xla")
def test_the_report_of_a_repair_has_every_released_field(folder):
    castopt("--repair=marks", "--compare=xla", "norm.mlir", "-o", "out.mlir", "--report=new.json", cwd=folder)
    old, new = (field_paths(json.loads((folder / name).read_text())) for name in ("repair.json", "new.json"))
    assert old - new == set()
