import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from heritage_retrieval.sources.tables import read_sheets


def cells(path, text):
    path.write_bytes(text.encode())
    return [row.cells for row in read_sheets(path, "utf-8")[""]]


@pytest.mark.parametrize("delimiter", "\t;,")
def test_a_cell_may_start_with_a_quoted_word(tmp_path, delimiter):
    rows = [["path", "title"], ["1.jpg", '"Old" gate'], ["2.jpg", 'Print 8" by 10"']]
    text = "\n".join(map(delimiter.join, [*rows, ["3.jpg", '"two\n""quoted"" lines"']]))
    assert cells(tmp_path / "a", text) == [*rows, ["3.jpg", 'two\n"quoted" lines']]


@settings(derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.text('a",\n', min_size=1).filter(str.strip), min_size=1)))
def test_what_the_csv_module_writes_is_read_back(tmp_path, rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    assert cells(tmp_path / "a", "sep=,\n" + buffer.getvalue()) == rows
