"""A ResNet with a head, which splits into a frozen trunk and a trained top."""

from pathlib import Path
from typing import Any, Self

import timm
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from heritage_retrieval.encoders.hub import model_folder
from heritage_retrieval.errors import ModelError
from heritage_retrieval.learning.recipe import Architecture, Recipe
from heritage_retrieval.learning.training.heads import HEADS, Head, Output
from heritage_retrieval.learning.training.statistics import ClassStatistics
from heritage_retrieval.learning.training.tensorfile import read_tree, write_tree


class Top(nn.Module):
    """The trained part of a network. It shares its weights with the whole."""

    def __init__(self, blocks: nn.Module, head: Head) -> None:
        super().__init__()
        self.blocks, self.head = blocks, head

    def forward(self, inputs: Tensor) -> Output:
        return self.head(self.blocks(inputs))

    def train(self, mode: bool = True) -> Self:
        # Batch norm keeps its statistics: those of one new style would shift all the old ones.
        super().train(mode)
        self.blocks.eval()
        return self


class Network(nn.Module):
    """Maps normalised photos (N, 3, H, W) to unit style embeddings (N, d).

    `styles` holds the caller's identifier for each class output, in order.
    """

    def __init__(
        self, architecture: Architecture, blocks: nn.Sequential, channels: int, attributes: int
    ) -> None:
        super().__init__()
        self.architecture, self.attributes = architecture, attributes
        self.styles: list[int] = []
        self.blocks = blocks
        self.head: Head = HEADS[architecture.head](channels, architecture, attributes)
        self.statistics = ClassStatistics(0, self.head.pooled_width)

    def forward(self, photos: Tensor) -> Tensor:
        return self.head(self.blocks(photos)).embeddings[:, 0]

    def split(self, trained_blocks: int | str) -> tuple[nn.Module, Top]:
        """Return the frozen trunk, which is empty when all is trained, and the top."""
        cut = 0 if isinstance(trained_blocks, str) else max(1, len(self.blocks) - trained_blocks)
        return self.blocks[:cut].eval(), Top(self.blocks[cut:], self.head)


def new_network(recipe: Recipe, attributes: int = 1) -> Network:
    """Return the recipe's network before it has learned any style."""
    architecture = Architecture(**recipe.only(Architecture))
    blocks, channels = _backbone(architecture, architecture.pretrained)
    torch.manual_seed(recipe.seed)
    return Network(architecture, blocks, channels, attributes).eval()


def save_network(network: Network, path: Path, trained_blocks: int | str = "all") -> None:
    """Write the network. Blocks before the last `trained_blocks` stay in the backbone's file."""
    trunk, _ = network.split(trained_blocks)
    frozen = trunk.state_dict(prefix="blocks.")
    tree = {
        "architecture": network.architecture.model_dump(),
        "attributes": network.attributes,
        "styles": network.styles,
        "whole": not frozen,
        "weights": {k: v for k, v in network.state_dict().items() if k not in frozen},
    }
    write_tree(tree, path)


def load_network(path: Path) -> Network:
    """Return a saved network on the CPU, in eval mode."""
    tree = read_tree(path)
    architecture = Architecture(**tree["architecture"])
    blocks, channels = _backbone(architecture, architecture.pretrained and not tree["whole"])
    network = Network(architecture, blocks, channels, tree["attributes"])
    network.styles = tree["styles"]
    network.head.add_classes(tree["weights"]["head.centres"])
    described = len(tree["weights"]["statistics.means"])
    network.statistics = ClassStatistics(described, network.head.pooled_width)
    network.load_state_dict(network.state_dict() | tree["weights"])
    return network.eval()


def _backbone(architecture: Architecture, pretrained: bool) -> tuple[nn.Sequential, int]:
    """Return the stem followed by each residual block, and the channels that come out."""
    name = architecture.backbone.removeprefix("timm/").partition(".")[0]
    if not timm.models.is_model_in_modules(name, ["resnet"]):
        raise ModelError(
            f"The backbone '{architecture.backbone}' is not one of timm's ResNets. "
            "Use timm/resnet50.a1_in1k or timm/resnet34.a1_in1k."
        )
    torch.manual_seed(0)  # A random backbone is the same for every seed, like a pretrained one.
    resnet: Any = timm.create_model(name)
    if pretrained:
        resnet.load_state_dict(load_file(model_folder(architecture.backbone) / "model.safetensors"))
    stem = nn.Sequential(resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool)
    stages = [resnet.layer1, resnet.layer2, resnet.layer3, resnet.layer4][: architecture.stages]
    blocks = nn.Sequential(stem, *(block for stage in stages for block in stage))
    return blocks, resnet.feature_info[architecture.stages]["num_chs"]
