"""Reading files as people save them, and never damaging one."""

import gzip
import lzma
import os
import random
import resource
import signal
import subprocess
import sys

import pytest

from tests.support.command import CASTOPT, FOLDED, ROUND_TRIP, castopt, environment

EDITED = "// A comment.\nfunc.func @f(%x: i8) -> i8 {\n\n  return %x : i8  // another\n}\n"
SAVED_AS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "tabs": lambda data: data.replace(b"  ", b"\t").replace(b" : ", b"\t:\t"),
    "no final newline": bytes.rstrip,
    "latin-1": lambda data: data.replace(b"comment", b"comment\xe9\xff\0"),
    "control characters in a comment": lambda data: data.replace(b"A comment", b"\0\0\0\0\x01\x08\x1b[0m\x1f"),
    "other scripts": lambda data: data.replace(b"comment", "コメント \u2028 تعليق".encode()),
    "no-break spaces": lambda data: data.replace(b" : ", "\u00a0:\u00a0".encode()),
}


@pytest.fixture
def path(tmp_path):
    (folder := tmp_path / "mes modèles").mkdir()
    (folder / "é f.mlir").write_text(ROUND_TRIP)
    return folder / "é f.mlir"


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_it_is_really_saved(path, save):
    path.write_bytes(save(ROUND_TRIP.encode()))
    assert castopt("--canonicalize", path).stdout == FOLDED
    castopt("--canonicalize", "-i", path)
    assert path.read_bytes() == save(EDITED.encode())


NOT_TEXT = [
    *((ROUND_TRIP.encode(encoding), "UTF-16") for encoding in ("utf-16", "utf-16-le", "utf-16-be")),
    (ROUND_TRIP.encode("utf-32"), "UTF-32"),
    (gzip.compress(ROUND_TRIP.encode(), mtime=0), "a gzip file"),
    (lzma.compress(ROUND_TRIP.encode()), "a compressed file"),
    (b'P\0\0\0\0\0\0\0{"weight":{"dtype":"F16"}}', "a binary file"),
    (b"\x93NUMPY\x01\0v\0{'descr': '<f8'}", "a binary file"),
    (random.Random(0).randbytes(2000) + b"\n\x1b[0m\n// -----\n\x01", "a binary file"),
]


@pytest.mark.parametrize(("data", "kind"), NOT_TEXT, ids=[kind for _, kind in NOT_TEXT])
def test_a_file_that_is_not_text_gets_one_message(path, data, kind):
    path.write_bytes(data)
    (message,) = castopt("--canonicalize", "--split-input-file", "-i", path, status=1).stderr.splitlines()
    assert message.startswith(f"{path}:1:1: error: this is not MLIR text: it is {kind}")
    assert path.read_bytes() == data


def test_odd_bytes_in_a_string_are_kept():
    assert castopt(text=b'a.b "\xff  %x // \xc3\xa9"').stdout == 'a.b "\udcff  %x // é"\n'


def test_an_empty_file():
    assert castopt(text="").stdout == ""


def test_an_error_shows_its_line_cut_and_a_caret():
    place, line, caret = castopt(text=f"a.b {'x ' * 500}%nobody {'y ' * 500}", status=1).stderr.splitlines()
    assert place == "<stdin>:1:1005: error: use of undefined value '%nobody'"
    assert len(line) < 200
    assert line[caret.index("^") :].startswith("%nobody")


def test_in_place_keeps_mode_and_link_and_leaves_a_clean_file_untouched(path):
    path.chmod(0o640)
    (link := path.with_name("link.mlir")).symlink_to(path.name)
    castopt("--canonicalize", "-i", link)
    assert link.is_symlink()
    assert (path.read_text(), path.stat().st_mode & 0o777) == (EDITED, 0o640)
    before = path.stat()
    castopt("--canonicalize", "-i", path)
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_in_place_keeps_the_owner(path):
    os.chown(path, 1234, 5678)
    path.chmod(0o6754)
    castopt("--canonicalize", "-i", path)
    after = path.stat()
    assert (path.read_text(), after.st_uid, after.st_gid, after.st_mode & 0o7777) == (EDITED, 1234, 5678, 0o6754)


def test_bad_input_leaves_the_output_whole(path):
    castopt("-o", path, text="a.b %nobody", status=1)
    castopt("-o", path, "--split-input-file", text=f"{ROUND_TRIP}// -----\na.b %nobody", status=1)
    assert path.read_text() == ROUND_TRIP


def test_a_full_disk_leaves_the_old_file_whole(path):
    def allow_ten_bytes():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    done = castopt(
        "--canonicalize", "-i", path, status=1, preexec_fn=allow_ten_bytes, env=environment(PYTHONDONTWRITEBYTECODE="1")
    )
    assert "File too large" in done.stderr
    assert path.read_text() == ROUND_TRIP
    assert os.listdir(path.parent) == [path.name]


def run_with(prelude, *arguments):
    script = f"import os, signal\n{prelude}\nfrom castopt.cli import run\nrun()"
    return subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True, check=False
    )


def test_a_kill_while_writing_leaves_the_old_file_whole(path):
    castopt(path)  # so that the only file written next is the output
    done = run_with("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", "--canonicalize", "-i", path)
    assert done.returncode == -signal.SIGKILL
    assert path.read_text() == ROUND_TRIP


def test_a_read_only_folder_leaves_the_old_file_whole(path):
    # Root may write anywhere, so the system's refusal is staged.
    refuse = "def refuse(*_): raise PermissionError(13, 'Permission denied')\nos.open = refuse"
    done = run_with(refuse, "--canonicalize", "-i", path)
    assert (done.returncode, done.stderr) == (1, f"castopt: error: {path}: Permission denied\n")
    assert path.read_text() == ROUND_TRIP


def test_weights_pass_through_a_pipe_and_onto_their_own_file(path):
    text = f'%w = arith.constant dense<"0x{"0A" * 9_000_000}"> : tensor<9000000xi8>\n'
    assert castopt(text=text).stdout == text
    path.write_text(text)
    castopt(path, "-o", path)
    assert path.read_text() == text


def test_a_closed_pipe_ends_it_silently(path):
    path.write_text("a.b\n" * 50_000)
    with subprocess.Popen([CASTOPT, path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_sixteen_runs_share_a_cold_cache_that_only_its_user_can_write(path, tmp_path):
    cold = environment(XDG_CACHE_HOME=str(tmp_path))
    runs = [
        subprocess.Popen([CASTOPT, "--canonicalize", path], stdout=subprocess.PIPE, env=cold, text=True)
        for _ in range(16)
    ]
    assert [(run.communicate()[0], run.returncode) for run in runs] == [(FOLDED, 0)] * 16
    folder = tmp_path / "castopt"
    assert [entry.stat().st_mode & 0o777 for entry in (folder, *folder.iterdir())] == [0o700, 0o600, 0o600]


@pytest.mark.parametrize("harm", ["damaged", "writable by others"])
def test_a_cache_that_cannot_be_trusted_is_rebuilt(path, tmp_path, harm):
    own = environment(XDG_CACHE_HOME=str(tmp_path))
    castopt(path, env=own)
    (tables,) = (tmp_path / "castopt").glob("structure-*")
    size = tables.stat().st_size
    if harm == "damaged":
        tables.write_bytes(tables.read_bytes()[:-100])
    else:
        tables.chmod(0o666)
    assert castopt("--canonicalize", path, env=own).stdout == FOLDED
    assert tables.stat().st_mode & 0o777 == 0o600
    assert tables.stat().st_size > size - 100


def test_an_unwritable_cache_is_harmless(path):
    assert castopt("--canonicalize", path, env=environment(XDG_CACHE_HOME=str(path))).stdout == FOLDED


@pytest.mark.parametrize(
    ("flags", "status"),
    [(["--report=./in.json"], 2), (["-o", "out.json", "--report=out.json"], 2), (["-o", ""], 2), (["-o", "new/"], 1)],
)
def test_a_mistaken_name_writes_nothing(tmp_path, flags, status):
    (tmp_path / "in.json").write_text(ROUND_TRIP)
    assert castopt("in.json", *flags, cwd=tmp_path, status=status).stdout == ""
    assert [path.read_text() for path in tmp_path.iterdir()] == [ROUND_TRIP]
