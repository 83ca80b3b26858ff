import subprocess

import pytest

from castopt import __version__
from tests.support.command import CASTOPT, ROOT, ROUND_TRIP, castopt, environment


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--pass=canonicalise", "did you mean 'canonicalize'?"),
        ("--canonicalise", "did you mean '--canonicalize'?"),
        ("-only-typo", "unknown option '--only-typo'"),
        ("--pass=remove-redundant-casts{minbits=8}", "did you mean 'min-bits'?"),
        ("--pass=remove-redundant-casts{integers=maybe}", "not 'maybe'"),
        ("--pass=canonicalize{", "unexpected '{'"),
        ("--pass-pipeline=builtin.module(canonicalize", "is never closed"),
        ("--disable-rule=fold-cast-pairs", "did you mean 'fold-cast-pair'?"),
        ("a.mlir b.mlir", "need --check, --diff or -i"),
        ("-i", "needs files"),
        ("-i --check a.mlir", "cannot be combined"),
        ("--report=out.txt", "must end in .json"),
        ("--cse", "castopt does not do --cse, but mlir-opt does"),
        ("--pass-pipeline=builtin.module(canonicalize,inline)", "castopt ... | mlir-opt --inline"),
        ("-mlir-print-op-generic=true", "mlir-opt --mlir-print-op-generic"),
        ("--explain=maybe", "true or false, not 'maybe'"),
        ("-o", "-o needs a value"),
        ("--compare=tvm", "not one of"),
        ("--seed=1", "--seed needs --compare"),
        ("--compare --tolerance=nan", "must be a finite number"),
        ("--compare --time-limit=0", "must be over 0"),
        ("--compare --max-error=1e-3", "--max-error needs --diagnose or --repair"),
        ("--compare --seed=-1", "must not be negative"),
        ("--compare --split-input-file", "cannot be combined"),
    ],
)
def test_a_mistake_is_explained(arguments, message):
    assert message in castopt(*arguments.split(), text=ROUND_TRIP, status=2).stderr


def test_version_and_help():
    assert castopt("--version").stdout == f"castopt {__version__}\n"
    assert "| FileCheck" in castopt("--help").stdout


def test_shell_completion():
    asking = environment(_CASTOPT_COMPLETE="bash_complete", COMP_WORDS="castopt --pass fold-co", COMP_CWORD="2")
    assert subprocess.check_output([CASTOPT], env=asking, text=True) == "plain,fold-constant-casts\n"


def test_unmet_and_unexpected_diagnostics_fail():
    errors = castopt("--verify-diagnostics", text="// expected-error {{other}}\na.b %x", status=1).stderr
    assert "unexpected error: use of undefined value" in errors
    assert 'expected error "other" was not produced' in errors
    errors = castopt("--verify-diagnostics=only-expected", text="// expected-error {{other}}\na.b %x", status=1).stderr
    assert ("unexpected" in errors, "was not produced" in errors) == (False, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no version"),
        ("version = 2", "has version 2"),
        ("version = ", "not valid TOML"),
        ("version = 1\n[[casts]]", "did you mean 'cast'?"),
        ("version = 1\n[cast]", "with double brackets"),
        ("version = 1\n[[cast]]\nname = 'widen'", "[[cast]] number 1: 'name' must be given with its dialect"),
        ("version = 1\n[[cast]]\nname = 'a.b'\nconversion = 'extend-flaot'", "did you mean 'extend-float'?"),
        ("version = 1\n[[view]]\nname = 'a.b'\ndata = 0", "'data' is how many"),
        ("version = 1\n[[view]]\nname = 'arith.extf'", "is defined already"),
        ("version = 1\n[[view]]\nname = 'a.b'\nresults = 0", "'results' is how many"),
        ("version = 1\n[[view]]\nname = 'a.b'\nattributes = 'x'", "'attributes' is a list of names"),
        ("version = 1\n[[view]]\nname = 'a.b'\nattributes = ['x y']", "'attributes' is a list of names"),
        ("version = 1\n[[contraction]]\nname = 'a.b'\naccumulator = 0", "'accumulator' is which operand"),
        ("version = 1\n[[contraction]]\nname = 'a.b'\ntypes = ['f16', 'f32']", "'types' is a list of pairs"),
        ("version = 1\n[[contraction]]\nname = 'a.b'\ntypes = [['f16', 'fp32']]", "'fp32' in 'types' is not"),
        (
            "version = 1\n[[cast]]\nname = 'a.b'\nconversion = 'extend-float'\ntypes = [['f32', 'f16']]",
            "'extend-float' does not convert f32 to f16",
        ),
    ],
)
def test_a_bad_dialect_file_is_explained(tmp_path, text, message):
    (tmp_path / "d.toml").write_text(text)
    assert message in castopt("--dialect-file=d.toml", cwd=tmp_path, status=2).stderr


def test_a_dialect_file_from_windows_lets_the_rules_work(tmp_path):
    example = ROOT / "examples" / "npu"
    (tmp_path / "d.toml").write_text(example.with_suffix(".toml").read_text(), encoding="utf-8-sig", newline="\r\n")
    flags = ("--remove-redundant-casts", example.with_suffix(".mlir"))
    assert "= npu.widen" in castopt(*flags).stdout
    assert "= npu.widen" not in castopt(*flags, f"--dialect-file={tmp_path / 'd.toml'}").stdout
