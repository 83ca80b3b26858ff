import subprocess

import pytest

from tests.support.command import FOLDED, ROUND_TRIP, castopt, lit_inputs
from tests.support.terminal import on_a_terminal


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "deep").mkdir()
    files = {"a.mlir": ROUND_TRIP, "clean.mlir": FOLDED, "deep/z z.mlir": ROUND_TRIP.rstrip(), "notes.txt": "no IR"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("jobs", ["-j1", "-j2"])
def test_check_then_fix_and_one_bad_file_stops_nothing(folder, jobs):
    listed = castopt("--canonicalize", "--check", jobs, ".", cwd=folder, status=3).stderr
    assert listed == "castopt: would change ./a.mlir\ncastopt: would change ./deep/z z.mlir\n"
    (folder / "bad.mlir").write_text("a.b %nobody")
    errors = castopt("--canonicalize", "-i", jobs, folder, "missing.mlir", status=1).stderr
    assert "bad.mlir:1:5: error" in errors
    assert "missing.mlir: No such file" in errors
    (folder / "bad.mlir").unlink()
    assert castopt("--canonicalize", "--check", jobs, folder).stderr == ""


@pytest.mark.long
@pytest.mark.needs("patch")
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_patch_applies_the_diff_and_gives_what_in_place_gives(tmp_path, line_end):
    texts = {
        "all in one.mlir": "\n// -----\n".join(lit_inputs()),
        "unended.mlir": ROUND_TRIP.replace("// another\n", "").rstrip(),
    }
    for side in ("patched", "edited"):
        (tmp_path / side).mkdir()
        for name, text in texts.items():
            (tmp_path / side / name).write_bytes(text.replace("\n", line_end).encode())
    flags = ("--remove-redundant-casts", "--linalg-specialize-generic-ops", "--split-input-file", ".")
    diff = castopt("--diff", *flags, cwd=tmp_path / "patched").stdout
    subprocess.run(["patch", "--binary", "-F0", "-p0"], input=diff.encode(), cwd=tmp_path / "patched", check=True)
    castopt("-i", *flags, cwd=tmp_path / "edited")
    for name, text in texts.items():
        edited = (tmp_path / "edited" / name).read_bytes()
        assert (tmp_path / "patched" / name).read_bytes() == edited != text.replace("\n", line_end).encode()


def test_a_terminal_gets_colour_and_a_progress_bar(folder):
    assert "\x1b[32m" in on_a_terminal("--canonicalize", "--explain", folder / "a.mlir")
    assert "\x1b[" not in on_a_terminal("--canonicalize", "--explain", folder / "a.mlir", NO_COLOR="1")
    assert "3/3" in on_a_terminal("--canonicalize", "--check", folder)
