import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heritage_retrieval.metrics.scores import Outcomes, summarise
from heritage_retrieval.metrics.sites import evidence, site_accuracy
from heritage_retrieval.names import percent_number


def numbers(document):
    if isinstance(document, dict):
        document = list(document.values())
    if isinstance(document, list):
        return [number for part in document for number in numbers(part)]
    return [] if document is None else [document]


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1, max_size=12), st.integers(2, 9))
def test_more_views_of_the_same_sites_narrow_no_interval(queries, views):
    truth, named, first = np.array(queries).T
    once = Outcomes("abc", truth, named, first, 1 / (first + 1), np.arange(len(truth)) + 1)
    unsited = Outcomes("abc", truth, named, first, 1 / (first + 1))
    many = once.subset(np.arange(len(truth)).repeat(views))

    def intervals(outcomes):
        document = summarise(outcomes).to_json()
        return numbers([part["intervals"] for part in (document, *document["per_style"].values())])

    assert intervals(many) == pytest.approx(intervals(unsited))


def test_a_photo_without_a_site_is_its_own():
    sites = np.array([0, 0, 7, 7])
    assert evidence(sites) == pytest.approx(4**2 / (1 + 1 + 2**2))
    assert site_accuracy(np.ones(4, bool), sites).sites == 3
    assert site_accuracy(np.ones(0, bool), sites[:0]) is None


def test_the_interval_covers_the_truth_when_whole_sites_fail():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        sizes = rng.integers(1, 60, 20)
        right = (rng.random(20) < 0.6).repeat(sizes)
        low, high = site_accuracy(right, np.arange(1, 21).repeat(sizes)).interval
        covered.append(low <= 0.6 <= high)
    assert 0.92 < np.mean(covered) < 0.99


@pytest.mark.parametrize(
    ("share", "digits", "shown"), [(13 / 16, 1, "81.3"), (1 / 8, 0, "13"), (1, 1, "100.0")]
)
def test_halves_round_up(share, digits, shown):
    assert percent_number(share, digits) == shown
