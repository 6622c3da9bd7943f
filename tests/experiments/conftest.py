import sys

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


@pytest.fixture(scope="session")
def tints(tmp_path_factory, paint):
    """A folder of four styles with twelve photos each."""
    root = tmp_path_factory.mktemp("data") / "tints"
    for style in range(4):
        for seed in range(12):
            paint(root / "abcd"[style] / f"{seed}.png", style, seed)
    return root


@pytest.fixture
def own_modules(monkeypatch, tmp_path):
    """Forget the folders and modules that a test's study brings in."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    for name in ("mine", "whitening"):
        sys.modules.pop(name, None)
