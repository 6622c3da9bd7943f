"""Photos that even a random network tells apart, and such a network."""

import io
import json
import os
import subprocess
import sys

import numpy as np
from PIL import Image, PngImagePlugin

from heritage_retrieval.viewer import Viewer

STYLES = {
    "Amber": (190, 160, 60),
    "Blue": (60, 80, 190),
    "Green": (60, 180, 80),
    "Red": (190, 60, 70),
}
TINY_ADLFIG = (
    *("backbone=timm/resnet18.a1_in1k", "pretrained=false", "stages=2", "side=32", "width=32"),
    *("epochs=2", "min_steps=4"),
)


def plate(seed, size=(240, 160)):
    """Soft colours, unlike those of any other seed."""
    colours = np.random.default_rng(seed).integers(0, 255, (4, 6, 3), dtype=np.uint8)
    return Image.fromarray(colours).resize(size, Image.Resampling.BILINEAR)


def save_photo(path, style, seed):
    rng = np.random.default_rng([seed, *STYLES[style]])
    pixels = STYLES[style] + rng.normal(0, 12, 3) + rng.normal(0, 25, (6, 8, 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).resize((64, 48)).save(path, "PNG")
    return path


def tag(path, rating):
    """Change a PNG's bytes and none of its pixels, as a photo manager does."""
    tags = PngImagePlugin.PngInfo()
    tags.add_text("Rating", str(rating))
    with Image.open(path) as photo:
        photo.copy().save(path, "PNG", pnginfo=tags)
    return path


def seen_by_visitors(collection):
    """Return each photo that a visitor can find, by hash, with its columns."""
    viewer, probe = Viewer(collection, public=True), io.BytesIO()
    if not viewer.overview().photos:
        return {}
    Image.new("RGB", (8, 8)).save(probe, "PNG")
    return {m.sha256: dict(m.metadata) for m in viewer.search(probe.getvalue(), 200).matches}


def save_tiny_dinov2(folder, seed=0, layers=2):
    import torch
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(seed)
    config = Dinov2Config(
        hidden_size=64, num_hidden_layers=layers, num_attention_heads=1, mlp_ratio=2,
        patch_size=28, image_size=112, initializer_range=0.1, layerscale_value=0.5,
    )  # fmt: skip
    model = Dinov2Model(config).eval()
    model.save_pretrained(folder)
    return model


def save_tiny_siglip(folder):
    """It knows the words "gilded" and "stupa"."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import SiglipConfig, SiglipModel

    words = ["<pad>", "<unk>", "gilded", "stupa"]
    torch.manual_seed(0)
    tower = {"hidden_size": 64, "intermediate_size": 32, "num_hidden_layers": 1}
    tower["num_attention_heads"] = 1
    text = {"vocab_size": 4, "max_position_embeddings": 6, "pad_token_id": 0}
    text |= {"bos_token_id": None, "eos_token_id": None}
    vision = {"image_size": 32, "patch_size": 8}
    model = SiglipModel(SiglipConfig(text_config=tower | text, vision_config=tower | vision))
    model.eval().save_pretrained(folder)
    preprocessing = {"size": 32, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return model


def answers(collection, photos, **options):
    return [answer.to_json() for answer in collection.query(photos, **options)]


def heritage(*arguments, before=""):
    """Run the command in a new process, after the Python statements `before`."""
    code = f"{before}\nfrom heritage_retrieval.cli.main import main\nmain()"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def zero_the_middle(path):
    """Overwrite a quarter of the file in place, and give it back its size and time."""
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(before.st_size // 2)
        file.write(bytes(before.st_size // 4))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


NO_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(
    "torch torchvision pytorch_lightning timm transformers sklearn pandas ray psycopg".split()
))
"""
NO_SOCKETS = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "socket.gethostbyname"):
        print(event, arguments, file=sys.stderr, flush=True)
        os._exit(86)
sys.addaudithook(refuse)
"""
