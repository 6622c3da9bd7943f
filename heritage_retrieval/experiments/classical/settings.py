"""What the config of a classical study says. `configs/colour.yaml` explains each key."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from heritage_retrieval.encoders.classical.distances import Distance
from heritage_retrieval.experiments import study
from heritage_retrieval.learning.recipe import Seed
from heritage_retrieval.settings.reading import Settings

LENGTHS = (10, 20, 30, 40, 50)
"""The list lengths on a precision-recall curve."""

Descriptor = Literal[
    "moments", "histogram", "autocorrelogram", "colour", "glcm", "lnp", "texture", "colour-texture"
]


class Protocol(study.Protocol):
    top: PositiveInt


class Run(Settings):
    seed: Seed
    descriptor: Descriptor
    classifier: Literal["none", "svm", "knn", "elm", "patternnet", "cascade", "cnn"]
    distance: Distance
    paper_protocol: bool
    gamma: PositiveFloat
    penalty: PositiveFloat
    neighbours: PositiveInt
    hidden: Annotated[int, Field(ge=1, le=4096)]
    epochs: PositiveInt
    memory_gb: PositiveFloat
