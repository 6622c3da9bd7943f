"""Run an exported image-text model without torch.

Its folder is that of an image encoder, with the text side's graph, token table and tokenizer.
"""

import hashlib
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders import runtime
from heritage_retrieval.encoders.exported import damaged_files, read_card, require_whole
from heritage_retrieval.encoders.onnx_encoder import OnnxEncoder, open_graph
from heritage_retrieval.encoders.presets import SIGLIP
from heritage_retrieval.errors import InputError, ModelError
from heritage_retrieval.machine import cache_folder, cores
from heritage_retrieval.names import tidy

if TYPE_CHECKING:
    from tokenizers import Tokenizer

TEXT, TOKENS, TOKENIZER = "text.onnx", "tokens.npy", "tokenizer.json"
_EXPORT_VERSION = 2
_MAX_LETTERS = 1000


def word_model() -> str:
    """Return the Hugging Face id, or the absolute folder, of a SigLIP model."""
    name = os.environ.get("HERITAGE_WORD_MODEL") or SIGLIP
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def export_folder() -> Path:
    key = hashlib.sha256(repr((_EXPORT_VERSION, word_model())).encode())
    return cache_folder() / "words" / key.hexdigest()[:24]


def is_exported() -> bool:
    """Tell whether a search by words can run without making the model first."""
    folder = export_folder()
    try:
        return not damaged_files(folder, read_card(folder), read=())
    except ModelError:
        return False


def valid_words(text: str) -> str:
    """Return the tidied phrase, or raise `InputError` if it is empty or too long."""
    if not 0 < len(tidy(text)) <= _MAX_LETTERS:
        raise InputError(
            f'Describe the photo in 1 to {_MAX_LETTERS:,} letters, such as "gilded stupa".'
        )
    return tidy(text)


class WordEncoder(OnnxEncoder):
    """Puts photos and phrases into one space."""

    def embed_words(self, text: str) -> Floats:
        """Return shape (dimension,)."""
        [tokens] = self._text.get_inputs()
        length = tokens.shape[1]
        # SigLIP learned from lower-case text, padded to one length.
        ids = self._tokenizer.encode(text.lower()).ids
        if len(ids) > length:
            raise InputError(f"The model reads {length} tokens at most. Use fewer words.")
        rows = self._table[ids].astype(np.float32)
        return np.asarray(self._text.run(None, {tokens.name: rows[None]})[0])

    @cached_property
    def _table(self) -> NDArray[np.float16]:
        """Each token's vector. It is a third of the model, and a phrase needs a few rows."""
        require_whole(self.folder, self.card, read=[TOKENS])
        return np.asarray(np.load(self.folder / TOKENS, mmap_mode="r"))

    @cached_property
    def _text(self) -> runtime.Session:
        return open_graph(self.folder, self.card, TEXT, cores())

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        from tokenizers import Tokenizer

        require_whole(self.folder, self.card, read=[TOKENIZER])
        return Tokenizer.from_file(str(self.folder / TOKENIZER))
