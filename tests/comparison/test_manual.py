"""The commands of the manual that need a back end print what it shows, but for times and sizes."""

import re
import shutil
import subprocess

import pytest

from tests.support.command import ROOT, environment

BLOCK = re.compile(r"```sh\n(.*?)```(?:\n```text\n(.*?)```)?", re.S)
FIGURE = r"\d[\d.,]*(?:e[-+]?\d+)?"
# Times and the sizes of binaries depend on the machine. Every other figure must be as it is shown.
OF_THE_MACHINE = re.compile(rf"{FIGURE}(?= ms| bytes|x\))")
OF_A_BUSY_MACHINE = re.compile(r"castopt: (?!error)|.*warning: .*(?:times the time|times as long)")


def pattern(shown):
    """A line of three dots stands for any lines."""
    lines = (FIGURE.join(map(re.escape, OF_THE_MACHINE.split(" ".join(line.split())))) for line in shown.splitlines())
    return "".join("(?:.*\n)*" if line == re.escape("...") else f"(?:{line})\n" for line in lines)


@pytest.mark.long
@pytest.mark.needs("iree")
@pytest.mark.parametrize("page", ["README.md", "docs/compare.md", "docs/demote.md", "docs/repair.md"])
def test_the_commands_of_a_page_in_order(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("build"))
    blocks = [block for block in BLOCK.findall((ROOT / page).read_text()) if "examples/" in block[0]]
    assert blocks
    for script, shown in blocks:
        commands = re.sub(r"(?m)^pip .*", "", script)
        done = subprocess.run(
            ["bash", "-ec", commands], cwd=tmp_path, env=environment(), capture_output=True, text=True
        )
        assert done.returncode == (4 if "# exits 4" in script else 0), done.stderr
        lines = (line for line in done.stderr.splitlines() if not OF_A_BUSY_MACHINE.match(line))
        printed = "".join(f"{' '.join(line.split())}\n" for line in lines)
        assert not shown or re.fullmatch(pattern(shown), printed), printed
