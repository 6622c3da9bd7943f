"""The settings of gradient training. `configs/adlfig.yaml` holds the values and explains each."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from heritage_retrieval.settings.reading import Settings, parse, read_config, shipped_configs

Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Architecture(Settings):
    """What a saved network needs in order to be built again."""

    backbone: str
    pretrained: bool
    stages: Annotated[int, Field(ge=1, le=4)]
    head: Literal["projection", "centres", "attention"]
    width: PositiveInt
    scale: PositiveFloat


class Schedule(Settings):
    """What the trainer needs, whatever the network and the loss."""

    seed: Seed
    epochs: PositiveInt
    min_steps: NonNegativeInt
    batch: Annotated[int, Field(ge=2)]
    optimiser: Literal["adamw", "sgd"]
    rate: PositiveFloat
    backbone_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"]
    devices: PositiveInt
    strategy: Literal["auto", "ddp_spawn"]  # After a fork, OpenMP hangs.
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"]
    compile: bool
    checkpoint_seconds: NonNegativeFloat


class FirstLosses(Settings):
    """The loss terms of every step."""

    cross_entropy: NonNegativeFloat
    piecewise: Literal["none", "reverse", "clamp"]
    confidence: Annotated[float, Field(gt=0, le=1)]
    triplet: NonNegativeFloat
    margin: NonNegativeFloat
    mining: Literal["hardest", "all"]
    decorrelation: NonNegativeFloat


class Recipe(Architecture, Schedule, FirstLosses):
    """Everything that decides how a network learns its first styles and each later one."""

    side: Annotated[int, Field(ge=32, le=768)]
    held_out: Annotated[float, Field(ge=0, lt=1)]
    trained_blocks: PositiveInt | Literal["all"]
    crop: Annotated[float, Field(gt=0, le=1)]
    slowdown: PositiveFloat
    distillation: NonNegativeFloat
    temperature: PositiveFloat
    mmd: NonNegativeFloat
    correlation: NonNegativeFloat
    statistics: Literal["always", "single", "never"]
    gpu: dict[str, Any]

    def on_gpu(self) -> Self:
        """Return the recipe with its `gpu` section in force."""
        return parse(type(self), self.model_dump() | self.gpu | {"gpu": {}})

    def only(self, part: type[Settings]) -> dict[str, Any]:
        """Return the values of one of the records that a recipe is made of."""
        return self.model_dump(include=set(part.model_fields))


def load_recipe(overrides: Sequence[str] = ()) -> Recipe:
    """Return the shipped `adlfig` recipe. Overrides are "key=value" and hold on a GPU too."""
    recipe = parse(Recipe, read_config(shipped_configs()["adlfig"], overrides))
    recipe.on_gpu()  # A mistake in that section should show on any machine.
    return recipe
