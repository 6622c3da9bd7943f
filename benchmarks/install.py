"""Measure the plain install against an earlier commit's.

    python -m benchmarks.install fresh 87c51fb HEAD
    python -m benchmarks.install same OLD_CHECKOUT PHOTOS

`fresh` installs each commit into new environments, from a wheel and from a git URL. It gives their
size, and the seconds that `add` on ten photos and one `query` take when the weights are downloaded
but nothing has been made from them.

`same` runs both checkouts with this Python, in turns, on a folder with train/ and test/. It fails
if the best styles or the closest photos differ, and gives each command's median time. "Unknown" and
the ranking by style follow the calibration, which a release may mean to change.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import venv
from contextlib import chdir
from pathlib import Path
from typing import Any

from benchmarks.commands import Run, print_header, print_row, run
from heritage_retrieval.demo.drawings import STYLES, draw_pagoda

CHECKOUT = Path(__file__).resolve().parents[1]
_REPEATS = 3
_ROUNDING = 1e-4


def fresh(commits: list[str], work: Path) -> None:
    for style in STYLES:
        (folder := work / "photos" / style).mkdir(parents=True)
        for seed in range(2):
            draw_pagoda(style, seed).save(folder / f"{seed}.jpg")
    draw_pagoda(STYLES[0], 9).save(work / "query.jpg")
    print_header(["Commit", "From", "MB", "MB on disk", "Seconds to a first answer"])
    for commit in commits:
        resolved = subprocess.check_output(["git", "rev-parse", commit], cwd=CHECKOUT, text=True)
        url, wheels = f"git+{CHECKOUT.as_uri()}@{resolved.strip()}", work / resolved.strip()
        _pip(Path(sys.executable), "wheel", "--no-deps", "--wheel-dir", wheels, url)
        for source, requirement in (("A wheel", next(wheels.iterdir())), ("A git URL", url)):
            venv.create(environment := work / "environment", clear=True, with_pip=True)
            _pip(environment / "bin/python", "install", requirement)
            sizes = _megabytes(environment)
            # The first run downloads the weights, if need be, and is not counted.
            times = [_first_answer(environment / "bin/heritage", work) for _ in range(4)][1:]
            print_row(resolved[:7], source, *sizes, f"{statistics.median(times):.1f}")


def _pip(python: Path, *arguments: object) -> None:
    subprocess.run([python, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def _megabytes(folder: Path) -> tuple[int, int]:
    """Return the files' lengths and the blocks that they take, both in millions of bytes."""
    files = [path.lstat() for path in folder.rglob("*")]
    length, blocks = sum(f.st_size for f in files), sum(f.st_blocks for f in files)
    return round(length / 1e6), round(blocks * 512 / 1e6)


def _first_answer(heritage: Path, work: Path) -> float:
    with tempfile.TemporaryDirectory(dir=work) as scratch, chdir(scratch):
        os.environ["HERITAGE_CACHE"] = str(cache := Path(scratch, "cache"))
        cache.mkdir()
        (downloaded := work / "halves").mkdir(exist_ok=True)
        (cache / downloaded.name).symlink_to(downloaded)
        added = run(heritage, "add", work / "photos", "--json")
        return added.seconds + run(heritage, "query", work / "query.jpg", "--json").seconds


def same(old: Path, photos: Path, encoder: str, work: Path) -> None:
    styles = sorted((photos / "train").iterdir())
    shutil.copytree(
        photos / "train", work / "first", ignore=shutil.ignore_patterns(styles[-1].name)
    )
    one = sorted((photos / "test").glob("*/*"))[0]
    commands: dict[str, tuple[object, ...]] = {
        "`add`": ("add", work / "first", "--encoder", encoder),
        "`register`": ("register", styles[-1].name, styles[-1]),
        "`add`, nothing new": ("add", work / "first"),
        "`status`": ("status",),
        "`query`, one photo": ("query", one),
        "`query`, the test photos": ("query", photos / "test", "--rank", "look"),
        "`report`": ("report", photos / "test", "--out", work / "report"),
        "`check`": ("check",),
    }
    checkouts = {"before": old, "after": CHECKOUT}
    runs: dict[tuple[str, str], list[Run]] = {}
    for repeat in range(_REPEATS + 1):
        for name, arguments in commands.items():
            for age, checkout in checkouts.items():
                os.environ["HERITAGE_CACHE"] = str(work / f"cache {age}")
                where = ("-c", work / f"{age} {repeat}", "--json")
                shutil.rmtree(work / "report", ignore_errors=True)
                with chdir(checkout):
                    done = run(sys.executable, "-m", "heritage_retrieval", *arguments, *where)
                runs.setdefault((name, age), []).append(done)
    print_header(["Command", "Seconds before", "Seconds after"])
    for name in commands:  # The first round prepared the encoders.
        times = [statistics.median(r.seconds for r in runs[name, age][1:]) for age in checkouts]
        print_row(name, *(f"{seconds:.2f}" for seconds in times))
    before, after = (runs["`query`, the test photos", age][0].output for age in checkouts)
    _compare(before, after)


def _compare(before: list[Any], after: list[Any]) -> None:
    pairs = list(zip(before, after, strict=True))
    counts = {
        "best style": sum(a["styles"][0]["style"] == b["styles"][0]["style"] for a, b in pairs),
        "matches, in order, with their similarities": sum(_same_matches(a, b) for a, b in pairs),
    }
    print()
    for what, count in counts.items():
        print(f"The same {what}: {count} of {len(pairs)}")
    renamed = sum(a["style"] != b["style"] for a, b in pairs)
    print(f"Named differently, or unknown to only one: {renamed}")
    if min(counts.values()) < len(pairs):
        sys.exit("The answers differ.")


def _same_matches(before: Any, after: Any) -> bool:
    return all(
        a["sha256"] == b["sha256"] and abs(a["similarity"] - b["similarity"]) <= _ROUNDING
        for a, b in zip(before["matches"], after["matches"], strict=True)
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    modes = parser.add_subparsers(dest="mode", required=True)
    modes.add_parser("fresh").add_argument("commits", nargs="+")
    comparing = modes.add_parser("same")
    comparing.add_argument("old", type=Path)
    comparing.add_argument("photos", type=Path)
    comparing.add_argument("--encoder", default="facebook/dinov2-small@224")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.mode == "fresh":
            fresh(options.commits, Path(scratch))
        else:
            same(options.old.resolve(), options.photos.resolve(), options.encoder, Path(scratch))


if __name__ == "__main__":
    main()
