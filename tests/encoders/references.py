"""What transformers' own models are given, and small ones to compare with."""

import json

import numpy as np
import torch
from safetensors.torch import save_file

from heritage_retrieval.demo.drawings import draw_pagoda
from heritage_retrieval.images.prepare import square_pixels

PHOTO = draw_pagoda("Prang", 0)


def normalised(side, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)):
    pixels = (square_pixels(PHOTO, side) / 255 - mean) / std
    return torch.tensor(pixels).permute(2, 0, 1)[None].float()


def cosine(a, b):
    b = b.numpy()
    return float(np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))


def disturb(model):
    """Biases start at zero and scales at one, where a lost one hides."""
    for weight in model.eval().requires_grad_(False).parameters():
        weight += 0.1 * torch.randn_like(weight)
    return model


def save_tiny_siglip(folder, patch=56):
    from transformers import SiglipVisionConfig, SiglipVisionModel

    torch.manual_seed(0)
    sizes = {"hidden_size": 96, "num_attention_heads": 2, "image_size": 224, "patch_size": patch}
    sizes |= {"intermediate_size": 128, "num_hidden_layers": 2}
    model = disturb(SiglipVisionModel(SiglipVisionConfig(**sizes)))
    folder.mkdir()
    save_file(model.state_dict(), folder / "model.safetensors")
    (folder / "config.json").write_text(
        json.dumps({"model_type": "siglip", "vision_config": sizes})
    )
    return model
