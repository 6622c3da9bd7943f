"""Time a warm search over HTTP, then search from twenty clients during a `register`.

python -m benchmarks.web COLLECTION PHOTOS NEW_STYLE

PHOTOS is a folder to search with, and NEW_STYLE a folder of photos that the collection lacks.
The work is done on a copy of the collection.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2

from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.prepare import PREVIEW_SIDE
from heritage_retrieval.search.gallery import Latest
from heritage_retrieval.sources.read import photos_under
from heritage_retrieval.storage.storage import Storage

CLIENTS = 20


def files_in(folder: Path, limit: int) -> list[Path]:
    return [Path(item.path) for item in photos_under([folder]).items[:limit]]


def search(client: httpx2.Client, photo: Path) -> httpx2.Response:
    return client.post("api/search", files={"photo": photo.read_bytes()}, data={"k": 24})


def milliseconds(work: Callable[..., object], *given: object, **named: object) -> float:
    began = time.perf_counter()
    work(*given, **named)
    return 1000 * (time.perf_counter() - began)


def warm_search(client: httpx2.Client, collection: Path, photos: list[Path]) -> None:
    """Take turns, so that a change in the machine's load falls on both alike."""
    gallery = Latest(Storage(collection)).gallery()
    pairs = [
        (
            milliseconds(gallery.encoder.embed, read_photo(photo, PREVIEW_SIDE), alone=True),
            milliseconds(lambda one: search(client, one).raise_for_status(), photo),
        )
        for photo in photos[:2] + photos
    ]
    encoder, whole = map(statistics.median, zip(*pairs[2:], strict=True))
    print(
        f"{len(gallery.photos):,} photos, median of {len(photos)}: encoder {encoder:.0f} ms, "
        f"search {whole:.0f} ms, ratio {whole / encoder:.2f}"
    )


def during_register(client: httpx2.Client, photo: Path, new: list[Path]) -> bool:
    """Every answer must equal the one before the change or the one after it."""
    before, over = search(client, photo).text, threading.Event()

    def keep_searching(_: int) -> list[httpx2.Response]:
        responses = []
        while not over.is_set():
            responses.append(search(client, photo))
        return [*responses, search(client, photo)]

    sent = [client.post("api/uploads", files={"photo": (p.name, p.read_bytes())}) for p in new]
    asked = {"style": "Benchmark style", "uploads": [response.json()["key"] for response in sent]}
    with ThreadPoolExecutor(CLIENTS) as pool:
        results = pool.map(keep_searching, range(CLIENTS))
        try:
            job = client.post("api/register", json=asked).json()
            while job["state"] == "running":
                time.sleep(0.2)
                job = client.get("api/jobs").json()[-1]
        finally:
            over.set()
    responses, after = [one for some in results for one in some], search(client, photo).text
    old, fresh = (sum(one.text == text for one in responses) for text in (before, after))
    errors = sum(not one.is_success for one in responses)
    print(
        f"register of {len(new)} photos: {job['error'] or job['state']}; {CLIENTS} clients got "
        f"{old} old answers, {fresh} new, {len(responses) - old - fresh - errors} mixed, "
        f"{errors} errors"
    )
    return not job["error"] and old + fresh == len(responses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("collection", "photos", "new_style"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--count", type=int, default=40, help="photos to time, and to register")
    options = parser.parse_args()
    photos, new = (files_in(f, options.count) for f in (options.photos, options.new_style))
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(options.collection, Path(scratch, "collection"))
        command = [sys.executable, "-m", "heritage_retrieval", "serve", "--port", "0", "-c", copy]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                with httpx2.Client(base_url=address, timeout=300, trust_env=False) as client:
                    warm_search(client, copy, photos)
                    sound = during_register(client, photos[0], new)
            finally:
                server.terminate()
    sys.exit(not sound)


if __name__ == "__main__":
    main()
