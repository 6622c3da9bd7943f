import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from heritage_retrieval.classifier import head, ridge
from heritage_retrieval.classifier.calibration import fit_head
from heritage_retrieval.classifier.examples import Examples
from heritage_retrieval.classifier.gram_sums import summed


def clusters(counts, seed=0, spread=1.0, dimension=32):
    centres = np.random.default_rng(0).normal(size=(8, dimension))
    labels = np.repeat(np.arange(len(counts)), counts)
    noise = np.random.default_rng(seed + 1).normal(size=(len(labels), dimension))
    vectors = centres[labels] + spread * noise
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32), labels


def saving_to(cache):
    return lambda arrays: np.savez(cache, **arrays)


@pytest.fixture(params=["exact", "summed", "summed in float64"])
def regime(request, monkeypatch):
    if request.param.endswith("float64"):
        monkeypatch.setattr(ridge, "_SINGLE_PRECISION", 0)
    if request.param != "exact":
        monkeypatch.setattr(head, "EXACT_LIMIT", 0)
    return request.param


def test_exact_head_is_kernel_ridge():
    (vectors, labels), (queries, _) = clusters([20, 30, 10]), clusters([5, 5, 5], seed=1)
    # On unit vectors, exp(2 cos - 2) is the RBF kernel with gamma 1.
    expected = KernelRidge(alpha=head.PENALTY, kernel="rbf", gamma=1).fit(
        vectors, np.eye(3)[labels]
    )
    assert fit_head(vectors, labels).scores(queries) == pytest.approx(
        expected.predict(queries), abs=1e-4
    )


def test_random_features_approximate_their_kernel():
    vectors, _ = clusters([30, 30], dimension=256)
    features = head.lift(vectors)
    assert np.abs(features @ features.T - np.exp(vectors @ vectors.T - 1)).mean() < 0.02


@pytest.mark.parametrize("block", [1024, 2])
def test_leaving_out_equals_refitting(regime, few_features, monkeypatch, block):
    monkeypatch.setattr(ridge, "_BLOCK", block)
    monkeypatch.setattr(ridge, "LARGE_GROUP", 2 * block)
    vectors, labels = clusters([12, 12, 12])
    everything = Examples(vectors, np.arange(36), labels)
    left_out = [np.array(rows) for rows in ([3], [20], [1, 2, 5, 13, 30], [1, 2, 5, 13, 30])]
    positions = np.array([3, 20, 13, 2])
    also = np.array([5, 31, 32])
    found = ridge.solve(everything).scores_with_and_without(also, positions, left_out)
    assert ridge.solve(everything).scores_without(positions, left_out) == pytest.approx(found[0])
    for more, table in zip((also[:0], also), found, strict=True):
        for position, rows, scores in zip(positions, left_out, table, strict=True):
            gone = np.union1d(rows, more)
            refitted = fit_head(np.delete(vectors, gone, 0), np.delete(labels, gone))
            assert scores == pytest.approx(refitted.scores(vectors[[position]])[0], abs=1e-4)


def test_groups_around_one_burst_are_worked_out_together(regime, few_features, monkeypatch):
    monkeypatch.setattr(ridge, "_BLOCK", 16)
    vectors, labels = clusters([20, 20, 20])
    positions, bursts = np.arange(0, 12), (np.arange(15, 25), np.arange(35, 45))
    left_out = [np.append(position, bursts[position % 2]) for position in positions]
    assert len(list(ridge._batches(left_out))) == 2
    found = ridge.solve(Examples(vectors, np.arange(60), labels)).scores_without(
        positions, left_out
    )
    for position, rows, scores in zip(positions, left_out, found, strict=True):
        refitted = fit_head(np.delete(vectors, rows, 0), np.delete(labels, rows))
        assert scores == pytest.approx(refitted.scores(vectors[[position]])[0], abs=1e-4)


def test_bursts_that_run_through_many_sites_are_each_factorised_about_once():
    bursts, sites = np.arange(4000) % 10, np.arange(4000) // 10
    left_out = [np.flatnonzero((bursts == bursts[n]) | (sites == sites[n])) for n in range(300)]
    assert len(list(ridge._batches(left_out))) <= 10


def test_leaving_out_single_photos_equals_refitting(regime, few_features):
    vectors, labels = clusters([12, 12, 12])
    positions = np.array([20, 3, 20])
    solved = ridge.solve(Examples(vectors, np.arange(36), labels))
    for row, scores in zip(
        positions, solved.scores_without(positions, positions[:, None]), strict=True
    ):
        refitted = fit_head(np.delete(vectors, row, 0), np.delete(labels, row))
        assert scores == pytest.approx(refitted.scores(vectors[[row]])[0], abs=1e-4)


@pytest.mark.parametrize("dimension", [31, 32])
def test_the_large_head_is_ridge_on_the_lifted_features(few_features, monkeypatch, dimension):
    """The packed triangle is laid out differently at even and at odd widths."""
    monkeypatch.setattr(head, "EXACT_LIMIT", 0)
    vectors, labels = clusters([20, 30, 10], dimension=dimension)
    expected = Ridge(head.PENALTY, fit_intercept=False).fit(head.lift(vectors), np.eye(3)[labels])
    assert fit_head(vectors, labels).weights == pytest.approx(expected.coef_.T, abs=1e-4)


@settings(max_examples=15)
@given(st.lists(st.lists(st.integers(0, 3), min_size=20, max_size=20), min_size=1, max_size=4))
def test_sums_after_any_changes_equal_fresh_sums(tmp_path_factory, few_features, labellings):
    vectors, _ = clusters([20])
    cache = tmp_path_factory.mktemp("sums") / "sums.npz"
    for labels in map(np.array, labellings):
        examples = Examples(vectors, np.flatnonzero(labels), labels[labels > 0])
        updated = summed(examples, cache, saving_to(cache))
    fresh = summed(examples, None)
    assert updated.gram == pytest.approx(fresh.gram, abs=1e-9)
    assert updated.by_style == pytest.approx(fresh.by_style, abs=1e-9)


def test_a_large_head_reads_only_new_photos_and_stops_growing(few_features, tmp_path, monkeypatch):
    monkeypatch.setattr(head, "EXACT_LIMIT", 50)
    vectors, labels = clusters([100, 100, 100])
    small = ridge.solve(
        Examples(vectors, np.arange(200), labels[:200]),
        tmp_path / "s.npz",
        saving_to(tmp_path / "s.npz"),
    )
    expected = ridge.solve(Examples(vectors, np.arange(300), labels))
    vectors[:200] = np.nan
    large = ridge.solve(Examples(vectors, np.arange(300), labels), tmp_path / "s.npz")
    assert large.weights == pytest.approx(expected.weights, abs=1e-5)
    assert len(large.weights) == len(small.weights)


def test_sums_in_bulk_can_be_subtracted_again(few_features, monkeypatch):
    vectors, labels = clusters([100, 100])
    everything = Examples(vectors, np.arange(200), labels)
    expected = summed(everything.subset(np.arange(90, 110)), None)
    monkeypatch.setattr("heritage_retrieval.classifier.gram_sums._BULK", 0)
    sums = summed(everything, None)
    sums.accumulate(everything.subset(np.r_[:90, 110:200]), sign=-1)
    assert sums.gram == pytest.approx(expected.gram, abs=1e-3)
    assert sums.by_style == pytest.approx(expected.by_style, abs=1e-3)


def test_float32_is_enough_even_for_photos_that_are_all_alike(few_features, monkeypatch):
    vectors, labels = clusters([ridge._SINGLE_PRECISION // 2] * 2, spread=3)
    vectors = vectors[0] + 0.1 * vectors
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    examples, features = Examples(vectors, np.arange(len(labels)), labels), head.lift(vectors[::99])
    single = features @ ridge.solve(examples).weights
    monkeypatch.setattr(ridge, "_SINGLE_PRECISION", 0)
    assert single == pytest.approx(features @ ridge.solve(examples).weights, abs=0.005)


def test_the_spread_is_the_mean_distance_within_styles():
    vectors, labels = clusters([20, 30, 1])
    fellows = (labels[:, None] == labels) & ~np.eye(len(labels), dtype=bool)
    expected = 1 - (vectors @ vectors.T)[fellows].mean()
    assert fit_head(vectors, labels).spread == pytest.approx(expected, abs=1e-5)


def test_probabilities_are_calibrated(regime, few_features):
    fitted = fit_head(*clusters([150] * 4, spread=3))
    queries, truth = clusters([500] * 4, seed=5, spread=3)
    probabilities = fitted.probabilities(queries)
    accuracy = (probabilities.argmax(1) == truth).mean()
    assert 0.5 < accuracy < 0.95
    assert probabilities.max(1).mean() == pytest.approx(accuracy, abs=0.05)


def test_a_style_of_five_photos_holds_its_own():
    fitted = fit_head(*clusters([200, 200, 5], spread=1.8))
    queries, truth = clusters([200, 200, 200], seed=3, spread=1.8)
    right, plain = (
        fitted.probabilities(queries).argmax(1) == truth,
        fitted.scores(queries).argmax(1),
    )
    assert right[400:].mean() > (plain[400:] == 2).mean() + 0.2
    assert right[:400].mean() > 0.93
    scores = fitted.scores(queries[400:])
    nearest = (queries[400:] @ clusters([200, 200, 5], spread=1.8)[0].T).max(1)
    unboosted = fitted.recognises(scores / fitted.boosts, nearest)
    assert fitted.recognises(scores, nearest).mean() > unboosted.mean() + 0.1


@pytest.mark.parametrize("counts", [[1], [5], [1, 1], [1, 9]])
def test_tiny_collections_name_their_own_photos(counts):
    vectors, labels = clusters(counts)
    assert fit_head(vectors, labels).probabilities(vectors).argmax(1).tolist() == labels.tolist()
