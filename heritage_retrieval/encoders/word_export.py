"""Make the folder that `encoders.words` runs from a SigLIP model."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from heritage_retrieval.encoders import words
from heritage_retrieval.encoders.building import build_encoder
from heritage_retrieval.encoders.graph_files import write_network
from heritage_retrieval.encoders.halves import weights_of
from heritage_retrieval.encoders.networks.graph import Graph
from heritage_retrieval.encoders.networks.siglip import IMAGE_HALF, TEXT_HALF, is_siglip, text_side
from heritage_retrieval.encoders.networks.weights import open_weights, read_config
from heritage_retrieval.encoders.presets import Backbone
from heritage_retrieval.errors import ModelError, cause_of
from heritage_retrieval.files import creating_folder
from heritage_retrieval.progress import Progress

_PADDING = 1
"""The padding token of a SigLIP whose files name none."""


def export_word_model(name: str, folder: Path, progress: Progress) -> None:
    """`name` is a Hugging Face id or an absolute folder. Raises `ModelError`."""
    source = weights_of(name, TEXT_HALF, progress, words.TOKENIZER)
    image_half = weights_of(name, IMAGE_HALF, progress)
    progress(f"Preparing {name} (first use only)", 0, 0)
    try:
        if not is_siglip(read_config(source)):
            raise ValueError("it is no SigLIP model")
        with creating_folder(folder) as scratch:
            _write_text_side(source, scratch)
            build_encoder(Backbone(str(image_half.absolute()), compact=True), scratch)
    except Exception as error:  # Any model may be named, and may fail in any way.
        raise ModelError(
            f"'{name}' cannot be prepared for search by words ({cause_of(error)}). Check the "
            "free disk space, or set HERITAGE_WORD_MODEL to a SigLIP folder."
        ) from error


def _write_text_side(source: Path, folder: Path) -> None:
    config, weights = read_config(source), open_weights(source, TEXT_HALF)
    length, width = weights["embeddings.position_embedding.weight"].shape
    np.save(folder / words.TOKENS, weights["embeddings.token_embedding.weight"].astype(np.float16))

    tokenizer = Tokenizer.from_file(str(source / words.TOKENIZER))
    tokenizer.no_truncation()
    configured = config.get("text_config", {}).get("pad_token_id", _PADDING)
    tokenizer.enable_padding(
        length=length, pad_id=(tokenizer.padding or {}).get("pad_id", configured)
    )
    tokenizer.save(str(folder / words.TOKENIZER), pretty=False)

    graph = Graph()
    tokens = graph.input("tokens", np.float32, (1, length, width))
    vector = text_side(tokens, weights, config).normalised()
    write_network(graph.network({"vector": vector}), folder / words.TEXT)
