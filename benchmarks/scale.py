"""Time every command, its Python call and its web route, with peak memory. Linux only.

    python -m benchmarks.scale DATA WORK 1000 10000 10000x1000

A size is PHOTOS or PHOTOSxSTYLES; benchmarks/filling.py makes each collection once, in WORK, and
the steps run on a copy. A command starts a new process. Python calls go to one open `Collection`,
and routes to one server, both after an untimed search. Each change is undone before the next.
"""

import argparse
import hashlib
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import httpx2
from PIL import Image

from benchmarks.commands import HERITAGE, heritage, print_header, print_row
from heritage_retrieval import Collection

WAYS = ("command", "python", "web")
DETAIL, WORDS = "0.35,0.1,0.3,0.35", "bell-shaped stupa, gilded"
FIRST = hashlib.sha256(b"0").hexdigest()
"""The first made-up photo, which is of the first style."""


class Step(NamedTuple):
    command: list[object] | None
    python: tuple[str, list[Any], dict[str, Any]] | None
    web: tuple[str, str, dict[str, Any]] | None = None
    changes: bool = False


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def steps(photo: Path, stranger: Path, new: Path, out: Path, sha256: str) -> dict[str, Step]:
    """`new` holds photos that the collection lacks, in a folder named after its first style.

    `stranger` is a photo of another subject.
    """
    upload, era = {"files": {"photo": photo.read_bytes()}}, "era=Era 3"
    filtered = upload | {"data": {"where": era}}
    names, photos = {"old": "Style 1", "new": "Renamed"}, {"photos": [sha256]}
    return {
        "status": Step(["status"], ("status", [], {}), ("GET", "site", {})),
        "history": Step(["history"], ("history", [], {}), ("GET", "history", {})),
        "query": Step(["query", photo], ("query", [photo], {}), ("POST", "search", upload)),
        "query-where": Step(
            ["query", photo, "--where", era],
            ("query", [photo], {"where": era}),
            ("POST", "search", filtered),
        ),
        "query-unknown": Step(
            ["query", stranger],
            ("query", [stranger], {}),
            ("POST", "search", {"files": {"photo": stranger.read_bytes()}}),
        ),
        "query-detail": Step(
            ["query", photo, "--crop", DETAIL],
            ("query", [photo], {"crop": DETAIL}),
            ("POST", "search", upload | {"data": {"crop": DETAIL}}),
        ),
        "query-words": Step(
            ["query", "--text", WORDS],
            ("query_text", [WORDS], {}),
            ("GET", "words", {"params": {"text": WORDS}}),
        ),
        "classify": Step(["classify", new], ("classify", [new], {})),
        "sites": Step(["sites", "list"], ("sites", [], {})),
        "publish": Step(["publish", "--where", era], ("publish", [], {"where": era}), None, True),
        "browse": Step(None, None, ("GET", "photos", {"params": {"style": "Style 1"}})),
        "map": Step(None, None, ("GET", "map", {})),
        "add": Step(
            ["add", new], ("add", [new], {}), ("POST", "add", {"json": {"style": "Style 0"}}), True
        ),
        "register": Step(
            ["register", "New", new],
            ("register", ["New", new], {}),
            ("POST", "register", {"json": {"style": "New"}}),
            True,
        ),
        "relabel": Step(
            ["relabel", sha256, "--to", "Style 1"],
            ("relabel", [sha256], {"to": "Style 1"}),
            ("POST", "relabel", {"json": photos | {"style": "Style 1"}}),
            True,
        ),
        "remove": Step(
            ["remove", sha256], ("remove", [sha256], {}), ("POST", "remove", {"json": photos}), True
        ),
        "rename": Step(
            ["rename", *names.values()],
            ("rename", [], names),
            ("POST", "rename", {"json": names}),
            True,
        ),
        "undo": Step(["undo"], ("undo", [], {}), ("POST", "undo", {"json": {}})),
        "report-test": Step(["report", new], ("report", [new], {})),
        "report": Step(["report"], ("report", [], {}), ("GET", "report", {})),
        "audit-first": Step(["audit"], None),
        "audit": Step(["audit"], ("audit", [], {}), None, True),
        "check": Step(["check"], ("check", [], {})),
        "export": Step(["export", out], ("export", [out], {})),
        "copy": Step(["copy", "--to", out], ("copy", [out], {})),
        "rebuild": Step(["rebuild"], ("rebuild", [], {}), None, True),
        **{
            f"rebuild-{name}": Step(
                ["rebuild", "--encoder", name], ("rebuild", [], {"encoder": name}), None, True
            )
            for name in ("texture", "fast")
        },
        "purge": Step(["purge", "--yes"], ("purge", [], {})),
    }


def watched(pid: int, work: Callable[[], object]) -> Cost:
    """Measure work that a running process does."""
    process = Path("/proc", str(pid))

    def cpu_seconds() -> float:
        ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    (process / "clear_refs").write_text("5")
    used, began = cpu_seconds(), time.perf_counter()
    work()
    seconds = time.perf_counter() - began
    peak = int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0])
    return Cost(seconds, cpu_seconds() - used, peak * 1024 / 1e6)


_opened = cache(Collection)


def call(home: Path, method: str, given: list[Any], named: dict[str, Any]) -> None:
    getattr(_opened(home), method)(*given, **named)


class Executor:
    """One collection, with a Python process and a server that have it open."""

    def __init__(self, home: Path, worker: ProcessPoolExecutor, server: subprocess.Popen) -> None:
        self.home, self.worker, self.server = home, worker, server
        address = server.stdout.readline().strip()
        self.client = httpx2.Client(base_url=f"{address}api/", timeout=None, trust_env=False)

    def command(self, arguments: list[object]) -> Cost:
        result = heritage(self.home, *arguments)
        return Cost(result.seconds, result.cpu_seconds, result.peak_mb)

    def python(self, asked: tuple[Any, ...]) -> Cost:
        pid = self.worker.submit(os.getpid).result()
        return watched(pid, lambda: self.worker.submit(call, self.home, *asked).result())

    def web(self, asked: tuple[str, str, dict[str, Any]], new: Path | None = None) -> Cost:
        method, route, options = asked

        def send() -> None:
            if route not in ("add", "register"):
                self.client.request(method, route, **options).raise_for_status()
                return
            files = ({"photo": (path.name, path.read_bytes())} for path in new.glob("*/*"))
            keys = [self.client.post("uploads", files=file).json()["key"] for file in files]
            job = self.client.post(route, json=options["json"] | {"uploads": keys}).json()
            while job["state"] == "running":
                time.sleep(0.05)
                job = self.client.get("jobs").json()[-1]
            if job["error"]:
                raise SystemExit(job["error"])

        return watched(self.server.pid, send)


@contextmanager
def bench_for(options: argparse.Namespace, size: str) -> Iterator[Executor]:
    # In a process of its own, because a command inherits the peak memory of its parent.
    with ProcessPoolExecutor(1, get_context("spawn")) as maker:
        home = maker.submit(fresh_copy, options, size).result()
    serve = [HERITAGE, "serve", "--port", "0", "-c", home]
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as worker,
        subprocess.Popen(
            serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server,
    ):
        try:
            yield Executor(home, worker, server)
        finally:
            server.terminate()
            server.wait()
            shutil.rmtree(home, ignore_errors=True)


def fresh_copy(options: argparse.Namespace, size: str) -> Path:
    from benchmarks.filling import filled, index_details
    from benchmarks.speed import enlarge

    if options.large and not (options.work / "large").exists():
        enlarge(real_photos(options.data)[::15], options.work / "large")
    learner = {"method": options.method, "encoder": options.encoder}
    made = filled(options.data, options.work, *map(int, size.split("x")), **learner)
    home = options.work / uuid.uuid4().hex
    shutil.copytree(made, home, ignore=shutil.ignore_patterns("previews"))
    (home / "previews").symlink_to(made.absolute() / "previews")
    if "query-detail" in (options.only or ["query-detail"]):
        index_details(home)
    os.sync()
    return home


def real_photos(data: Path) -> list[Path]:
    return sorted(data.glob("nepal-temples/test/*/*"))


def new_photos(photos: list[Path], count: int, out: Path) -> None:
    """A patch of noise makes each picture new, so that it is read and embedded again."""
    shutil.rmtree(out, ignore_errors=True)
    (folder := out / "Style 0").mkdir(parents=True)
    for number in range(count):
        photo = Image.open(photos[number % len(photos)])
        photo.paste(Image.frombytes("L", (16, 16), os.urandom(256)))
        photo.save(folder / f"{number}.jpg", quality="keep")


def first_called(home: Path, photos: list[Path], *, known: bool) -> Path:
    """With an index, only an unknown photo costs a scan, so the two kinds are timed apart."""
    for answer in heritage(home, "query", *photos[:: len(photos) // 20 or 1]).output:
        if (answer["style"] is not None) == known:
            return Path(answer["query"])
    print(f"No photo like {photos[0]} is {'known' if known else 'unknown'}.", file=sys.stderr)
    return photos[0]


def measure(options: argparse.Namespace, size: str) -> None:
    with bench_for(options, size) as bench:
        photos = (
            sorted(options.work.glob("large/*/*")) if options.large else real_photos(options.data)
        )
        new, out = (bench.home.with_suffix(suffix) for suffix in (".new", ".out"))
        photo = first_called(bench.home, photos, known=True)
        stranger = first_called(bench.home, sorted(options.data.glob("corel1k/*/*/*")), known=False)
        every = steps(photo, stranger, new, out, FIRST)

        def once(name: str, way: str) -> Cost:
            step, run = every[name], getattr(bench, way)
            if new in (step.command or ()):
                new_photos(photos, 200 if options.large else 100, new)
            if name in ("undo", "audit"):
                bench.python(every["remove"].python)
            elif way != "command":
                run(getattr(every["query"], way))
            cost = run(getattr(step, way), *[new] * (way == "web"))
            if step.changes:
                if way == "web":  # Or the server may still be fitting a head during the next step.
                    run(every["query"].web)
                bench.python(every["undo"].python)
            if name.startswith("rebuild-"):  # Or the next one would find its vectors made.
                bench.python(every["purge"].python)
            for scratch in (new, out):
                shutil.rmtree(scratch, ignore_errors=True)
            return cost

        for name in options.only or every:
            cells = []
            for way in WAYS:
                if way in options.ways and getattr(every[name], way):
                    costs = [once(name, way) for _ in range(options.repeat)]
                    seconds, cpu_seconds, peak_mb = map(median, zip(*costs, strict=True))
                    cells.append(f"{seconds:.3f} s, {cpu_seconds:.2f} s CPU, {peak_mb:.0f} MB")
                else:
                    cells.append("")
            print_row(size, name, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("sizes", nargs="+")
    parser.add_argument("--only", nargs="+", metavar="STEP")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--repeat", type=int, default=1, help="report the median of this many")
    parser.add_argument("--method", default="analytic")
    parser.add_argument("--encoder", default="small")
    parser.add_argument("--large", action="store_true", help="200 photos of 12 megapixels")
    options = parser.parse_args()
    print_header(["Size", "Step", *WAYS])
    for size in options.sizes:
        measure(options, size)


if __name__ == "__main__":
    main()
