"""adlfig on three styles and then the others one at a time, against training on all at once.

    python -m benchmarks.forgetting WORK SET...

Each SET has train/ and test/. The runs without distillation start from the same first model. Plain
fine-tuning also drops the class statistics and the slowed blocks.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

from benchmarks.commands import add_three_then_register, heritage, percents, print_header, print_row

ABLATIONS = {
    "no distillation or MMD": ("distillation=0", "mmd=0"),
    "plain fine-tuning": ("distillation=0", "mmd=0", "statistics=never", "slowdown=1"),
}


def pooled(report: dict[str, Any], styles: list[Path], measure: str) -> float:
    rows = [report["per_style"][style.name] for style in styles]
    return sum(row[measure] * row["support"] for row in rows) / sum(row["support"] for row in rows)


def compare(data: Path, collection: Path) -> None:
    styles = sorted((data / "train").iterdir())

    def score(name: str, seconds: list[float]) -> None:
        report = heritage(collection, "report", data / "test", "--rank", "look").output
        parts = [
            pooled(report, part, m) for m in ("recall", "map") for part in (styles[:3], styles[3:])
        ]
        times = " + ".join(f"{time:.0f}" for time in seconds)
        print_row(data.name, name, *percents([report["accuracy"], *parts]), times)

    shutil.rmtree(collection, ignore_errors=True)
    first, *later = add_three_then_register(collection, data / "train", "--method", "adlfig")
    score("adlfig", [step.seconds for step in (first, *later)])
    for name, settings in ABLATIONS.items():
        for _ in later:
            heritage(collection, "undo")
        options = [f"--set={setting}" for setting in settings]
        later = [heritage(collection, "register", s.name, s, *options) for s in styles[3:]]
        score(name, [step.seconds for step in (first, *later)])
    shutil.rmtree(collection)
    score(
        "all at once", [heritage(collection, "add", data / "train", "--method", "adlfig").seconds]
    )


def main(work: Path, *sets: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    measures = ["Top-1", "Top-1 old", "Top-1 new", "Cosine mAP old", "Cosine mAP new"]
    print_header(["Set", "Run", *measures, "Seconds"])
    for data in sets:
        compare(data, work / f"{data.name}-adlfig")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
