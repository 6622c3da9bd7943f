import subprocess
import sys

import pytest

from heritage_retrieval.errors import InputError
from heritage_retrieval.sources.fields import (
    Condition,
    column_value,
    standard_fields,
    without_coordinates,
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
    assert Condition.parse(text).matches(metadata) is matches


def test_a_column_wins_over_the_field_of_its_name():
    assert column_value({"era": "Lanna", "Date": "2020"}, "date") == "2020"


def test_mistyped_conditions():
    with pytest.raises(InputError, match="NAME=VALUE"):
        Condition.parse("Ayutthaya")
    Condition.parse("period=x").check_name(["Era"])
    with pytest.raises(InputError, match=r"Did you mean 'Era'\? The columns are: Era, Title"):
        Condition.parse("eras=x").check_name(["Title", "Era"])


@pytest.mark.parametrize(
    "header",
    [
        "Latitude",
        "lng",
        "geo:long",
        "GPS position",
        "site_lat",
        "Lat (deg)",
        "UTM East",
        "พิกัด",
        "siteLat",
        "lat wgs84",
        "X",
    ],
)
def test_coordinate_columns_are_dropped(header):
    assert without_coordinates({header: "18.78"}) == {}


@pytest.mark.parametrize(
    "position",
    [
        "18.7869, 98.9865",
        "18.79, 98.99",
        "18,7869; 98,9865",
        "18°47'13\"N 98°59'11\"E",
        "18.78° N, 98.98° E",
        "18.788301",
        "Lat. 18.788, Long. 98.985",
        "18.7883 N and 98.9853 E",
        "18 47 17.9 N 98 59 7.1 E",
        "47Q 498450 2077300",
        "POINT(98.9865 18.7869)",
        "https://maps.example/?mlat=18.78&mlon=98.98",
    ],
)
def test_positions_are_dropped_from_any_column(position):
    assert without_coordinates({"site": f"Nan|{position}", "note": position}) == {"site": "Nan"}


def test_other_columns_stay():
    metadata = {"relation": "12.5 x 30.25 m", "long description": "c. 1250, 1300", "plate": "3"}
    metadata |= {"source": "doi:10.5281/zenodo.1", "inventory": "1987.12345"}
    assert without_coordinates(metadata) == metadata


def test_what_a_query_imports_is_light():
    script = (
        "import sys; from heritage_retrieval.sources import fields, read, spreadsheet;"
        "print({'numpy', 'PIL', 'chardet', 'clevercsv', 'openpyxl'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"
