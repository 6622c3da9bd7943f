"""One answer for each monument, for the style or any column."""

import csv
import json
import shutil

import numpy as np
import openpyxl
import pytest
from bs4 import BeautifulSoup

from heritage_retrieval import HeritageError
from tests.samples import heritage, save_photo

pytestmark = pytest.mark.both_backends


@pytest.fixture
def fieldwork(tmp_path):
    for site, styles in (("=Wat A", "BBBG"), ("Wat B", "GG")):
        for seed, letter in enumerate(styles):
            style = {"B": "Blue", "G": "Green"}[letter]
            save_photo(tmp_path / f"day/{site}/deeper/{seed}.png", style, 60 + seed)
    save_photo(tmp_path / "day/loose.png", "Amber", 60)
    return tmp_path / "day"


@pytest.fixture
def eras(collection, photos):
    """Amber and Blue are of one era and Green of another. Two of each teach nothing."""
    rows = []
    for style, era in (("Amber", "Early"), ("Blue", "Early"), ("Green", "Late")):
        cells = (era, era, era.upper(), era, "", f"{era}?")
        rows += [f"{style}/{n}.png,{style},{cell},Ann,CC BY" for n, cell in enumerate(cells)]
    (photos / "list.csv").write_text("\n".join(["path,style,era,creator,rights", *rows]))
    collection.add(photos / "list.csv")
    return collection


def test_a_site_gets_the_mean_of_its_photos_answers(collection, fieldwork):
    shutil.copy(fieldwork / "=Wat A/deeper/3.png", fieldwork / "=Wat A/deeper/copy.png")
    skipped = []
    loose, first, second = collection.classify(fieldwork, on_skip=skipped.append)
    assert [(v.site, v.values[0].value, v.agreement) for v in (loose, first, second)] == [
        (None, "Amber", 1),
        ("=Wat A", "Blue", 0.75),
        ("Wat B", "Green", 1),
    ]
    assert ["a copy of" in file.reason for file in skipped] == [True]
    alone = collection.query(first.photos, 18, rank="look")
    odds = [guess.probability for a in alone for guess in a.styles if guess.style == "Blue"]
    assert first.values[0].probability == pytest.approx(np.mean(odds), abs=1e-5)
    assert [match.style for match in first.evidence] == ["Blue"] * 5
    closest = max(m.similarity for a in alone for m in a.matches if m.style == "Blue")
    assert first.evidence[0].similarity == pytest.approx(closest, abs=1e-5)
    by_photo = collection.classify(fieldwork, by="photo")
    assert [verdict.value for verdict in by_photo] == [a.style for a in collection.query(fieldwork)]


def test_without_a_path_it_answers_for_the_unlabelled_photos(collection, fieldwork):
    assert collection.classify() == []
    outside = collection.classify(fieldwork)
    collection.add(fieldwork, folders="site")
    inside = {verdict.site: verdict for verdict in collection.classify()}
    for verdict in outside:
        own = inside.pop(verdict.site)
        assert (own.photos, own.value) == (verdict.photos, verdict.value)
        assert all(match.style == verdict.values[0].value for match in own.evidence)
    assert not inside


def test_any_column_is_learned_and_scored(eras, photos, fieldwork, probes):
    before = eras.status(), eras.query(probes)
    answers = eras.classify(fieldwork, field="period")
    assert [v.values[0].value for v in answers] == ["Early", "Early", "Late"]
    assert {match.style for match in answers[2].evidence} == {"Green"}
    assert [len(v.photos) for v in eras.classify(field="era")] == [1] * 6
    scores = eras.report(field="era").scores.per_style
    assert list(scores) == ["Early", "Late"] and scores["Early"].support == 8
    (probes.parent / "test.csv").write_text(f"path,era\n{probes}/Green/100.png,late")
    assert eras.report(probes.parent / "test.csv", field="era").scores.accuracy.value == 1
    assert (eras.status(), eras.query(probes)) == before
    with pytest.raises(HeritageError, match="Did you mean 'era'"):
        eras.classify(field="erra")


def test_the_sheets_hold_text_and_credits_and_replace_nothing(eras, fieldwork, tmp_path):
    for suffix in ("csv", "xlsx", "html"):
        eras.classify(fieldwork, out=tmp_path / f"survey.{suffix}")
    with (tmp_path / "survey.csv").open(encoding="utf-8-sig") as file:
        assert [row["site"] for row in csv.DictReader(file)] == ["", "'=Wat A", "Wat B"]
    cell = openpyxl.load_workbook(tmp_path / "survey.xlsx").active["A3"]
    assert (cell.value, cell.data_type) == ("=Wat A", "s")
    page = BeautifulSoup((tmp_path / "survey.html").read_bytes(), "html.parser")
    assert (len(page("img")), page.text.count("Ann, CC BY")) == (12, 9)
    assert str(tmp_path) not in str(page)
    for name, message in (("survey.csv", "exists"), ("survey.pdf", r"\.xlsx")):
        with pytest.raises(HeritageError, match=message):
            eras.classify(fieldwork, out=tmp_path / name)


def test_the_command_prints_a_line_for_each_monument(collection, fieldwork):
    table = heritage("classify", fieldwork, "-c", collection.location).stdout.splitlines()
    assert len(table) == 5 and table[3].endswith("4  =Wat A")
    run = heritage("classify", fieldwork, "--json", "-c", collection.location)
    assert json.loads(run.stdout) == [v.to_json() for v in collection.classify(fieldwork)]
