"""A collection with an index must answer as one that compares every vector."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heritage_retrieval import Collection
from heritage_retrieval.changes.committing import commit, prepare
from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.classifier.fitting import solve_snapshot
from heritage_retrieval.classifier.head import PENALTY, lift
from heritage_retrieval.classifier.screening import Screen
from heritage_retrieval.curation import margins
from heritage_retrieval.evaluation import evaluate, ranks, receipt
from heritage_retrieval.evaluation.leave_out import choose_queries
from heritage_retrieval.progress import silent
from heritage_retrieval.search import copies, index, nearest_labelled
from heritage_retrieval.search import gallery as galleries
from heritage_retrieval.search.copies import copies_of, neighbours
from heritage_retrieval.search.gallery import Latest, Sighting
from heritage_retrieval.search.ranking import leading_styles, rank_by_style
from heritage_retrieval.storage.photo_notes import PhotoNotes
from heritage_retrieval.storage.records import Entry
from heritage_retrieval.storage.storage import Storage

PHOTOS = 2400


def scattered(count, length, seed):
    """Return unit vectors around four centres, and which centre each has."""
    centres = np.random.default_rng(0).normal(size=(4, length))
    rng = np.random.default_rng(seed)
    labels = rng.integers(4, size=count)
    vectors = centres[labels] + 1.5 * rng.normal(size=(count, length))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32), labels


@pytest.fixture(scope="module")
def filled(tmp_path_factory, archive, tiny_encoder, few_features):
    """Made-up vectors in sites of ten, with a burst of 21 near copies, beside real photos."""
    collection = Collection(tmp_path_factory.mktemp("large") / "collection")
    collection.add(archive / "Amber", encoder=tiny_encoder)
    collection.remove(archive / "Amber")
    with pytest.MonkeyPatch.context() as patch, (storage := Storage(collection.path)).writing():
        patch.setattr("heritage_retrieval.classifier.head.EXACT_LIMIT", 100)
        draft, preview = Draft(storage, silent), next(storage.folder.previews.glob("*/*"))
        encoder = storage.encoder(draft.base.model)
        vectors, labels = scattered(PHOTOS, encoder.card.dimension, 1)
        vectors[:20] = vectors[20] + 0.05 * vectors[:20]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        rng = np.random.default_rng(2)
        hashes = [rng.bytes(32).hex() for _ in labels]
        storage.store.pictures.add((h, h, None) for h in hashes)
        photos = storage.store.pictures.by_hash(hashes)
        storage.vectors.put(
            draft.base.model, dict(zip(map(photos.get, hashes), vectors, strict=True))
        )
        for n, sha256 in enumerate(hashes):
            style, cells = (
                draft.style_for(f"S{labels[n]}"),
                {"site": f"{n // 10}", "era": f"{n % 3}"},
            )
            draft.edits[photos[sha256]] = Entry(photos[sha256], sha256, f"/{n}", style, cells)
            storage.folder.preview(sha256).parent.mkdir(exist_ok=True)
            storage.folder.preview(sha256).hardlink_to(preview)
        prepare(draft)
        commit(draft, "add", "Filled")
        yield collection.path


@pytest.fixture
def large(filled, tmp_path, monkeypatch):
    monkeypatch.setattr(galleries, "INDEXED_FROM", 1000)
    monkeypatch.setattr(
        "heritage_retrieval.search.probes._REACH", 30
    )  # Or it would visit every cell.
    ignored = shutil.ignore_patterns("previews", ".*")
    shutil.copytree(filled, tmp_path / "large", ignore=ignored)
    return Collection(tmp_path / "large")


def gallery_of(collection):
    return Latest(Storage(collection.path)).gallery()


def assert_agrees(collection, rank="style", styles=(), where=()):
    gallery = gallery_of(collection)
    queries, _ = scattered(60, gallery.table.shape[1], 3)
    among, shared = gallery.select(styles, where), []
    assert gallery.index
    for fast, exact in zip(gallery.sight(queries), gallery.sight(queries, scan=True), strict=True):
        assert fast.known == exact.known
        assert np.array_equal(fast.probabilities, exact.probabilities)
        found, expected = (gallery.order(one, rank, 10, among) for one in (fast, exact))
        assert all(position in among for position in found)
        assert fast.similarity[found] == pytest.approx(exact.similarity[found], abs=1e-5)
        shared.append(np.isin(expected, found).mean())
        assert shared[-1] < 1 or found.tolist() == expected.tolist()
    assert np.mean(shared) > 0.97


@pytest.mark.parametrize("rank", ["style", "look"])
@pytest.mark.parametrize(
    ("styles", "where"), [((), ()), (["S2"], ()), ((), ["era=1"]), ((), ["site=7"])]
)
def test_the_index_finds_what_a_scan_finds(large, rank, styles, where):
    assert_agrees(large, rank, styles, where)


@pytest.mark.parametrize("listed", [0, PHOTOS])
def test_pgvector_finds_exactly_what_a_scan_finds(large, server, tmp_path, monkeypatch, listed):
    monkeypatch.setattr("heritage_retrieval.storage.postgres.embeddings._LISTED_UP_TO", listed)
    large.remove(styles="S1")
    shared = large.copy(server.new_place(tmp_path / "shared"))
    remote, local = shared._gallery(), gallery_of(large)
    queries, _ = scattered(8, local.table.shape[1], 3)
    for asked, scanned in zip(remote.sight(queries), local.sight(queries, scan=True), strict=True):
        assert asked.known == scanned.known
        assert np.array_equal(asked.probabilities, scanned.probabilities)
        for rank, *filters in (("style", (), ()), ("look", (), ["era=1"]), ("look", ["S2"], ())):
            found = remote.order(asked, rank, 10, remote.select(*filters))
            assert found.tolist() == local.order(scanned, rank, 10, local.select(*filters)).tolist()
            assert asked.similarity[found] == pytest.approx(scanned.similarity[found], abs=1e-6)
    assert not list(shared.storage.vectors.folder.glob("*.f32"))
    remote.load()
    assert np.array_equal(remote.table, local.table) and remote.index


def test_unknown_is_exact_even_if_the_index_finds_nothing(large, monkeypatch):
    gallery = gallery_of(large)
    queries, _ = scattered(200, gallery.table.shape[1], 4)
    exact = [sighting.known for sighting in gallery.sight(queries, scan=True)]
    monkeypatch.setattr(gallery.index, "candidates", lambda *_: np.full((1, 1), -1))
    assert [sighting.known for sighting in gallery.sight(queries)] == exact
    assert 0 < sum(exact) < len(exact)


def test_add_remove_and_undo_extend_the_index_without_training_it(large, probes, monkeypatch):
    assert_agrees(large)
    monkeypatch.setattr(index, "_trained", None)
    large.extend(None, probes / "Red")
    monkeypatch.setattr(index, "keep_derived", None)
    first, second = sorted((probes / "Red").iterdir())

    def found():
        return {match.path for match in large.query(first, 5)[0].matches}

    assert str(second) in found()
    large.remove(second, styles="S1")
    assert str(second) not in found()
    assert_agrees(large)
    large.undo()
    assert str(second) in found()


def test_check_finds_and_remakes_a_damaged_or_foreign_index(large, filled):
    (large.path / "previews").symlink_to(filled / "previews")
    gallery = gallery_of(large)
    _, path = gallery.index, gallery.storage.vectors.index_file(gallery.revision.model)
    assert index.is_sound(gallery, gallery.everything)
    whole = bytearray(path.read_bytes())
    whole[len(whole) // 2] ^= 1
    path.write_bytes(whole)
    assert not index.is_sound(gallery, gallery.everything)
    foreign = index._trained(gallery, 49)
    foreign.add_with_ids(gallery.vectors(gallery.everything.positions[::-1]), gallery.photos)
    np.savez(path, index=index.faiss.serialize_index(foreign))
    assert large.check(repair=True).repaired == ["The search index is damaged or out of date."]
    assert_agrees(large)


def test_a_purge_takes_removed_photos_out_of_the_sums_and_the_index(large):
    large.remove([f"/{number}" for number in range(50)])
    large.purge()
    gallery = gallery_of(large)
    sums = gallery.storage.vectors.workings_file(gallery.revision.model)
    assert gallery.index._faiss.ntotal == PHOTOS - 50 and sums.exists()
    kept = solve_snapshot(gallery, keep_workings=False).weights
    sums.unlink()
    assert kept == pytest.approx(solve_snapshot(gallery, keep_workings=False).weights, abs=1e-3)


def test_audit_and_report_agree_with_a_scan(large, monkeypatch):
    monkeypatch.setattr(evaluate, "_OWN_QUERIES", 200)
    monkeypatch.setattr(nearest_labelled, "FEW", 10)
    monkeypatch.setattr(copies, "FEW", 10)
    audit, report = large.audit(), large.report()
    for kept in (*large.path.rglob("*.copies.npz"), *large.path.rglob("*.nearest.npz")):
        kept.unlink()
    monkeypatch.setattr(galleries, "INDEXED_FROM", 10**6)
    plain = Collection(large.path)
    expected, scores = plain.audit(), plain.report().scores
    assert len(audit.near_copies) == 20 and audit.labels == expected.labels
    assert {(c.photo, c.other) for c in audit.near_copies} == {
        (c.photo, c.other) for c in expected.near_copies
    }
    assert report.scores.accuracy == scores.accuracy
    assert report.scores.map.value == pytest.approx(scores.map.value, abs=1e-3)


def assert_margins_hold(gallery):
    ridge, labelled = solve_snapshot(gallery), gallery.labelled
    notes = PhotoNotes(gallery, "margins", margins._NOTE).notes[labelled]
    features = lift(gallery.vectors(labelled))
    scores, own = features @ ridge.weights, (np.arange(len(labelled)), ridge.columns)
    assert (notes["own"] <= scores[own]).all()
    scores[own] = 0
    assert (notes["rival"] >= (gallery.head.boosts * scores).max(axis=1)).all()
    assert (notes["pull"] >= np.square(ridge._whitened(features)).sum(axis=0)).mean() > 0.995


@pytest.mark.parametrize("seed", range(2))
def test_an_audit_after_any_changes_equals_one_that_judges_every_photo(
    large, photos, monkeypatch, seed
):
    monkeypatch.setattr("heritage_retrieval.classifier.ridge._ESTIMATED_FROM", 0)
    rng, files, made = random.Random(seed), sorted(photos.glob("*/*")), []
    large.audit()
    changes = ["add", "register", "relabel", "clear", "remove", "rename"]
    rng.shuffle(changes)
    changes.insert(rng.randrange(1, 7), "undo")
    for change in changes:
        gallery = large._gallery()
        some = [entry.sha256 for entry in rng.sample([*gallery.all_entries()], rng.choice([2, 60]))]
        match change:
            case "add":
                large.extend(rng.choice([None, gallery.names[0]]), files[:5])
            case "register":
                large.register("New", files[-3:])
            case "relabel":
                large.relabel(some, to=rng.choice(gallery.names))
            case "clear":
                large.relabel(some, clear=True)
            case "remove":
                large.remove(some)
            case "rename":
                large.rename(gallery.names[1], "Renamed")
            case "undo":
                large.undo()
        made.append(found := large.audit())
        assert_margins_hold(large._gallery())
        with monkeypatch.context() as patch:
            patch.setattr("heritage_retrieval.curation.audit.beyond_doubt", lambda *_: False)
            patch.setattr("heritage_retrieval.storage.photo_notes.is_current", lambda *_: False)
            patch.setattr(PhotoNotes, "save", lambda _: None)
            fresh = large.audit()
        assert found.groups == fresh.groups
        for kind, figure in (
            ("labels", "probability"),
            ("unlabelled", "probability"),
            ("near_copies", "similarity"),
        ):
            ours, theirs = (
                {repr(replace(one, **{figure: 0})): vars(one)[figure] for one in vars(audit)[kind]}
                for audit in (found, fresh)
            )
            assert ours == pytest.approx(theirs, abs=1e-4)
    assert any(audit.labels for audit in made)


def test_a_small_change_has_few_photos_scored_again(large, monkeypatch):
    monkeypatch.setattr("heritage_retrieval.classifier.ridge._ESTIMATED_FROM", 0)
    monkeypatch.setattr("heritage_retrieval.classifier.screening._SAMPLE", 20)
    scored, score = [], Screen.__call__
    monkeypatch.setattr(Screen, "__call__", lambda it, at: scored.extend(at) or score(it, at))
    large.audit()
    assert len(scored) >= PHOTOS
    scored.clear()
    large.rename("S0", "Renamed")
    large.audit()
    assert not scored
    large.remove("/100")
    large.audit()
    assert 0 < len(scored) < PHOTOS / 5


def test_only_the_neighbours_of_a_change_take_the_whole_widening(large):
    gallery = large._gallery()
    ridge, changed = solve_snapshot(gallery), gallery.stored_order[20]  # One of the burst.
    features = lift(gallery.vectors(gallery.everything.positions))
    reach = np.linalg.norm(ridge._whitened(features.copy()), axis=0)
    gram = features.T @ features + PENALTY * np.eye(features.shape[1])
    change = np.linalg.solve(gram, features[[changed]].T).astype(np.float32)
    change /= ridge.lengths(change)
    shares = margins._shares(gallery, gallery.photos[[changed]], change, reach)
    assert (np.abs(features @ change)[:, 0] <= 1.001 * shares * reach).all()
    assert (shares == 1).sum() == margins._NEIGHBOURS


@pytest.mark.parametrize("near_copy", [0.6, 0.96, 0.999])
def test_screening_for_copies_loses_none(filled, near_copy):
    gallery = gallery_of(Collection(filled))
    gallery.near_copy, asked = near_copy, gallery.positions[np.sort(gallery.photos)[:300]]
    found = neighbours(gallery, asked, gallery.everything, near_copy)
    expected = [near.copies.tolist() for near in found]
    assert any(expected) and [found.tolist() for found in copies_of(gallery, asked)] == expected


def test_estimated_leave_one_out_scores_are_close_to_exact_ones(large, monkeypatch):
    ridge, asked = solve_snapshot(gallery_of(large)), np.arange(300)
    exact = ridge.scores_without(asked, list(asked[:, None]))
    monkeypatch.setattr("heritage_retrieval.classifier.ridge._ESTIMATED_FROM", 0)
    monkeypatch.setattr("heritage_retrieval.classifier.ridge._SLIGHT_PULL", 0.3)
    estimated = ridge.scores_without_each(asked)
    assert not np.allclose(estimated, exact, atol=1e-4) and np.allclose(estimated, exact, atol=0.08)


@pytest.mark.parametrize("rank", ["style", "look"])
@pytest.mark.parametrize("scanned_up_to", [0, PHOTOS])
def test_ranks_from_counts_are_those_of_the_whole_order(large, rank, scanned_up_to, monkeypatch):
    monkeypatch.setattr(ranks, "_SCANNED_UP_TO", scanned_up_to)
    gallery = gallery_of(large)
    burst = gallery.positions[np.sort(gallery.photos)[:30]]
    asked = np.concatenate([burst, gallery.labelled[:30]])
    vectors, left_out, truth = gallery.vectors(asked), list(asked[:, None]), list(asked % 4)
    judged = list(ranks.judged_without(gallery, asked, left_out, gallery.head.scores(vectors)))
    assert len({one.nearest >= gallery.near_copy for one in judged}) == 2
    found = ranks.ranks_of(gallery, judged, truth, rank)
    for one, true, scan in zip(
        judged, truth, gallery.probes(vectors, left_out, scan=True), strict=True
    ):
        nearest = np.array([scan.nearest(gallery.styled)])
        assert one.known == gallery.head.recognises(gallery.head.scores(one.vector[None]), nearest)
        order = gallery.order(Sighting(scan, one.probabilities, True), rank, PHOTOS, gallery.styled)
        whole = np.flatnonzero(gallery.columns[order] == true) + 1
        tied = (scan[order] >= gallery.near_copy).sum()  # Rounding can swap two near copies.
        assert next(found).clip(tied).tolist() == whole.clip(tied).tolist()


def test_a_receipt_from_one_solve_equals_one_from_two(large, photos, monkeypatch):
    one = large.register("Red", photos / "Red").receipt
    large.undo()
    monkeypatch.setattr(receipt, "LARGE_GROUP", 0)
    two = large.register("Red", photos / "Red").receipt
    assert (one.before, one.after) == (two.before, two.after)
    assert all(figures.support > 100 for figures in one.before.values())


def test_a_sample_comes_from_few_sites_but_from_every_style(large):
    gallery = gallery_of(large)
    queries = choose_queries(gallery, 300, 300)
    assert 3 <= len(set(gallery.catalogue.sites.codes[queries])) <= 30
    assert np.bincount(gallery.columns[queries]).min() >= 3


@given(st.data())
def test_the_leading_styles_and_the_closest_photos_hold_the_first_places(data):
    rng = np.random.default_rng(data.draw(st.integers(0, 10**6)))
    size, k = data.draw(st.integers(1, 60)), data.draw(st.integers(1, 15))
    similarity, columns = rng.random(size), rng.integers(data.draw(st.integers(-1, 0)), 8, size)
    odds = rng.dirichlet(np.full(8, 0.5))
    styles = leading_styles(odds, np.bincount(columns + 1, minlength=9)[1:], k)
    order = rank_by_style(similarity, columns, odds, k, 0.9)
    assert set(order[~np.isin(columns[order], styles)]) <= set(np.argsort(-similarity)[:k])
