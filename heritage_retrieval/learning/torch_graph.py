"""Run an ONNX graph with torch, so that a stored model can use a GPU.

ONNX Runtime's usual build cannot, and its CUDA build cannot be installed beside it. The operators
are those of DINOv2, SigLIP and the common convolutional networks and vision transformers.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper
from torch import Tensor
from torch.nn import functional

from heritage_retrieval.encoders.graph_files import OnnxNetwork


class _Step(NamedTuple):
    node: NodeProto
    settings: dict[str, Any]
    spent: set[str]
    """The inputs that no later step reads. Kept, those of a batch would take gigabytes."""

    def take(self, values: dict[str, Tensor]) -> None:
        inputs = [values[name] if name else None for name in self.node.input]
        made = _OPERATORS[self.node.op_type](*inputs, **self.settings)
        values.update(
            zip(self.node.output, made if isinstance(made, tuple) else [made], strict=True)
        )
        for name in self.spent:
            del values[name]


class TorchGraph:
    """Maps a graph's one input to its outputs, by name.

    Raises `NotImplementedError` for a graph with other operators. Whole numbers that are known in
    advance, such as shapes and axes, stay on the processor, so a pass never waits for the device.
    """

    def __init__(self, network: OnnxNetwork, device: str) -> None:
        graph = network.model.graph
        self._input, self._outputs = graph.input[0].name, [output.name for output in graph.output]
        nodes = [node for node in graph.node if node.op_type != "Constant"]
        if unknown := {node.op_type for node in nodes} - _OPERATORS.keys():
            raise NotImplementedError(f"the operators {', '.join(sorted(unknown))}")
        arrays = dict(network.weights)
        for node in graph.node:
            if node.op_type == "Constant":
                arrays[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
        self._constants = {
            name: torch.tensor(array, device=device if _is_weight(array) else "cpu")
            for name, array in arrays.items()
        }
        last_use = {name: at for at, node in enumerate(nodes) for name in node.input}
        self._steps: list[_Step] = []
        in_passes = set[str]()
        for at, node in enumerate(nodes):
            spent = {n for n in node.input if last_use[n] == at} - {"", *self._outputs}
            if all(name in self._constants for name in node.input if name):
                # No photo affects it, as when a matrix is unpacked, so once is enough.
                _Step(node, _settings(node), spent - in_passes).take(self._constants)
            else:
                self._steps.append(_Step(node, _settings(node), spent))
                in_passes.update(node.input)

    def __call__(self, given: Tensor) -> dict[str, Tensor]:
        values = {**self._constants, self._input: given}
        for step in self._steps:
            step.take(values)
        return {name: values[name] for name in self._outputs}


def _is_weight(array: NDArray) -> bool:
    return array.dtype.kind == "f" or array.dtype == np.int8


def _settings(node: NodeProto) -> dict[str, Any]:
    return {setting.name: helper.get_attribute_value(setting) for setting in node.attribute}


def _reduction(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def operator(x: Tensor, axes: Tensor, keepdims: int = 1, **_: Any) -> Tensor:
        return reduce(x, dim=axes.reshape(-1).tolist(), keepdim=bool(keepdims))

    return operator


def _gather(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    if index.dim() == 0 and index.is_cpu:
        return x.select(axis, int(index))
    return x.movedim(axis, 0)[index].movedim(0, axis)


def _slice(x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor, steps: Any = None) -> Tensor:
    cuts = [slice(None)] * x.dim()
    for at, axis in enumerate(axes.tolist()):
        cuts[axis] = slice(int(starts[at]), int(ends[at]), 1 if steps is None else int(steps[at]))
    return x[tuple(cuts)]


def _split(x: Tensor, sizes: Any = None, axis: int = 0, num_outputs: int = 0) -> Sequence[Tensor]:
    return x.chunk(num_outputs, axis) if sizes is None else x.split(sizes.tolist(), axis)


def _layer_norm(x: Tensor, weight: Tensor, bias: Tensor, epsilon: float, **_: Any) -> Tensor:
    return functional.layer_norm(x, weight.shape, weight, bias, epsilon)


def _batch_norm(
    x: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, var: Tensor, epsilon: float, **_: Any
) -> Tensor:
    return functional.batch_norm(x, mean, var, weight, bias, eps=epsilon)


def _convolve(x: Tensor, weight: Tensor, bias: Tensor | None = None, **given: Any) -> Tensor:
    padding = given.get("pads", [0, 0])[:2]
    dilations, groups = given.get("dilations", 1), given.get("group", 1)
    return functional.conv2d(x, weight, bias, given["strides"], padding, dilations, groups)


def _average_pool(x: Tensor, kernel_shape: Any, strides: Any, **given: Any) -> Tensor:
    padding, counted = given.get("pads", [0, 0])[:2], bool(given.get("count_include_pad"))
    return functional.avg_pool2d(
        x, kernel_shape, strides, padding, bool(given.get("ceil_mode")), counted
    )


def _max_pool(x: Tensor, kernel_shape: Any, strides: Any, pads: Any, **_: Any) -> Tensor:
    return functional.max_pool2d(x, kernel_shape, strides, pads[:2])


def _resize(x: Tensor, _region: Any, _scales: Any, shape: Tensor, **_: Any) -> Tensor:
    return functional.interpolate(x, shape[2:].tolist(), mode="bilinear", antialias=True)


def _gemm(x: Tensor, weight: Tensor, bias: Tensor | None = None, **given: Any) -> Tensor:
    return functional.linear(x, weight if given.get("transB") else weight.T, bias)


_OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": torch.add,
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_norm,
    "Cast": lambda x, to, **_: x.to(getattr(torch, helper.tensor_dtype_to_np_dtype(to).name)),
    "Clip": lambda x, least=None, most=None: x.clamp(least, most),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "ConstantOfShape": lambda shape, value: torch.full(
        shape.tolist(), numpy_helper.to_array(value).item()
    ),
    "Conv": _convolve,
    "Div": lambda x, y: x / y if x.is_floating_point() else x // y,
    "Equal": torch.eq,
    "Erf": torch.erf,
    "Expand": lambda x, shape: x.expand(torch.broadcast_shapes(x.shape, shape.tolist())),
    "Flatten": lambda x, axis=1: x.reshape(x.shape[:axis].numel(), -1),
    "Gather": _gather,
    "Gelu": lambda x, approximate=b"none": functional.gelu(x, approximate=approximate.decode()),
    "Gemm": _gemm,
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdim=True),
    "Greater": torch.gt,
    "GreaterOrEqual": torch.ge,
    "Identity": lambda x: x,
    "LayerNormalization": _layer_norm,
    "Log": torch.log,
    "MatMul": torch.matmul,
    "MaxPool": _max_pool,
    "Mul": torch.mul,
    "Reciprocal": torch.reciprocal,
    "ReduceL2": _reduction(torch.linalg.vector_norm),
    "ReduceMax": _reduction(torch.amax),
    "ReduceMean": _reduction(torch.mean),
    "ReduceSum": _reduction(torch.sum),
    "Relu": torch.relu,
    "Reshape": lambda x, shape, **_: x.reshape(shape.tolist()),
    "Resize": _resize,
    "Shape": lambda x: torch.tensor(x.shape),
    "Sigmoid": torch.sigmoid,
    "Slice": _slice,
    "Softmax": lambda x, axis=-1: x.softmax(axis),
    "Split": _split,
    "Squeeze": lambda x, axes: x.squeeze(axes.tolist()),
    "Sub": torch.sub,
    "Tanh": torch.tanh,
    "TopK": lambda x, count, axis=-1, **_: tuple(x.topk(int(count), axis)),
    "Transpose": lambda x, perm: x.permute(perm),
    "Unsqueeze": lambda x, axes: x.unsqueeze(int(axes)),
    "Where": torch.where,
}
