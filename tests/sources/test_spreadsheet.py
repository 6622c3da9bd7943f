import csv
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from heritage_retrieval.errors import InputError
from heritage_retrieval.sources.read import read_source
from heritage_retrieval.sources.spreadsheet import write_table

# Text as a catalogue gives it: without spaces around it.
TEXT = st.text("=+-@'\",;|\\ \t\nก่é01a", max_size=8).map(str.strip)
STYLES = st.sampled_from([None, "=1+1", "'Ain Ghazal", "'=", "-a", "สุโขทัย", "Gothic, late", "007"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(STYLES, TEXT, TEXT), min_size=1, max_size=3))
def test_a_table_holds_no_formula_and_reads_back_the_same(tmp_path, put, cells):
    header = ["path", "style", "=title", "style (2)"]
    rows = [(str(put(f"{number}.jpg")), *row) for number, row in enumerate(cells)]
    write_table(table := tmp_path / "table.csv", header, rows)

    assert table.read_bytes().startswith(b"\xef\xbb\xbf")
    with table.open(encoding="utf-8-sig", newline="") as file:
        assert not [
            c for row in csv.reader(file) for c in row if c.lstrip().startswith(tuple("=+-@"))
        ]
    assert [item[:3] for item in read_source(table).items] == [
        (path, style, {name: text for name, text in zip(header[2:], texts, strict=True) if text})
        for path, style, *texts in rows
    ]


@pytest.mark.parametrize(
    "name",
    [os.fsdecode(b"caf\xe9.jpg"), "caf\\xe9.jpg", "a|b, c.jpg ", "=1.jpg", "a\r\nb.jpg", '"a".jpg'],
)
def test_any_file_name_reads_back(tmp_path, put, name):
    path = put(name)
    for cell in (path, name):
        write_table(tmp_path / "table.csv", ["path", "style"], [[cell, "Lanna"]])
        assert [item.path for item in read_source(tmp_path / "table.csv").items] == [str(path)]


def test_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "table.csv", ["a", "b", "c"], [[-0.5, 3, "-3"]])
    assert (tmp_path / "table.csv").read_text("utf-8").splitlines()[1] == '-0.5,3,"\'-3"'


def test_a_place_that_cannot_be_written(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        write_table(tmp_path, ["a"], [])
