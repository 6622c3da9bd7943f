"""What the config of a comparison says. `configs/compare.yaml` explains each key."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from heritage_retrieval.encoders import presets
from heritage_retrieval.experiments import study
from heritage_retrieval.learning.recipe import Recipe

BACKBONE = "backbone"
"""As an `encoder`: the pooled features of the study's own network, untrained."""


class Protocol(study.Protocol):
    first: PositiveInt | study.Share | None
    steps: PositiveInt


class Run(Recipe):
    """One method."""

    learner: Literal["network", "frozen", "analytic"]
    incremental: bool
    encoder: str
    lwf: NonNegativeFloat
    ewc: NonNegativeFloat
    replay: NonNegativeInt

    @model_validator(mode="after")
    def _encoder_and_gpu_section_are_valid(self) -> Self:
        if self.encoder != BACKBONE:
            presets.resolve(self.encoder)
        if self.gpu:
            self.on_gpu()
        return self
