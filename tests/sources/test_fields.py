import subprocess
import sys

import pytest

from heritage_retrieval.errors import InputError
from heritage_retrieval.sources.fields import (
    Condition,
    check_column,
    column_value,
    has_value,
    standard_fields,
)


@pytest.mark.parametrize(
    ("header", "field"),
    [
        ("dcterms:title:literal", "title"),
        ("dcterms:title @th", "title"),
        ("http://purl.org/dc/elements/1.1/title", "title"),
        ("dcterms:spatial", "site"),
        ("dc:coverage", "site"),
        (" Location ", "site"),
        ("dcterms:temporal", "period"),
        ("Dublin Core:Date", "period"),
        ("Photographer", "creator"),
        ("dcterms:license:uri", "rights"),
        ("dcterms:source", "source"),
        ("Inventory_No.", "identifier"),
    ],
)
def test_usual_headers_give_standard_fields(header, field):
    assert standard_fields({header: "c. 1250"}) == {field: "c. 1250"}


def test_the_building_is_kept_apart_from_its_photo():
    assert standard_fields({"architect": "A", "photo date": "2020", "rights": ""}) == {}
    assert standard_fields({"date": "2020", "era": "Lanna"}) == {"period": "Lanna"}


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("era=AYUTTHAYA", True),
        (" ERA = u thong", True),
        ("period=UThong", True),
        ("medium=De\u0301cor", True),
        ("era=Ayut", False),
        ("era=", False),
        ("rights=", True),
        ("rights=free", False),
    ],
)
def test_conditions(text, matches):
    metadata = {"Era": "Ayutthaya | U Thong", "dcterms:medium:literal": "Décor"}
    condition = Condition.parse(text)
    assert has_value(column_value(metadata, condition.name) or "", condition.value) is matches


def test_a_column_wins_over_the_field_of_its_name():
    assert column_value({"era": "Lanna", "Date": "2020"}, "date") == "2020"


def test_mistyped_conditions():
    with pytest.raises(InputError, match="NAME=VALUE"):
        Condition.parse("Ayutthaya")
    check_column("period", ["Era"])
    with pytest.raises(InputError, match=r"Did you mean 'Era'\? The columns are: Era, Title"):
        check_column("eras", ["Title", "Era"])


def test_what_a_query_imports_is_light():
    script = (
        "import sys; from heritage_retrieval.sources import fields, read, spreadsheet;"
        "print({'numpy', 'PIL', 'chardet', 'clevercsv', 'openpyxl'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"
