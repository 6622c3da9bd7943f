import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from heritage_retrieval.metrics.retrieval import rank_outcome


def test_worked_example():
    first, precision = rank_outcome(np.array([False, True, True, False, True]))
    assert first == 2
    assert precision == pytest.approx((1 / 2 + 2 / 3 + 3 / 5) / 3)


@pytest.mark.parametrize("length", [0, 3])
def test_no_relevant_photo_is_not_a_score_of_zero(length):
    first, precision = rank_outcome(np.zeros(length, bool))
    assert first == 0
    assert math.isnan(precision)


@given(st.lists(st.booleans(), min_size=1, max_size=40).filter(any))
def test_agrees_with_scikit_learn(relevant):
    first, precision = rank_outcome(np.array(relevant))
    assert first == relevant.index(True) + 1
    assert precision == pytest.approx(average_precision_score(relevant, -np.arange(len(relevant))))
