"""The examples in the docs and in examples/ do what they say."""

import re
import shlex
import shutil
import subprocess

import pytest

from castopt import optimize
from castopt.dialects.registry import BUILT_IN
from castopt.pipeline import all_rules
from castopt.registry import PASSES
from tests.support.command import ROOT, castopt, environment
from tests.support.notation import Formula, casts_in, chain

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
INPUT = r"```mlir\n// castopt ([^\n]*)\n([^`]*)```"


def examples(pattern):
    found = [(page.stem, match) for page in PAGES for match in re.findall(pattern, page.read_text(), re.S)]
    assert found
    return [pytest.param(match, id=page) for page, match in found]


def table_rows(*headings):
    """The first cells of each row, in the tables whose first columns have these headings."""
    tables = examples(re.escape(f"| {' | '.join(headings)} |") + r"[^\n]*\n[|-]+\n((?:\|[^\n]*\n)+)")
    rows = [line[2:-2].split(" | ")[: len(headings)] for table in tables for line in table.values[0].splitlines()]
    return [pytest.param(*row, id=row[0]) for row in rows]


def code_in(cell):
    return re.findall("`(.*?)`", cell)


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("build"))
    return tmp_path


@pytest.mark.parametrize("example", examples(INPUT + r"\s*becomes\s*```mlir\n(.*?)```"))
def test_before_and_after(example):
    flags, before, after = example
    assert before != after
    assert castopt(*shlex.split(flags), text=before).stdout == after


@pytest.mark.parametrize("example", examples(INPUT + r"\s*stays, because\s*```text\n(.*?)\n```"))
def test_an_input_that_stays(example):
    flags, before, reason = example
    done = castopt(*shlex.split(flags), "--explain", text=before)
    assert done.stdout == before
    assert reason in done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_input_has_its_outcome(page):
    text = page.read_text()
    assert len(re.findall(INPUT + r"\s*(?:becomes|stays, because)\n", text)) == text.count("// castopt ")


@pytest.mark.parametrize(("formula", "outcome"), table_rows("Example", "The rounding"))
def test_a_rounding_stays_or_goes(formula, outcome):
    text = str(Formula(*code_in(formula)))
    stays = optimize(text, "remove-redundant-casts") == optimize(text, "canonicalize")
    assert outcome == ("stays" if stays else "goes")


@pytest.mark.parametrize(("formula", "outcome"), table_rows("Example in f16", "The rounding"))
def test_a_rounding_stays_or_goes_in_promotion(formula, outcome):
    promoted = optimize(str(Formula(*code_in(formula), element="f16")), "promote-floats{ops=all}")
    narrowings = re.findall(r"convert .*f16>\n", promoted)  # one of them makes the result
    assert outcome == ("stays" if len(narrowings) > 1 else "goes")


@pytest.mark.parametrize(("before", "after"), table_rows("These casts", "Become"))
def test_casts_that_fold(before, after):
    assert casts_in(optimize(chain(code_in(before)))) == code_in(after)


@pytest.mark.parametrize("casts", table_rows("These casts stay"))
def test_casts_that_stay(casts):
    assert casts_in(optimize(chain(code_in(casts)))) == code_in(casts)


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
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
