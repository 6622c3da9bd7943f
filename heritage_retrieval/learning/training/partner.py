"""ADLFIG for the frozen half of a joined encoder: a head of its own on that half's vectors.

An embedding of DINOv2 alone would outvote what only the other half sees.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.encoders.presets import preset_in
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.errors import PhotoError
from heritage_retrieval.learning.recipe import Recipe
from heritage_retrieval.learning.training.backbones import VectorBody
from heritage_retrieval.learning.training.increment import learn
from heritage_retrieval.learning.training.inputs import picture
from heritage_retrieval.learning.training.network import Network
from heritage_retrieval.learning.training.samples import Samples
from heritage_retrieval.progress import Progress
from heritage_retrieval.workers import in_parallel, slow_batches

_ON_ONE_CPU = {
    "accelerator": "cpu",
    "devices": 1,
    "strategy": "auto",
    "precision": "32-true",
    "compile": False,
}
"""One matrix is trained, which no device would make faster."""


def has_partner(backbone: str) -> bool:
    return bool(preset_in(backbone).partner)


def partner_vectors(backbone: str, photos: Sequence[Path], progress: Progress) -> Floats:
    """Return the unit vectors of the preset's frozen half, shape (n_photos, length)."""
    encoder = pretrained_encoder(backbone, progress)
    joined: list[Floats] = []
    for batch, tick in slow_batches(photos, "Preparing photos", progress):
        for vector in in_parallel(lambda photo: encoder.embed(picture(photo)), batch, tick=tick):
            if isinstance(vector, PhotoError):
                raise vector
            joined.append(vector)
    vectors = np.stack(joined)[:, -encoder.card.partner :]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def teach_partner(network: Network, vectors: Floats, classes: Ints, recipe: Recipe) -> None:
    """Teach `network.partner` the styles that `network` has just learned.

    `vectors` are the `partner_vectors` of that step's photos, and `classes` their positions in
    `network.styles`. The first call makes the partner.
    """
    if network.partner is None:
        torch.manual_seed(recipe.seed)
        body = VectorBody({"length": vectors.shape[1]})
        network.partner = Network(network.architecture, body, 1).eval()
    samples = Samples(vectors[:, None, None], np.arange(len(vectors)), classes[:, None])
    new_styles = network.styles[len(network.partner.styles) :]
    learn(network.partner, samples, new_styles, recipe.model_copy(update=_ON_ONE_CPU))
