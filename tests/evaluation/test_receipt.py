import numpy as np
import pytest

from heritage_retrieval.evaluation.receipt import _duplicate_of, _named
from heritage_retrieval.metrics.scores import summarise


@pytest.mark.parametrize(
    ("old_photos", "new_named_old", "expected"), [(2, 0, None), (2, 5, "old"), (5, 0, "old")]
)
def test_two_photos_lost_to_a_new_style_do_not_prove_a_duplicate(
    old_photos, new_named_old, expected
):
    """Every photo of the old style is named as the new one, which has twenty."""
    truth = np.repeat([0, 1], [old_photos, 20])
    named = np.repeat([1, 0, 1], [old_photos, new_named_old, 20 - new_named_old])
    scores = summarise(_named(["old", "new"], np.bincount(truth), truth, np.eye(2)[named]))
    assert _duplicate_of(scores) == expected
