import sys
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
import tifffile

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images import limits
from heritage_retrieval.images.decode import later_pages, read_photo
from tests.samples import plate


def distance(photo, twin):
    return np.abs(np.asarray(photo, float) - twin.resize(photo.size)).mean()


@pytest.mark.parametrize("name", ["album.tif", "album.pdf"])
def test_each_page_has_an_address(tmp_path, name, monkeypatch):
    path = tmp_path / name
    plate(1).save(path, save_all=True, append_images=[plate(2), plate(3)])
    assert list(later_pages(path)) == [2, 3]
    for seed, address in enumerate([path, f"{path}#page=2", f"{path}#page=3"], 1):
        assert distance(read_photo(Path(address), 120), plate(seed)) < 4
    with pytest.raises(PhotoError, match="no page 4"):
        read_photo(Path(f"{path}#page=4"), 120)
    monkeypatch.setattr(limits, "MAX_PAGES", 2)
    with pytest.raises(PhotoError, match="limit of 2 pages"):
        later_pages(path)


def test_thumbnails_and_pyramid_levels_are_no_pages(tmp_path):
    with tifffile.TiffWriter(tmp_path / "scan.tif") as writer:
        writer.write(np.asarray(plate(1, (60, 40))), subfiletype=1)
        for seed, size in [(1, (240, 160)), (1, (120, 80)), (2, (120, 80)), (2, (12, 8))]:
            writer.write(np.asarray(plate(seed, size)))
    assert later_pages(tmp_path / "scan.tif") == [4]


def test_a_damaged_page_spoils_no_other(tmp_path):
    path = tmp_path / "scan.tif"
    with tifffile.TiffWriter(path) as writer:
        writer.write(np.asarray(plate(1)))
        writer.write(np.asarray(plate(2, (120, 80))))
    path.write_bytes(path.read_bytes()[:-5000])
    assert later_pages(path) == [2]
    assert read_photo(path, 240) == plate(1)
    with pytest.raises(PhotoError, match="truncated"):
        read_photo(Path(f"{path}#page=2"), 240)


def test_a_page_without_a_picture_is_no_photo(tmp_path):
    document = pypdfium2.PdfDocument.new()
    document.new_page(100, 100)
    document.save(tmp_path / "blank.pdf")
    with pytest.raises(PhotoError, match="without a picture"):
        read_photo(tmp_path / "blank.pdf", 64)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has only the limit on time")
def test_a_tiny_pdf_of_a_billion_shapes_is_refused():
    def stream(about, body):
        return f"<<{about}/Length {len(body)}>>stream\n{body}\nendstream"

    uses = "/Resources<</XObject<</X {} 0 R>>>>".format
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R{uses(5)}>>",
        stream("", "/X Do"),
        *(stream(f"/Subtype/Form{uses(n)}", "/X Do " * 10) for n in range(6, 15)),
        stream("/Subtype/Form", "0 0 9 9 re f"),
    ]
    numbered = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    with pytest.raises(PhotoError, match="past the limit"):
        read_photo(f"%PDF-1.4\n{numbered}trailer<</Root 1 0 R>>".encode(), 64)


def test_a_file_may_be_named_like_a_page(tmp_path):
    plate(1).save(tmp_path / "a#page=2", "PNG")
    assert read_photo(tmp_path / "a#page=2", 240) == plate(1)
