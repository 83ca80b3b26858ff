"""The quick reader of command lines agrees with click wherever it answers."""

import random

from castopt.cli.command import read_command
from castopt.cli.plain import read_plain
from castopt.registry import ALIASES, PASSES

FILES = ["a.mlir", "b c.mlir", "iree", "pass=canonicalize", "@a", "-dashed.mlir", "--canonicalize"]
USUAL = [
    *(f"{prefix}{name}" for name in (*PASSES, *ALIASES) for prefix in ("--", "--pass=")),
    "--pass=canonicalize{index-bitwidth=32},remove-redundant-casts{integers min-bits=8}",
    "--pass=builtin.module(func.func(canonicalize))",
    "--pass=",
]
ODD = [
    *FILES,
    *("", "-", "--", ".", "absent.mlir", "-o", "-o=x", "-oy", "--output", "--pass", "-canonicalize", "--compare"),
    *("--pass=cse", "--pass=typo", "--pass=canonicalize{", "--canonicalize=index-bitwidth=64", "--check", "=false"),
]


def command_line(generator):
    groups = [[generator.choice(FILES)], *([word] for word in generator.choices(USUAL, k=generator.randrange(3)))]
    groups += [["-o", word] for word in generator.choices(ODD, k=generator.randrange(3))]
    groups += [[word] for word in generator.choices(ODD, k=generator.choice([0, 0, 1]))]
    generator.shuffle(groups)
    return [word for group in groups for word in group]


def comparable(invocation):
    return invocation._replace(settings=invocation.settings._replace(dialects=None))


def test_both_readers_agree(tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    for name in FILES:
        (tmp_path / name).touch()
    generator, answered = random.Random(seed), 0
    for arguments in (command_line(generator) for _ in range(300)):
        if plain := read_plain(arguments):
            answered += 1
            assert comparable(plain) == comparable(read_command(arguments)), arguments
    assert 100 < answered < 300
