"""At home in a shell: signals, closed streams, redirections and odd files."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.command import CASTOPT, FOLDED, ROUND_TRIP, allow_ctrl_c, castopt, environment, hanging_back_end


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.mlir").write_text(ROUND_TRIP)
    return tmp_path


def shell(command, folder):
    done = subprocess.run(["bash", "-c", command], cwd=folder, env=environment(), capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("flags", ["-j1", "-j2"])
def test_ctrl_c_ends_every_process_quietly(folder, flags):
    names = [f"{index}.mlir" for index in range(6)]
    for name in names:
        os.mkfifo(folder / name)
    command = [CASTOPT, "--canonicalize", "--check", flags, *names]
    options = {"stderr": subprocess.PIPE, "start_new_session": True, "preexec_fn": allow_ctrl_c}
    with subprocess.Popen(command, cwd=folder, **options) as process, open(folder / names[0], "w"):
        os.killpg(process.pid, signal.SIGINT)
        # The pipe ends only when no worker is left either.
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("flags", ["-j1", "-j2"])
def test_a_signal_while_writing_leaves_no_temporary_file(folder, flags, send, number):
    (folder / "b.mlir").write_text(ROUND_TRIP)
    castopt(folder / "a.mlir")  # fills the cache, so that the only files written next are the outputs
    stall = "import os, time; os.fsync = lambda _: (os.write(1, b'.'), time.sleep(60))"
    command = [sys.executable, "-c", f"{stall}; from castopt.cli import run; run()", "--canonicalize", "-i", flags, "."]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(
        command, cwd=folder, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL), **options
    ) as run:
        run.stdout.read(1)
        assert list(folder.glob(".castopt-*"))
        send(run.pid, number)
        assert (run.communicate(timeout=30)[1], run.returncode) == (b"", -number)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"a.mlir": ROUND_TRIP, "b.mlir": ROUND_TRIP}


@pytest.mark.parametrize("flags", [["a.mlir"], ["--check", "-j2", "a.mlir", "b.mlir"]])
def test_sigterm_ends_the_back_end_and_removes_its_folder(folder, flags):
    (folder / "b.mlir").write_text(ROUND_TRIP)
    command = [CASTOPT, "--canonicalize", "--compare=mlir-runner", *flags]
    options = {"env": hanging_back_end(folder), "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, **options) as process, open(folder / "alive") as alive:
        process.terminate()
        assert process.wait(timeout=30) == -signal.SIGTERM
        assert not list(folder.glob("castopt-*"))
        alive.read()
        assert b"Traceback" not in process.stderr.read()
    assert not (folder / "survived").exists()


def test_a_hang_up_is_ignored_under_nohup(folder):
    os.mkfifo(folder / "b.mlir")
    options = {"stdout": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)}
    with subprocess.Popen([CASTOPT, "b.mlir"], cwd=folder, text=True, **options) as process:
        with open(folder / "b.mlir", "w") as fifo:
            process.send_signal(signal.SIGHUP)
            fifo.write(FOLDED)
        assert (process.communicate(timeout=60)[0], process.returncode) == (FOLDED, 0)


def test_workers_do_not_outlive_a_killed_command(folder):
    os.mkfifo(folder / "b.mlir")
    command = [CASTOPT, "--check", "-j2", "a.mlir", "b.mlir"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE) as process, open(folder / "b.mlir", "w"):
        process.kill()
        assert process.communicate(timeout=60)[1] == b""


@pytest.mark.parametrize("module", ["castopt.diagnostics", "castopt.api", "click"])
def test_ctrl_c_during_start_up(module):
    hook = f"lambda event, details: event == 'import' and details[0] == '{module}' and os.kill(os.getpid(), 2)"
    script = f"import os, sys; sys.addaudithook({hook}); from castopt.cli import run; run()"
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, preexec_fn=allow_ctrl_c)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("castopt <&-", (1, "", "castopt: error: <stdin>: Bad file descriptor\n")),
        ("castopt a.mlir >&-", (1, "", "castopt: error: <stdout>: Bad file descriptor\n")),
        ("castopt --help >&-", (1, "", "castopt: error: <stdout>: Bad file descriptor\n")),
        ("castopt --canonicalize --summary a.mlir -o b.mlir <&- >&- 2>&- && cat b.mlir", (0, FOLDED, "")),
        ("castopt --canonicalize --check a.mlir 2>/dev/full", (3, "", "")),
        ("castopt --typo 2>&-", (2, "", "")),
    ],
)
def test_a_closed_stream(folder, command, outcome):
    assert shell(command, folder) == outcome


@pytest.mark.parametrize("redirection", ["-o /dev/stdout >> log", "-o /dev/fd/7 7>> log", "-o /dev/stderr 2>> log"])
def test_output_to_an_open_stream_keeps_the_log(folder, redirection):
    (folder / "log").write_text("earlier\n")
    assert shell(f"castopt --canonicalize a.mlir {redirection}", folder) == (0, "", "")
    assert (folder / "log").read_text() == f"earlier\n{FOLDED}"


def test_the_fifos_and_devices_of_a_folder_are_skipped(folder):
    os.mkfifo(folder / "fifo.mlir")
    (folder / "zeros.mlir").symlink_to("/dev/zero")
    listed = castopt("--canonicalize", "--check", ".", cwd=folder, status=3, timeout=60).stderr
    assert listed == "castopt: would change ./a.mlir\n"


def test_in_place_parts_a_file_from_its_hard_links(folder):
    os.link(folder / "a.mlir", folder / "link.mlir")
    castopt("--canonicalize", "-i", folder / "a.mlir")
    assert "arith" not in (folder / "a.mlir").read_text()
    assert (folder / "link.mlir").read_text() == ROUND_TRIP


@pytest.mark.needs("git", "patch")
@pytest.mark.parametrize("pipe", [". | git apply -p0", '"$PWD" | git apply -p0', ". | patch -s -p0"])
def test_the_diff_of_a_folder_applies(folder, pipe):
    (folder / "deep").mkdir()
    files = [folder / name for name in ("a.mlir", "deep/é z.mlir", 'odd\t"\\\n.mlir')]
    for file in files:
        file.write_text(ROUND_TRIP)
    (folder / "0 link.mlir").symlink_to("a.mlir")
    assert shell(f"git init -q; castopt --canonicalize -j1 --diff {pipe}", folder)[0] == 0
    assert ["arith" in file.read_text() for file in files] == [False] * 3
