"""An .onnx file that has been read, and from which any version of its IR is written back."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto, helper, shape_inference

from castopt.diagnostics import MalformedError, Source
from castopt.dialects import Dialects
from castopt.dialects.onnx import RANDOM_OPS
from castopt.onnx.graphs import FIRST_WITH_OVERRIDES, INFERENCE_ERRORS, resolved, subgraphs
from castopt.onnx.opset import STANDARD_DOMAINS, OpsetDialects, opset_of
from castopt.onnx.reader import Reader
from castopt.onnx.storage import Weights
from castopt.onnx.writer import Writer
from castopt.syntax.foreign import ForeignModel
from castopt.syntax.parser import ParsedModule


class OnnxModel(ForeignModel):
    def __init__(self, file: BinaryIO, name: str, path: str | None) -> None:
        """External data lies beside `path`. Raises `InputError` for a model that is damaged or lacks its data."""
        super().__init__(BytesIO())
        self._weights = Weights()
        try:
            self._as_read = self._without_weights(file, path)
            self._sorted = ModelProto.FromString(self._as_read)
            self._graph, self._opset = resolved(self._sorted), opset_of(self._sorted)
            self.has_functions = bool(self._sorted.functions)
            self._reader = Reader(self._opset, self._weights, self, is_trained=bool(self._sorted.training_info))
            self.source = Source(name, self._reader.text(self._graph))
        except MalformedError as error:
            raise Source(name, "").error(0, f"this ONNX model cannot be read: {error}") from None

    def _without_weights(self, file: BinaryIO, path: str | None) -> bytes:
        """The model as bytes, because a proto frees the memory of a field only when all of it goes."""
        try:
            model = ModelProto.FromString(file.read())
        except DecodeError:
            raise MalformedError("it is cut short, damaged, or no protobuf") from None
        if not model.HasField("graph"):
            raise MalformedError("it has no graph")
        if not model.opset_import and model.ir_version >= 3:  # they follow the graph, so the file may end before them
            raise MalformedError("it names no opset, and may be cut short")
        self._weights.take_from(model, path)
        return bytes(model.SerializeToString())

    def dialects(self, given: Dialects) -> Dialects:
        return OpsetDialects(given, self._opset)

    def save(self, module: ParsedModule, path: str) -> None:
        model = self._model_of(module, strict=False) if module.edit_count else ModelProto.FromString(self._as_read)
        if module.edit_count and (fault := _type_fault(model)) and not _type_fault(self._sorted):
            raise Source(self.source.name, "").error(0, f"internal error: the new model is not valid ONNX: {fault}")
        self._weights.write(model, path)

    def save_to_run(self, module: ParsedModule, path: str, strict: bool) -> None:
        is_as_read = not (strict or module.edit_count) and module.source.text.startswith(self.source.text)
        model = ModelProto.FromString(self._as_read) if is_as_read else self._model_of(module, strict)
        _seed(model.graph, itertools.count(1))
        self._weights.write_to_run(model, path)

    def _model_of(self, module: ParsedModule, strict: bool) -> ModelProto:
        model = ModelProto.FromString(self._as_read)
        lists_initializers = model.ir_version < FIRST_WITH_OVERRIDES
        writer = Writer(module, self._reader, self._weights, self._opset, lists_initializers, strict)
        model.graph.CopyFrom(writer.main_graph(self._graph))
        return model


def _seed(graph: GraphProto, seeds: Iterator[int]) -> None:
    """Makes every version of a model draw the same numbers. onnxruntime's own seeds change with the other nodes."""
    for node in graph.node:
        if node.op_type in RANDOM_OPS and node.domain in STANDARD_DOMAINS:
            has_seed = any(attribute.name == "seed" for attribute in node.attribute)
            node.attribute.extend([] if has_seed else [helper.make_attribute("seed", float(next(seeds)))])
        for body in subgraphs(node):
            _seed(body, seeds)


def _type_fault(model: ModelProto) -> str:
    """What ONNX's own inference has against the types of a model."""
    try:
        shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except INFERENCE_ERRORS as error:
        return str(error).strip().partition("\n")[0]
    return ""
