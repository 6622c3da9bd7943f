"""`add` with and without the GPU, beside a plain PyTorch script that uses it.

    python -m benchmarks.gpu_add DATA [COPIES]

DATA holds train/ and test/. Each training photo is added COPIES times, cropped a little more each
time. Both collections then name the styles of the test photos on the processor.
"""

import os
import sys
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.commands import heritage, print_header, print_row, run
from heritage_retrieval import Collection
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.machine import cores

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
    pretrained_encoder("default").warm_up(alone=False)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        photos = multiplied(data / "train", copies, work / "photos")
        plain = run(sys.executable, "-c", PLAIN, photos, work / "plain.npy", cores())
        print_header([f"{plain.output} photos, {cores()} cores", "Seconds", "Top-1", "mAP"])
        print_row("PyTorch script on the GPU", f"{plain.seconds:.1f}", "", "")
        for name, visible in (("the GPU", "0"), ("the processor", "")):
            os.environ["CUDA_VISIBLE_DEVICES"] = visible
            seconds = heritage(work / name, "add", photos).seconds
            scores = Collection(work / name).report(data / "test").scores.to_json()
            shares = (f"{100 * scores[key]:.1f}" for key in ("accuracy", "map"))
            print_row(f"add on {name}", f"{seconds:.1f}", *shares)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 8)
