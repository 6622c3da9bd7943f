"""`add` with and without the GPU, beside a plain PyTorch script that uses it.

    python -m benchmarks.gpu_add DATA [COPIES]

DATA holds train/ and test/. Each training photo is added COPIES times, cropped a little more each
time. The script has the weights of `small`. Each collection then names the styles of the test
photos on the processor.
"""

import os
import sys
import tempfile
from itertools import product
from pathlib import Path

from PIL import Image

from benchmarks.commands import heritage, print_header, print_row, run
from heritage_retrieval import Collection
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.machine import cores

ENCODERS = ("small", "default")
DEVICES = {"the GPU": "0", "the processor": ""}
PLAIN = """
import sys, numpy, torch
from torchvision.datasets import ImageFolder
from benchmarks.plain import pixels, torch_model
model = torch_model().cuda().half()
photos = ImageFolder(sys.argv[1], loader=pixels)
batches = torch.utils.data.DataLoader(photos, 64, num_workers=int(sys.argv[3]), pin_memory=True)
vectors = torch.cat([model(batch.cuda().half()).pooler_output for batch, _ in batches])
numpy.save(sys.argv[2], vectors.cpu().numpy())
print(len(vectors))
"""


def multiplied(folder: Path, copies: int, out: Path) -> Path:
    for path in folder.glob("*/*"):
        photo, style = Image.open(path).convert("RGB"), out / path.parent.name
        style.mkdir(parents=True, exist_ok=True)
        for cut in range(copies):
            photo.crop((cut, cut, *photo.size)).save(style / f"{path.stem}-{cut}.jpg", quality=90)
    return out


def main(data: Path, copies: int) -> None:
    for encoder in ENCODERS:
        pretrained_encoder(encoder).warm_up(alone=False)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        photos = multiplied(data / "train", copies, work / "photos")
        plain = run(sys.executable, "-c", PLAIN, photos, work / "plain.npy", cores())
        print_header([f"{plain.output} photos, {cores()} cores", "Seconds", "Top-1", "mAP"])
        print_row("PyTorch script on the GPU", f"{plain.seconds:.1f}", "", "")
        for encoder, device in product(ENCODERS, DEVICES):
            os.environ["CUDA_VISIBLE_DEVICES"], home = DEVICES[device], work / f"{encoder} {device}"
            seconds = heritage(home, "add", photos, "--encoder", encoder).seconds
            scores = Collection(home).report(data / "test").scores.to_json()
            shares = (f"{100 * scores[key]:.1f}" for key in ("accuracy", "map"))
            print_row(f"`{encoder}` on {device}", f"{seconds:.1f}", *shares)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 8)
