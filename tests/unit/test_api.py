import gc
import subprocess
import sys

import pytest

import castopt
from tests.support.command import FOLDED, ROUND_TRIP


def test_parse_run_print_and_ask_why(capfd):
    module = castopt.parse(ROUND_TRIP, name="f.mlir")
    assert not module.run("canonicalize", disable=["fold-cast-pair"])
    assert [(remark.outcome, remark.hint) for remark in module.remarks()] == [("kept", "canonicalize")] * 2
    assert module.run("canonicalize")
    assert str(module) == FOLDED
    assert module.text(keep_layout=True).startswith("// A comment.\n")
    removed = module.remarks()[1]
    assert (removed.location, removed.rule, removed.exact) == (("f.mlir", 5, 3), "fold-cast-pair", True)
    assert gc.isenabled()
    assert capfd.readouterr() == ("", "")


def test_errors_are_typed_and_located():
    with pytest.raises(castopt.InputError) as caught:
        castopt.parse("func.func @f() {\n  foo.bar %x\n}")
    assert caught.value.diagnostic.location == ("<string>", 2, 11)
    with pytest.raises(castopt.UsageError, match="did you mean 'canonicalize'"):
        castopt.optimize(ROUND_TRIP, "canonicalise")


def test_a_small_run_imports_no_heavy_library():
    castopt.parse(FOLDED)  # fills the cache of parser tables
    script = f"import castopt, sys; castopt.optimize({FOLDED!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "click", "lark", "jax", "castopt.comparison", "subprocess"}.isdisjoint(modules)
