from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats
from scipy.spatial.distance import cdist
from skimage.feature import graycomatrix, graycoprops

from heritage_retrieval.demo.drawings import draw_pagoda
from heritage_retrieval.encoders.classical import colour, descriptors, texture
from heritage_retrieval.encoders.classical.distances import distances_between
from heritage_retrieval.encoders.presets import DESCRIPTORS


@st.composite
def pictures(draw, least=1):
    """Few levels, many of them at the edge of a bin, so that ties and equal neighbours abound."""
    shape = draw(st.integers(least, 11)), draw(st.integers(least, 11)), 3
    edges = st.sampled_from([0, 32, 63, 64, 96, 127, 128, 192, 255])
    levels = draw(st.lists(edges | st.integers(0, 255), min_size=1, max_size=5))
    return np.random.default_rng(draw(st.integers(0, 99))).choice(levels, shape).astype(np.uint8)


def grey(pixels):
    return np.asarray(Image.fromarray(pixels).convert("L"))


@given(pictures())
def test_moments_equal_scipy(pixels):
    values, found = pixels.reshape(-1, 3) / 255, colour.moments(Image.fromarray(pixels))
    assert found[:6] == pytest.approx([*values.mean(0), *values.std(0)], abs=1e-9)
    third = [stats.moment(band, 3) if np.ptp(band) else 0 for band in values.T]
    assert found[6:] ** 3 == pytest.approx(third, abs=1e-9)


@given(pictures())
def test_the_histogram_equals_exact_arithmetic(pixels):
    expected = np.zeros((8, 2, 2))
    for red, green, blue in pixels.reshape(-1, 3).tolist():
        top = max(red, green, blue)
        chroma = top - min(red, green, blue)
        sectors = {blue: (4, red - green), green: (2, blue - red), red: (0, green - blue)}
        start, rise = sectors[top]
        hue = (start + Fraction(rise, chroma)) / 6 % 1 if chroma else 0
        saturation = Fraction(chroma, top) if top else 0
        expected[int(8 * hue), int(saturation >= 0.5), int(top / 255 >= 0.5)] += 1
    found = colour.histogram(Image.fromarray(pixels))
    assert found == pytest.approx(expected.ravel() / expected.sum())


@given(pictures())
def test_the_autocorrelogram_equals_a_count_of_all_pairs(pixels):
    colours, (alike, pairs) = (pixels // 64) @ [16, 4, 1], np.zeros((2, 11, 64))
    for here, there in product(np.ndindex(colours.shape), repeat=2):
        reach = max(abs(here[0] - there[0]), abs(here[1] - there[1]))
        pairs[reach, colours[here]] += 1
        alike[reach, colours[here]] += colours[here] == colours[there]
    expected = (alike / pairs.clip(1))[[1, 3, 5, 7]].ravel()
    assert colour.autocorrelogram(Image.fromarray(pixels)) == pytest.approx(expected)


@given(pictures(least=2))
def test_glcm_statistics_equal_scikit_image(pixels):
    angles = -np.radians([0, 45, 90, 135])  # Its rows run downwards.
    matrices = graycomatrix(grey(pixels) // 16, [1], angles, 16, symmetric=True, normed=True)
    names = ("ASM", "entropy", "contrast", "correlation")
    expected = np.ravel([graycoprops(matrices, name) for name in names])
    assert texture.glcm(Image.fromarray(pixels)) == pytest.approx(expected, abs=1e-9)


@given(pictures(least=3))
def test_the_neighbour_pattern_equals_a_loop_over_windows(pixels):
    codes = []
    for row in np.lib.stride_tricks.sliding_window_view(grey(pixels), (3, 3)):
        for window in row:
            ring = window.ravel()[[0, 1, 2, 5, 8, 7, 6, 3]]
            codes.append(sum(2**i for i in range(8) if ring[i] >= ring[(i + 1) % 8]))
    expected = np.bincount(codes, minlength=256) / len(codes)
    assert texture.neighbour_pattern(Image.fromarray(pixels)) == pytest.approx(expected)


@given(pictures(), st.sampled_from(DESCRIPTORS))
def test_a_unit_vector_holds_the_whole_descriptor(pixels, name):
    photo = Image.fromarray(pixels)
    vector = descriptors.unit_vector(name, photo)
    assert len(vector) - 1 == {"colour": 297, "texture": 272, "colour-texture": 569}[name]
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-5)
    expected = descriptors.describe(name, photo)
    assert descriptors.descriptors_in(vector) == pytest.approx(expected, abs=1e-5)


def test_the_four_distances_equal_scipy_and_give_four_orders():
    photos = [draw_pagoda("Prang", seed) for seed in range(12)]
    plain = np.tile([descriptors.describe("colour", photo) for photo in photos], (25, 1))
    stored = np.tile([descriptors.unit_vector("colour", photo) for photo in photos], (25, 1))
    orders = set()
    for name, metric, options in (
        ("euclidean", "euclidean", {}),
        ("manhattan", "cityblock", {}),
        ("cosine", "cosine", {}),
        ("minkowski", "minkowski", {"p": 3}),
    ):
        found = np.array([distances_between(query, stored, name) for query in stored[:12]])
        assert found == pytest.approx(cdist(plain[:12], plain, metric, **options), abs=1e-4)
        orders.add(found[:, :12].argsort().tobytes())
    assert len(orders) == 4
