"""The first page takes what a curator has, and shows how it will be read before it starts."""

import base64
import os
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect

from heritage_retrieval import Collection
from heritage_retrieval.encoders import presets
from heritage_retrieval.files import file_hash
from tests.remote.servers import Site, collection3, manifest3
from tests.web.driving import check_access, choose, finished, press, upload

CATALOGUE = """file,Kind,Group,site,public
Blue/0.png,Bell,A,Wat Arun,yes
Blue/1.png,Bell,A,Wat Arun,yes
D:\\scans\\Green\\0.png,Prang,B,Wat Pho,no
Green/lost.png,Prang,B,,yes
"""


@pytest.fixture
def new(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setitem(presets.PRESETS, presets.DEFAULT, presets.Backbone(tiny_encoder))
    return Collection(tmp_path / "new")


def sent(text):
    return [{"name": "photos/list.csv", "content": base64.b64encode(text.encode()).decode()}]


def test_a_catalogue_is_previewed_and_then_added_with_its_photos(page, serve, new, photos):
    (photos / "list.csv").write_text(CATALOGUE)
    page.goto(serve(new))
    page.locator("input[webkitdirectory]").set_input_files(photos)
    expect(page.get_by_role("alert")).to_contain_text("not clear which column holds the styles")
    page.get_by_label("Column of styles").select_option("Kind")
    expect(page.locator(".reading tbody tr")).to_have_text(["Bell2new", "Prang1new"])
    expect(page.locator(".reading")).to_contain_text("They show 2 monuments")
    page.get_by_text("22 files will be skipped").click()
    expect(page.get_by_text("row 5: it is not among the files that were chosen")).to_be_visible()
    check_access(page)
    assert not new.path.exists()

    press(page, "Add 3 photos")
    expect(page.get_by_text("3 photos added, 0 already there, 22 skipped")).to_be_visible()
    page.reload()
    expect(page.get_by_text("3 photos added, 0 already there, 22 skipped")).to_be_visible()
    assert len(list(new.path.glob("originals/*/*.png"))) == 3
    [match] = new.query(photos / "Green/0.png", 1)[0].matches
    assert (match.style, match.fields["site"], match.available) == ("Prang", "Wat Pho", True)


def test_camera_cards_are_dropped_and_name_no_style(page, serve, new, probes, tmp_path):
    for card, style in (("Wat A", "Blue"), ("Wat B", "Green")):
        shutil.copytree(probes / style, tmp_path / card / "DCIM/100CANON")
    (tmp_path / "Wat A/DCIM/100CANON/MVI_1.MOV").write_text("a film")
    page.goto(serve(new))
    page.locator(".dropzone").wait_for()
    # Only the browser's own drag, and no script, can hand a page real folders.
    session = page.context.new_cdp_session(page)
    files = [str(tmp_path / card) for card in ("Wat A", "Wat B")]
    data = {"items": [], "files": files, "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 300, "data": data})
    expect(page.locator(".reading tbody tr")).to_have_text(["Without a style4"])
    page.get_by_label("The subfolders name").select_option("Monuments")
    press(page, "Add with no style")
    expect(page.get_by_text("4 photos added, 0 already there, 1 skipped")).to_be_visible()
    assert [(site.name, site.photos) for site in new.sites()] == [("Wat A", 2), ("Wat B", 2)]


def test_folders_mean_what_they_do_on_disk(page, serve, collection, photos, probes, tmp_path):
    collection.relabel(styles=["Green"], to="Blue")
    names = ("Unsorted", "Red?", "Green", "Red/#recycle", "Red/Trip Previews.lrdata", "Red/unknown")
    for name, file in zip(names, sorted((photos / "Red").iterdir()), strict=True):
        (tmp_path / "sent" / name).mkdir(parents=True)
        shutil.copy(file, tmp_path / "sent" / name)
    page.goto(serve(collection) + "#/register")
    page.locator("input[webkitdirectory]").set_input_files(tmp_path / "sent")
    rows = page.locator(".reading tbody tr")
    expect(rows).to_have_text(["Blue1known", "Red1new", "Without a style2"])
    expect(page.locator(".reading")).not_to_contain_text("They show")
    press(page, "Add 4 photos")
    expect(page.get_by_text("4 photos added, 0 already there, 2 skipped")).to_be_visible()
    status = collection.status()
    assert (status.styles, status.unlabelled) == ({"Amber": 6, "Blue": 13, "Red": 1}, 2)


def test_scans_of_one_name_size_and_time_are_all_added(page, serve, collection, probes, tmp_path):
    page.goto(serve(collection) + "#/register")
    for style in ("Blue", "Green"):
        (scan := tmp_path / style / "0001.tif").parent.mkdir()
        Image.open(probes / style / "100.png").resize((64, 64)).save(scan)
        os.utime(scan, (1e9, 1e9))
        choose(page, scan)
    press(page, "Add with no style")
    expect(page.get_by_text("2 photos added")).to_be_visible()


def test_a_iiif_address_is_previewed_before_any_image_is_fetched(page, serve, new):
    def read(address):
        page.get_by_label("Address of a IIIF").fill(address)
        page.keyboard.press("Enter")

    with Site() as site:
        records = [{"Style": style, "Kind": "Stupa"} for style in ("Lanna", "Prang", "Lanna")]
        manifests = [
            site.put(f"/m{seed}", manifest3("A stupa", [site.photo(seed)], record))
            for seed, record in enumerate(records)
        ]
        page.goto(serve(new))
        page.get_by_role("link", name="From a IIIF address").click()
        read(site.put("/page", b"<html>"))
        expect(page.get_by_role("alert")).to_contain_text("cannot be read: it is a web page")
        read(site.put("/top", collection3("Waiting -- <b>", [*manifests, f"{site.url}/gone"])))
        rows = page.locator(".reading tbody tr")
        expect(rows).to_have_text(["Lanna2new", "Prang1new"])
        expect(page.locator(".reading")).to_contain_text("Waiting -- <b> · 3 photos")
        check_access(page)
        page.get_by_label("Field of styles").select_option("Kind")
        expect(rows).to_have_text(["Stupa3new"])
        assert site.paths(".jpg") == [] and not new.path.exists()
        press(page, "Add 3 photos")
        expect(page.get_by_text("3 photos added, 0 already there, 1 skipped")).to_be_visible()
    assert new.status().styles == {"Stupa": 3}
    page.goto(page.url.replace("register/address", "browse/Stupa"))
    page.locator("button.tile").first.click()
    expect(page.locator("dialog dd").last).to_have_text("Fetched from the web")


def test_an_address_is_never_a_path_of_the_server(connect, collection, photos):
    client = connect(collection)
    for address in (str(photos / "Red"), f"commons:{photos}/list.csv"):
        for route in ("fetch", "outlines/address"):
            assert client.post(f"/api/{route}", json={"address": address}).status_code == 400
    assert client.get("/api/jobs").json() == []


def test_an_upload_goes_on_after_a_reload_and_when_the_network_is_back(
    page, serve, collection, photos
):
    files, tries = sorted((photos / "Red").iterdir()), []

    def answer(route):
        """The third is left hanging, and the fifth fails."""
        tries.append(route)
        if len(tries) != 3:
            route.abort() if len(tries) == 5 else route.continue_()

    page.route("**/api/uploads", answer)

    page.goto(serve(collection) + "#/register")
    choose(page, files)
    press(page, "Add with no style")
    expect(page.locator(".outcome")).to_contain_text("2 of 6")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("interrupted after 2 files")
    choose(page, files)
    press(page, "Add with no style")
    expect(page.get_by_role("alert")).to_contain_text("stopped at 3.png")
    for offline in (True, False):
        page.context.set_offline(offline)
    expect(page.get_by_text("6 photos added")).to_be_visible()
    assert len(tries) == 8


def test_a_sent_catalogue_reaches_no_file_of_the_server(connect, collection, photos, probes):
    rows = [probes / "Red/100.png", "../../outside.png", photos / "Red/0.png"]
    catalogues = sent("path,style\n" + "".join(f"{row},Red\n" for row in rows))
    asked = {"catalogues": catalogues, "names": ["photos/Red/0.png", "../../outside.png", "a\0"]}
    found = connect(collection).post("/api/outlines/catalogue", json=asked).json()
    assert (found["used"], found["styles"]) == (["photos/Red/0.png"], {"Red": 1})
    assert len(found["skipped"]) == 2 and probes.name not in str(found)


def test_a_name_too_long_for_the_server_is_no_error(connect, collection):
    name = "เจดีย์" * 30 + ".png"
    asked = {"catalogues": sent(f"path,style\n{name},Red\n"), "names": [name]}
    found = connect(collection).post("/api/outlines/catalogue", json=asked).json()
    assert len(found["skipped"]) == 1


@pytest.mark.both_backends
def test_a_catalogue_sent_again_withdraws_a_photo(connect, collection, photos):
    client = connect(collection)
    [key] = upload(client, [photos / "Red/0.png"])
    for cell, published in (("yes", 1), ("no", 0), ("yes", 1)):
        catalogues = sent(f"path,style,public\nRed/0.png,Red,{cell}")
        body = {"uploads": [{"key": key, "name": "photos/Red/0.png"}], "catalogues": catalogues}
        assert finished(client, client.post("/api/add", json=body))["error"] is None
        assert collection.publish(where="public=yes").published == published


def test_catalogues_of_one_name_are_told_apart_by_their_photos(connect, collection, photos):
    client = connect(collection)
    keys = upload(client, sorted((photos / "Red").iterdir()))

    def send(cells, chosen):
        """Each batch numbers its files from 0."""
        rows = "".join(f"{number}.png,Red,{cell}\n" for number, cell in enumerate(cells.split()))
        uploads = [{"key": keys[key], "name": f"photos/{n}.png"} for n, key in chosen.items()]
        body = {"uploads": uploads, "catalogues": sent(f"path,style,public\n{rows}")}
        notes = finished(client, client.post("/api/add", json=body))["result"]["notes"]
        return collection.publish(where="public=yes").published, "An earlier" in "".join(notes)

    assert send("yes yes no", {0: 0, 1: 1, 2: 2}) == (2, False)
    assert send("yes yes yes", {0: 3, 1: 4, 2: 2}) == (4, True)  # The first one's "no" stands.
    assert send("yes", {0: 3}) == (3, False)
    assert send("no no no yes", {3: 5}) == (2, False)


def test_an_upload_shows_the_folder_that_it_came_from(page, serve, collection, probes):
    page.goto((address := serve(collection)) + "#/register")
    page.locator("input[webkitdirectory]").set_input_files(probes / "Blue")
    page.locator(".reading button.primary").click()
    expect(page.get_by_text("2 photos added")).to_be_visible()
    page.goto(f"{address}#/browse?photo={file_hash(probes / 'Blue/100.png')}")
    expect(page.locator("dialog .record")).to_contain_text("100.pngFolderBlueHow it cameUploaded")


def test_the_raw_half_of_a_shot_is_left_out(connect, collection, photos, tmp_path):
    client, taken = connect(collection), b"2019:03:04 10:11:12"
    (jpeg := tmp_path / "a.jpg").write_bytes((photos / "Red/0.png").read_bytes() + taken)
    (raw := tmp_path / "a.nef").write_bytes(b"II*\0" + taken)
    names, keys = ("card/a.jpg", "card/a.nef"), upload(client, [jpeg, raw])
    uploads = [{"key": key, "name": name} for key, name in zip(keys, names, strict=True)]
    result = finished(client, client.post("/api/add", json={"uploads": uploads}))["result"]
    reason = "the RAW file of a.jpg, which is used instead"
    assert (result["added"], result["skipped"]) == (1, [{"path": "card/a.nef", "reason": reason}])
