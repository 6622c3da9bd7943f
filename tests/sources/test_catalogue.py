import csv
import datetime
import io
import unicodedata
from pathlib import Path

import openpyxl
import pytest

from heritage_retrieval.errors import InputError
from heritage_retrieval.sources import rows as limits
from heritage_retrieval.sources.fields import standard_fields, values
from heritage_retrieval.sources.options import CatalogueOptions
from heritage_retrieval.sources.read import read_source

ROWS = [
    ["path", "style", "title", "creator", "number"],
    [
        "a/1.jpg",
        "Néo-gothique",
        'Église "Saint-Étienne", côté nord;\nla flèche',
        "Müller, Jörg",
        "00123",
    ],
    ["b/2.jpg", "Lanna", "Château de Crémieux", "", "1e5"],
]
DC, TROPY = "http://purl.org/dc/elements/1.1/", "https://tropy.org/v1/tropy#"


def text_of(rows, delimiter=",", lineterminator="\r\n"):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=lineterminator).writerows(rows)
    return buffer.getvalue()


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.fixture
def read(tmp_path, put):
    """Save a catalogue beside a/1.jpg, b/2.jpg and b/3.jpg, and read it."""
    put("a/1.jpg", "b/2.jpg", "b/3.jpg")

    def save_and_read(content, **options):
        path = tmp_path / "catalogue.csv"
        if isinstance(content, openpyxl.Workbook):
            content.save(path := path.with_suffix(".xlsx"))
        else:
            content = text_of(content) if isinstance(content, list) else content
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_source(path, CatalogueOptions(**options))

    return save_and_read


def styles(listing):
    return [(Path(item.path).name, item.style) for item in listing.items]


def test_cells_are_kept_as_text(read, tmp_path):
    first, second = read(ROWS).items
    assert (first.path, first.style) == (str(tmp_path / "a/1.jpg"), "Néo-gothique")
    assert first.metadata == dict(zip(ROWS[0][2:], ROWS[1][2:], strict=True))
    assert second.metadata == {"title": "Château de Crémieux", "number": "1e5"}


SAVED_AS = {
    **{e: text_of(ROWS).encode(e) for e in ("utf-8-sig", "cp1252", "mac-roman", "utf-16")},
    "Unicode text": text_of(ROWS, "\t").encode("utf-16"),
    "semicolons": text_of(ROWS, ";"),
    "tabs": text_of(ROWS, "\t", "\n"),
    "sep line": "\ufeffsep=;\r\n" + text_of(ROWS, ";"),
    "title": "Photos, north; 2024\n\n" + text_of(ROWS, ";"),
    "padded title and blank rows": [["Photos"] + [""] * 4, [], *ROWS[:2], [""] * 5, ROWS[2]],
    "repeated header": [*ROWS[:2], ROWS[0], ROWS[2]],
    "usual names": [["File Name", " STYLE ", *ROWS[0][2:]], *ROWS[1:]],
    "other order": [row[::-1] for row in ROWS],
    "padded cells": [[f"{cell} " for cell in row] for row in ROWS],
    "backslashes": text_of(ROWS).replace("/", "\\"),
    "decomposed accents": unicodedata.normalize("NFD", text_of(ROWS)),
    "xlsx": workbook([["Survey"], [], *ROWS]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_listing(read, form):
    saved, clean = read(SAVED_AS[form]), read(ROWS)
    for one, other in zip(saved.items, clean.items, strict=True):
        assert one._replace(source=other.source, row=other.row) == other
    assert saved.skipped == clean.skipped


@pytest.mark.parametrize(("style", "encoding"), [("สุโขทัย", "cp874"), ("Néo-gothique", "mac-roman")])
def test_one_accented_cell_after_many_plain_ones(read, style, encoding):
    rows = [["path", "style"], *[["a/1.jpg", "Lanna"]] * 200, ["b/2.jpg", style]]
    assert read(text_of(rows).encode(encoding)).items[-1].style == style


@pytest.mark.parametrize(
    ("style", "encoding", "rival"),
    [
        ("Telč", "cp1250", "cp1252"),
        ("King\u2019s", "cp1252", "mac-roman"),
        ("Žiri", "cp1252", "mac-roman"),
        ("Ağdam", "cp1254", "cp1252"),
        ("Барокко", "cp1251", "cp1251"),
        ("天坛", "gb18030", "gb18030"),
    ],
)
def test_bytes_that_leave_the_encoding_open_are_refused(read, style, encoding, rival):
    content = f"path,style\na/1.jpg,{style}\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding") as refusal:
        read(content)
    assert f"{encoding} ('{style}')" in str(refusal.value)
    assert rival in str(refusal.value)


def test_the_encoding_can_be_named(read):
    content = "path,style\na/1.jpg,Барокко\n".encode("cp1251")
    assert styles(read(content, encoding="cp1251")) == [("1.jpg", "Барокко")]


def test_bad_rows_are_skipped_with_their_original_number(read):
    listing = read(
        "Survey\n\npath,style\na/1.jpg,Lanna\n\na/gone.jpg,Lanna\nb/2.jpg,Lanna|Khmer\n,Lanna\n"
        "a/1.jpg,LANNA\na/1.jpg,Khmer\nb/3.jpg,\nb/2.jpg,Lanna; Khmer\nb/2.jpg,Lanna,late\n"
        "b,Lanna\n"
    )
    assert styles(listing) == [
        ("1.jpg", "Lanna"),
        ("2.jpg", None),
        ("1.jpg", "Khmer"),
        ("3.jpg", None),
    ]
    assert "row 7 has several styles (Lanna, Khmer); row 12 has several" in listing.notes[0]
    expected = [
        "row 6: no such file",
        "row 8: the cell under 'path' is empty",
        "row 9: already listed in row 4",
        "row 12: already listed in row 7",
        "row 13: it has more cells",
        "row 14: not a regular file",
    ]
    assert [s.reason[: len(e)] for s, e in zip(listing.skipped, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "it is empty"),
        pytest.param("path" + "," * 9000 + "\n1.jpg" * 9000, {}, "missing cells", id="wide"),
        ("path,style\n", {}, "no rows below"),
        ("a/1.jpg,Lanna\nb/2.jpg,Lanna\n", {}, "no header"),
        ('path,style\na/1.jpg,"Lanna\nb/2.jpg,Khmer\n', {}, "row 2 has a quotation mark"),
        (
            'path\ttitle\tera\na/1.jpg\t"Chedi\t1400\nb/2.jpg\tBell, 12"\t1500\n',
            {},
            "row 2 has a quotation mark",
        ),
        (
            "file,subject,tags\na/1.jpg,x,y\n",
            {},
            "'subject', 'tags'. Choose one with --style-column",
        ),
        ("path,style,Style\na/1.jpg,x,y\n", {}, r"'style', 'Style \(2\)'"),
        ("file,era,kind\na/1.jpg,x,y\n", {}, "'file', 'era', 'kind'.*--style-column none"),
        (
            "file,photo,style\na/1.jpg,b/2.jpg,x\n",
            {},
            "'file', 'photo'. Choose one with --path-column",
        ),
        (ROWS, {"style_column": "titel"}, "Did you mean 'title'"),
        (ROWS, {"columns": ("sight=title",)}, "The fields are title, site"),
        (ROWS, {"encoding": "ascii"}, "cannot be read as ascii"),
        (ROWS, {"encoding": "latin-99"}, "unknown encoding"),
        (b"\xd0\xcf\x11\xe0 old", {}, "Save it as xlsx"),
        (b"PK\x03\x04 cut short", {}, "damaged or not an xlsx"),
        (b"\0\0\0\x18ftypmp42", {}, "neither a photo nor"),
        (f"{DC}title,{TROPY}tag\nWat Arun,Lanna\n", {}, "Enable photo notes or photo metadata"),
    ],
)
def test_an_unusable_catalogue_gets_cause_and_remedy(read, content, options, message):
    with pytest.raises(InputError, match=f"catalogue.csv.*{message}"):
        read(content, **options)


@pytest.mark.parametrize("content", ["x" * 20_000, workbook([["x" * 20_000]])], ids=["csv", "xlsx"])
def test_the_size_limit_counts_a_workbook_unzipped(read, monkeypatch, content):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="past the limit"):
        read(content)


def test_choosing_the_style_column(read):
    rows = [["file", "subject", "Style"], ["a/1.jpg", "x", "y"]]
    assert styles(read(rows)) == [("1.jpg", "y")]
    assert read(rows, style_column="SUBJECT").items[0][1:3] == ("x", {"Style (2)": "y"})
    assert styles(read(rows, style_column="none")) == [("1.jpg", None)]
    assert styles(read("path,title\na/1.jpg,Wat Arun\n")) == [("1.jpg", None)]


def test_repeated_and_translated_headers(read):
    rows = [
        ["สำรวจ"],
        ["แฟ้ม", "แบบ", "วัด", "note", "Note", ""],
        ["a/1.jpg", "ล้านนา", "วัดอรุณ", *"xyz"],
    ]
    [item] = read(rows, style_column="แบบ", columns=("site=วัด",)).items
    assert item.style == "ล้านนา"
    assert item.metadata == {
        "วัด": "วัดอรุณ",
        "site": "วัดอรุณ",
        "note": "x",
        "Note (2)": "y",
        "column 6": "z",
    }


def test_a_manifest_is_an_ordinary_catalogue(read):
    [item] = read("path,style,split,sha256,source\na/1.jpg,x,test,0a,https://a.example/1.jpg").items
    assert item.metadata == {"split": "test", "sha256": "0a", "source": "https://a.example/1.jpg"}


def test_paths_are_found_however_they_are_written(read, tmp_path, put):
    odd = put("c/De\u0301co, 1|2.jpg")
    cells = [odd, "./b/../c/Déco, 1|2.JPG", odd.as_uri(), f'"{odd}"', "D:\\old\\c\\Déco, 1|2.jpg"]
    for cell in cells:
        [item] = read([["path"], [cell]], separator="").items
        assert odd.samefile(item.path)


def test_a_name_alone_never_picks_another_photo(read, tmp_path, put):
    put("b/1.jpg", "4.jpg")
    rows = [["path"], ["1.jpg"], ["a/2.jpg"], ["/offline/a/2.jpg"], ["/offline/4.jpg"], ["3.jpg"]]
    listing = read(rows)
    assert styles(listing) == [("3.jpg", None)]
    assert "2 files have this name" in listing.skipped[0].reason
    assert styles(read(rows, photos=tmp_path)) == [("4.jpg", None), ("3.jpg", None)]


def test_a_raw_and_jpeg_pair_counts_once(read, put):
    put("a/1.CR2")
    listing = read("path,style\na/1.CR2|a/1.jpg,Lanna\n")
    assert styles(listing) == [("1.jpg", "Lanna")]
    assert "RAW file of 1.jpg" in listing.skipped[0].reason


def test_omeka_s_export(read, tmp_path, put):
    put("files/9f ab.tif")
    aat, site = "http://vocab.getty.edu/aat/300020775", "https://a.example"
    header = "o:id o:is_public dcterms:subject:uri dcterms:subject:literal dcterms:title:literal"
    header += " dcterms:creator:resource dcterms:creator:literal o:media thumbnail_large"
    cells = ["7", "1", aat, "Gothic", "Spire", "31", "Lee, A|Kim, B", f"{site}/api/media/2"]
    rows = [header.split(), *([*cells, f"{site}/large/{n}.jpg?v=1"] for n in ("9f%20ab", "77"))]
    listing = read(rows, photos=tmp_path / "files")
    [item] = listing.items
    assert styles(listing) == [("9f ab.tif", "Gothic")]
    assert item.metadata["dcterms:subject:uri"] == aat
    assert standard_fields(item.metadata) == {
        "title": "Spire",
        "creator": "Lee, A|Kim, B",
        "identifier": "7",
    }
    assert "not a local file" in listing.skipped[0].reason


@pytest.mark.parametrize("media", ["2", "https://a.example/api/media/2"])
def test_omeka_s_media_numbers_are_not_file_names(read, media):
    listing = read([["o:media", "dcterms:subject"], [media, "Gothic"]])
    assert not listing.items
    assert "not a local file" in listing.skipped[0].reason


@pytest.mark.parametrize("title", ["dcterms:title", "Title"])
def test_omeka_s_import_sheet_with_commas_between_values(read, title):
    rows = [
        [title, "Creator", "Medium", "Media"],
        ["Spire, north", "Lee, A", "brick, stucco", "2.jpg, 3.jpg"],
    ]
    first, _ = read(rows, separator=",", style_column="none").items
    assert standard_fields(first.metadata) == {"title": "Spire, north", "creator": "Lee, A"}
    assert values(first.metadata["Medium"]) == ["brick", "stucco"]


def test_omeka_classic_export(read):
    header = "Dublin Core:Title,Dublin Core:Subject,Dublin Core:Creator,tags,file,itemType,public"
    files = "http://a.example/files/original/2.jpg,http://a.example/files/original/3.jpg"
    rows = [
        header.split(","),
        ["Spire", "Lanna", "Lee, A^^Kim, B", "brick,gold", files, "Image", "1"],
    ]
    listing = read("\ufeff" + text_of(rows), style_column="Subject")
    assert styles(listing) == [("2.jpg", "Lanna"), ("3.jpg", "Lanna")]
    metadata = listing.items[1].metadata
    assert values(standard_fields(metadata)["creator"]) == ["Lee, A", "Kim, B"]
    assert values(metadata["tags"]) == ["brick", "gold"]


@pytest.mark.parametrize("groups_in_header", [1, 2])
def test_tropy_export(read, tmp_path, groups_in_header):
    photo = [f"{TROPY}path", f"{DC}title", f"{DC}date", f"{TROPY}note"]
    rows = [
        [
            f"{TROPY}template",
            f"{DC}title",
            f"{DC}coverage",
            f"{TROPY}tag",
            *photo * groups_in_header,
        ],
        [
            "t",
            "Wat, old",
            "Nan",
            "Lanna",
            "b/2.jpg",
            "East",
            "2020",
            "a, b --- c",
            "b/3.jpg",
            "West",
        ],
        ["t", "Prang", "", "Khmer", tmp_path / "a/1.jpg"],
        ["t", "Both", "", "Khmer, Lanna", "a/1.jpg"],
    ]
    listing = read(rows)
    assert styles(listing) == [
        ("2.jpg", "Lanna"),
        ("3.jpg", "Lanna"),
        ("1.jpg", "Khmer"),
        ("1.jpg", None),
    ]
    east, west, *_ = (item.metadata for item in listing.items)
    assert standard_fields(east) == standard_fields(west) == {"title": "Wat, old", "site": "Nan"}
    assert (east["photo:title"], west["photo:title"]) == ("East", "West")
    assert values(east["photo:note"]) == ["a, b", "c"]
    assert "row 4 has several styles" in listing.notes[0]


@pytest.mark.parametrize("identifier", ["aat:300020775", "http://vocab.getty.edu/aat/300020775"])
@pytest.mark.parametrize("cell", ["Gothic ({})", "{}|Gothic"])
def test_a_getty_identifier_is_kept_beside_the_style(read, cell, identifier):
    [item] = read([["path", "stylePeriod"], ["a/1.jpg", cell.format(identifier)]]).items
    assert (item.style, item.metadata) == ("Gothic", {"style identifier": identifier})


def test_workbook_cells_read_as_excel_shows_them(read):
    book = workbook(
        [
            ["path", "style", "year", "number", "taken", "listed"],
            ["a/1.jpg", "Lanna", 1250.0, 123, datetime.date(2020, 3, 4), True],
            ["b/2.jpg"],
        ]
    )
    book.active["D2"].number_format = "00000"
    book.active["XFD1048576"].number_format = "0"
    book.active.merge_cells("B2:B3")
    book.create_sheet("Read me", 0).append(["How to fill this in"])
    first, second = read(book).items
    assert list(first.metadata.values()) == ["1250", "00123", "2020-03-04", "TRUE"]
    assert second.style == "Lanna"


def test_a_workbook_of_several_catalogues_asks_which(read):
    book = workbook(ROWS)
    south = book.create_sheet("South")
    south.append(["path", "style"])
    south.append(["b/3.jpg", "Srivijaya"])
    with pytest.raises(InputError, match="--sheet: 'Sheet', 'South'"):
        read(book)
    assert styles(read(book, sheet="south")) == [("3.jpg", "Srivijaya")]
