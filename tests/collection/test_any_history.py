"""Whatever led to it, an analytic collection answers like a fresh one with the same photos."""

import itertools

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from heritage_retrieval import Collection

pytestmark = pytest.mark.both_backends

NAMES = st.sampled_from(["Z", "Prang", "เจดีย์", "a b"])
SOME = st.sets(st.integers(0, 23), min_size=1, max_size=8)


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
    files, numbers, compared = sorted(archive.glob("*/*")), itertools.count(), []

    def add(collection, styles):
        rows = [f"{files[photo]},{style or ''}" for photo, style in styles.items()]
        (tmp_path / "list.csv").write_text("\n".join(["path,style", *rows]), "utf-8-sig")
        collection.add(tmp_path / "list.csv", encoder=tiny_encoder)

    class Curator(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.collection = Collection(new_place(str(next(numbers))))
            self.styles, self.past = {}, []

        def becomes(self, styles):
            self.past.append(self.styles)
            self.styles = styles

        @rule(photos=SOME, name=st.none() | NAMES)
        def add_or_register(self, photos, name):
            new = dict.fromkeys(photos - self.styles.keys(), name)
            if new and name and self.styles and name not in self.styles.values():
                self.collection.register(name, [files[photo] for photo in new])
            elif new:
                add(self.collection, new)
            if new:
                self.becomes(self.styles | new)

        @rule(photos=SOME)
        def remove(self, photos):
            if gone := photos & self.styles.keys():
                self.collection.remove([files[photo] for photo in gone])
                self.becomes({p: style for p, style in self.styles.items() if p not in gone})

        @rule(photos=SOME, name=NAMES)
        def relabel(self, photos, name):
            if moved := [photo for photo in photos if self.styles.get(photo, name) != name]:
                self.collection.relabel([files[photo] for photo in moved], to=name)
                self.becomes(self.styles | dict.fromkeys(moved, name))

        @rule(old=NAMES, new=NAMES)
        def rename(self, old, new):
            if old in self.styles.values() and new not in self.styles.values():
                self.collection.rename(old, new)
                self.becomes({p: new if s == old else s for p, s in self.styles.items()})

        @precondition(lambda self: self.styles)
        @rule(purge=st.booleans())
        def rebuild_or_purge(self, purge):
            self.becomes(self.styles)
            if purge:
                self.collection.purge()
                self.past = []
            else:
                self.collection.rebuild()

        @precondition(lambda self: self.past)
        @rule()
        def undo(self):
            self.collection.undo()
            self.styles = self.past.pop()

        def teardown(self):
            if not self.styles:
                return
            fresh = Collection(tmp_path / str(next(numbers)))
            add(fresh, self.styles)
            assert self.collection.status().styles == fresh.status().styles
            for got, want in zip(self.collection.query(probes), fresh.query(probes), strict=True):
                assert (got.style, [m.path for m in got.matches]) == (
                    want.style,
                    [m.path for m in want.matches],
                )
                odds = {guess.style: guess.probability for guess in want.styles}
                assert {g.style: g.probability for g in got.styles} == pytest.approx(odds, abs=1e-4)
            compared.append(len(fresh.status().styles))

    runs = settings(max_examples=20 if backend == "embedded" else 6, stateful_step_count=20)
    run_state_machine_as_test(Curator, settings=runs)
    assert max(compared) >= 3
