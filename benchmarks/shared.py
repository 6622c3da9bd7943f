"""Compare a collection in PostgreSQL with an embedded one: their answers, or their speed.

.ci/with-postgres python -m benchmarks.shared answers DATA
.ci/with-postgres python -m benchmarks.shared speed DATA WORK [--photos 100000]
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from benchmarks.commands import add_three_then_register, heritage, print_header, print_row
from benchmarks.filling import filled
from heritage_retrieval import Collection
from heritage_retrieval.storage.location import open_storage
from heritage_retrieval.viewer import Viewer
from tests.postgres import Server


def forget(place: str) -> None:
    """Delete this machine's copy of a shared collection's vectors, so that pgvector searches."""
    shutil.rmtree(open_storage(place).vectors.folder.parent)


def compare_answers(server: Server, data: Path, scratch: Path) -> None:
    test = data / "indian-styles/test"
    photos, embedded = sorted(test.glob("*/*")), scratch / "embedded"
    shared = server.new_place(scratch / "shared")
    for place in (embedded, shared):
        add_three_then_register(place, data / "indian-styles/train")

    def ask(place: Path | str) -> list:
        collection = Collection(place)
        parts = (photos[start : start + 16] for start in range(0, len(photos), 16))
        return [answer for part in parts for answer in collection.query(part)]

    expected, found = ask(embedded), {"PostgreSQL": ask(shared)}
    forget(shared)
    with patch("heritage_retrieval.search.gallery.INDEXED_FROM", 0):  # As if it were large.
        found["PostgreSQL, searched by pgvector"] = ask(shared)
    found["Copied back to a folder"] = ask(Collection(shared).copy(scratch / "back").path)
    forget(shared)
    print_header(["", "Photos", "Same styles and odds", "Same ten matches", "Largest cosine gap"])
    for name, answers in found.items():
        pairs = list(zip(answers, expected, strict=True))
        styles = sum((a.style, a.styles) == (b.style, b.styles) for a, b in pairs)
        matches = [list(zip(a.matches, b.matches, strict=True)) for a, b in pairs]
        same = sum(all(m.sha256 == n.sha256 for m, n in row) for row in matches)
        gap = max(abs(m.similarity - n.similarity) for row in matches for m, n in row)
        print_row(name, len(pairs), styles, same, f"{gap:.0e}")


def compare_speed(server: Server, data: Path, source: Path, scratch: Path) -> None:
    photos = sorted(data.glob("indian-styles/test/*/*"))[::9]
    ignored = shutil.ignore_patterns("previews", ".*")
    embedded = shutil.copytree(source, scratch / "embedded", ignore=ignored)
    shared = server.new_place(scratch / "shared")
    print(f"copy, without previews: {heritage(embedded, 'copy', '--to', shared).seconds:.1f} s")
    forget(shared)
    [(size,)] = server.run("SELECT pg_database_size(current_database())", shared)
    print(f"database: {size / 1e6:.0f} MB")

    def median(place: Path | str, *command: object) -> str:
        return f"{statistics.median(heritage(place, *command).seconds for _ in range(3)):.2f} s"

    def served(place: Path | str) -> tuple[str, str]:
        viewer, seconds = Viewer(Collection(place)), []
        for photo in photos:
            began = time.perf_counter()
            viewer.search(photo.read_bytes())
            seconds.append(time.perf_counter() - began)
        return f"{seconds[0]:.2f} s", f"{1000 * statistics.median(seconds):.0f} ms"

    places = (embedded, shared)
    print_header(["", "Embedded", "PostgreSQL"])
    print_row("status", *(median(place, "status") for place in places))
    print_row("query, searched by pgvector", "", median(shared, "query", photos[0]))
    names = ("A server's first search", "Its later searches")
    for row in zip(names, *map(served, places), strict=True):
        print_row(*row)
    print_row("query, with the vectors at hand", *(median(p, "query", photos[0]) for p in places))
    for name, some in (("A first register", photos[:9]), ("The next register", photos[9:18])):
        print_row(name, *(f"{heritage(p, 'register', name, *some).seconds:.1f} s" for p in places))
    forget(shared)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["answers", "speed"])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, nargs="?", help="where the filled collection is kept")
    parser.add_argument("--photos", type=int, default=100_000)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        closing(Server(os.environ["HERITAGE_TEST_POSTGRES"])) as server,
    ):
        scratch = Path(name)
        if options.what == "answers":
            compare_answers(server, options.data, scratch)
        else:
            source = filled(options.data, options.work or scratch, options.photos)
            compare_speed(server, options.data, source, scratch)


if __name__ == "__main__":
    main()
