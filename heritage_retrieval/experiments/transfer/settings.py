"""What the config of a transfer study says. `configs/transfer.yaml` explains each key."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from heritage_retrieval.errors import InputError
from heritage_retrieval.experiments import study
from heritage_retrieval.learning.recipe import Schedule
from heritage_retrieval.settings.reading import Settings

Chance = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(ge=0, lt=1)]


class Protocol(study.Protocol):
    validation_share: study.Share

    def watched_share(self) -> float:
        return self.validation_share


class Augmentation(Settings):
    rotation: Annotated[float, Field(ge=0, le=180)]
    shift: Fraction
    zoom: Fraction
    mirror: Chance
    flip: Chance
    grid_distortion: Chance
    elastic: Chance


class Run(Schedule, Augmentation):
    """One model."""

    network: Literal["cnn", "vgg16", "vgg19", "resnet50", "efficientnet_b0"]
    weights: str | None
    pretrained: bool
    blocks: PositiveInt
    kernel: PositiveInt
    exit: Literal["flatten", "average", "fc2"]
    dense: list[PositiveInt]
    batch_norm: bool
    dropout: Fraction | list[Fraction]
    trained: Literal["all", "last-convolution", "new"]
    side: Annotated[int, Field(ge=32, le=768)]
    scaling: Literal["unit", "per-image", "imagenet"]
    per_class: PositiveInt | None
    patience: PositiveInt
    plateau: PositiveInt | None

    @property
    def from_imagenet(self) -> bool:
        return self.pretrained and self.network != "cnn"

    @property
    def augments(self) -> bool:
        return any(getattr(self, key) for key in Augmentation.model_fields)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.exit == "fc2" and not self.network.startswith("vgg"):
            raise InputError(f"Only a VGG has fc2. Give {self.network} another `exit`.")
        if isinstance(self.dropout, list) and len(self.dropout) != max(len(self.dense), 1):
            raise InputError("Give `dropout` one rate, or one for each layer in `dense`.")
        if self.from_imagenet and not self.weights:
            raise InputError(f"{self.network} needs `weights`, or pretrained=false.")
        return self
