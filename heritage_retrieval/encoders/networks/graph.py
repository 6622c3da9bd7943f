"""Write an ONNX graph as array expressions: each operation on a `Value` adds one node."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper

from heritage_retrieval.encoders.graph_files import OnnxNetwork

Operand: TypeAlias = "Value | NDArray | float"
_OPSET, _IR_VERSION = 20, 9
_TO_THE_END = 2**62


class Graph:
    """Collects nodes and weights. The same expressions give the same bytes on every machine."""

    def __init__(self) -> None:
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._weights: dict[str, NDArray] = {}

    def input(self, name: str, kind: DTypeLike, shape: tuple[int, ...]) -> "Value":
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return Value(self, name)

    def value(self, operand: Operand) -> "Value":
        """Make an array or a number a constant of the graph. Python's numbers become float32."""
        if isinstance(operand, Value):
            return operand
        name = f"w{len(self._weights)}"
        self._weights[name] = (
            operand if isinstance(operand, np.ndarray) else np.array(operand, "f4")
        )
        return Value(self, name)

    def node(self, kind: str, *operands: Operand, outputs: int, **settings: Any) -> list["Value"]:
        """Add one of the operators at https://onnx.ai/onnx/operators and return its results."""
        inputs = [self.value(operand).name for operand in operands]
        names = [f"n{len(self._nodes)}.{index}" for index in range(outputs)]
        self._nodes.append(helper.make_node(kind, inputs, names, **settings))
        return [Value(self, name) for name in names]

    def network(self, outputs: Mapping[str, "Value"]) -> OnnxNetwork:
        """Return the finished graph, with these float32 results under these names."""
        naming = [helper.make_node("Identity", [v.name], [name]) for name, v in outputs.items()]
        results = [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, None) for n in outputs]
        graph = helper.make_graph([*self._nodes, *naming], "encoder", self._inputs, results)
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return OnnxNetwork(model, self._weights)


@dataclass(frozen=True)
class Value:
    """An array that the graph computes. Methods do what NumPy's of the same name do."""

    graph: Graph
    name: str

    def apply(self, kind: str, *others: Operand, **settings: Any) -> "Value":
        """Return the one result of the ONNX operator that has this value as its first input."""
        return self.graph.node(kind, self, *others, outputs=1, **settings)[0]

    def __add__(self, other: Operand) -> "Value":
        return self.apply("Add", other)

    def __sub__(self, other: Operand) -> "Value":
        return self.apply("Sub", other)

    def __mul__(self, other: Operand) -> "Value":
        return self.apply("Mul", other)

    def __truediv__(self, other: Operand) -> "Value":
        return self.apply("Div", other)

    def __matmul__(self, other: Operand) -> "Value":
        return self.apply("MatMul", other)

    def __getitem__(self, rows: "int | slice | Value") -> "Value":
        """Index the first axis, by a number, a slice without a step, or computed positions."""
        if isinstance(rows, slice):
            stop = _TO_THE_END if rows.stop is None else rows.stop
            return self.apply("Slice", _whole([rows.start or 0]), _whole([stop]), _whole([0]))
        return self.apply("Gather", rows if isinstance(rows, Value) else _whole(rows), axis=0)

    def reshape(self, *shape: int) -> "Value":
        return self.apply("Reshape", _whole(shape))

    def transpose(self, *axes: int) -> "Value":
        return self.apply("Transpose", perm=axes)

    @property
    def T(self) -> "Value":
        return self.transpose(1, 0)

    def expand_dims(self, axis: int) -> "Value":
        return self.apply("Unsqueeze", _whole([axis]))

    def split(self, parts: int) -> list["Value"]:
        return self.graph.node("Split", self, outputs=parts, axis=0, num_outputs=parts)

    def sum(self, *axes: int) -> "Value":
        return self.apply("ReduceSum", _whole(axes), keepdims=0)

    def mean(self, *axes: int) -> "Value":
        return self.apply("ReduceMean", _whole(axes), keepdims=0)

    def max(self, axis: int, *, keepdims: bool = False) -> "Value":
        return self.apply("ReduceMax", _whole([axis]), keepdims=int(keepdims))

    def at_least(self, least: float) -> "Value":
        return self.apply("Clip", least)

    def softmax(self, axis: int) -> "Value":
        return self.apply("Softmax", axis=axis)

    def resized(self, *shape: int) -> "Value":
        """Interpolate pictures, (n, channels, rows, columns), bilinearly as Pillow does."""
        unused = np.empty(0, np.float32)
        return self.apply("Resize", unused, unused, _whole(shape), mode="linear", antialias=1)

    def normalised(self) -> "Value":
        """Scale to unit length along the last axis."""
        return self / self.apply("ReduceL2", _whole([-1])).at_least(1e-12)

    def largest(self, count: int) -> "Value":
        """Return the positions of a vector's `count` largest elements, the largest first."""
        return self.graph.node("TopK", self, _whole([count]), outputs=2)[1]


def concatenate(first: Value, *others: Operand) -> Value:
    """Join along the first axis."""
    return first.apply("Concat", *others, axis=0)


def _whole(numbers: Any) -> NDArray[np.int64]:
    return np.array(numbers, np.int64)
