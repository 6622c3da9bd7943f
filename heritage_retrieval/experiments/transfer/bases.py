"""The convolutional bases, each in two parts that meet just before the last convolution."""

from collections.abc import Callable
from itertools import chain
from typing import Any, TypeVar

import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from heritage_retrieval.encoders.hub import model_folder
from heritage_retrieval.errors import ModelError
from heritage_retrieval.experiments.transfer.settings import Run
from heritage_retrieval.files import typed_path

Parts = tuple[list[nn.Module], list[nn.Module]]
Layer = TypeVar("Layer", nn.Linear, nn.Conv2d)
_FILTERS = 32


def new_base(run: Run) -> nn.Sequential:
    """Return the two parts. The second ends in one vector for each photo."""
    early, late = _BUILDERS[run.network](run)
    if run.exit == "average":
        late.append(nn.AdaptiveAvgPool2d(1))
    return nn.Sequential(nn.Sequential(*early), nn.Sequential(*late, nn.Flatten()))


def glorot(layer: Layer) -> Layer:
    """Start a layer as Keras does."""
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.get_parameter("bias"))
    return layer


def _cnn(run: Run) -> Parts:
    layers: list[nn.Module] = []
    for channels in [3] + [_FILTERS] * (run.blocks - 1):
        # ReLU and max pooling commute, and this order leaves ReLU a quarter of the values.
        layers += [glorot(nn.Conv2d(channels, _FILTERS, run.kernel)), nn.MaxPool2d(2), nn.ReLU()]
    return layers[:-3], layers[-3:]


def _vgg(run: Run) -> Parts:
    vgg = _from_timm(run)
    early, late = list(vgg.features[:-3]), list(vgg.features[-3:])
    if run.exit == "fc2":
        late += [nn.AdaptiveAvgPool2d(7), nn.Flatten()]
        for convolution in (vgg.pre_logits.fc1, vgg.pre_logits.fc2):
            late += [_as_linear(convolution), nn.ReLU()]
    return early, late


def _resnet(run: Run) -> Parts:
    net = _from_timm(run)
    stem, (*blocks, last) = [net.conv1, net.bn1, net.act1, net.maxpool], net.layer4
    return [*stem, net.layer1, net.layer2, net.layer3, *blocks, _Opening(last)], [_Closing(last)]


def _efficientnet(run: Run) -> Parts:
    net = _from_timm(run)
    for block in chain(*net.blocks):
        block.se = _Excitation(block.se)
        if block.conv_dw.stride != (1, 1) or block.conv_dw.kernel_size != (3, 3):
            block.conv_dw = _TrainedInFloat32(block.conv_dw)
    for layer in net.modules():
        if isinstance(layer, nn.SiLU):
            layer.inplace = False  # Its gradient needs the input, which would be copied first.
    return [net.conv_stem, net.bn1, net.blocks], [net.conv_head, net.bn2]


_BUILDERS: dict[str, Callable[[Run], Parts]] = {
    "cnn": _cnn,
    "vgg16": _vgg,
    "vgg19": _vgg,
    "resnet50": _resnet,
    "efficientnet_b0": _efficientnet,
}


def _from_timm(run: Run) -> Any:
    if not (run.pretrained and run.weights):
        with torch.random.fork_rng([]):
            torch.manual_seed(0)  # A random base is the same for every seed, like a pretrained one.
            return timm.create_model(run.network)
    with torch.device("meta"):
        network = timm.create_model(run.network)
    folder = typed_path(run.weights)
    try:
        file = (folder if folder.is_dir() else model_folder(run.weights)) / "model.safetensors"
        network.load_state_dict(load_file(file), assign=True)
    except ModelError as error:
        raise ModelError(f"{error} To start from random weights, set pretrained=false.") from error
    except (OSError, SafetensorError, RuntimeError) as error:
        raise ModelError(
            f"'{run.weights}' holds no model.safetensors of timm's {run.network}. "
            "Set `weights` to one that does, or pretrained=false."
        ) from error
    return network.float()


def _as_linear(convolution: nn.Conv2d) -> nn.Linear:
    """timm writes VGG's dense layers as convolutions, which train far more slowly."""
    weight = convolution.weight.detach().flatten(1)
    linear = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    linear.weight, linear.bias = nn.Parameter(weight), convolution.get_parameter("bias")
    return linear


class _TrainedInFloat32(nn.Module):
    """Processors lack fast bfloat16 gradients for strided and 5 x 5 depthwise convolutions."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, maps: Tensor) -> Tensor:
        if not (self.training and maps.is_cpu):
            return self.layer(maps)
        with torch.autocast("cpu", enabled=False):
            return self.layer(maps.float()).to(maps.dtype)


class _Excitation(nn.Module):
    """timm's squeeze-and-excitation, pooled by a sum: a mean's gradient is not channels-last."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.gate = nn.Sequential(block.conv_reduce, block.act1, block.conv_expand, block.gate)

    def forward(self, maps: Tensor) -> Tensor:
        area = maps.shape[2] * maps.shape[3]
        return maps * self.gate(maps.sum((2, 3), keepdim=True) / area)


class _Opening(nn.Module):
    """A bottleneck up to its second convolution. The shortcut travels on in further channels."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.branch = nn.Sequential(block.conv1, block.bn1, block.act1, block.conv2)

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([self.branch(maps), maps], dim=1)


class _Closing(nn.Module):
    """The rest of that bottleneck: the last convolution and the last two batch norms."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.width = block.conv3.in_channels
        self.branch = nn.Sequential(block.bn2, block.act2, block.conv3, block.bn3)

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu(self.branch(maps[:, : self.width]) + maps[:, self.width :])
