"""Write a describer as the files that `encoders.exported` runs."""

import hashlib
import json
import logging
import warnings
from importlib import resources
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from heritage_retrieval.encoders import exported, runtime
from heritage_retrieval.encoders.export.describers import Describer, Joined
from heritage_retrieval.errors import ModelError
from heritage_retrieval.files import file_hash
from heritage_retrieval.images.prepare import square_pixels
from heritage_retrieval.machine import cores

_REDUCED_WEIGHTS = "int8.weights"


def write_encoder(describer: Describer | Joined, folder: Path) -> None:
    """Export into `folder`. Files already there become part of the model."""
    describer.eval().requires_grad_(False)
    pixels = probe_pictures(describer.side)
    example = torch.tensor(pixels[:1])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The tracing exporter takes a quarter of the time, which every adlfig step waits for.
        torch.onnx.export(
            describer,
            (example,),
            folder / exported.FLOAT,
            input_names=["pixels"],
            output_names=["vector", "patches"],
            opset_version=20,
            dynamo=False,
        )
    session = runtime.open_session(folder / exported.FLOAT, cores())
    vectors = np.stack([exported.run(session, picture) for picture in pixels])
    if not vectors[-1] @ describer(torch.tensor(pixels[-1:]))[0].numpy() > 0.99:
        raise ModelError("The exported model differs from the original. Choose another encoder.")
    # Without calibration data, int8 pays for matrix products but not for convolutions.
    convolutions = [m for m in describer.modules() if isinstance(m, torch.nn.Conv2d)]
    if len(convolutions) <= 1:
        _write_reduced(folder, pixels, vectors)
    files = {path.name: file_hash(path) for path in sorted(folder.iterdir())}
    fingerprint = hashlib.sha256(json.dumps([describer.side, files[exported.FLOAT]]).encode())
    card = exported.ModelCard(fingerprint.hexdigest()[:24], describer.side, vectors.shape[1], files)
    exported.write_card(folder, card)


def _write_reduced(folder: Path, pixels: NDArray[np.uint8], vectors: NDArray[np.float32]) -> None:
    """Keep an int8 graph if it agrees with the float one.

    Activations are scaled per photo, so nothing is calibrated on anyone's pictures. Weights use
    seven bits, because eight can overflow on processors without VNNI.
    """
    from onnxruntime.quantization import quantize_dynamic

    level = logging.root.manager.disable
    logging.disable(logging.WARNING)  # It advises a preprocessing step that changes nothing here.
    try:
        quantize_dynamic(
            folder / exported.FLOAT,
            folder / exported.REDUCED,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
        )
    finally:
        logging.disable(level)
    runtime.save_fused(folder / exported.REDUCED, _REDUCED_WEIGHTS)
    np.savez_compressed(folder / exported.PROBE, pixels=pixels, vectors=vectors)
    reduced = runtime.open_session(folder / exported.REDUCED, cores())
    if not exported.agrees_with_float(reduced, folder):
        del reduced  # Windows cannot delete a mapped file.
        for name in (exported.REDUCED, _REDUCED_WEIGHTS, exported.PROBE):
            (folder / name).unlink()


def probe_pictures(side: int) -> NDArray[np.uint8]:
    """Return three views each of scikit-learn's two sample photos, a pagoda and a flower."""
    views = []
    for name in ("china.jpg", "flower.jpg"):
        with (resources.files("sklearn.datasets.images") / name).open("rb") as file:
            photo = Image.open(file).convert("RGB")
        for box in (None, (0, 0, 400, 400), (200, 100, 500, 400)):
            views.append(square_pixels(photo.crop(box), side))
    return np.stack(views)
