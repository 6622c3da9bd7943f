"""Export a SigLIP model as the files that `encoders.words` runs."""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from heritage_retrieval.encoders import words
from heritage_retrieval.encoders.export.describers import pretrained_describer
from heritage_retrieval.encoders.export.graphs import write_encoder
from heritage_retrieval.encoders.hub import model_folder
from heritage_retrieval.encoders.presets import Backbone
from heritage_retrieval.errors import ModelError, cause_of
from heritage_retrieval.files import creating_folder


class _TextSide(nn.Module):
    """Maps the rows of the token table, (1, length, width), to a unit vector."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Tensor) -> Tensor:
        model: Any = self.model
        states = model.encoder(model.embeddings(inputs_embeds=tokens)).last_hidden_state
        return functional.normalize(model.head(model.final_layer_norm(states)[0, -1]), dim=0)


def export_word_model(name: str, folder: Path) -> None:
    weights = Path(name) if Path(name).is_dir() else model_folder(name)
    try:
        if json.loads((weights / "config.json").read_bytes()).get("model_type") != "siglip":
            raise ValueError("it is no SigLIP model")
        with creating_folder(folder) as scratch:
            describer = pretrained_describer(weights, Backbone(name))
            _write_text_side(weights, _tokenizer_file(name, weights), scratch)
            write_encoder(describer, scratch)
    except Exception as error:  # Any model may be named, and may fail in any way.
        cause = cause_of(error)
        raise ModelError(
            f"'{name}' cannot be prepared for search by words ({cause}). Check the network "
            "connection and the free disk space, or set HERITAGE_WORD_MODEL to a SigLIP folder."
        ) from error


def _tokenizer_file(name: str, weights: Path) -> Path:
    from huggingface_hub import hf_hub_download

    beside = weights / words.TOKENIZER
    if beside.exists() or Path(name).is_dir():
        return beside
    return Path(hf_hub_download(name, words.TOKENIZER))


def _write_text_side(weights: Path, tokenizer_file: Path, folder: Path) -> None:
    from transformers import SiglipModel

    loaded = SiglipModel.from_pretrained(weights, dtype=torch.float32, attn_implementation="eager")
    model = loaded.text_model.eval().requires_grad_(False)
    table = model.embeddings.token_embedding.weight
    length = model.config.max_position_embeddings
    np.save(folder / words.TOKENS, table.half().numpy())
    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    tokenizer.no_truncation()
    padding = (tokenizer.padding or {}).get("pad_id", model.config.pad_token_id)
    tokenizer.enable_padding(length=length, pad_id=padding)
    tokenizer.save(str(folder / words.TOKENIZER), pretty=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        example = (torch.zeros(1, length, table.shape[1]),)
        torch.onnx.export(
            _TextSide(model).eval(), example, folder / words.TEXT, opset_version=20, dynamo=False
        )
