"""Synthetic vectors with a network's layers of likeness: subject, style, monument and view."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heritage_retrieval import Collection
from heritage_retrieval.classifier import head, rehearsal
from heritage_retrieval.classifier.calibration import calibrated_head
from heritage_retrieval.classifier.examples import Examples
from heritage_retrieval.classifier.ridge import solve
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.encoders.strangers import stranger_vector

WIDTH = 256


class World:
    """`unrelated` is the cosine between pictures that have nothing in common."""

    def __init__(self, unrelated=0.0, style_share=0.15):
        self.random, self.unrelated = np.random.default_rng(0), unrelated
        self.common, subject = self.directions(2)
        self.styles = 0.35**0.5 * subject + style_share**0.5 * self.directions(8)
        self.rest = 0.65 - style_share
        self.stranger = self.others(8).mean(axis=0)

    def directions(self, count):
        return self.random.normal(size=(count, WIDTH)) / WIDTH**0.5

    def seen(self, content):
        vectors = self.unrelated**0.5 * self.common + (1 - self.unrelated) ** 0.5 * content
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    def others(self, count):
        return self.seen(self.directions(count))

    def photos(self, monuments, views=1, view_share=0.12, styles=range(4)):
        """Return vectors, styles and sites, with `monuments` of each style."""
        labels = np.tile(styles, monuments)
        places = self.styles[labels] + (self.rest - view_share) ** 0.5 * self.directions(
            len(labels)
        )
        content = places.repeat(views, 0) + view_share**0.5 * self.directions(len(labels) * views)
        return self.seen(content), labels.repeat(views), np.arange(len(labels)).repeat(views) + 1

    def fitted(self, vectors, labels, sites=None):
        """Return the head, and a function that gives the share of some photos that it refuses."""
        examples = Examples(vectors, np.arange(len(vectors)), labels)
        fit = calibrated_head(solve(examples), examples.rows, sites, self.stranger)

        def refused(queries):
            return 1 - fit.recognises(fit.scores(queries), (queries @ vectors.T).max(axis=1)).mean()

        return fit, refused


@settings(max_examples=40)
@given(
    unrelated=st.sampled_from([0, 0.3, 0.5, 0.8]),
    monuments=st.sampled_from([1, 2, 8, 25]),
    views=st.sampled_from([1, 2, 5, 12]),
    view_share=st.sampled_from([0, 0.02, 0.12]),
    styles=st.sampled_from([1, 2, 4]),
    sited=st.booleans(),
)
def test_new_monuments_are_named_and_other_subjects_refused(
    unrelated, monuments, views, view_share, styles, sited
):
    world = World(unrelated)
    vectors, labels, sites = world.photos(monuments, views, view_share, range(styles))
    _, refused = world.fitted(vectors, labels, sites if sited else None)
    assert refused(world.photos(200, styles=range(styles))[0]) <= 0.15
    assert refused(world.others(200)) >= 0.95


@pytest.mark.parametrize("sited", [False, True])
def test_many_views_do_not_hide_an_unregistered_style(sited):
    world = World(0.3)
    vectors, labels, sites = world.photos(25, 8)
    _, refused = world.fitted(vectors, labels, sites if sited else None)
    assert refused(world.photos(50, styles=range(4, 8))[0]) > 0.9


def test_folders_that_are_no_monuments_do_no_harm_as_sites():
    world = World()
    vectors, labels, _ = world.photos(10, 6)
    years = 3 * labels + np.arange(len(labels)) % 3 + 1
    assert world.fitted(vectors, labels, years)[1](world.photos(100)[0]) <= 0.15


def test_sites_tell_apart_monuments_that_look_alike():
    world = World(style_share=0.5)
    vectors, labels, sites = world.photos(12, 3, view_share=0.05)
    _, refused = world.fitted(vectors, labels, sites)
    assert refused(world.photos(50)[0]) <= 0.15
    assert refused(world.photos(50, styles=range(4, 8))[0]) > 0.9


@pytest.mark.parametrize("unrelated", [0, 0.4])
def test_confidence_matches_accuracy_on_new_monuments_despite_many_views(unrelated):
    world = World(unrelated, style_share=0.015)
    fit, _ = world.fitted(*world.photos(40, 6)[:2])
    queries, truth, _ = world.photos(400)
    odds = fit.probabilities(queries)
    accuracy = (odds.argmax(axis=1) == truth).mean()
    assert 0.5 < accuracy < 0.9
    assert odds.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


def test_a_large_head_finds_the_views_that_its_sample_skips(few_features, monkeypatch):
    monkeypatch.setattr(head, "EXACT_LIMIT", 0)
    monkeypatch.setattr(rehearsal, "_POOL", 128)
    monkeypatch.setattr(rehearsal, "_RUNS", 4)
    world = World(0.3)
    _, refused = world.fitted(*world.photos(30, 20)[:2])
    assert refused(world.photos(100)[0]) <= 0.15
    assert refused(world.others(200)) >= 0.95


def test_sites_that_span_all_styles_leave_the_spread_as_it_is():
    world = World()
    vectors, labels, _ = world.photos(100)
    halves = np.arange(400) // 200 + 1
    plain, sited = (world.fitted(vectors, labels, sites)[0] for sites in (None, halves))
    assert sited.spread == pytest.approx(plain.spread, rel=0.05)


def test_the_stranger_vector_survives_a_damaged_cache(tiny_encoder, tmp_path, monkeypatch):
    encoder = pretrained_encoder(tiny_encoder)
    monkeypatch.setenv("HERITAGE_CACHE", str(tmp_path))
    first = stranger_vector(encoder)
    [cached] = Path(tmp_path).glob("strangers/*")
    cached.write_bytes(cached.read_bytes().replace(first.tobytes(), bytes(first.nbytes)))
    assert stranger_vector(encoder).tolist() == first.tolist()


def test_one_photo_is_enough_to_refuse_another_subject(photos, probes, tiny_encoder, tmp_path):
    collection = Collection(tmp_path / "collection")
    for photo in sorted(photos.glob("*/*")):
        if photo != photos / "Blue/0.png":
            photo.unlink()
    collection.add(photos, encoder=tiny_encoder)
    assert [answer.style for answer in collection.query(probes / "Blue")] == ["Blue", "Blue"]
    assert [answer.style for answer in collection.query(probes / "Amber")] == [None, None]
