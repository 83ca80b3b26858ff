"""`--device`, as far as it can be tested without a GPU: on stand-ins, on real errors, and with IREE's real compiler."""

import itertools
import json
import os
from types import SimpleNamespace

import numpy as np
import pytest

import castopt
from castopt.comparison import runner, worker
from castopt.comparison.backends import BackendError, Call, CallingError, Setup, choice
from castopt.comparison.device import Device
from tests.support import command

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EXACT = """func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %wide = stablehlo.convert %x : (tensor<64xf32>) -> tensor<64xf64>
  %y = stablehlo.convert %wide : (tensor<64xf64>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}"""
MATMUL = """func.func @main(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %y = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]
    : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}"""
X = np.linspace(1, 2, 64, dtype=np.float32)


@pytest.fixture
def stand_in(monkeypatch):
    """Puts a back end in XLA's place that multiplies its input by `factor(is_new, strict)`, in this process."""

    def install(factor):
        def compile_program(program, inputs, strict, setup):
            is_new = "convert" not in program.text

            def call_each(input_sets):
                # The first of several calls in a row is slow, and so is strict arithmetic.
                seconds = itertools.chain([9.0], itertools.repeat(2.0 if strict else 1.0))
                return [Call([x * np.float32(factor(is_new, strict))], took) for (x,), took in zip(input_sets, seconds)]

            return SimpleNamespace(call_each=call_each, size=None, memory=None)

        def ask(self, time_limit, method, *arguments):
            child = vars(self).setdefault("stand_in", worker.Worker("xla", self._setup))
            return getattr(child, method)(*arguments)

        backend = SimpleNamespace(compile_program=compile_program, IS_FOR_ONE_SHAPE=False)
        monkeypatch.setattr(worker, "import_module", lambda _: backend)
        monkeypatch.setattr(runner.Runner, "_ask", ask)
        monkeypatch.setitem(choice.BACKENDS, "xla", choice.BACKENDS["xla"]._replace(is_installed=lambda: True))

    return install


def faults(device="cuda"):
    return [fault.kind for fault in castopt.compare(EXACT, backend="xla", device=device, inputs=X).faults]


def test_another_order_of_additions_is_a_fault_only_on_a_cpu(stand_in):
    stand_in(lambda is_new, strict: 1 + 1e-5 * is_new)
    assert (faults("cpu"), faults("cuda")) == (["bits"], [])


def test_an_error_that_varies_from_run_to_run_is_no_fault(stand_in):
    noise = {False: itertools.cycle([0, 4e-3, 2e-3]), True: itertools.cycle([3e-3, 5e-3])}
    stand_in(lambda is_new, strict: 1 + next(noise[is_new]))
    assert faults() == []


def test_harm_shows_through_the_noise_and_is_blamed(stand_in):
    noise = itertools.cycle([0, 4e-3, 2e-3])
    stand_in(lambda is_new, strict: 1 + next(noise) + 0.1 * is_new)
    comparison = castopt.compare(EXACT, backend="xla", device="cuda", inputs=X)
    assert ([fault.kind for fault in comparison.faults], comparison.blame.number) == (["error"], 1)


def test_a_nan_in_only_some_runs_is_a_fault(stand_in):
    sometimes = itertools.cycle([np.nan, 1, 1])
    stand_in(lambda is_new, strict: next(sometimes) if is_new else 1)
    assert faults() == ["not-finite"]


def test_the_reference_has_no_tf32_and_times_are_warm_and_under_the_defaults(stand_in):
    stand_in(lambda is_new, strict: 1 if strict else 1 + 2**-11)
    diagnosis = castopt.diagnose(EXACT, backend="xla", device="cuda:1", inputs=X)
    assert (diagnosis.error, diagnosis.seconds) == (pytest.approx(2**-11, rel=1e-3), 1)
    assert str(diagnosis).startswith("@main on xla (cuda:1), ")
    comparison = castopt.compare(EXACT, backend="xla", device="cuda", inputs=X)
    assert (comparison.before.seconds, comparison.after.seconds) == (1, 1)


def test_a_full_gpu_is_not_blamed_on_the_program():
    error = RuntimeError("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 8.00GiB.")
    answer = worker._as_answer(error, Setup(device=Device("cuda")))
    assert isinstance(answer, castopt.CompareError)
    assert "XLA_PYTHON_CLIENT_PREALLOCATE=false" in str(answer)


@pytest.mark.parametrize(("kind", "processes"), [("cpu", 1), ("cuda", 2)])
def test_a_process_is_not_used_again_after_an_error_on_a_gpu(kind, processes, monkeypatch):
    error = BackendError("CUDA_ERROR_ILLEGAL_ADDRESS")
    connection = SimpleNamespace(send=lambda _: None, poll=lambda _: True, recv=lambda: error)
    started = []
    monkeypatch.setattr(runner.Runner, "_start", lambda self: (started.append(self), connection))
    monkeypatch.setattr(runner.Runner, "_stop", lambda self: setattr(self, "_child", None))
    with runner.Runner("xla", setup=Setup(device=Device(kind))) as backend:
        for _ in range(2):
            with pytest.raises(BackendError):
                backend.time([])
    assert len(started) == processes


@pytest.mark.parametrize("name", ["gpu", "", "cpu:0", "cuda:", "cuda:-1", "cuda:" + "9" * 5000])
def test_a_bad_name_is_refused(name):
    with pytest.raises(castopt.UsageError, match="unknown device"):
        castopt.compare(EXACT, device=name)


@pytest.mark.long
def test_the_flag_needs_a_back_end_that_has_the_device():
    assert "--device needs --compare" in command.castopt("--device=cuda", text=EXACT, status=2).stderr
    said = command.castopt("--compare=mlir-runner", "--device=rocm", text=EXACT, status=2).stderr
    assert "mlir-runner does not run on rocm" in said
    with pytest.raises(castopt.CompareError, match="no back end that takes this program runs on cuda"):
        castopt.compare(command.ROUND_TRIP, device="cuda")


@pytest.mark.long
@pytest.mark.needs("xla", "iree")
def test_a_missing_gpu_is_an_error_that_says_what_to_install(tmp_path):
    flags = "--compare", "--device=cuda", "-o", tmp_path / "out.mlir"
    said = command.castopt(*flags, text=MATMUL, status=1, env=command.environment(CUDA_VISIBLE_DEVICES="-1")).stderr
    assert "xla cannot use cuda: " in said
    assert "iree cannot use cuda: " in said
    assert "jax[cuda13]" in said
    assert not (tmp_path / "out.mlir").exists()


CPU_AS_ROCM = """
import os, sys
if "castopt.comparison.worker" in sys.orig_argv:
    import jax.extend.backend
    from jax._src.xla_bridge import make_cpu_client

    def client():
        assert os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"
        return make_cpu_client()

    jax.extend.backend.register_backend_factory("rocm", client)
"""


@pytest.mark.long
@pytest.mark.needs("xla")
def test_xla_compiles_only_the_reference_at_the_highest_precision(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(CPU_AS_ROCM)
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    flags = "--diagnose", "--compare=xla", "--device=rocm", f"--compile-flag=--xla_dump_to={tmp_path / 'dump'}"
    command.castopt(*flags, f"--report={tmp_path / 'r.json'}", text=MATMUL, env=command.environment(PYTHONPATH=path))
    assert json.loads((tmp_path / "r.json").read_text())["files"][0]["diagnosis"]["device"] == "rocm"
    texts = (file.read_text() for file in tmp_path.glob("dump/*before_optimizations.txt"))
    assert sorted("operand_precision={highest,highest}" in text for text in texts if " dot(" in text) == [False, True]


@pytest.mark.long
@pytest.mark.needs("iree")
@pytest.mark.parametrize(
    ("kind", "second_gpu", "chip"),
    [("cuda", "gpu-compute-capability: 9.0", b"sm_"), ("rocm", "gpu-arch-name: gfx942:sramecc+:xnack-", b"gfx942")],
)
def test_iree_compiles_for_the_gpu_that_its_driver_describes(kind, second_gpu, chip, monkeypatch):
    from iree.compiler import tools

    from castopt.comparison.backends import iree_targets

    described = f"- gpu-compute-capability: 3.5\n- gpu-arch-name: gfx600\n\n- {second_gpu}\n"
    monkeypatch.setattr(
        iree_targets, "subprocess", SimpleNamespace(run=lambda *_, **__: SimpleNamespace(stdout=described))
    )
    binary = tools.compile_str(MATMUL, extra_args=iree_targets.target_flags(Device(kind, 1), []))
    assert chip in binary
    assert b"tf32" not in binary
    with pytest.raises(CallingError, match=f"--iree-{kind}-target=CHIP"):
        iree_targets.target_flags(Device(kind, 3), [])
    assert len(iree_targets.target_flags(Device(kind, 3), [f"--iree-{kind}-target=mine"])) == 1
