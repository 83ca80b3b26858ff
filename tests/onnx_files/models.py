"""Small ONNX models, written in ONNX's own text format."""

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

import castopt


def model(text, opset=17, ir_version=8, **weights):
    """Each node is named after its first result."""
    made = onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}, "com.microsoft": 1]>{text}')
    made.graph.initializer.extend(numpy_helper.from_array(np.asarray(array), name) for name, array in weights.items())
    for node in nodes(made.graph):
        node.name = f"/layer/{node.output[0]}"
    return made


def nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes(attribute.g)


def op_types(made):
    return [node.op_type for node in nodes(made.graph)]


def normal(*shape, seed=0, dtype=np.float32):
    return (np.random.default_rng(seed).normal(size=shape) / np.sqrt(shape[0])).astype(dtype)


def saved(made, path, **options):
    onnx.save(onnx.load_from_string(made.SerializeToString()), path, **options)
    return path


def through(made, passes, folder):
    """The model after the passes. It must be valid."""
    module = castopt.parse(made.SerializeToString())
    module.run(passes)
    module.save(folder / "out.onnx")
    onnx.checker.check_model(folder / "out.onnx", full_check=True)
    return onnx.load(folder / "out.onnx")


def outputs(made, **inputs):
    return onnxruntime.InferenceSession(made.SerializeToString()).run(None, inputs)
