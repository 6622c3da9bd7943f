"""From unlabelled photos to an accepted answer for each monument."""

import csv
import shutil
import threading

import pytest
from PIL import Image
from playwright.sync_api import expect

from heritage_retrieval.files import file_hash
from heritage_retrieval.web import proposing
from tests.samples import save_photo
from tests.search.test_words import siglip, worded  # noqa: F401
from tests.web.driving import check_access, finished, press


@pytest.fixture
def fieldwork(collection, probes, tmp_path):
    """Two monuments without a style, of two photos each."""
    for site, style in (("Wat A", "Blue"), ("Wat B", "Green")):
        shutil.copytree(probes / style, tmp_path / "trip" / site)
    collection.add(tmp_path / "trip", folders="site")
    return collection


def test_styles_are_described_and_suggested_photos_labelled(page, serve, worded, photos):  # noqa: F811
    worded.add(photos / "Red", folders="none")
    page.goto(serve(worded) + "#/survey/words")
    page.get_by_label("New style").fill("Lanna")
    page.get_by_label("What it looks like").fill("gilded stupa")
    press(page, "Describe it")
    press(page, "Download it")
    expect(page.get_by_label("Lanna")).to_have_value("gilded stupa")
    assert worded.status().words == {"Lanna": "gilded stupa"}
    worded.register("Lanna", words="stupa")  # A colleague's words are not overwritten unseen.
    page.get_by_label("Lanna").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("described differently")
    expect(page.get_by_label("Lanna")).to_have_value("stupa")
    page.get_by_label("Lanna").fill("gilded stupa")
    page.get_by_label("Lanna").press("Enter")
    expect(page.get_by_text("Described 'Lanna'")).to_be_visible()
    check_access(page)
    page.get_by_role("link", name="Styles").click()
    expect(page.locator(".shelves li")).to_have_text(["gilded stupaLanna0 photos"])

    page.get_by_role("link", name="Survey").click()
    tiles = page.locator(".grid > li")
    expect(tiles).to_have_count(6)
    first = worded.suggest(12)[0].photo
    expect(tiles.first.locator("img")).to_have_attribute("src", f"api/previews/{first.sha256}")
    check_access(page)
    tiles.first.get_by_placeholder("Style").fill("lanna")
    page.keyboard.press("Enter")
    expect(tiles).to_have_count(5)
    assert worded.status().styles == {"Lanna": 1}

    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill("gilded stupa")
    page.keyboard.press("Enter")
    page.get_by_role("combobox", name="Style").select_option("Lanna")
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("gilded stupa")
    expect(tiles).to_have_count(1)


def test_a_group_is_labelled_whole_or_without_a_stray(page, serve, collection, tmp_path):
    for shade in range(250, 256):
        Image.new("RGB", (64, 48), (shade, 255, 255)).save(tmp_path / f"{shade}.png")
    collection.extend(None, sorted(tmp_path.glob("*.png")))
    page.goto(serve(collection) + "#/survey/groups?more=1")
    page.get_by_label("Their style").fill("Red")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Relabelled 6 photos as the new style 'Red'")).to_be_visible()
    press(page, "Undo")
    page.get_by_role("link", name="6 photos").click()
    expect(page.get_by_text("6 photos selected")).to_be_visible()
    assert "more=1" in page.url
    page.get_by_role("checkbox").last.click()
    page.get_by_label("Change the style to").fill("Red")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Relabelled 5 photos")).to_be_visible()


@pytest.fixture
def carded(collection, tmp_path):
    """Three visits, of three photos each."""
    for day, style in enumerate(("Amber", "Blue", "Green"), 1):
        for second in range(3):
            exif = Image.Exif()
            exif.get_ifd(0x8769)[0x9003] = f"2019:03:0{day} 10:11:0{second}"
            photo = save_photo(tmp_path / "card" / f"{day}{second}.png", style, 300 + second)
            Image.open(photo).save(photo.with_suffix(".jpg"), exif=exif)
            photo.unlink()
    collection.add(tmp_path / "card")
    return collection


def test_proposed_sites_are_confirmed_or_rejected(page, serve, carded):
    page.goto(serve(carded) + "#/survey/sites")
    cards = page.locator(".cards > li", has_text="time of capture")
    expect(cards).to_have_count(3)
    check_access(page)
    cards.first.get_by_label("Its name").fill("Wat Arun")
    page.keyboard.press("Enter")
    expect(cards).to_have_count(2)
    cards.first.get_by_role("button", name="Not one monument").click()
    press(page, "Confirm 1 site")
    expect(page.get_by_text("No site to propose")).to_be_visible()
    assert [site.name for site in carded.sites()] == ["Unnamed 1", "Wat Arun"]


@pytest.fixture
def slowly(monkeypatch):
    """Early proposals come from the first five photos, and the others wait for this event."""
    go_on, propose = threading.Event(), proposing.propose_sites
    monkeypatch.setattr(proposing, "propose_sites", lambda *a: go_on.wait(60) and propose(*a))
    monkeypatch.setattr("heritage_retrieval.survey.proposals._FIRST_AMONG", 5)
    yield go_on
    go_on.set()


@pytest.fixture
def visited(carded):
    """Only the three visits have no site."""
    carded.remove(styles=["Amber", "Blue", "Green"])
    return carded


def test_early_proposals_stay_put_while_the_rest_are_found(page, serve, visited, slowly):
    page.goto(serve(visited) + "#/survey/sites")
    cards = page.locator(".cards > li")
    expect(cards.get_by_role("link")).to_have_text(["3 photos", "2 photos"])
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("button", name="Confirm all")).to_have_count(0)
    check_access(page)
    cards.first.get_by_label("Its name").fill("Wat Arun")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Gave 3 photos the site 'Wat Arun'")).to_be_visible()
    expect(cards.first.get_by_role("link")).to_have_text("2 photos")
    name = cards.first.get_by_label("Its name")
    name.fill("Wat P")
    place = name.bounding_box()

    slowly.set()
    expect(page.get_by_role("button", name="Confirm all 2 sites")).to_be_visible()
    expect(cards.get_by_role("link")).to_have_text(["2 photos", "2 photos"])
    assert name.bounding_box() == place
    page.keyboard.type("ho")
    cards.first.get_by_role("button", name="Show the whole proposal: 3 photos").click()
    expect(cards.get_by_role("link")).to_have_text(["3 photos", "2 photos"])
    page.keyboard.press("Enter")
    expect(page.get_by_text("Gave 3 photos the site 'Wat Pho'")).to_be_visible()
    cards.get_by_role("button", name="Confirm").click()  # A part is as good as when it was shown.
    expect(page.get_by_text("No site to propose")).to_be_visible()
    sizes = {site.name: site.photos for site in visited.sites()}
    assert sizes == {"Wat Arun": 3, "Wat Pho": 3, "Unnamed 1": 2}


def test_the_final_proposals_are_those_of_python(connect, visited, slowly):
    client = connect(visited)
    early = client.get("/api/survey/sites").json()
    job = client.post("/api/survey/jobs/sites")
    whole, part = early["keys"]
    assert client.post(f"/api/review/{whole}").is_success and not early["complete"]
    assert client.post("/api/survey/sites", json={"keys": [whole]}).status_code == 409
    slowly.set()
    finished(client, job)
    final = client.get("/api/survey/sites").json()
    assert final["keys"] == [one.key for one in visited.propose_sites()] and final["complete"]
    overlapping = client.post("/api/survey/sites", json={"keys": [part, *final["keys"]]})
    assert overlapping.status_code == 409 and part not in final["keys"]


def test_no_early_proposal_makes_a_second_site_of_a_recorded_one(connect, visited, probes):
    visited.add(probes / "Amber", folders="none")
    visited.set_site(probes / "Amber", "Wat Arun")
    early = connect(visited).get("/api/survey/sites").json()["sites"]
    final = {one.key: one.joins for one in visited.propose_sites()}
    assert "Wat Arun" in final.values()
    assert early and all(final[one["key"]] == one["joins"] for one in early)


def test_settling_a_proposal_does_not_propose_afresh(connect, carded, monkeypatch):
    client, runs, propose = connect(carded), [], proposing.propose_sites
    monkeypatch.setattr(proposing, "propose_sites", lambda *a: runs.append(a) or propose(*a))

    def listed():
        finished(client, client.post("/api/survey/jobs/sites"))
        return client.get("/api/survey/sites").json()["sites"]

    first, second, *rest = listed()
    client.post("/api/survey/sites", json={"keys": [first["key"]]})
    client.post(f"/api/review/{second['key']}")
    assert listed() == rest
    carded.undo()
    assert (listed(), len(runs)) == ([second, *rest], 1)
    carded.set_site(second["hashes"][0], "Wat Arun")
    assert second not in listed() and len(runs) == 2


def test_pages_of_monuments_hold_the_answers_of_classify(connect, fieldwork, probes):
    fieldwork.add(probes / "Amber", folders="none")
    client = connect(fieldwork)
    pages = [client.get(f"/api/survey/monuments?start={n}&count=1").json() for n in range(5)]
    shown = [one for page in pages for one in page["monuments"]]
    assert [len(one["hashes"]) for one in shown] == [2, 2, 1, 1] and pages[0]["total"] == 4
    answers = sorted((one.hashes, one.value) for one in fieldwork.classify())
    assert sorted((one["hashes"], one["value"]) for one in shown) == answers
    found = client.get(f"/api/survey/monuments?photo={shown[1]['hashes'][1]}").json()
    assert found["monuments"] == [shown[1]]


def test_monuments_are_answered_downloaded_and_accepted(page, serve, fieldwork):
    page.goto(serve(fieldwork) + "#/survey/monuments")
    card = page.locator(".cards > li", has_text="Wat A")
    expect(card.get_by_role("heading")).to_have_text("Blue")
    expect(card.locator(".evidence img")).to_have_count(5)
    check_access(page)
    with page.expect_download() as saving:
        press(page, "CSV")
    rows = csv.DictReader(saving.value.path().read_text("utf-8-sig").splitlines())
    assert {row["site"]: row["style"] for row in rows} == {"Wat A": "Blue", "Wat B": "Green"}

    press(page, "Accept Blue")
    expect(card).to_have_count(0)
    press(page, "Undo")
    page.get_by_label("From this probability").fill("40")
    press(page, "Accept 2 answers")
    expect(page.get_by_text("Accepted the model's style for 4 photos")).to_be_visible()
    page.get_by_role("link", name="Styles").click()
    page.get_by_role("link", name="Blue 8 photos, 2 of them labelled by the model").click()
    by_model = page.locator(".grid > li", has_text="Blue (by the model)")
    by_model.first.get_by_role("checkbox").click()
    page.get_by_label("Change the style to").fill("Blue")
    page.keyboard.press("Enter")
    expect(by_model).to_have_count(1)


@pytest.mark.both_backends
def test_answers_that_a_colleague_has_outdated_are_not_accepted(connect, fieldwork, probes):
    client = connect(fieldwork)
    assert finished(client, client.post("/api/survey/jobs/monuments"))["error"] is None
    seen = client.get("/api/survey/monuments?start=1").json()
    assert (seen["total"], len(seen["monuments"])) == (2, 1)
    fieldwork.relabel(probes / "Blue/100.png", to="Amber")
    assert client.post("/api/survey/monuments", json=seen).status_code == 409
    assert client.post("/api/survey/sites", json={"keys": ["0" * 32]}).status_code == 409
    asked = {"revision": seen["revision"] + 1, "photo": file_hash(probes / "Green/100.png")}
    assert client.post("/api/survey/monuments", json=asked).is_success
    assert fieldwork.status().by_model == {"Green": 2}
