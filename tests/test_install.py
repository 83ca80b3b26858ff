"""castopt runs outside the checkout, however it was installed."""

import shutil
import subprocess
import sys

import pytest

from tests.support.command import ROOT, environment

pytestmark = pytest.mark.needs("git")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the working tree, with a wheel and an sdist built from it."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("src", "grammar"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "build", "--no-isolation"], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.long
@pytest.mark.parametrize("kind", ["*.whl", "*.tar.gz", "git"])
def test_an_installed_copy_runs_the_main_job(checkout, tmp_path, kind):
    source = f"git+{checkout.as_uri()}" if kind == "git" else next((checkout / "dist").glob(kind))
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    subprocess.run([*pip, "--target", tmp_path, source], check=True, capture_output=True)
    assert (tmp_path / "castopt" / "py.typed").exists()
    assert (tmp_path / "castopt" / "dialects" / "target_table.txt").exists()
    assert (tmp_path / "castopt" / "grammar" / "structure.lark").exists()
    installed = environment(PYTHONPATH=str(tmp_path), XDG_CACHE_HOME=str(tmp_path / "cache"))
    where = subprocess.check_output([sys.executable, "-c", "import castopt; print(castopt.__file__)"], env=installed)
    assert where.decode().startswith(str(tmp_path))
    command = [tmp_path / "bin" / "castopt", "--pass=remove-redundant-casts", ROOT / "examples" / "softmax.mlir"]
    output = subprocess.check_output(command, env=installed, cwd=tmp_path, text=True)
    assert "math.exp" in output
    assert "f16" not in output
