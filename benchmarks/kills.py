"""Kill every changing command, and the migration, at random moments, and check after each.

    python -m benchmarks.kills [--kills 1000] [--seed 0]

Uses small models on made-up photos, so that most of each command's time goes to writing. Each
command runs in a fork that has its imports done. With HERITAGE_TEST_POSTGRES set, a fifth of the
kills are on collections in PostgreSQL. Linux and macOS only.
"""

import argparse
import multiprocessing
import os
import random
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch
from urllib.parse import quote

from PIL import Image

from heritage_retrieval import Collection
from heritage_retrieval.api.workbench import Workbench
from heritage_retrieval.viewer import Viewer
from tests.samples import STYLES, TINY_ADLFIG, save_photo, save_tiny_siglip, seen_by_visitors, tag

_FIXTURES = Path(__file__).parents[1] / "tests/fixtures"
_COMMANDS: dict[str, Callable[[Collection, Path, dict], Any]] = {
    "first add": lambda c, root, learner: c.add(root / "first", **learner),
    "add": lambda c, root, _: c.add(root / "more"),
    "register": lambda c, root, _: c.register("Red", root / "Red"),
    "rebuild": lambda c, *_: c.rebuild(),
    "undo": lambda c, *_: c.undo(),
    "add a catalogue": lambda c, root, _: c.add(root / "catalogue.csv"),
    "publish by rule": lambda c, *_: c.publish(where="public=yes", show="title"),
    "sync": lambda c, root, _: c.sync(root / "edited.csv", replaces=root / "catalogue.csv"),
    "set a site": lambda c, root, _: c.set_site(root / "Red", "Wat Red"),
    "split a site": lambda c, root, _: c.split_site("Wat Red", root / "Red/2.png", "Annex"),
    "name a site": lambda c, *_: c.name_site("Annex", "Gate"),
    "merge sites": lambda c, *_: c.merge_sites(["Gate"], "Wat Red"),
    "merge": lambda c, *_: c.relabel(styles="Green", to="Blue"),
    "clear": lambda c, root, _: c.relabel(root / "Red/1.png", clear=True),
    "accept": lambda c, *_: c.classify(by="photo", accept=0),
    "add loose photos": lambda c, root, _: c.extend(None, root / "loose"),
    "name a group": lambda c, *_: c.name_group(c.audit().to_json()["group_keys"][0], "White"),
    "accept sites": lambda c, *_: c.accept_sites(c.propose_sites()),
    "label in the web app": lambda c, root, _: label_before_fitting(c, root / "Red/3.png"),
    "rename": lambda c, *_: c.rename("Blue", "Azure"),
    "publish all": lambda c, *_: c.publish(all=True),
    "dismiss": lambda c, *_: c.dismiss("0" * 32),
    "remove": lambda c, *_: c.remove(styles="Amber"),
    "purge": lambda c, *_: c.purge(),
    "add after purge": lambda c, root, _: c.add([root / "first", root / "last"]),
    "copy": lambda c, root, _: c.copy(root / "copy"),
    "repair": lambda c, *_: c.check(repair=True),
    "migrate": lambda c, *_: c.status(),
    "merge doubles": lambda c, root, _: c.add(root / "old"),
}
_WORDS: dict[str, Callable[[Collection, Path, dict], Any]] = {
    "first add": _COMMANDS["first add"],
    "register words": lambda c, *_: c.register("Red", words="gilded"),
    "describe": lambda c, *_: c.register("Blue", words="stupa"),
    "register both": lambda c, root, _: c.register("Green", root / "last", words="gilded stupa"),
}
_FROM_FORMAT_1 = ("migrate", "merge doubles")
_TRAINING = ("first add", "add", "register", "rebuild", "undo")
_PRELOAD = ("changes.checking", "changes.purging", "changes.publishing", "changes.copying")
_forks = multiprocessing.get_context("forkserver")


class Job(NamedTuple):
    command: str
    place: str
    root: Path
    learner: dict


def label_before_fitting(collection: Collection, photo: Path) -> None:
    """Do as the server does in a large collection."""
    with patch("heritage_retrieval.changes.committing._QUICKLY_FITTED", 0):
        Workbench(collection.location).relabel(photo, to="Amber")
    Viewer(collection).fit_head()


def perform(job: Job) -> None:
    (_COMMANDS | _WORDS)[job.command](Collection(job.place), job.root, job.learner)


def run(job: Job, kill_after: float | None) -> float | None:
    """Return how long the command took, or None if it was killed first."""
    process = _forks.Process(target=perform, args=(job,))
    process.start()
    began = time.monotonic()
    process.join(kill_after)
    process.kill()
    process.join()
    assert process.exitcode in (0, -9), f"{job.command} failed"
    return time.monotonic() - began if process.exitcode == 0 else None


def state(job: Job) -> tuple | None:
    """Return the history and all that curators and visitors see, or None if work is left."""
    collection = Collection(job.root / "copy" if job.command == "copy" else job.place)
    if not collection.storage.exists() or not collection.status().revision:
        return None if job.command == "copy" else ()
    checked, history = collection.check(), collection.history()
    if job.command == "repair" and not checked.ok:
        return None
    assert checked.ok, checked.problems
    if "not finished" in history[-1].summary:
        return None
    previews = len(list(collection.path.glob("previews/*/*"))) * (job.command == "purge")
    matches = collection.query(job.root / "Red/0.png", 10_000)[0].matches
    photos = sorted((m.path, m.style or "", sorted(m.metadata.items())) for m in matches)
    words = collection.status().words
    return history[-1].summary, photos, seen_by_visitors(collection), previews, words


class Embedded:
    """Saves and restores a collection in a folder."""

    fixture = "format-1-adlfig"

    def __init__(self, root: Path) -> None:
        self.home = root / "collection"
        self.place = str(self.home)

    def save(self, name: str) -> None:
        self.home.mkdir(exist_ok=True)
        shutil.copytree(self.home, self.home.with_name(f"before {name}"))

    def restore(self, name: str) -> None:
        self._fill(self.home.with_name(f"before {name}"))

    def use_format_1(self) -> None:
        self._fill(_FIXTURES / self.fixture / "folder")

    def damage(self) -> None:
        for path in [*self.home.glob("vectors/*.f32"), *self.home.glob("heads/*")]:
            path.write_bytes(path.read_bytes()[:3000:2])

    def _fill(self, source: Path) -> None:
        shutil.rmtree(self.home, ignore_errors=True)
        shutil.rmtree(self.home.with_name("copy"), ignore_errors=True)
        shutil.copytree(source, self.home)


class Shared(Embedded):
    """Does the same with a database as well. `server` is a `tests.postgres.Server`."""

    fixture = "format-1-postgres"

    def __init__(self, root: Path, server: Any) -> None:
        super().__init__(root)
        self._server, self._saved = server, dict[str, str]()
        self.place = f"{server.new_database()}?folder={quote(str(self.home))}"

    def save(self, name: str) -> None:
        super().save(name)
        self._saved[name] = self._server.new_database()
        self._clone(self.place, self._saved[name])

    def restore(self, name: str) -> None:
        super().restore(name)
        self._clone(self._saved[name], self.place)

    def use_format_1(self) -> None:
        super().use_format_1()
        dump = (_FIXTURES / self.fixture / "dump.sql").read_text("utf-8")
        self._server.run(f"DROP SCHEMA heritage CASCADE; {dump}", self.place)

    def _clone(self, source: str, target: str) -> None:
        self._server.disconnect(source)
        self._server.run(f"DROP DATABASE {self._server.name(target)} WITH (FORCE)")
        names = self._server.name(target), self._server.name(source)
        self._server.run("CREATE DATABASE {} TEMPLATE {}".format(*names))


def make_photos(root: Path) -> None:
    for style, folder, seeds in (
        *((style, f"first/{style}", range(40)) for style in list(STYLES)[:2]),
        *((style, f"more/{style}", range(30, 70)) for style in list(STYLES)[1:3]),
        ("Red", "Red", range(40)),
        ("Green", "last/Green", range(80, 90)),
        ("Blue", "old/Blue", range(6)),
    ):
        for number in seeds:
            save_photo(root / folder / f"{number}.png", style, number)
    (root / "loose").mkdir()
    for shade in range(246, 256):
        Image.new("RGB", (64, 48), (shade, 255, 255)).save(root / f"loose/{shade}.png")
    for path in [*root.glob("more/Blue/3?.png"), *root.glob("old/Blue/*")]:
        tag(path, 5)
    for name, numbers, word in (("catalogue", range(20), "View"), ("edited", range(3, 24), "Side")):
        rows = (f"first/Blue/{n}.png,Blue,{('yes', 'no')[n % 2]},{word} {n}" for n in numbers)
        (root / f"{name}.csv").write_text("\n".join(["path,style,public,title", *rows]))


def kill_many(
    keeper: Embedded, learner: dict, kills: int, seed: int, commands: Iterable[str] = _COMMANDS
) -> Counter[tuple[str, str]]:
    """Count, by command and outcome, kills that landed while it ran. Raises if one did harm."""
    modules = (*_PRELOAD, "changes.concluding", "changes.reading", "storage.migrations.format_2")
    modules += ("changes.syncing", "changes.sites", "changes.accepting", "survey.running")
    modules += ("classifier.fitting", "survey.proposals", "curation.audit", "changes.describing")
    modules += ("api.workbench", "viewer")
    trains = "settings" in learner
    modules += ("learning.training.adlfig", "learning.training.describer") * trains
    _forks.set_forkserver_preload([f"heritage_retrieval.{module}" for module in modules])
    make_photos(root := keeper.home.parent)
    jobs = [Job(name, keeper.place, root, learner) for name in commands]
    before, after, seconds = {}, {}, {}
    for job in jobs:
        if job.command == _FROM_FORMAT_1[0]:
            keeper.use_format_1()
        elif job.command == "repair":
            keeper.damage()
        keeper.save(job.command)
        before[job.command] = state(job)
        keeper.restore(job.command)
        seconds[job.command], after[job.command] = run(job, None), state(job)
        assert after[job.command]
    rng, outcomes = random.Random(seed), Counter[tuple[str, str]]()
    while outcomes.total() < kills:
        job = jobs[outcomes.total() % len(jobs)]
        keeper.restore(job.command)
        if (took := run(job, rng.uniform(0, seconds[job.command] or 0))) is not None:
            seconds[job.command] = took
            continue
        found, done = state(job), after[job.command]
        assert found in (before[job.command], done, None), f"{job.command} left half a change"
        if found != done:
            run(job, None)
            assert state(job) == done, f"{job.command} did not finish"
        outcomes[job.command, "complete" if found == done else "finished by a second run"] += 1
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    address = os.environ.get("HERITAGE_TEST_POSTGRES")
    few, shared = options.kills // 20, options.kills // 5 if address else 0

    def report(
        name: str, keeper: Embedded, learner: dict, kills: int, commands: Iterable[str] = _COMMANDS
    ) -> None:
        outcomes = kill_many(keeper, learner, kills, options.seed, commands)
        complete = sum(count for (_, how), count in outcomes.items() if how == "complete")
        print(f"{name}: {kills} kills, none did harm; {complete} left it complete", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        root, analytic = Path(scratch).resolve(), {"encoder": "colour"}
        save_tiny_siglip(siglip := root / "siglip")
        os.environ |= {"HERITAGE_WORD_MODEL": str(siglip), "HERITAGE_CACHE": str(root / "cache")}
        adlfig = {"method": "adlfig", "settings": TINY_ADLFIG}
        report("adlfig", Embedded(root / "adlfig"), adlfig, few, _TRAINING)
        report("words", Embedded(root / "words"), {"encoder": str(siglip)}, few, _WORDS)
        report("analytic", Embedded(root / "analytic"), analytic, options.kills - 2 * few - shared)
        if address:
            from tests.postgres import Server

            with closing(Server(address)) as server:
                report("PostgreSQL", Shared(root / "shared", server), analytic, shared)


if __name__ == "__main__":
    main()
