"""Takes the test models that ship in the onnx package through castopt.

usage: python -m benchmarks.onnx_suite

Exits 1 if one does not come back equal with no pass, or if onnxruntime ran one that it no longer loads after demotion.
"""

import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from onnx.backend.test.loader import DATA_DIR, load_model_tests

import castopt

PASSES = "demote-floats{ops=all}"
MOST_ERROR = 1e-2


def test_models():
    """Each model with its name, and its inputs in order."""
    with warnings.catch_warnings(action="ignore"):
        cases = load_model_tests(kind="node")
    for case in cases:
        yield case.name, case.model, case.data_sets[0][0]
    for path in sorted(Path(DATA_DIR).rglob("*.onnx")):
        model = onnx.load(path)
        files = sorted(path.parent.glob("test_data_set_0/input_*.pb"))
        yield str(path.relative_to(DATA_DIR)), model, list(map(onnx.load_tensor, files)) or seeded_inputs(model)


def seeded_inputs(model):
    stored = {tensor.name for tensor in model.graph.initializer}
    types = [value.type.tensor_type for value in model.graph.input if value.name not in stored]
    shapes = [[size.dim_value for size in type_.shape.dim] for type_ in types]
    return [np.random.default_rng(0).random(shape, np.float32) for shape in shapes]


def outputs(model, inputs):
    """None if onnxruntime does not load or run the model."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    onnxruntime.set_seed(0)
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        return session.run(None, {value.name: as_array(given) for value, given in zip(session.get_inputs(), inputs)})
    except Exception:  # it has a class for each kind of failure, and no common base
        return None


def as_array(given):
    if isinstance(given, onnx.TensorProto):
        return numpy_helper.to_array(given)
    return np.asarray(given) if isinstance(given, np.generic) else given


def agree(new, old):
    """Floats must be close, and finite in the same places. All else must be equal."""
    if isinstance(old, list):
        return len(new) == len(old) and all(map(agree, new, old))
    if not isinstance(old, np.ndarray) or old.dtype.kind != "f" or new.shape != old.shape:
        return np.array_equal(new, old)
    finite, new, old = np.isfinite(old), new.astype(np.float64), old.astype(np.float64)
    is_close = np.linalg.norm(new[finite] - old[finite]) <= MOST_ERROR * np.linalg.norm(old[finite])
    return is_close and np.array_equal(new[~finite], old[~finite], equal_nan=True)


def facts(model, inputs, path):
    """Yields what is checked of one model, each with whether it holds."""
    module = castopt.parse(model.SerializeToString())
    module.save(path)
    yield "come back equal with no pass", onnx.load(path) == model
    is_changed = module.run(PASSES)
    module.save(path)
    if (before := outputs(model, inputs)) is not None:
        after = outputs(onnx.load(path), inputs) if is_changed else before
        which = f"that onnxruntime runs, and that demotion {'changes' if is_changed else 'leaves as they are'},"
        yield f"{which} still run", after is not None
        if is_changed:
            yield f"{which} agree within {MOST_ERROR}", after is not None and agree(after, before)


def main():
    asked, failed = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for name, model, inputs in test_models():
            for fact, holds in facts(model, inputs, Path(folder, "out.onnx")):
                asked[fact] += 1
                if not holds:
                    failed[fact] += 1
                    print(f"{name} is not among those {fact}", flush=True)
    for fact, count in asked.items():
        print(f"{count - failed[fact]} of {count} models {fact}")
    return 1 if any("agree" not in fact for fact in failed) else 0


if __name__ == "__main__":
    sys.exit(main())
