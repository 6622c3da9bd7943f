"""Time `register` of 100 photos into a collection of 1,000 that trains its transformer.

    python -m benchmarks.register_trained WORK SET... [--encoder NAME]

The new photos are of the largest style in the SETs, and the collection is drawn from the others.
It is made once and kept in WORK. The time is that of the whole command in a new process.
"""

import argparse
import random
import shutil
from collections import Counter
from pathlib import Path

from benchmarks.commands import heritage, print_header, print_row

OLD_PHOTOS, NEW_PHOTOS = 1000, 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--encoder", default="default")
    given = parser.parse_args()
    photos = [photo.absolute() for data in given.sets for photo in sorted(data.glob("t*/*/*"))]
    random.Random(0).shuffle(photos)
    [(largest, _)] = Counter(photo.parent.name for photo in photos).most_common(1)
    new = [photo for photo in photos if photo.parent.name == largest][:NEW_PHOTOS]
    old = [photo for photo in photos if photo.parent.name != largest][:OLD_PHOTOS]

    start, collection = given.work / f"trained-{given.encoder}", given.work / "registering"
    if not start.exists():
        given.work.mkdir(parents=True, exist_ok=True)
        catalogue = given.work / "old.csv"
        rows = (f'"{photo}","{photo.parent.name}"' for photo in old)
        catalogue.write_text("\n".join(["path,style", *rows]), "utf-8-sig")
        heritage(start, "add", catalogue, "--method", "adlfig", "--encoder", given.encoder)
    shutil.rmtree(collection, ignore_errors=True)
    shutil.copytree(start, collection)
    done = heritage(collection, "register", largest, *new)
    print_header(["Encoder", "Old photos", "New photos", "Seconds", "Peak MB"])
    print_row(given.encoder, len(old), len(new), f"{done.seconds:.0f}", f"{done.peak_mb:.0f}")


if __name__ == "__main__":
    main()
