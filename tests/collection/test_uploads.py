from hypothesis import given
from hypothesis import strategies as st

from heritage_retrieval.changes import uploads


@given(st.text() | st.sampled_from(["../../x", "..", "C:\\a\\CON.jpg", "ก" * 300, "a.unfinished"]))
def test_an_upload_of_any_name_stays_in_its_folder(tmp_path_factory, name):
    root = tmp_path_factory.mktemp("uploads")
    kept = uploads.find(root, uploads.keep(root, name, b"content"))
    note = root / "originals/.folders" / kept.parent.name
    assert {path for path in root.rglob("*") if path.is_file()} - {note} == {kept}
    assert (kept.parents[1], kept.read_bytes()) == (root / "originals", b"content")
