"""Converts pretrained ONNX models to f16 with castopt and with two other converters, and runs what each wrote.

usage: python -m benchmarks.onnx_converters [minilm | resnet-50]...

It needs castopt[bench,onnx]. Exits 1 if a model that castopt repaired is past the default budget.
"""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download

from benchmarks.exports import CACHE, SENTENCES
from benchmarks.processes import CASTOPT, cost
from castopt.dialects import Dialects
from castopt.onnx.model import OnnxModel
from castopt.syntax.foreign import parse_input

BUDGET = 2e-3
CALLS = 20
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
CONVERT = """
import sys, warnings, onnx
from {module} import convert_float_to_float16
warnings.simplefilter("ignore")
onnx.save(convert_float_to_float16(onnx.load(sys.argv[1]), keep_io_types=True), sys.argv[2])
"""
EXPORT = """
import sys, torch, transformers
network = transformers.ResNetForImageClassification.from_pretrained("microsoft/resnet-50", return_dict=False).eval()
torch.onnx.export(network, (torch.zeros(1, 3, 224, 224),), sys.argv[1], input_names=["pixels"], dynamo=False)
"""
OTHERS = {"onnxconverter-common": "onnxconverter_common.float16", "onnxruntime": "onnxruntime.transformers.float16"}


def minilm():
    """The model, and two inputs. A repair is given the first, and all errors are measured on the second."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MINILM)
    tokens = (tokenizer(text, return_tensors="np", padding="max_length", max_length=32) for text in SENTENCES)
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")), *map(dict, tokens)


def resnet():
    path = CACHE / "resnet-50" / "model.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, "-c", EXPORT, path.with_suffix(".part")], check=True)
        path.with_suffix(".part").rename(path)
    return path, *({"pixels": picture(seed)} for seed in (0, 1))


def picture(seed):
    """Noise with the spectrum of a photograph, whose power falls with the square of the frequency."""
    frequencies = np.hypot(*np.meshgrid(np.fft.fftfreq(224), np.fft.fftfreq(224))) + 1 / 224
    pixels = np.fft.ifft2(np.fft.fft2(np.random.default_rng(seed).normal(size=(1, 3, 224, 224))) / frequencies).real
    return (pixels / pixels.std()).astype(np.float32)


def commands(source, output, sample):
    for name, module in OTHERS.items():
        yield name, [sys.executable, "-c", CONVERT.format(module=module), source, output]
    demote = [CASTOPT, "--pass=demote-floats{ops=all}", source, "-o", output]
    yield "castopt", demote
    yield "castopt --repair", [*demote, "--repair", f"--input={sample}"]


def session(path):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(path, options)


def with_every_rounding(path):
    """A session in which each op's result is rounded to f16, as it is on hardware that computes in f16."""
    with open(path, "rb") as file:
        model = OnnxModel(file, path.name, str(path))
    model.save_to_run(parse_input(model.source, model, Dialects()), f"{path}.strict", strict=True)
    return session(f"{path}.strict")


def seconds_of_calls(sessions, inputs):
    """The least CPU time of each. They run alternately, so that a busy machine slows them alike."""
    best = [math.inf] * len(sessions)
    for _ in range(CALLS):
        for index, one in enumerate(sessions):
            started = time.process_time()
            one.run(None, inputs)
            best[index] = min(best[index], time.process_time() - started)
    return best


def compare(source, given, unseen, folder):
    original, output, sample = session(source), folder / "half.onnx", folder / "sample.npz"
    (right,) = original.run(None, unseen)
    np.savez(sample, **given)
    print(f"{'':22}{'error':>9}{'rounded':>9}{'size':>7}{'casts':>7}{'ms':>7}{'ratio':>7}{'CPU s to convert':>18}")
    for name, command in commands(source, output, sample):
        seconds, _ = cost(command)
        try:
            half = session(output)
        except Exception as error:  # it has a class for each kind of failure, and no common base
            print(f"{name:22}does not load: {error}")
            yield name in OTHERS
            continue
        found = (one.run(None, unseen)[0] for one in (half, with_every_rounding(output)))
        errors = [np.linalg.norm(one - right) / np.linalg.norm(right) for one in found]
        casts = sum(node.op_type == "Cast" for node in onnx.load(output).graph.node)
        before, after = seconds_of_calls([original, half], unseen)
        figures = (
            f"{output.stat().st_size / source.stat().st_size:7.3f}{casts:7}{1e3 * after:7.1f}{after / before:7.2f}"
        )
        print(f"{name:22}{errors[0]:9.1e}{errors[1]:9.1e}{figures}{seconds:18.1f}", flush=True)
        yield "--repair" not in name or errors[0] <= BUDGET


def main():
    models, verdicts = {"minilm": minilm, "resnet-50": resnet}, []
    for name in sys.argv[1:] or models:
        print(name)
        with tempfile.TemporaryDirectory() as folder:
            verdicts += compare(*models[name](), Path(folder))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
