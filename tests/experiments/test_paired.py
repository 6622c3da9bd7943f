import csv
from itertools import product
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heritage_retrieval.experiments.runner import run_study
from heritage_retrieval.experiments.significance import holm, paired_test
from heritage_retrieval.experiments.study import load_study
from tests.experiments.tiny import TINY


def unsited(differences):
    return paired_test(np.array(differences, float), np.zeros(len(differences), int))


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(("won", "lost"), [(12, 3), (0, 1), (5, 5), (0, 0), (40, 70)])
def test_right_and_wrong_answers_get_mcnemars_exact_test(won, lost):
    tail = sum(comb(won + lost, k) for k in range(min(won, lost) + 1)) / 2 ** (won + lost)
    assert unsited([1] * won + [-1] * lost + [0] * 50).p == pytest.approx(min(2 * tail, 1))


@given(st.lists(st.tuples(st.integers(-4, 4), st.integers(1, 6)), min_size=1, max_size=20))
def test_few_sites_get_the_p_of_trying_every_sign(queries):
    differences, sites = np.array(queries).T
    sums = [differences[sites == site].sum() for site in set(sites)]
    totals = [abs(np.dot(signs, sums)) for signs in product((-1, 1), repeat=len(sums))]
    expected = np.mean(np.array(totals) >= abs(sum(sums)))
    assert paired_test(differences / 4, sites).p == pytest.approx(expected)


def test_many_queries_agree_with_the_normal_approximation():
    differences = np.random.default_rng(0).normal(size=400)
    differences = (differences - differences.mean()) / differences.std() + 1.96 / 20
    found = unsited(differences)
    assert found.p == pytest.approx(0.05, abs=0.01)
    assert (found.low, found.high) == pytest.approx((0, 2 * 1.96 / 20), abs=0.012)


def test_more_views_of_the_same_sites_are_no_more_evidence():
    differences, sites = np.random.default_rng(1).normal(0.2, size=30), np.arange(1, 31)
    once, again = (paired_test(differences.repeat(n), sites.repeat(n)) for n in (1, 20))
    assert again == pytest.approx(once)
    assert unsited(differences.repeat(20)).p < 0.01 < once.p
    assert paired_test(differences[:9], sites[:9]).low is None


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1] and holm([]) == []


def test_a_study_keeps_each_query_and_tests_over_sites(paint, tmp_path):
    for style, site, view in product(range(3), range(4), range(3)):
        paint(tmp_path / f"data/{'=bc'[style]}1/site{site}/{view}.png", style, 3 * site + view)
    settings = [*TINY, "seeds=[0, 1]", "reference=finetune", "test_share=0.5"]
    study, out = load_study("compare", settings), tmp_path / "out"
    runs = run_study(study, tmp_path / "data", out, ["frozen", "finetune"]).runs
    for run in runs:
        queries = rows_of(out / run["queries"])
        assert len(queries) == 18 and len({query["site"] for query in queries}) == 6
        assert all(query["style"].lstrip("'") in query["photo"] for query in queries)
        for column, score in [
            ("correct", run["metrics"]["accuracy"]),
            ("average_precision", run["metrics"]["map"]),
            ("correct_ranked", run["metrics_ranked"]["accuracy"]),
        ]:
            assert np.mean([float(query[column]) for query in queries]) == pytest.approx(score)
    tests = rows_of(out / "paired.csv")
    assert {(t["name"], t["reference"], t["sites"]) for t in tests} == {("frozen", "finetune", "6")}
    frozen, finetune = np.reshape([run["metrics"]["map"] for run in runs], (2, 2)).mean(1)
    assert float(tests[1]["difference"]) == pytest.approx(frozen - finetune)
    assert [float(t["corrected_p"]) for t in tests] == holm([float(t["p"]) for t in tests])
    assert "Paired tests of mAP against finetune" in (out / "results.md").read_text("utf-8")

    (out / runs[0]["queries"]).write_text("damaged")
    run_study(study, tmp_path / "data", out, ["frozen"])
    assert not rows_of(out / "paired.csv")
    assert "No paired test covers frozen" in (out / "results.html").read_text("utf-8")


def test_runs_on_other_queries_are_not_paired(tints, tmp_path):
    study = load_study("colour", ["runs.svm.paper_protocol=true"])
    run_study(study, tints, tmp_path, ["svm", "nearest"])
    assert {(t["name"], t["reference"]) for t in rows_of(tmp_path / "paired.csv")} == {
        ("nearest", "svm")
    }
