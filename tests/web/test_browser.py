import re
import threading

import pytest
from PIL import Image
from playwright.sync_api import expect

from heritage_retrieval import Collection
from heritage_retrieval.changes import adding
from heritage_retrieval.encoders import presets
from tests.web.driving import answer, check_access, choose, press, ready

HAND_OVER = """([type, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], "photo.png"));
  dispatchEvent(type === "drop"
    ? new DragEvent(type, { dataTransfer: data })
    : new ClipboardEvent(type, { clipboardData: data }));
}"""


def test_search_filter_compare_and_search_again(page, serve, catalogued, probes, tmp_path):
    page.goto(serve(catalogued))
    expect(page.locator(".shelves li")).to_have_count(3)
    check_access(page)
    verdict, tiles = page.locator(".verdict h2"), page.locator("button.tile")
    Image.new("RGB", (64, 64), "white").save(blank := tmp_path / "blank.png")
    for event, photo, style in (
        ("drop", probes / "Green/100.png", "Green"),
        ("paste", blank, "Unknown"),
    ):
        page.evaluate(HAND_OVER, [event, list(photo.read_bytes())])
        expect(verdict).to_have_text(style)
    choose(page, {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"words"})
    expect(page.get_by_role("alert").first).to_contain_text("not a photo")
    choose(page, probes / "Blue/100.png")
    expect(verdict).to_have_text("Blue")
    expect(tiles).to_have_count(18)
    check_access(page)

    page.get_by_role("combobox", name="Style").select_option("Blue")
    expect(tiles).to_have_count(6)
    page.get_by_label("Column").select_option("era")
    page.get_by_label("Value").fill("Ayutthaya")
    page.keyboard.press("Enter")
    expect(tiles).to_have_text([re.compile(re.escape("<img src=x onerror=alert(1)>"))])
    tiles.click()
    press(page, "Why this match?")
    expect(page.locator("dialog canvas:visible")).to_have_count(2)
    check_access(page)
    page.get_by_role("link", name="Search from this photo").click()
    expect(tiles.locator(".score")).to_have_text("1.00")
    page.get_by_role("button", name="era: Ayutthaya").click()
    expect(tiles).to_have_count(6)


def test_a_box_finds_what_is_in_it(page, serve, collection, probes, tmp_path):
    photo = Image.open(probes / "Blue/100.png").resize((400, 300))
    photo.paste(Image.open(probes / "Green/100.png").resize((120, 120)), (0, 0))
    photo.save(tmp_path / "mixed.png")
    page.goto(serve(collection))
    choose(page, tmp_path / "mixed.png")
    first = page.locator("button.tile .style").first
    expect(first).to_have_text("Blue")
    page.locator(".drawable[style]").wait_for()
    frame = page.locator(".drawable").bounding_box()
    page.mouse.move(frame["x"] + 3, frame["y"] + 3)
    page.mouse.down()
    page.mouse.move(frame["x"] + 0.28 * frame["width"], frame["y"] + 0.35 * frame["height"])
    page.mouse.up()
    expect(first).to_have_text("Green")
    expect(page.locator("button.tile .box")).to_have_count(18)
    check_access(page)

    press(page, "Whole photo")
    expect(first).to_have_text("Blue")
    for key in ("Enter", *["ArrowLeft", "ArrowUp"] * 14, "Shift+ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(first).to_have_text("Green")


def test_registering_outlives_its_tab_and_can_be_undone(
    page, serve, collection, photos, monkeypatch
):
    tab_closed, register = threading.Event(), adding.register
    monkeypatch.setattr(adding, "register", lambda *given: tab_closed.wait(60) and register(*given))
    address, tab = serve(collection) + "#/register", page.context.new_page()
    (photos / "Red/notes.txt").write_text("no photo")
    tab.goto(address)
    tab.get_by_label("Name of the style").fill("<b>เจดีย์</b>")
    choose(tab, sorted((photos / "Red").iterdir()))
    press(tab, "Register the style")
    expect(tab.get_by_role("heading", name="Registering <b>เจดีย์</b>")).to_be_visible()
    expect(tab.get_by_role("progressbar")).to_be_visible()
    tab.close()
    tab_closed.set()

    while collection.status().revision == 1:
        page.wait_for_timeout(50)
    page.goto(address.replace("register", "history"))
    page.get_by_text("Receipt").first.click()
    expect(page.get_by_role("heading", name="Learned <b>เจดีย์</b>")).to_be_visible()
    expect(page.get_by_role("row", name="Amber")).to_contain_text("100.0% → 100.0%")
    assert collection.status().styles["<b>เจดีย์</b>"] == 6
    check_access(page)
    press(page, "Undo")
    expect(page.get_by_text("Undid: Registered")).to_be_visible()
    assert collection.status().photos == 18


def test_an_empty_collection_offers_to_start(
    page, serve, archive, tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.setitem(presets.PRESETS, presets.DEFAULT, presets.Backbone(tiny_encoder))
    collection = Collection(tmp_path / "new")
    page.goto(serve(collection))
    expect(page.get_by_role("heading", name="Start a collection")).to_be_visible()
    page.get_by_label("Name of the style").fill("Red")
    choose(page, sorted((archive / "Red").iterdir()))
    press(page, "Register the style")
    page.get_by_role("link", name="Go to search").click()
    expect(page.locator(".shelves li")).to_have_text(["Red6 photos"])


def test_review_by_keyboard(page, serve, collection, photos, probes, tmp_path):
    Image.open(photos / "Amber/0.png").save(tmp_path / "copy.jpg", quality=98, subsampling=0)
    collection.extend("Amber", tmp_path / "copy.jpg")
    collection.add(probes / "Blue/100.png")
    collection.relabel(photos / "Green/0.png", to="Blue")
    page.goto(serve(collection) + "#/review")
    expect(page.get_by_role("heading", name="Looks like Green")).to_be_visible()
    check_access(page)
    answer(page, "a", "Relabelled 1 photo as 'Green'")
    assert collection.status().styles["Green"] == 6
    answer(page, "z", "Undone")
    assert collection.status().styles["Green"] == 5
    answer(page, "k", "Kept things as they are")
    doubts = page.get_by_role("button", name="Doubtful labels")
    left = doubts.inner_text()
    page.reload()
    expect(doubts).to_have_text(left)

    page.get_by_role("button", name="Without a style (1)").press("Enter")
    ready(page)
    page.keyboard.type("sNavy")
    answer(page, "Enter", "the new style 'Navy'")
    page.get_by_role("button", name="Near copies").press("Enter")
    answer(page, "1", "Removed 1 photo")
    assert collection.status().styles == {"Amber": 6, "Blue": 7, "Green": 5, "Navy": 1}


def test_browsing_on_a_phone(page, serve, collection, photos):
    collection.relabel(photos / "Green/0.png", to="Blue")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(serve(collection) + "#/browse")

    def visit(name, ready):
        page.get_by_role("link", name=name).click()
        expect(page.locator(ready).first).to_be_visible()
        check_access(page)

    visit("Blue", "button.tile")
    expect(page.locator("button.tile")).to_have_count(7)
    visit("Map", ".pin")
    visit("Report", ".matrix")
    cell = page.get_by_role("link", name="of Blue named as Green")
    count = int(cell.inner_text())
    cell.click()
    expect(page.locator(".tile .style")).to_have_text(["Blue"] * count)
    visit("History", ".history")
    press(page, "Undo")
    expect(page.get_by_text("(undone)")).to_be_visible()


@pytest.mark.parametrize("read_only", [False, True])
def test_words_ask_before_any_download(page, serve, collection, read_only):
    collection.publish(all=True)
    page.goto(serve(collection, read_only=read_only))
    expect(page.locator(".shelves li")).to_have_count(3)
    expect(page.get_by_role("navigation")).to_have_count(int(not read_only))
    if read_only:
        expect(page.get_by_role("searchbox")).to_have_count(0)
    else:
        page.get_by_role("searchbox").fill("gilded stupa")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Download and search")).to_be_visible()
