import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from heritage_retrieval.cli.experiment import app
from heritage_retrieval.errors import InputError
from heritage_retrieval.experiments.compare.continual import class_counts, forgetting
from heritage_retrieval.experiments.compare.settings import deciding
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.experiments.tables import ResultTable, spreads
from heritage_retrieval.experiments.typesetting import latex, markdown
from heritage_retrieval.learning.recipe import Recipe, load_recipe

COMPARE = load_study("compare")


def test_shipped_studies_are_listed_and_found_by_any_spelling(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listed = json.loads(CliRunner().invoke(app, ["list", "--json"]).stdout)
    assert {"ablation", "compare"} <= {study["name"] for study in listed}
    assert load_study("configs/compare.yaml") == load_study("compare.yaml") == COMPARE
    with pytest.raises(InputError, match="Did you mean 'compare'"):
        load_study("compar")


@pytest.mark.parametrize("config", ["compare", "ablation"])
def test_the_adlfig_run_is_the_learner_of_register(config):
    run = load_study(config).runs["adlfig"]
    learner = load_recipe(["epochs=3", "gpu.epochs=15"]).model_dump()
    assert run.only(Recipe) == learner | {"dinov2": run.dinov2}  # That section is not in force.


def test_the_transformer_run_is_the_learner_of_register():
    run = COMPARE.runs["adlfig/dinov2"]
    expected = load_recipe([f"backbone={run.backbone}"]).on_dinov2()
    assert run.on_dinov2().only(Recipe) == expected.model_dump()


def test_what_release_0_1_0_called_default_is_small():
    today = COMPARE.runs["analytic"].model_dump()
    recorded = {key: value for key, value in today.items() if key != "loss"}
    assert deciding(recorded | {"encoder": "default"}) == deciding(today | {"encoder": "small"})
    assert deciding(recorded | {"encoder": "default"}) != deciding(today | {"encoder": "default"})


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "avalanche.benchmarks", None)
    for name in ("executor", "continual"):
        monkeypatch.delitem(sys.modules, f"heritage_retrieval.experiments.compare.{name}", False)
    result = CliRunner().invoke(app, ["run", "compare", "--data", "photos"])
    assert isinstance(result.exception, InputError) and "`experiments`" in str(result.exception)


def test_all_methods_but_the_transformer_share_backbone_and_budget():
    shared = ("backbone", "side", "trained_blocks", "epochs", "batch", "crop", "stages")
    runs = [run for name, run in COMPARE.runs.items() if name != "adlfig/dinov2"]
    assert len({tuple(getattr(run, key) for key in shared) for run in runs}) == 1


def test_an_override_reaches_every_run_or_just_one():
    assert {run.rate for run in load_study("compare", ["rate=0.5"]).runs.values()} == {0.5}
    runs = load_study("compare", ["runs.dgpcrl.rate=0.5"]).runs
    assert [name for name, run in runs.items() if run.rate == 0.5] == ["dgpcrl"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: compare\nstepz: 1", "nearest valid key is 'steps'"),
        ("extends: compare\nruns: {a: {epoch: 1}}", "nearest valid key is 'epochs'"),
        ("extends: compare\nruns: {../a: {}}", "Cannot name a run"),
        ("extends: compare\nruns: {a: {}, b: {encoder: acurate}}", "Did you mean 'accurate'"),
        ("extends: compare\nreference: adlfg", "Did you mean 'adlfig'"),
        ("extends: compare\nruns: {a: 3}", "must hold settings"),
        ("extends: compare\nseed: 4", r"seeds=\[4\]"),
        ("extends: nothing", "Choose one of"),
        ("extends: adlfig", "has no `runs`"),
        ("runs: {a: {}}", "extends: compare"),
        ("a: [", "not valid YAML"),
        ("extends: compare\nruns:\n  a: {}\n  a: {}", "line 4: 'a' is given twice"),
        ("extends:\xa0compare\nsteps: 2", "no-break spaces"),
        ("extends: compare\nruns:\n\ta: {}", "line 3.*not tabs"),
        ("```yaml\nextends: compare\n```", "code fence"),
        ("description: 2024-13-01", "in quotes"),
        ("description: \udce9glise", "UTF-8"),
        ("extends: transfer\nmirror: yes", "'mirror' takes a number"),
        ("", "not a config"),
    ],
)
def test_a_mistake_in_a_config_names_its_cause(text, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(text, "utf-8", "surrogateescape")
    with pytest.raises(InputError, match=message):
        load_study(tmp_path / "mine.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows(encoding, tmp_path):
    (tmp_path / "a.yaml").write_bytes("extends: compare\r\nclass_order: [ปรางค์]".encode(encoding))
    assert load_study(tmp_path / "a.yaml").protocol.class_order == ["ปรางค์"]


@given(st.integers(2, 100), st.data(), st.none() | st.floats(0.01, 0.99))
def test_steps_hold_every_class_once(classes, data, first):
    steps = data.draw(st.integers(1, classes))
    counts = class_counts(
        classes, COMPARE.protocol.model_copy(update={"steps": steps, "first": first})
    )
    assert (len(counts), sum(counts)) == (steps, classes) and min(counts) > 0


def test_worked_steps_forgetting_and_spread():
    assert class_counts(5, COMPARE.protocol) == [3, 2]
    assert class_counts(5, load_study("compare", ["first=3", "steps=3"]).protocol) == [3, 1, 1]
    with pytest.raises(InputError, match="Lower `first`"):
        class_counts(5, load_study("compare", ["first=5"]).protocol)
    assert forgetting([[0.9], [0.95, 0.8], [0.6, 0.7, 0.5]]) == pytest.approx((0.3 + 0.1) / 2)
    assert forgetting([[0.9]]) is None
    groups = {"b": [{"x": 0.5}, {"x": 0.7}, {"x": None}], "a": [{"x": 0.2}], "c": [{"x": None}]}
    shown = [list(map(str, row)) for row in spreads(groups, [["x"]]).values()]
    assert shown == [["60.0 ± 14.1"], ["20.0"], ["\N{EN DASH}"]]


def test_a_long_latex_table_is_split_into_pages_without_losing_a_row():
    text = latex("set", ResultTable("Classes", ["Class", "n"], [[f"c{n}", n] for n in range(101)]))
    text = " ".join(text.split())
    assert text.count(r"\begin{table}") == text.count(r"Class & n") == 3
    assert all(text.count(f" c{n} & {n} ") == 1 for n in range(101))


def test_names_stay_text_in_tables():
    table = ResultTable("T", ["Class", "n"], [["[a|b] <i>\n\\input{x} 5%_&", 1], ["007", "1e5"]])
    md, tex = (" ".join(write("set", table).split()) for write in (markdown, latex))
    assert r"| \[a\|b\] \<i\>\\x0a\\input{x} 5%\_\& | 1 | | 007 | 1e5 |" in md
    assert r"\textbackslash{}input\{x\} 5\%\_\& & 1 \\" in tex
    assert r"\hline {[}a" in tex
