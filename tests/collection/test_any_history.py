"""Whatever led to it, a collection answers like a fresh one with the same photos.

And a visitor gets only what was published.
"""

import itertools
import shutil
from dataclasses import dataclass, field, replace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from heritage_retrieval import Collection
from heritage_retrieval.files import file_hash
from tests.samples import seen_by_visitors, tag

pytestmark = pytest.mark.both_backends

NAMES = st.sampled_from(["Z", "Prang", "เจดีย์", "a b"])
SOME = st.sets(st.integers(0, 23), min_size=1, max_size=8)
MARKS = st.sampled_from(["yes", "yes", "no", ""])


@dataclass(frozen=True)
class State:
    """What the curator believes of the collection. Photos go by their place in the archive."""

    styles: dict = field(default_factory=dict)
    public: dict = field(default_factory=dict)
    removed: frozenset = frozenset()
    rule: bool = False
    chosen: frozenset = frozenset()
    columns: tuple = ()

    def published(self):
        return {p for p, mark in self.public.items() if mark == "yes"} if self.rule else self.chosen


@pytest.mark.parametrize("exact_limit", [8192, 5])
def test_any_history_equals_a_fresh_collection(
    archive,
    probes,
    tiny_encoder,
    tmp_path,
    monkeypatch,
    few_features,
    new_place,
    backend,
    exact_limit,
):
    monkeypatch.setattr("heritage_retrieval.classifier.head.EXACT_LIMIT", exact_limit)
    numbers, compared, visited = itertools.count(), [], []

    class Curator(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            number = next(numbers)
            self.collection = Collection(new_place(str(number)))
            self.folder = shutil.copytree(archive, tmp_path / f"photos {number}")
            self.files = sorted(self.folder.glob("*/*"))
            self.numbers = {file_hash(path): photo for photo, path in enumerate(self.files)}
            self.now, self.past = State(), []

        def becomes(self, **changes):
            self.past.append(self.now)
            self.now = replace(self.now, **changes)

        def paths(self, photos):
            return [self.files[photo] for photo in photos]

        def sheet(self, styles, marks):
            rows = [
                f"{self.files[p]},{s or ''},{marks.get(p, '')},{p},{p}" for p, s in styles.items()
            ]
            path = self.folder.with_suffix(".csv")
            path.write_text("\n".join(["path,style,public,title,donor", *rows]), "utf-8-sig")
            return path

        @initialize(photos=SOME, name=NAMES)
        def start(self, photos, name):
            self.catalogue(photos, name, "yes")
            self.past = []

        @rule(photos=SOME, name=st.none() | NAMES, mark=MARKS)
        def catalogue(self, photos, name, mark):
            """New photos get the style. Removed ones are listed too, and must stay out."""
            now = self.now
            listed = {p: None if p in now.styles else name for p in {*photos, *now.public}}
            marks = now.public | dict.fromkeys(photos, mark)
            if self.collection.add(self.sheet(listed, marks), encoder=tiny_encoder).revision:
                held = {p for p in photos if p in now.styles or p not in now.removed}
                styles = dict.fromkeys(held, name) | now.styles
                self.becomes(styles=styles, public=now.public | dict.fromkeys(held, mark))

        @rule(photos=SOME, name=NAMES)
        def add_by_name(self, photos, name):
            if new := photos - self.now.styles.keys():
                is_new = name not in self.now.styles.values()
                (self.collection.register if is_new else self.collection.extend)(
                    name, self.paths(new)
                )
                self.becomes(styles=self.now.styles | dict.fromkeys(new, name))

        @rule(photos=SOME, rating=st.integers(0, 5))
        def tag_and_add_the_folder(self, photos, rating):
            for photo in photos:
                self.numbers[file_hash(tag(self.files[photo], rating))] = photo
            new = set(range(24)) - self.now.styles.keys() - self.now.removed
            assert self.collection.add(self.folder, folders="none").added == len(new)
            if new:
                self.becomes(styles=self.now.styles | dict.fromkeys(new))

        @rule(photos=SOME)
        def remove(self, photos):
            if gone := photos & self.now.styles.keys():
                self.collection.remove(self.paths(gone))
                self.becomes(
                    styles={p: style for p, style in self.now.styles.items() if p not in gone},
                    public={p: mark for p, mark in self.now.public.items() if p not in gone},
                    removed=self.now.removed | gone,
                    chosen=self.now.chosen - gone,
                )

        @rule(photos=SOME, name=st.none() | NAMES)
        def relabel(self, photos, name):
            if moved := [photo for photo in photos if self.now.styles.get(photo, name) != name]:
                self.collection.relabel(self.paths(moved), to=name, clear=name is None)
                self.becomes(styles=self.now.styles | dict.fromkeys(moved, name))

        @rule(old=NAMES, new=NAMES)
        def rename(self, old, new):
            styles = self.now.styles
            if old in styles.values() and new not in styles.values():
                self.collection.rename(old, new)
                self.becomes(styles={p: new if s == old else s for p, s in styles.items()})

        @precondition(lambda self: any(self.now.public.values()))
        @rule(how=st.sampled_from(["where", "where", "all", "none"]), titled=st.booleans())
        def publish(self, how, titled):
            columns = ("title",) * titled
            self.collection.publish(**{how: how != "where" or "public=yes"}, show=columns)
            chosen = frozenset(self.now.styles if how == "all" else ())
            self.becomes(rule=how == "where", chosen=chosen, columns=columns)

        @precondition(lambda self: self.now.styles)
        @rule(purge=st.booleans())
        def rebuild_or_purge(self, purge):
            self.becomes()
            if purge:
                self.collection.purge()
                self.past = []
            else:
                self.collection.rebuild()

        @precondition(lambda self: self.past)
        @rule()
        def undo(self):
            self.collection.undo()
            self.now = self.past.pop()

        @invariant()
        def visitors_get_what_was_published(self):
            now, got = self.now, seen_by_visitors(self.collection)
            assert {self.numbers[h]: cells for h, cells in got.items()} == {
                p: dict.fromkeys(now.columns if p in now.public else (), str(p))
                for p in now.published()
            }
            visited.append(0 < len(got) < len(now.styles))

        def teardown(self):
            if not self.now.styles:
                return
            fresh = Collection(tmp_path / str(next(numbers)))
            fresh.add(self.sheet(self.now.styles, {}), encoder=tiny_encoder)
            assert self.collection.status().styles == fresh.status().styles
            assert self.collection.status().photos == fresh.status().photos
            for got, want in zip(self.collection.query(probes), fresh.query(probes), strict=True):
                assert (got.style, [m.path for m in got.matches]) == (
                    want.style,
                    [m.path for m in want.matches],
                )
                odds = {guess.style: guess.probability for guess in want.styles}
                assert {g.style: g.probability for g in got.styles} == pytest.approx(odds, abs=1e-4)
            compared.append(len(fresh.status().styles))

    runs = settings(max_examples=15 if backend == "embedded" else 5, stateful_step_count=25)
    run_state_machine_as_test(Curator, settings=runs)
    assert max(compared) >= 2 and any(visited)
