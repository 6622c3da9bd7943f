"""What every `Encoder` promises."""

import numpy as np
import pytest
import torch
from PIL import Image

from heritage_retrieval.demo.drawings import STYLES, draw_pagoda
from heritage_retrieval.encoders.exported import is_intact
from heritage_retrieval.encoders.opening import open_encoder
from heritage_retrieval.encoders.presets import DESCRIPTORS
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.learning.batched import BatchedEncoder, batch_pass
from heritage_retrieval.learning.cuda import cuda_encoder
from heritage_retrieval.workers import in_parallel

PHOTOS = [draw_pagoda(style, 1) for style in STYLES]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


@pytest.fixture(params=["onnx", "batched", *DESCRIPTORS, pytest.param("cuda", marks=needs_gpu)])
def encoder(request, tiny_encoder):
    if request.param in DESCRIPTORS:
        return pretrained_encoder(request.param)
    network = pretrained_encoder(tiny_encoder)
    if request.param == "batched":
        return BatchedEncoder(network, batch_pass(network, "cpu"))
    return cuda_encoder(network) if request.param == "cuda" else network


@pytest.mark.parametrize("size", [(1, 1), (768, 3), (200, 300)])
def test_any_photo_gives_a_unit_vector_of_the_stated_length(encoder, size):
    vector = encoder.embed(PHOTOS[0].resize(size))
    assert (vector.shape, vector.dtype) == ((encoder.card.dimension,), np.float32)
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-5)


def test_a_vector_depends_on_the_photo_and_not_on_threads_or_warming_up(encoder):
    encoder.start_warming_up(alone=False)
    together = np.stack(list(in_parallel(encoder.embed, PHOTOS)))
    encoder.warm_up(alone=True)
    alone = np.stack([encoder.embed(photo, alone=True) for photo in PHOTOS])
    assert together == pytest.approx(alone, abs=1e-5)
    assert len(np.unique(together.round(3), axis=0)) == len(PHOTOS)


def test_patches_lie_where_they_do_in_the_photo(encoder):
    blank = Image.new("RGB", (256, 256), "grey")
    marked = blank.copy()
    marked.paste(PHOTOS[0].resize((64, 64)), (192, 0))
    change = np.linalg.norm(
        encoder.describe(marked).patches - encoder.describe(blank).patches, axis=2
    )
    row, column = np.unravel_index(change.argmax(), change.shape)
    assert row < change.shape[0] / 2 <= column


def test_its_folder_opens_as_the_same_model(encoder):
    assert is_intact(encoder.folder, encoder.card.fingerprint)
    again = open_encoder(encoder.folder)
    assert again.card == encoder.card
    assert again.embed(PHOTOS[0]) @ encoder.embed(PHOTOS[0]) > 0.98
