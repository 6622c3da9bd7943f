"""How photos reach a GPU, with the processor in its place."""

import threading
from functools import partial

import numpy as np
import pytest

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.changes import intake, reading
from heritage_retrieval.demo.drawings import STYLES, draw_pagoda
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.learning.batched import BATCH, BatchedEncoder, batch_pass
from heritage_retrieval.workers import in_parallel


def use(run, monkeypatch):
    def fastest(encoder, *_):
        return BatchedEncoder(encoder, partial(run, batch_pass(encoder, "cpu")))

    monkeypatch.setattr(reading, "fastest", fastest)


def test_decoding_goes_on_during_a_pass(photos, tiny_encoder, tmp_path, monkeypatch):
    decoded, read, passes = threading.Semaphore(0), intake.read_photo, []
    monkeypatch.setattr(intake, "read_photo", lambda *given: (read(*given), decoded.release())[0])

    def run(network, pixels):
        if not passes:
            assert all(decoded.acquire(timeout=30) for _ in range(BATCH + 1))
        passes.append(len(pixels))
        return network(pixels)

    use(run, monkeypatch)
    added = (collection := Collection(tmp_path / "c")).add(photos, encoder=tiny_encoder)
    assert len(passes) < added.added
    for answer in collection.query(photos):
        assert answer.matches[0].similarity > 0.99
    assert collection.check().ok


def test_a_failed_pass_fails_the_command_and_adds_nothing(
    photos, tiny_encoder, tmp_path, monkeypatch
):
    def run(network, pixels):
        raise RuntimeError("the card is gone")

    use(run, monkeypatch)
    with pytest.raises(HeritageError, match=r"the card is gone.*CUDA_VISIBLE_DEVICES"):
        Collection(tmp_path / "c").add(photos, encoder=tiny_encoder)
    assert not (tmp_path / "c").exists()


def test_each_thread_gets_the_vector_of_its_own_photo(tiny_encoder):
    network = pretrained_encoder(tiny_encoder)
    encoder = BatchedEncoder(network, batch_pass(network, "cpu"))
    pictures = [draw_pagoda(style, seed) for style in STYLES for seed in range(5)]
    together = np.stack(list(in_parallel(encoder.embed, pictures, 3 * BATCH)))
    assert together == pytest.approx(np.stack([*map(encoder.embed, pictures)]), abs=1e-6)
    assert len(np.unique(together.round(4), axis=0)) == len(pictures)
