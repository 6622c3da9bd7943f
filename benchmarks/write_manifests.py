"""Write a manifest for each photo set used in the docs.

python -m benchmarks.write_manifests DATA [--out data_manifests]
"""

import argparse
import csv
import hashlib
from pathlib import Path

SOURCES = {
    "nepal-temples": "github:Nirajan17/temple-classification@2523e7a3",
    "indian-styles": "github:shruti-jadon/Architecture_Classification@f159da70",
    "arch-styles25": "github:samgr55/ArchitecturalStyles_RBM@00a864f9",
}
SPLITS = ("train", "test")


def manifest_rows(folder: Path, source: str) -> list[list[str]]:
    """Return path, style, split, hash and source for each `<split>/<style>/<photo>`."""
    rows = []
    for split in SPLITS:
        for photo in folder.glob(f"{split}/[!.]*/[!.]*"):
            digest = hashlib.sha256(photo.read_bytes()).hexdigest()
            path = photo.relative_to(folder).as_posix()
            rows.append([path, photo.parent.name, split, digest, source])
    return sorted(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a manifest for each photo set.")
    parser.add_argument("data", type=Path, help="folder holding " + ", ".join(SOURCES))
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "data_manifests")
    options = parser.parse_args()
    manifests = {name: manifest_rows(options.data / name, url) for name, url in SOURCES.items()}
    if absent := [name for name, rows in manifests.items() if not rows]:
        parser.error(f"{options.data} has no <set>/train/<style>/ photos of {', '.join(absent)}")
    options.out.mkdir(parents=True, exist_ok=True)
    for name, rows in manifests.items():
        with (options.out / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            header = ["path", "style", "split", "sha256", "source"]
            csv.writer(file, lineterminator="\n").writerows([header, *rows])
        print(f"{name}: {len(rows)} photos")


if __name__ == "__main__":
    main()
