import numpy as np
import pytest

from heritage_retrieval.demo.drawings import SIDE, STYLES, draw_pagoda
from heritage_retrieval.errors import InputError


@pytest.mark.parametrize("style", STYLES)
def test_a_seed_fixes_the_picture_and_seeds_differ(style):
    picture = draw_pagoda(style, 1)
    assert (picture.mode, picture.size) == ("RGB", (SIDE, SIDE))
    assert picture.tobytes() == draw_pagoda(style, 1).tobytes()
    assert len({draw_pagoda(style, seed).tobytes() for seed in range(-2, 6)}) == 8


def test_shape_tells_the_style_and_colour_does_not():
    pixels = np.array([[draw_pagoda(style, seed) for seed in range(30)] for style in STYLES])

    def nearest_neighbour_accuracy(features):
        features = features.reshape(150, -1)
        distances = np.linalg.norm(features[:, None] - features, axis=2) + np.diag([np.inf] * 150)
        return np.mean(distances.argmin(axis=1) // 30 == np.arange(150) // 30)

    down, across = np.gradient(pixels[..., 1].astype(np.float32), axis=(2, 3))
    slopes = np.arctan2(down, across) % np.pi
    strong = np.hypot(down, across) > 8
    edges = [
        np.histogram(slope[mask], 12, (0, np.pi), density=True)[0]
        for slope, mask in zip(slopes.reshape(150, -1), strong.reshape(150, -1), strict=True)
    ]
    assert nearest_neighbour_accuracy(np.array(edges)) > 0.6
    assert nearest_neighbour_accuracy(pixels[:, :, ::4, ::4].mean(axis=(2, 3))) < 0.35


def test_an_unknown_style_names_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'Prang'"):
        draw_pagoda("Prong", 0)
