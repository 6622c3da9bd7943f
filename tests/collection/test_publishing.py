"""Visitors see what was published, and nothing else."""

import shutil

import openpyxl
import pytest

from heritage_retrieval import CatalogueOptions, HeritageError
from heritage_retrieval.files import file_hash
from heritage_retrieval.viewer import Viewer
from tests.samples import heritage, save_photo, seen_by_visitors, tag

pytestmark = pytest.mark.both_backends


@pytest.fixture
def sheet(collection, photos):
    def add(*rows, header="path,style,public", name="list.csv"):
        (photos / name).write_text("\n".join([header, *rows]))
        return collection.add(photos / name)

    return add


@pytest.fixture
def visible(collection, photos):
    """List the numbers of the Blue photos that visitors see."""
    numbers = {file_hash(path): int(path.stem) for path in (photos / "Blue").iterdir()}
    return lambda: sorted(numbers[sha256] for sha256 in seen_by_visitors(collection))


def test_nothing_shows_until_it_is_published(collection, photos, sheet):
    sheet("Blue/0.png,Blue,yes")
    viewer = Viewer(collection, public=True)
    assert (viewer.overview().photos, viewer.overview().styles) == (0, [])
    found = viewer.search((photos / "Blue/0.png").read_bytes())
    assert (found.style, found.styles, found.matches) == (None, [], [])
    with pytest.raises(HeritageError, match="no photo"):
        viewer.preview(file_hash(photos / "Blue/0.png"))


def test_all_means_the_photos_there_now(collection, photos):
    result = collection.publish(all=True)
    assert (result.published, result.hidden, result.columns) == (18, 0, [])
    collection.remove(photos / "Blue/0.png")
    collection.add([photos, photos / "Blue/0.png"])
    tag(photos / "Blue/1.png", 1)
    collection.add(photos)
    collection.purge()
    assert (len(seen_by_visitors(collection)), collection.status().photos) == (17, 24)
    assert collection.publish(none=True).published == 0 and not seen_by_visitors(collection)
    collection.undo()
    assert len(seen_by_visitors(collection)) == 17


def test_only_the_named_columns_show(collection, photos, sheet):
    header = "path,style,Title,location,donor,public"
    sheet("Blue/0.png,Blue,scan 1.jpg,N 27 43.290,a@example.org,yes", header=header)
    save_photo(photos / "Blue/Wat Secret/9.png", "Blue", 9)
    collection.add(photos)
    result = collection.publish(all=True, show=["title", "Style"])
    assert (result.columns, result.sample) == (["Title"], {"style": "Blue", "Title": "scan 1.jpg"})
    sheet("Blue/1.png,Blue,Staff only", header="path,style,caption", name="more.csv")
    assert [cells for cells in seen_by_visitors(collection).values() if cells] == [
        {"Title": "scan 1.jpg"}
    ]
    viewer, probe = Viewer(collection, public=True), (photos / "Blue/0.png").read_bytes()
    assert list(viewer.overview().filters) == ["Title"]
    for guess in ("donor=a@example.org", "site=Wat Secret", "public=yes"):
        with pytest.raises(HeritageError, match=r"The columns are: Title, style\.$"):
            viewer.search(probe, where=[guess])
    collection.publish(all=True, show="site")
    assert [cells for cells in seen_by_visitors(collection).values() if cells] == [
        {"site": "Wat Secret"}
    ]


def test_a_rule_follows_the_catalogue(collection, photos, sheet, visible):
    sheet("Blue/0.png,Blue,yes", "Blue/1.png,Blue,no", "Blue/2.png,Blue,", "Blue/3.png,Blue,YES")
    collection.publish(where="Public=yes")
    assert visible() == [0, 3]
    collection.relabel(photos / "Blue/1.png", to="Green")
    sheet("Blue/0.png,Blue,", "Blue/1.png,Blue,yes", "Blue/4.png,Blue,yes")
    assert visible() == [1, 4]
    collection.undo()
    assert visible() == [0, 3]


def test_a_cell_with_other_values_too_meets_no_rule(collection, sheet, visible):
    cells = ("yes", "no|yes", "yes | no", "no^^yes", "Yes|yes", "no; yes")
    sheet(*(f"Blue/{number}.png,Blue,{cell}" for number, cell in enumerate(cells)))
    assert "other values too: 3 photos" in collection.publish(where="public=yes").notes[0]
    assert visible() == [0, 4]
    collection.publish(where="public=yes|no")
    assert visible() == [1, 2, 3]


def test_a_private_photo_stays_so_after_tags_and_removal(collection, photos, sheet, visible):
    sheet("Blue/0.png,Blue,yes", "Blue/1.png,Blue,no", "Blue/2.png,Blue,no")
    collection.publish(where="public=yes")
    tag(photos / "Blue/1.png", 5)
    collection.remove(photos / "Blue/2.png")
    collection.add([photos, photos / "Blue/2.png"])
    assert visible() == [0]


def test_every_record_of_a_picture_must_match(collection, photos, sheet, visible):
    for number in (1, 2):
        tag(shutil.copy(photos / f"Blue/{number}.png", photos / f"copy{number}.png"), 1)
    yes = [f"Blue/{number}.png,Blue,yes" for number in range(6)]
    sheet("Blue/4.png,Blue,no", name="restrictions.csv")
    sheet("Blue/5.png,Blue,Wat Arun", "copy2.png,Blue,A", header="path,style,title", name="b.csv")
    sheet(*yes, "Blue/0.png,Blue,", "copy1.png,Blue,no", "Blue/3.png,X|Y,no")
    result = collection.publish(where="public=yes")
    assert visible() == [5] and "restrictions.csv" in "".join(result.notes)
    assert not sheet(*yes, "Blue/0.png,Blue,", "copy1.png,Blue,no", "Blue/3.png,X|Y,no").revision
    (photos / "restrictions.csv").unlink()  # Its drive may only be offline.
    sheet(*yes)
    assert visible() == [0, 1, 3, 5]
    collection.remove(photos / "Blue/4.png")
    collection.add(photos / "Blue/4.png")
    sheet(*yes)
    assert visible() == [0, 1, 3, 5]
    collection.publish(where="public=yes", forget=photos / "restrictions.csv")
    assert visible() == [0, 1, 3, 4, 5]


def test_a_row_withdraws_a_photo_whose_file_is_gone_or_replaced(collection, photos, sheet, visible):
    sheet(*(f"Blue/{number}.png,Blue,yes" for number in range(3)), "Blue/3.png,Blue,no")
    collection.publish(where="public=yes")
    (photos / "Blue/0.png").unlink()
    save_photo(photos / "Blue/1.png", "Blue", 50)
    sheet("Blue/0.png,Blue,no", "Blue/1.png,Blue,no", "Blue/2.png,Blue,yes")
    assert visible() == [2]
    sheet("Blue/0.png,Blue,no", "Blue/1.png,Blue,yes", "Blue/2.png,Blue,yes")
    assert len(seen_by_visitors(collection)) == 2 and file_hash(
        photos / "Blue/1.png"
    ) in seen_by_visitors(collection)
    earlier = file_hash(photos / "Blue/3.png")
    save_photo(photos / "Blue/3.png", "Blue", 51)
    sheet("Blue/3.png,Blue,yes")
    shown = seen_by_visitors(collection)
    assert file_hash(photos / "Blue/3.png") in shown and earlier not in shown


def test_a_rule_on_the_style_follows_a_rename(collection, visible):
    collection.publish(where="style=blue")
    collection.rename("Blue", "Azure")
    collection.rename("Green", "Blue")
    assert visible() == [0, 1, 2, 3, 4, 5]


def test_deleted_rows_or_columns_withdraw_however_many_they_are(collection, sheet, visible):
    rows = [f"Blue/{number}.png,Blue,yes" for number in range(6)]
    sheet(*rows[:5])
    collection.publish(where="public=yes")
    assert "1 photo" in sheet(*rows[:4]).notes[0] and visible() == [0, 1, 2, 3]
    assert "3 photos" in sheet(rows[0]).notes[0] and visible() == [0]
    sheet(*rows[4:])
    assert visible() == [4, 5]
    sheet(*rows)
    sheet(*rows, header="path,style,open")
    assert visible() == []
    sheet(rows[4] + ",yes", rows[5] + ",no", header="path,style,public,Public")
    assert visible() == [4]


def test_a_moved_archive_goes_on_with_its_catalogue(collection, photos, sheet, visible):
    sheet("Blue/0.png,Blue,yes", "Blue/1.png,Blue,no")
    collection.publish(where="public=yes")
    catalogue = photos.rename(photos.with_name("moved")) / "list.csv"
    collection.add(catalogue)
    catalogue.write_text("path,style,public\nBlue/0.png,Blue,no\nBlue/1.png,Blue,yes")
    collection.add(catalogue)
    assert visible() == [1]


def test_renumbered_files_follow_their_new_rows(collection, photos, sheet, visible):
    sheet("Blue/0.png,Blue,yes", "Blue/1.png,Blue,no")
    collection.publish(where="public=yes")
    for old, new in ((0, 9), (1, 0), (9, 1)):
        (photos / f"Blue/{old}.png").rename(photos / f"Blue/{new}.png")
    sheet("Blue/0.png,Blue,no", "Blue/1.png,Blue,yes")
    assert visible() == [0]


def test_each_sheet_of_a_workbook_has_its_own_records(collection, photos, visible):
    book = openpyxl.Workbook()
    for name, mark in (("Embargo", "no"), ("All", "yes")):
        sheet = book.create_sheet(name)
        sheet.append(["path", "style", "public"])
        sheet.append(["Blue/0.png", "Blue", mark])
    book.save(photos / "list.xlsx")
    for name in ("Embargo", "All"):
        collection.add(photos / "list.xlsx", catalogue=CatalogueOptions(sheet=name))
    assert collection.publish(where="public=yes").published == 0


def test_mistakes_publish_nothing(collection, sheet):
    sheet("Blue/0.png,Blue,yes")
    for options, message in (
        ({}, "one of --where"),
        ({"all": True, "where": "public=yes"}, "one of --where"),
        ({"all": True, "forget": "other.csv"}, "No photo has a record"),
        ({"where": "public="}, "blank never"),
        ({"where": "pubilc=yes"}, "Did you mean 'public'"),
        ({"where": "style=Blu"}, "Did you mean 'Blue'"),
        ({"all": True, "show": "title"}, "No photo has a column 'title'"),
    ):
        with pytest.raises(HeritageError, match=message):
            collection.publish(**options)
    assert not seen_by_visitors(collection)


def test_the_command_shows_counts_and_a_sample(collection, sheet):
    sheet("Blue/0.png,Blue,yes,Wat Arun", header="path,style,public,title")
    run = heritage("publish", "--where", "public=yes", "--show", "title", "-c", collection.location)
    assert "see 1 photo; 17 stay hidden" in run.stdout and "Wat Arun" in run.stdout
