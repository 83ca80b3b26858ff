"""What the reader does with text that lit tests cannot hold, and its two ways to the same statements."""

import re
import shutil
from io import BytesIO
from pathlib import Path

import lark
import pytest

import castopt
from castopt.dialects import Dialects
from castopt.ir.form import Form, Parts
from castopt.ir.items import Item
from castopt.ir.types import Type
from castopt.syntax import variants
from castopt.syntax.blobs import read_source
from castopt.syntax.lines import LineReader
from castopt.syntax.parser import parse_module
from tests.support.command import FOLDED, ROUND_TRIP, environment, lit_inputs
from tests.support.command import castopt as command

MODELS = sorted((Path(__file__).parents[2] / "benchmarks" / "models").glob("*.mlir"))


def statements(text):
    try:
        module = parse_module(*read_source(BytesIO(text.encode()), "f"), Dialects())
    except castopt.InputError as error:
        return str(error)
    return [(op.result_text, op.form.template, op.names, op.location, op.spans) for op in module.ops()]


def test_the_line_reader_finds_what_the_scanner_finds(monkeypatch):
    texts = [re.sub(r"(?m)^\s*//.*\n", "", text) for text in lit_inputs()[::3]]
    texts += [text.replace("\n", "\r\n") for text in texts[::4]] + [MODELS[0].read_text()]
    by_lines = [statements(text) for text in texts]
    monkeypatch.setattr(LineReader, "read", lambda self, position, *_: (position, []))
    assert [statements(text) for text in texts] == by_lines


def test_a_nul_is_white_space_outside_strings():
    assert castopt.optimize("\0" + ROUND_TRIP.replace(" : ", "\0:\0").replace("\n", "\n\0")) == FOLDED
    text = '"a.b"()\0{s = "x\0y"} : () -> () // \0\n\0'
    module = castopt.parse(text)
    assert module.text() == '"a.b"() {s = "x\0y"} : () -> ()\n'
    assert module.text(keep_layout=True) == text


def test_terminal_colour_codes_are_named():
    with pytest.raises(castopt.InputError, match="terminal colour codes") as caught:
        castopt.parse("a.b\n  \x1b[1;32ma.c\x1b[0m\n")
    assert caught.value.diagnostic.location[1:] == (2, 3)
    assert castopt.optimize('a.b "\x1b[0m" // \x1b[1m\n') == 'a.b "\x1b[0m"\n'


def test_an_alias_is_defined_before_the_lines_that_follow_it():
    text = ROUND_TRIP.replace("f32", "!wide")
    assert "arith.extf" not in castopt.optimize(f"!wide = f32 // and a comment\n{text}")


def test_another_version_of_lark_gets_a_cache_of_its_own(tmp_path):
    copy = shutil.copytree(Path(lark.__file__).parent, tmp_path / "lark") / "__init__.py"
    own = environment(XDG_CACHE_HOME=str(tmp_path), PYTHONPATH=str(tmp_path))
    for version in ("1.99", "1.100"):  # of different lengths, or Python may reuse the compiled file
        copy.write_text(re.sub(r"(__version__.*=).*", rf'\1 "{version}"', copy.read_text()))
        assert command(text="a.b", env=own).stdout == "a.b\n"
    assert len(list((tmp_path / "castopt").glob("structure-*"))) == 2


def described(value):
    """A form's field, in a shape that compares by content."""
    if isinstance(value, Item):
        return value.type, value.head, value.text, value.start, described(value.children)
    if isinstance(value, Type):
        return type(value), value.text, value.key
    if isinstance(value, dict):
        return {key: described(part) for key, part in value.items()}
    return [described(part) for part in value] if isinstance(value, list | tuple) else value


def meanings(text):
    forms = dict.fromkeys(op.form for op in parse_module(*read_source(BytesIO(text.encode()), "f"), Dialects()).ops())
    fields = [name for name in dir(Form) if name[0] != "_" and name not in ("parts", "owns")]
    return [{name: described(getattr(form, name)) for name in fields} for form in forms], forms


@pytest.mark.long
def test_a_variant_means_what_its_text_means_when_it_is_read_in_full(monkeypatch):
    def with_other_sizes(text):
        return re.sub(r"(?<=[<x])[2-8](?=x)", lambda size: str(int(size[0]) + 1), text)

    texts = [f"module {{\n{text}\n}}" for text in lit_inputs() if not re.search(r"(?m)^\s*([#!]|\{-#)", text)][::2]
    texts = [f"{text}\n{with_other_sizes(text)}" for text in texts] + [MODELS[0].read_text()]
    texts = [text for text in texts if not isinstance(statements(text), str)]
    shared = [meanings(text) for text in texts]
    assert sum(type(form.parts) is not Parts for _, forms in shared for form in forms) > 300
    monkeypatch.setattr(variants, "_LONGEST_COMPARED", 0)
    for text, (expected, _) in zip(texts, shared, strict=True):
        assert meanings(text)[0] == expected


def test_a_column_counts_the_digits_of_long_hex_strings():
    line = f'a.b "0x{"AB" * 3000}", "0x{"CD" * 5000}", %missing, "0x{"EF" * 4000}"'
    with pytest.raises(castopt.InputError) as caught:
        castopt.parse(f'a.b "0x{"00" * 9000}"\n{line}\n')
    assert caught.value.diagnostic.location[1:] == (2, line.index("%") + 1)
    shown, caret = caught.value.diagnostic.excerpt().split("\n")
    assert shown[caret.index("^") :].startswith("%missing")
