import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heritage_retrieval.classifier import cholesky_cache, head, ridge
from heritage_retrieval.classifier.examples import Examples
from tests.classifier.test_head import clusters, saving_to


def keep_small_roots(patch, saved_from=1, most_gone=8):
    limits = {"KEPT_FROM": 1, "_STRIP": 7, "SAVED_FROM": saved_from, "_MOST_GONE": most_gone}
    for name, value in limits.items():
        patch.setattr(cholesky_cache, name, value)


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.integers(0, 29), min_size=3, unique=True), min_size=2, max_size=5),
    st.sampled_from([1, 5]),
    st.sampled_from([2, 30]),
)
def test_any_changes_give_the_head_of_a_fresh_fit(tmp_path_factory, states, saved_from, most_gone):
    vectors, labels = clusters([10, 10, 10])
    cache = tmp_path_factory.mktemp("root") / "workings.npz"
    with pytest.MonkeyPatch.context() as patch:
        keep_small_roots(patch, saved_from, most_gone)
        for rows in map(np.array, states):
            examples = Examples(vectors, rows, labels[rows])
            updated, fresh = ridge.solve(examples, cache, saving_to(cache)), ridge.solve(examples)
            assert updated.weights == pytest.approx(fresh.weights, abs=1e-4)
            asked = np.array([0, 2]), [np.array([0, 1]), np.array([2])]
            expected = fresh.scores_without(*asked)
            assert updated.scores_without(*asked) == pytest.approx(expected, abs=1e-4)


def test_only_the_new_photos_are_factorised(tmp_path, monkeypatch):
    keep_small_roots(monkeypatch)
    (vectors, labels), cache, sizes = clusters([20, 20]), tmp_path / "workings.npz", []
    factorise = cholesky_cache._inverse_factor
    monkeypatch.setattr(
        cholesky_cache, "_inverse_factor", lambda g: sizes.append(len(g)) or factorise(g)
    )
    for rows in (np.arange(30), np.arange(2, 34), np.arange(3, 34), np.arange(9, 40)):
        ridge.solve(Examples(vectors, rows, labels[rows]), cache, saving_to(cache))
    assert sizes == [30, 4, 31]


def test_rounding_does_not_build_up_among_photos_that_are_all_alike(tmp_path, monkeypatch):
    monkeypatch.setattr(cholesky_cache, "KEPT_FROM", 1)
    monkeypatch.setattr(cholesky_cache, "SAVED_FROM", 1)
    vectors, labels = clusters([600, 600], spread=3)
    vectors = vectors[0] + 0.1 * vectors
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    order, cache = np.random.default_rng(0).permutation(1200), tmp_path / "workings.npz"
    for end in range(300, 1201, 30):
        rows = order[end // 10 : end]
        solved = ridge.solve(Examples(vectors, rows, labels[rows]), cache, saving_to(cache))
    gram = head.kernel(*[vectors[rows].astype(float)] * 2)
    exact = np.linalg.solve(gram + head.PENALTY * np.eye(len(rows)), np.eye(2)[labels[rows]])
    assert gram @ solved.weights == pytest.approx(gram @ exact, abs=2e-3)


@pytest.mark.parametrize(
    "damage", [lambda old: old[:300], lambda old: old[:600] + b"?" + old[601:]]
)
def test_a_damaged_root_is_made_again(tmp_path, monkeypatch, damage):
    keep_small_roots(monkeypatch)
    (vectors, labels), cache = clusters([20, 20]), tmp_path / "workings.npz"
    examples = Examples(vectors, np.arange(40), labels)
    expected, whole = ridge.solve(examples, cache, saving_to(cache)).weights, cache.stat().st_size
    cache.write_bytes(damage(cache.read_bytes()))
    assert (ridge.solve(examples, cache, saving_to(cache)).weights == expected).all()
    assert cache.stat().st_size == whole


@pytest.mark.parametrize("row", [0, 10])
def test_a_root_of_other_vectors_is_not_used(tmp_path, monkeypatch, row):
    """Photo 0 is removed and its vector erased, or the number 10 goes to another photo."""
    keep_small_roots(monkeypatch)
    (vectors, labels), cache = clusters([20, 20]), tmp_path / "workings.npz"
    ridge.solve(Examples(vectors, np.arange(30), labels[:30]), cache, saving_to(cache))
    vectors[row] = -vectors[row] if row else 0
    examples = Examples(vectors, np.arange(1, 40), labels[1:])
    assert (ridge.solve(examples, cache).weights == ridge.solve(examples).weights).all()


def test_one_file_serves_either_side_of_the_exact_limit(tmp_path, monkeypatch, few_features):
    keep_small_roots(monkeypatch)
    monkeypatch.setattr(head, "EXACT_LIMIT", 30)
    (vectors, labels), cache = clusters([20, 20]), tmp_path / "workings.npz"
    for count in (30, 31, 30):
        examples = Examples(vectors, np.arange(count), labels[:count])
        found = ridge.solve(examples, cache, saving_to(cache)).weights
        assert found == pytest.approx(ridge.solve(examples).weights, abs=1e-4)
