"""`castopt.torch.export` names each op after its module. torch is too large to require, so these tests may skip."""

import importlib.util
import re
import subprocess
import sys

import pytest

import castopt
from tests.support.command import ROOT, environment

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not importlib.util.find_spec("torch_mlir"), reason="pip install 'castopt[torch]'"),
    pytest.mark.filterwarnings("ignore::FutureWarning"),
]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def model(torch):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = torch.nn.ModuleList(torch.nn.Linear(4, 4, bias=False) for _ in range(2))
            self.shared = self.layers[0]
            self.heads = torch.nn.ModuleDict({"a/b é": torch.nn.Linear(4, 4, bias=False)})
            self.exact = torch.nn.Linear(4, 4, bias=False)
            self.register_buffer("gain", torch.ones(4), persistent=False)

        def forward(self, x, *, is_scaled=False, shift=None):
            for layer in self.layers[1:]:
                x = layer.forward(x)
            with torch.autocast("cpu", torch.bfloat16):
                x = self.heads["a/b é"](x)
            x = self.shared(x).float() * (self.gain if is_scaled else 1) + shift
            with torch.autocast("cpu", enabled=False):
                return {"y": self.exact(x), "loss": None}

    return Model()


@pytest.mark.parametrize("dialect", ["torch", "linalg"])
def test_each_cast_names_the_module_that_it_is_in(torch, model, dialect):
    shapes = {"x": {0: torch.export.Dim("batch")}, "is_scaled": None, "shift": None}
    keywords = {"is_scaled": True, "shift": torch.ones(4)}
    with torch.autocast("cpu", torch.float16):
        text = castopt.torch.export(model, (torch.ones(2, 4),), keywords, dynamic_shapes=shapes, dialect=dialect)
    remarks = [remark for remark in castopt.parse(text).remarks() if re.search(r"f16\b", remark.result_type)]
    narrowed = {(remark.layer, "bf16" in remark.result_type) for remark in remarks}
    assert narrowed == {("layers.1", False), ("heads.a/b é", True), ("layers.0", False)}
    assert {remark.origin.file for remark in remarks} == {__file__}
    assert re.search(r'@main\(%arg0: [^%]*\?[^%]*loc\("x"\), %arg1: [^%]*loc\("shift"\)\) -> [^(]', text)
    assert not any("forward" in vars(module) for module in model.modules())


def test_a_tensor_that_is_given_twice_is_two_arguments(torch):
    x = torch.ones(2, 4)
    text = castopt.torch.export(torch.nn.Bilinear(4, 4, 1), (x, x))
    assert (text.count("%arg0"), text.count("%arg1")) == (2, 2)


def test_bad_arguments_are_refused(torch, model):
    with pytest.raises(TypeError, match=r"as in \(x,\)"):
        castopt.torch.export(model, torch.ones(2, 4))
    with pytest.raises(TypeError, match="not function"):
        castopt.torch.export(lambda x: x, (torch.ones(2, 4),))
    with pytest.raises(castopt.UsageError, match="unknown dialect 'tosa'"):
        castopt.torch.export(model, (), dialect="tosa")


@pytest.mark.needs("iree")
def test_the_example_fixes_a_model_in_pytorch():
    command = [sys.executable, ROOT / "examples" / "fix_torch.py"]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "errors under autocast: nan nan\n" in done.stdout
    assert "keep in f32: 1.down, 1\n" in done.stdout
