"""Every view has an address, and photos and styles are corrected where they are shown."""

import re
import threading
import time
from types import SimpleNamespace

from playwright.sync_api import expect

from heritage_retrieval.evaluation import evaluate
from heritage_retrieval.files import file_hash
from heritage_retrieval.names import percent_number
from heritage_retrieval.web import jobs
from tests.samples import save_photo
from tests.web.driving import check_access, choose, press


def test_an_address_restores_a_search(page, colleague, serve, catalogued, photos):
    page.goto(f"{serve(catalogued)}#/search/{file_hash(photos / 'Blue/1.png')}")
    tiles = page.locator("button.tile")
    page.get_by_role("combobox", name="Style").select_option("Green")
    press(page, "Select a detail")
    page.keyboard.press("Enter")
    expect(tiles.locator(".box")).to_have_count(6)
    tiles.first.click()
    expect(page.get_by_role("button", name="Why this match?")).to_be_visible()

    colleague.goto(page.url)
    press(colleague, "Why this match?")
    expect(colleague.locator("dialog h2")).to_have_text(page.locator("dialog h2").inner_text())
    shade = "rgba(12, 10, 8, 0.85) 0px 0px 0px 1200px"
    expect(colleague.locator("dialog .searched .box")).to_have_css("box-shadow", shade)
    colleague.keyboard.press("Escape")
    expect(colleague.locator("button.tile .box")).to_have_count(6)
    expect(colleague).not_to_have_url(re.compile("photo="))

    for gone in ("dialog", "button.tile .box"):
        page.go_back()
        expect(page.locator(gone)).to_have_count(0)
        expect(tiles).to_have_count(6)
    page.go_back()
    expect(tiles).to_have_count(18)
    tiles.first.click()
    expect(page).to_have_url(re.compile(r"search/(\w+)\?photo=\1"))  # The query itself.
    page.get_by_role("link", name="Search from this photo").click()
    expect(page.locator("dialog")).to_have_count(0)


def test_an_upload_survives_back_and_its_filter_shows_on_a_phone(page, serve, collection, probes):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(serve(collection))
    choose(page, probes / "Blue/100.png")
    verdict = page.locator(".verdict h2")
    page.get_by_text("Filters").click()
    page.get_by_role("combobox", name="Style").select_option("Amber")
    choose(page, probes / "Green/100.png")
    expect(verdict).to_have_text("Green")
    expect(page.get_by_text("Filters: Amber")).to_be_visible()
    page.go_back()
    expect(verdict).to_have_text("Blue")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Choose it again")


def test_a_cut_off_address_gets_plain_words(page, serve, collection):
    address = serve(collection)
    for view in ("search/3fa9", "browse/%E0%B8", "browse/Blue?photo=3fa9"):
        page.goto(f"{address}#/{view}")
        page.reload()
        expect(page.get_by_text("cut off")).to_be_visible()
    page.goto(f"{address}api/previews/3fa9")
    expect(page.locator("main p")).to_contain_text("cut off")


def test_a_selection_is_changed_in_one_step(page, serve, collection):
    page.goto(serve(collection) + "#/browse/Blue")
    tiles, boxes = page.locator("button.tile"), page.get_by_role("checkbox")
    boxes.nth(1).click()
    tiles.nth(3).click(modifiers=["Shift"])
    expect(page.get_by_text("3 photos selected")).to_be_visible()
    check_access(page)
    page.get_by_label("Change the style to").fill("green")
    page.keyboard.press("Enter")
    expect(tiles).to_have_count(3)
    assert collection.history()[-1].summary == "Relabelled 3 photos as 'Green'"
    page.get_by_role("button", name="Undo").dblclick()
    expect(tiles).to_have_count(6)

    boxes.first.click()
    page.get_by_role("button", name="Remove").dblclick()
    expect(tiles).to_have_count(5)
    press(page, "Select all 5 shown")
    press(page, "Clear the style")
    expect(page.get_by_text("No photos here")).to_be_visible()
    assert (collection.status().photos, collection.status().unlabelled) == (17, 5)


def test_a_photos_dialog_has_its_whole_record_and_corrects_it(page, serve, collection, photos):
    (photos / "list.csv").write_text("path,style,Photographer,Donor\nBlue/0.png,Blue,Mali,Mali")
    collection.add(photos / "list.csv")
    page.goto(f"{serve(collection)}#/browse/Blue?photo={file_hash(photos / 'Blue/0.png')}")
    dialog = page.locator("dialog")
    expect(dialog.get_by_text("Mali")).to_have_count(2)
    expect(dialog.get_by_text("Donor")).to_be_visible()
    dialog.get_by_label("Change the style to").fill("Amber")
    page.keyboard.press("Enter")
    expect(dialog.locator("dd").first).to_have_text("Amber")
    expect(page.locator("button.tile")).to_have_count(5)
    dialog.get_by_role("button", name="Remove").click()
    expect(dialog.get_by_text("This photo is not in the collection")).to_be_visible()
    dialog.get_by_role("button", name="Undo").click()
    expect(dialog.get_by_text("Donor")).to_be_visible()


def test_a_photo_leads_to_its_site_and_a_filter_limits_a_selection(page, serve, collection, photos):
    views = [photos / "Blue/0.png", photos / "Blue/4.png", photos / "Green/1.png"]
    collection.set_site(views, "Wat Arun")
    page.goto(f"{serve(collection)}#/browse/Blue")
    tiles = page.locator("button.tile")
    expect(tiles.locator("bdi.quiet")).to_have_text([re.compile("png")] * 4 + ["Wat Arun"] * 2)
    tiles.last.click()
    page.get_by_role("link", name="All photos of this site").click()
    page.reload()
    press(page, "Select all 3 shown")
    press(page, "Clear the style")
    expect(page.get_by_text("Took the style off 3 photos")).to_be_visible()
    page.get_by_role("button", name="site: Wat Arun").click()
    expect(tiles).to_have_count(18)


def test_styles_are_renamed_merged_and_deleted(page, serve, collection):
    page.goto(serve(collection) + "#/browse/Blue")
    page.get_by_text("Rename, merge").click()
    page.get_by_label("New name").fill("Navy")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Navy")).to_be_visible()
    page.get_by_text("Rename, merge").click()
    page.get_by_label("Merge into").select_option("Green")
    press(page, "Merge")
    press(page, "Merge the styles")
    expect(page.locator("button.tile")).to_have_count(12)
    page.get_by_text("Rename, merge").click()
    press(page, "Delete the style")
    press(page, "Keep the photos")
    expect(page.get_by_role("link", name="12 photos without a style")).to_be_visible()
    assert collection.status().styles == {"Amber": 6}


def test_a_long_list_grows_and_keeps_its_selection(page, serve, collection, tmp_path):
    for seed in range(200, 265):
        save_photo(tmp_path / "many" / f"{seed}.png", "Blue", seed)
    collection.extend("Blue", tmp_path / "many")
    page.goto(serve(collection) + "#/browse/Blue")
    press(page, "Select all 60 shown")
    press(page, "Show more")
    expect(page.locator("button.tile")).to_have_count(71)
    expect(page.get_by_text("60 photos selected")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Select all 71", exact=True).click()
    press(page, "Clear the style")
    expect(page.get_by_text("Took the style off 71 photos")).to_be_visible()


OVERLAPS = """(cells) => cells.map((cell) => cell.getBoundingClientRect()).filter((a, at, all) =>
  all.slice(0, at).some((b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1)).length"""


def test_long_names_and_twenty_styles_are_readable_on_a_phone(page, serve, collection, tmp_path):
    for seed in range(34):
        save_photo(tmp_path / f"more/Provincial school {seed // 2}/{seed}.png", "Red", 200 + seed)
    collection.add(tmp_path / "more")
    name = "Rattanakosin revival with Khmer prang and Chinese porcelain mosaic"
    collection.rename("Blue", name)
    page.set_viewport_size({"width": 360, "height": 740})
    address = serve(collection)
    for view, part in (("browse", ".tile"), ("report", ".matrix")):
        page.goto(f"{address}#/{view}")
        shown = page.locator(part).get_by_text(name)
        assert shown.evaluate("e => e.scrollWidth <= e.clientWidth && e.clientWidth < 180")
        check_access(page)
    expect(page.locator(".matrix tbody tr")).to_have_count(20)
    assert page.locator(".matrix :is(bdi, b, abbr, a)").evaluate_all(OVERLAPS) == 0


def test_a_visitor_can_look_but_not_select(page, serve, collection, photos):
    collection.publish(where="style=Blue")
    page.goto(f"{serve(collection, read_only=True)}#/search/{file_hash(photos / 'Blue/0.png')}")
    expect(page.locator("button.tile")).to_have_count(6)
    page.locator("button.tile").last.click(modifiers=["Shift"])
    expect(page.locator("dialog dt")).to_have_text(["Style"])
    expect(page.locator("input[type=checkbox], .editing")).to_have_count(0)


def test_shares_are_rounded_as_in_the_terminal(page, serve, collection):
    shares = [part / whole for whole in (16, 80, 400) for part in range(whole + 1)]
    page.goto(serve(collection))
    rounding = "async () => (await import('./static/dom.js')).percent"
    shown = page.evaluate_handle(rounding).evaluate("(f, all) => all.map((s) => f(s, 1))", shares)
    assert shown == [f"{percent_number(share)}%" for share in shares] and shown[13] == "81.3%"


def test_the_report_shows_what_it_has_while_it_scores(page, serve, collection, photos, monkeypatch):
    go_on, score = threading.Semaphore(0), evaluate.evaluate_own_photos
    monkeypatch.setattr(
        evaluate, "evaluate_own_photos", lambda *a: go_on.acquire(timeout=60) and score(*a)
    )
    page.goto(serve(collection) + "#/report")
    expect(page.locator(".shelves li")).to_have_count(3)
    go_on.release()
    expect(page.locator(".matrix tbody tr")).to_have_count(3)
    collection.register("Red", photos / "Red")
    page.reload()
    expect(page.get_by_text("from before the latest changes")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator(".matrix tbody tr")).to_have_count(3)
    go_on.release()
    expect(page.locator(".matrix tbody tr")).to_have_count(4)
    expect(page.get_by_text("from before the latest changes")).to_have_count(0)


def test_a_long_job_says_how_long_is_left(page, serve, collection, monkeypatch):
    go_on, score = threading.Event(), evaluate.evaluate_own_photos

    def slowly(*arguments):
        jobs.report_progress("Reading photos", 0, 3000)
        jobs.report_progress("Reading photos", 1000, 3000)
        monkeypatch.setattr(jobs, "time", time)
        return go_on.wait(60) and score(*arguments)

    address = serve(collection)
    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=iter([0, 60]).__next__))
    monkeypatch.setattr(evaluate, "evaluate_own_photos", slowly)
    page.goto(address + "#/report")
    expect(page.get_by_text("About 2 minutes left")).to_be_visible()
    go_on.set()
    expect(page.locator(".matrix tbody tr")).to_have_count(3)
