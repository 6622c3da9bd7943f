import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def paint():
    """Save a photo whose style is a faint tint, under strong changes of brightness."""

    def save(path, style, seed, stripes=False):
        random = np.random.default_rng([style, seed])
        tint = 25 * np.cos(style * 1.57 + np.array([0, 2.1, 4.2]))
        pixels = random.uniform(70, 180) + tint + random.normal(0, 8, (16, 16, 3))
        pixels += 50 * stripes * np.cos(np.arange(16) * 1.57)[:, None, None]
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path)
        return path

    return save
