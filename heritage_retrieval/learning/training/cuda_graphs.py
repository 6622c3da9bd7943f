"""Run a model's training passes as CUDA graphs, since Python cannot keep a fast GPU busy."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call


@contextmanager
def replayed(model: nn.Module) -> Iterator[None]:
    """Record the forward and backward pass once for each batch shape, and replay them from then on.

    The model must be called once a step, with one tensor, and its weights must stay in place.
    Passes without gradients run as usual.
    """
    eager = model.forward
    trained = {name: w for name, w in model.named_parameters() if w.requires_grad}
    graphs: dict[torch.Size, Callable[..., Any]] = {}
    memory = torch.cuda.graph_pool_handle()

    def record(inputs: Tensor) -> Any:
        mixed = torch.is_autocast_enabled("cuda")

        def call(inputs: Tensor, *weights: Tensor) -> Any:
            with torch.autocast("cuda", enabled=mixed, cache_enabled=False):
                return functional_call(model, dict(zip(trained, weights, strict=True)), inputs)

        # Views of the weights have no autograd history, which would tie them to another stream.
        views = [weights.detach().requires_grad_() for weights in trained.values()]
        statistics = [(buffer, buffer.clone()) for buffer in model.buffers()]
        with (
            _forward_by(model, eager),
            folded(model),
            torch.autocast("cuda", enabled=False),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "The AccumulateGrad")  # Nothing is accumulated.
            graph = torch.cuda.make_graphed_callables(
                call, (inputs.clone(), *views), 1, allow_unused_input=True, pool=memory
            )
        for buffer, before in statistics:  # Batch norm has counted the trial pass.
            buffer.copy_(before)
        return graph

    def forward(inputs: Tensor) -> Any:
        if not torch.is_grad_enabled():
            return eager(inputs)
        if inputs.shape not in graphs:
            graphs[inputs.shape] = record(inputs)
        return graphs[inputs.shape](inputs, *trained.values())

    with _forward_by(model, forward):
        yield


@contextmanager
def folded(model: nn.Module) -> Iterator[None]:
    """Let each batch norm with fixed statistics scale its convolution's weights, not its maps.

    Both go on learning. A batch norm must take the output of the convolution declared before it.
    """

    def both(convolution: Any, norm: Any, maps: Tensor) -> Tensor:
        scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
        weight = convolution.weight * scale.view(-1, 1, 1, 1)
        bias = norm.bias - norm.running_mean * scale
        geometry = convolution.stride, convolution.padding, convolution.dilation, convolution.groups
        return torch.conv2d(maps, weight, bias, *geometry)

    with ExitStack() as stack:
        for parent in model.modules():
            for first, second in pairwise(parent.children()):
                paired = type(first) is nn.Conv2d and type(second) is nn.BatchNorm2d
                plain = paired and first.bias is None and first.padding_mode == "zeros"
                if plain and not second.training:
                    stack.enter_context(_forward_by(first, partial(both, first, second)))
                    stack.enter_context(_forward_by(second, lambda maps: maps))
        yield


@contextmanager
def _forward_by(model: nn.Module, forward: Callable[..., Any]) -> Iterator[None]:
    own = vars(model)
    before = {"forward": own["forward"]} if "forward" in own else {}
    own["forward"] = forward
    try:
        yield
    finally:
        del own["forward"]
        own.update(before)
