import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from heritage_retrieval.metrics.intervals import bounded_mean, f1_score, proportion

DRAWS = 2000


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (1, 1), (3, 10), (81, 263), (500, 500)])
def test_proportion_agrees_with_scipy(hits, trials):
    expected = binomtest(hits, trials).proportion_ci(method="wilson")
    estimate = proportion(hits, trials)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize("queries", [30, 300])
@pytest.mark.parametrize("shares", [(0.18, 0.01, 0.02, 0.79), (0.1, 0.15, 0.1, 0.65)])
def test_f1_interval_covers_the_true_value_about_95_times_in_100(queries, shares):
    true = 2 * shares[0] / (2 * shares[0] + shares[1] + shares[2])
    tables = np.random.default_rng(0).multinomial(queries, shares, DRAWS).tolist()
    estimates = filter(None, (f1_score(tp, fp + fn) for tp, fp, fn, _ in tables))
    assert 0.93 < np.mean([e.low <= true <= e.high for e in estimates]) < 0.98


@pytest.mark.parametrize(("count", "most"), [(5, 1.0), (30, 1.0), (1000, 0.97)])
@pytest.mark.parametrize(("a", "b"), [(0.9, 0.1), (0.3, 0.3), (2, 2)])
def test_mean_interval_covers_the_true_value_even_when_skewed(count, most, a, b):
    samples = np.random.default_rng(0).beta(a, b, (DRAWS, count))
    estimates = [bounded_mean(row.sum(), row @ row, count) for row in samples]
    assert 0.93 < np.mean([e.low <= a / (a + b) <= e.high for e in estimates]) <= most


@given(st.lists(st.sampled_from([0.0, 1.0]) | st.floats(0, 1), min_size=1))
def test_an_interval_holds_its_value_and_is_never_a_point(values):
    hits = values.count(1.0)
    for estimate in (
        bounded_mean(sum(values), sum(v * v for v in values), len(values)),
        proportion(hits, len(values)),
        f1_score(hits, len(values) - hits),
    ):
        assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
        assert estimate.low < estimate.high
