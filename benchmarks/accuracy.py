"""Accuracy of the whole product, with three styles added and the rest registered one at a time.

    python -m benchmarks.accuracy WORK ENCODER SET...

Each SET has train/ and test/. All of train is first added at once, for its time and memory, and
undone; the vectors stay, so the register times are those of the head and the receipt alone.
"""

import shutil
import sys
from pathlib import Path

from benchmarks.commands import add_three_then_register, heritage, percents, print_header, print_row
from heritage_retrieval.encoders.pretrained import pretrained_encoder


def main(work: Path, encoder: str, *sets: Path) -> None:
    pretrained_encoder(encoder)
    work.mkdir(parents=True, exist_ok=True)
    measures = ["Top-1 (95%)", "mAP", "Recall@1", "Recall@5", "Answered", "Right if answered"]
    print_header(["Set", *measures, "add, s", "add, MB", "Slowest register, s"])
    for data in sets:
        shutil.rmtree(collection := work / data.name, ignore_errors=True)
        whole = heritage(collection, "add", data / "train", "--encoder", encoder)
        heritage(collection, "undo")
        steps = add_three_then_register(collection, data / "train", "--encoder", encoder)
        report = heritage(collection, "report", data / "test").output
        top, low, high = percents([report["accuracy"], *report["intervals"]["accuracy"]])
        at_k = report["recall_at_k"]
        print_row(
            data.name,
            f"{top} ({low} to {high})",
            *percents([report["map"], at_k["1"], at_k["5"], *report["answered"].values()]),
            *(f"{whole.seconds:.0f}", f"{whole.peak_mb:.0f}"),
            f"{max(step.seconds for step in steps[1:]):.1f}",
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], *map(Path, sys.argv[3:]))
