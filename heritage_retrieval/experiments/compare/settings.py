"""What the config of a comparison says. `configs/compare.yaml` explains each key."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from heritage_retrieval.experiments import study
from heritage_retrieval.learning.recipe import Recipe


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
    def _gpu_section_is_valid(self) -> Self:
        if self.gpu:
            self.on_gpu()
        return self
