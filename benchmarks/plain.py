"""The scripts one would write without this package: Pillow, batches of 32, float32, cosine.

    python -m benchmarks.plain add FOLDER INDEX.sqlite [MODEL.onnx]
    python -m benchmarks.plain query PHOTO INDEX.sqlite [MODEL.onnx]
    python -m benchmarks.plain export MODEL.onnx

PyTorch runs the model unless an ONNX file is given, which makes this rclip's design on our weights.
Nothing here imports heritage_retrieval.
"""

import json
import os
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


def pixels(path: Path) -> np.ndarray:
    photo = Image.open(path).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)
    scaled = (np.asarray(photo) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    return scaled.transpose(2, 0, 1).astype(np.float32)


def torch_model() -> Any:
    from transformers import AutoModel

    model = AutoModel.from_pretrained("facebook/dinov2-small", local_files_only=True)
    return model.eval().requires_grad_(False)


def network(onnx: str | None) -> Callable[[np.ndarray], np.ndarray]:
    if onnx:
        import onnxruntime

        session = onnxruntime.InferenceSession(onnx, providers=["CPUExecutionProvider"])
        return lambda batch: session.run(None, {"x": batch})[1]
    import torch

    model = torch_model()
    return lambda batch: model(torch.from_numpy(batch)).pooler_output.numpy()


def embed(paths: list[Path], onnx: str | None) -> np.ndarray:
    run, starts = network(onnx), range(0, len(paths), 32)
    vectors = np.concatenate(
        [run(np.stack([pixels(p) for p in paths[i : i + 32]])) for i in starts]
    )
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def add(folder: str, index: str, onnx: str | None = None) -> int:
    paths = sorted(Path(folder).glob("*/*"))
    rows = zip(map(str, paths), map(np.ndarray.tobytes, embed(paths, onnx)), strict=True)
    with sqlite3.connect(index) as database:
        database.execute("CREATE TABLE IF NOT EXISTS photos (path PRIMARY KEY, vector)")
        database.executemany("REPLACE INTO photos VALUES (?, ?)", rows)
    return len(paths)


def query(photo: str, index: str, onnx: str | None = None) -> list[str]:
    paths, blobs = zip(*sqlite3.connect(index).execute("SELECT * FROM photos"), strict=True)
    vectors = np.frombuffer(b"".join(blobs), np.float32).reshape(len(paths), -1)
    return [paths[i] for i in np.argsort(-vectors @ embed([Path(photo)], onnx)[0])[:10]]


def export(onnx: str) -> None:
    import torch

    example, axes = (torch.zeros(2, 3, 224, 224),), {"x": {0: "batch"}}
    torch.onnx.export(
        torch_model(), example, onnx, input_names=["x"], dynamic_axes=axes, dynamo=False
    )


if __name__ == "__main__":
    print(json.dumps({"add": add, "query": query, "export": export}[sys.argv[1]](*sys.argv[2:])))
