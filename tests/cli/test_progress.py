import time

import pytest

from heritage_retrieval import Collection
from heritage_retrieval.cli import console


def test_a_slow_job_is_never_silent_and_a_quick_one_is(monkeypatch, capsys):
    with console.progress_bars() as progress:
        progress("Reading photos", 0, 1)
    assert not capsys.readouterr().err
    monkeypatch.setattr(console, "_SILENT_SECONDS", 0)
    with console.progress_bars():
        while not (shown := capsys.readouterr().err):
            time.sleep(0.01)
    assert shown.startswith("Working")


def test_a_long_job_says_how_long_is_left(monkeypatch, capsys):
    clock = iter([0, 0, 60])
    monkeypatch.setattr(console, "time", type("Clock", (), {"monotonic": clock.__next__}))
    with console.progress_bars() as progress:
        progress("Reading photos", 0, 3000)
        progress("Reading photos", 1000, 3000)
    assert "Reading photos 1,000/3,000, 0:02:00 left" in capsys.readouterr().err


def test_a_stage_that_starts_again_is_timed_afresh(monkeypatch, capsys):
    clock = iter([0, 0, 600, 600, 660])
    monkeypatch.setattr(console, "time", type("Clock", (), {"monotonic": clock.__next__}))
    with console.progress_bars() as progress:
        for done in (0, 3000, 0, 1000):
            progress("Reading photos", done, 3000)
    assert "Reading photos 1,000/3,000, 0:02:00 left" in capsys.readouterr().err


def test_a_finished_stage_starts_no_display(capsys):
    with console.progress_bars() as progress:
        progress("Reading photos", 30, 30)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("stage", "job"),
    [
        ("Reading photos", lambda c, photos: c.add(photos)),
        ("Reading photos", lambda c, photos: c.query(photos)),
        ("Reading photos", lambda c, photos: c.classify(photos)),
        ("Finding matches", lambda c, photos: c.query(photos)),
        ("Finding matches", lambda c, photos: c.query(photos, crop="0,0,0.5,0.5")),
        ("Making heat maps", lambda c, photos: c.query(photos, 1, explain=True)),
        ("Indexing photos", lambda c, photos: c.rebuild(encoder="colour")),
    ],
)
def test_progress_moves_photo_by_photo(collection, probes, stage, job):
    told = []
    job(Collection(collection.location, progress=lambda *given: told.append(given)), probes)
    steps = [(done, total) for name, done, total in told if name == stage]
    total = steps[0][1]
    assert total > 3 and steps == sorted(steps)
    assert {done for done, _ in steps} >= set(range(total))
