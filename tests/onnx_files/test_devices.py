"""onnxruntime never goes on with the CPU in place of a GPU. Stand-ins take the place of its GPU build."""

from types import SimpleNamespace

import onnxruntime
import pytest

import castopt
from castopt.comparison.backends import NoDeviceError
from castopt.comparison.backends.onnxruntime import _session
from castopt.comparison.device import Device
from tests.onnx_files.models import model, saved

CUDA = "CUDAExecutionProvider"
TWICE = "g (float[4] x) => (float[4] y, float[4] y, float[4] x) { y = Neg(x) }"

pytestmark = pytest.mark.skipif(CUDA in onnxruntime.get_available_providers(), reason="this is the GPU build")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Where the provider is a plugin, it is listed only after its libraries are loaded."""
    providers = []
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: providers.append(CUDA))
    return SimpleNamespace(path=str(saved(model(TWICE), tmp_path / "model.onnx")))


@pytest.mark.long
def test_the_cpu_build_says_what_to_install():
    assert len(castopt.compare(model(TWICE).SerializeToString()).outputs) == 3
    with pytest.raises(castopt.CompareError, match=f"cannot use cuda: this build has no {CUDA}.*onnxruntime-gpu"):
        castopt.compare(model(TWICE).SerializeToString(), device="cuda")


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_does_not_load_is_an_error(program):
    with pytest.raises(NoDeviceError, match="does not load"):
        _session(program, None, False, Device("cuda"))


@pytest.mark.parametrize(("strict", "settings"), [(False, {"device_id": 1}), (True, {"device_id": 1, "use_tf32": 0})])
def test_only_a_strict_run_turns_tf32_off(program, monkeypatch, strict, settings):
    def session(path, options, providers, **keywords):
        return SimpleNamespace(asked=(providers, keywords), get_providers=lambda: [CUDA])

    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    assert _session(program, None, strict, Device("cuda", 1)).asked == ([(CUDA, settings)], {"enable_fallback": False})
