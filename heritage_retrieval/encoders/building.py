"""Make an encoder's folder from a pretrained network."""

from pathlib import Path

from heritage_retrieval.encoders.exported import FLOAT
from heritage_retrieval.encoders.finishing import finish_encoder
from heritage_retrieval.encoders.graph_files import write_network
from heritage_retrieval.encoders.halves import weights_of
from heritage_retrieval.encoders.networks.describing import (
    Refine,
    can_build,
    image_network,
    vector_length,
)
from heritage_retrieval.encoders.networks.dinov2 import is_dinov2
from heritage_retrieval.encoders.networks.siglip import IMAGE_HALF, is_siglip
from heritage_retrieval.encoders.networks.weights import read_config
from heritage_retrieval.encoders.presets import Backbone
from heritage_retrieval.encoders.quantising import compacted
from heritage_retrieval.errors import HeritageError, ModelError, cause_of
from heritage_retrieval.extras import require_extra
from heritage_retrieval.progress import Progress, silent


def build_encoder(
    backbone: Backbone, folder: Path, refine: Refine | None = None, progress: Progress = silent
) -> None:
    """Write the backbone's float and int8 graphs and its card into an existing folder.

    Files already there become part of the model and of its fingerprint. Weights that are not in
    a local folder are downloaded. DINOv2 and SigLIP need no torch; other networks need the
    `train` extra. Raises `ModelError` if the weights cannot be had or used.
    """
    try:
        weights = weights_of(backbone.source, IMAGE_HALF, progress)
        partner = weights_of(backbone.partner, IMAGE_HALF, progress) if backbone.partner else None
        progress("Preparing the encoder (first use only)", 0, 0)
        config = read_config(weights)
        if backbone.side != Backbone("").side and not is_dinov2(config):
            raise ValueError("only DINOv2 can be given a side with @")
        if can_build(weights):
            network = image_network(backbone, weights, partner, refine)
            write_network(compacted(network) if backbone.compact else network, folder / FLOAT)
            del network
            words = backbone.partner or (backbone.source if is_siglip(config) else "")
            finish_encoder(folder, words=words, partner=vector_length(partner) if partner else 0)
        else:
            require_extra("train", f"'{backbone.source}' is neither DINOv2 nor SigLIP, so it")
            from heritage_retrieval.encoders.export.graphs import write_pretrained

            write_pretrained(weights, folder)
    except HeritageError:
        raise
    except Exception as error:  # Any model may be named, and may fail in any way.
        raise ModelError(
            f"'{backbone.source}' cannot be made into an image encoder ({cause_of(error)}). It "
            "needs the config.json and model.safetensors of a transformers or timm image model, "
            "and free space on the disk."
        ) from error
