import pytest

from heritage_retrieval.evaluation.learning_curve import CurvePoint, more_photos_help


@pytest.mark.parametrize(
    ("points", "verdict"),
    [
        ([(2, 0.6), (5, 0.6)], True),
        ([(2, 0.0), (5, 0.0)], True),
        ([(2, 1.0), (5, 1.0)], False),
        ([(100, 0.8), (200, 0.81)], False),
        ([(100, 0.8), (200, 0.85)], True),
        ([(5, 0.6)], None),
    ],
)
def test_a_flat_curve_has_levelled_off_only_with_enough_photos_or_no_miss(points, verdict):
    assert more_photos_help([CurvePoint(*point) for point in points]) is verdict
