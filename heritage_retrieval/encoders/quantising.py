"""Turn a graph's products with weight matrices into int8 ones.

Activations are scaled per photo, so nothing is calibrated on anyone's pictures. The result is that
of ONNX Runtime's `quantize_dynamic`, whose loop over channels takes several seconds.
"""

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.helper import make_node

from heritage_retrieval.encoders.graph_files import Network

_LEVELS = 64
"""Weights use seven bits, because eight can overflow on processors without VNNI."""


def quantised(network: Network) -> Network:
    model, weights = onnx.ModelProto(), dict(network.weights)
    model.CopyFrom(network.model)
    model.graph.ClearField("node")
    for node in network.model.graph.node:
        matrix = network.weights.get(node.input[1]) if node.op_type == "MatMul" else None
        if matrix is None or matrix.ndim != 2:
            model.graph.node.append(node)
        else:
            model.graph.node.extend(_integer_product(node, matrix, weights))
    used = {name for node in model.graph.node for name in node.input}
    return Network(model, {name: array for name, array in weights.items() if name in used})


def _integer_product(
    product: onnx.NodeProto, matrix: NDArray, weights: dict[str, NDArray]
) -> list[onnx.NodeProto]:
    """Return the nodes that replace `product`, and add their constants to `weights`."""

    def named(*parts: str) -> list[str]:
        return [f"{product.output[0]}.{part}" for part in parts]

    steps = np.maximum(matrix.max(axis=0), -matrix.min(axis=0)) / _LEVELS
    steps[steps < np.finfo(np.float32).tiny] = 1
    constants = (np.rint(matrix / steps).astype(np.int8), steps, np.zeros(len(steps), np.int8))
    weights.update(zip(named("matrix", "steps", "zeros"), constants, strict=True))
    return [
        make_node("DynamicQuantizeLinear", product.input[:1], named("input", "step", "zero")),
        make_node("Mul", named("step", "steps"), named("scales")),
        make_node("MatMulInteger", named("input", "matrix", "zero", "zeros"), named("sums")),
        make_node("Cast", named("sums"), named("floats"), to=onnx.TensorProto.FLOAT),
        make_node("Mul", named("floats", "scales"), product.output),
    ]
