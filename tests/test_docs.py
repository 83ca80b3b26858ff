"""The examples in the docs and in examples/ do what they say."""

import re
import shlex
import shutil
import subprocess

import pytest

from castopt.dialects.registry import BUILT_IN
from castopt.pipeline import all_rules
from castopt.registry import PASSES
from tests.support.command import ROOT, castopt, environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(pattern):
    found = [(page.stem, match) for page in PAGES for match in re.findall(pattern, page.read_text(), re.S)]
    assert found
    return [pytest.param(match, id=page) for page, match in found]


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("build"))
    return tmp_path


@pytest.mark.parametrize("example", examples(r"```mlir\n// castopt ([^\n]*)\n(.*?)```\s*becomes\s*```mlir\n(.*?)```"))
def test_before_and_after(example):
    flags, before, after = example
    assert castopt(*shlex.split(flags), text=before).stdout == after


@pytest.mark.parametrize("example", examples(r"```console\n\$ ([^\n]*)\n(.*?)```"))
def test_console(example, folder):
    command, shown = example
    done = subprocess.run(
        ["bash", "-c", f"exec 2>&1; {command}"],
        cwd=folder,
        env=environment(),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout == shown


@pytest.mark.parametrize("example", examples(r"```python\n(import castopt.*?)```\s*prints\s*```text\n(.*?)```"))
def test_python(example, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    exec(example[0], {})
    assert capsys.readouterr().out == example[1]


@pytest.mark.needs("make")
def test_the_example_makefile(folder):
    subprocess.run(["make", "-j2"], cwd=folder / "examples", env=environment(), check=True)
    assert sorted(path.name for path in (folder / "examples" / "build").glob("*.checked")) == [
        "npu.checked",
        "softmax.checked",
    ]


def test_every_pass_rule_flag_and_dialect_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    flags = re.findall(r"(?<= )--[a-z][a-z-]+[a-z](?=[ ,])", castopt("--help").stdout.partition("Examples")[0])
    assert [name for name in (*PASSES, *all_rules(), *BUILT_IN, *flags) if f"`{name}" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
