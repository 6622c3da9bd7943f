import json
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from heritage_retrieval.metrics.retrieval import rank_outcome
from heritage_retrieval.metrics.scores import KS, Outcomes, summarise

WORKED = Outcomes(
    styles=["Prang", "Bell", "Unknown", "Untested"],
    truth=np.array([0, 0, 0, 1, 1, 2]),
    predicted=np.array([0, 0, 1, 1, 3, 0]),
    first_hit=np.array([1, 2, 11, 1, 5, 0]),
    average_precision=np.array([1.0, 0.5, 0.1, 0.8, 0.2, np.nan]),
)


def test_worked_example():
    report = summarise(WORKED).to_json()
    assert (report["queries"], report["answerable"], report["accuracy"]) == (6, 5, 0.5)
    assert report["map"] == pytest.approx(2.6 / 5)
    assert report["recall_at_k"] == {"1": 0.4, "2": 0.6, "5": 0.8, "10": 0.8}
    bell = report["per_style"]["Bell"]
    assert [bell[key] for key in ("precision", "recall", "f1", "map")] == pytest.approx([0.5] * 4)
    assert bell["accuracy"] == 4 / 6
    assert bell["recall_at_k"] == {"1": 0.5, "2": 0.5, "5": 1.0, "10": 1.0}
    assert bell["intervals"]["recall"] == pytest.approx([0.0945, 0.9055], abs=1e-4)
    assert {"true": "Unknown", "predicted": "Prang", "count": 1} in report["confusion"]


def test_what_cannot_be_measured_is_null():
    styles = json.loads(json.dumps(summarise(WORKED).to_json(), allow_nan=False))["per_style"]
    keys = ("precision", "recall", "f1", "accuracy", "map")
    assert [styles["Unknown"][key] for key in keys] == [None, 0, 0, 5 / 6, None]
    assert [styles["Untested"][key] for key in keys] == [0, None, None, None, None]
    assert set(styles["Unknown"]["recall_at_k"].values()) == {None}


@pytest.mark.parametrize("styles", [[], ["Prang"]])
def test_no_queries(styles):
    scores = summarise(Outcomes(styles, *[np.array([])] * 4))
    assert (scores.queries, scores.accuracy, scores.map) == (0, None, None)


def test_subset_by_mask_or_indices():
    by_mask = summarise(WORKED.subset(WORKED.truth == 1))
    assert by_mask.to_json() == summarise(WORKED.subset([3, 4])).to_json()
    assert (by_mask.queries, by_mask.per_style["Bell"].precision.value) == (2, 1.0)
    assert summarise(WORKED.subset([])).queries == 0


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=60))
def test_classification_agrees_with_scikit_learn(pairs):
    truth, predicted = np.array(pairs).T
    ones = np.ones(len(pairs), int)
    scores = summarise(Outcomes("abcd", truth, predicted, ones, ones))
    labels = {"labels": range(4)}
    expected = metrics.precision_recall_fscore_support(
        truth, predicted, zero_division=np.nan, **labels
    )
    assert scores.accuracy.value == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert (metrics.confusion_matrix(truth, predicted, **labels) == scores.confusion.T).all()
    for index, style in enumerate(scores.per_style.values()):
        precision, recall, f1, support = (column[index] for column in expected)
        found = [e.value if e else np.nan for e in (style.precision, style.recall)]
        assert found == pytest.approx([precision, recall], nan_ok=True)
        assert style.support == support
        if support:
            assert style.f1.value == pytest.approx(f1)
            assert style.accuracy.value == np.mean((truth == index) == (predicted == index))


def test_retrieval_agrees_with_pytorch_metric_learning():
    torch = pytest.importorskip("torch")
    from pytorch_metric_learning.distances import CosineSimilarity
    from pytorch_metric_learning.utils.accuracy_calculator import AccuracyCalculator
    from pytorch_metric_learning.utils.inference import CustomKNN

    rng = np.random.default_rng(0)
    centres = rng.normal(size=(6, 8))
    # The sixth style is missing from the gallery, and both libraries leave its queries out.
    truth, labels = rng.integers(0, 6, 90), rng.integers(0, 5, 150)
    queries, gallery = (centres[y] + 1.5 * rng.normal(size=(len(y), 8)) for y in (truth, labels))
    ranked = labels[np.argsort(-metrics.pairwise.cosine_similarity(queries, gallery))]
    relevant = ranked == truth[:, None]
    first, precision = map(np.array, zip(*map(rank_outcome, relevant), strict=True))
    scores = summarise(Outcomes("abcdef", truth, ranked[:, 0], first, precision))

    expected = AccuracyCalculator(
        include=("precision_at_1", "mean_average_precision"), knn_func=CustomKNN(CosineSimilarity())
    ).get_accuracy(*map(torch.from_numpy, (queries, truth, gallery, labels)))
    assert scores.answerable == (truth < 5).sum() < scores.queries
    assert scores.map.value == pytest.approx(expected["mean_average_precision"])
    assert scores.recall_at_k[1].value == pytest.approx(expected["precision_at_1"])
    for k in KS:
        assert scores.recall_at_k[k].value == relevant[truth < 5, :k].any(axis=1).mean()


def test_a_million_queries_of_a_thousand_styles_in_narrow_integers():
    rng = np.random.default_rng(0)
    truth, predicted = rng.integers(0, 1000, (2, 1_000_000), np.int16)
    styles = [str(index) for index in range(1000)]
    start = time.process_time()
    scores = summarise(Outcomes(styles, truth, predicted, truth + 1, rng.random(truth.size, "f")))
    assert time.process_time() - start < 3
    assert scores.accuracy.value == np.mean(truth == predicted)
    assert scores.per_style["999"].support == np.sum(truth == 999)
