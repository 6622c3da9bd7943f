import numpy as np
import pytest
from PIL import Image

from heritage_retrieval.learning.recipe import load_recipe

TINY = [
    "backbone=test_resnet",
    "pretrained=false",
    "accelerator=cpu",
    "precision=32-true",
    "side=64",
    "width=32",
    "epochs=2",
    "min_steps=6",
]


@pytest.fixture
def tiny():
    return lambda *overrides: load_recipe([*TINY, *overrides])


@pytest.fixture
def draw(tmp_path):
    """Return photos whose style is a faint tint under strong changes of brightness."""

    def photos(style, count):
        random = np.random.default_rng(style)
        tint = 25 * np.cos(style * 2.4 + np.array([0, 2.1, 4.2]))
        paths = [tmp_path / f"{style}-{index}.png" for index in range(count)]
        for path in paths:
            pixels = random.uniform(60, 190) + tint + random.normal(0, 12, (16, 16, 3))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path)
        return paths

    return photos
