"""Every message has its Thai, and none names a command, a folder of the server or a hash."""

import ast
import base64
import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import heritage_retrieval
from heritage_retrieval.web.wording import CATALOGUE, SLOT, Wording
from tests.web.driving import check_access, finished, upload

PACKAGE = Path(heritage_retrieval.__file__).parent
STATIC = PACKAGE / "web/static"
ENGLISH, THAI = Wording("en"), Wording("th")
FORBIDDEN = re.compile(r"heritage [a-z]|`| --[a-z]|/srv/|C:\\|[0-9a-f]{16}")
THAI_LETTER = re.compile("[ก-๙]")


@pytest.fixture(scope="module")
def texts():
    """Each string in the package, with None for what an f-string fills in."""
    found = []
    for file in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.JoinedStr):
                found.append(
                    [p.value if isinstance(p, ast.Constant) else None for p in node.values]
                )
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                found += [[node.value]] * (node not in docstrings)
    return found


def slots(text):
    return set(re.findall(r"\{(\w+)\}", text))


def test_the_pages_have_thai_for_every_message():
    code = "".join(file.read_text("utf-8") for file in STATIC.glob("*.js"))
    thai = json.loads((STATIC / "locales/th.json").read_text("utf-8"))
    assert set(re.findall(r'\b(?:t|pieces)\("([^"]*)"', code)) == thai.keys()
    for english, translated in thai.items():
        assert slots(english) == slots(translated) and not FORBIDDEN.search(english)


def test_each_entry_of_the_catalogue_is_reached_and_worded():
    examples = {"n": "12", "s": "s", "part": "the file is empty", "file": "/srv/photos/a/b.jpg"}
    for source, entry in yaml.safe_load(CATALOGUE.read_text("utf-8")).items():
        message = SLOT.sub(lambda slot: examples.get(slot[1], "Wat"), source)
        thai = entry["th"] if isinstance(entry, dict) else entry
        assert SLOT.split(thai)[0] in THAI.say(message) and THAI_LETTER.search(THAI.say(message))
        assert not FORBIDDEN.search(ENGLISH.say(message) + THAI.say(message)), source


def test_the_package_still_says_what_the_catalogue_expects(texts):
    """When this fails, a message was reworded: give its entry in messages.yaml the new key."""
    said = " ".join(re.findall(r"\w+", " ".join(p for parts in texts for p in parts if p)))
    for source in yaml.safe_load(CATALOGUE.read_text("utf-8")):
        runs = [re.findall(r"\w+", run) for run in re.sub(r"\{\w+\}", "\n", source).splitlines()]
        triples = [" ".join(run[at : at + 3]) for run in runs for at in range(len(run) - 2)]
        # The package joins some messages from several strings, and a joint spoils two triples.
        assert sum(triple not in said for triple in triples) <= max(4, len(triples) // 3), source
        assert all(word in said for run in runs for word in run), source


@pytest.mark.parametrize("place", ["/srv/photos/collection/a.npz", "C:\\srv\\photos\\a.npz"])
def test_no_message_of_the_package_keeps_a_command_or_a_folder(texts, place):
    commands = [parts for parts in texts if any("`heritage " in (part or "") for part in parts)]
    assert len(commands) > 30
    for parts in commands:
        assert not re.search("heritage [a-z]|`", ENGLISH.say("".join(p or "x" for p in parts)))
    unknown = f"The file {place} of {'3fa9' * 16} broke; use --repair. Use `it`; or wait."
    assert ENGLISH.say(unknown) == "The file a.npz of … broke."


@given(st.text("ab ก/-`.'{}0", min_size=1, max_size=20))
def test_a_styles_name_stays_as_it_is(name):
    summary = f"Undid: Relabelled 1,200 photos as '{name}'"
    assert ENGLISH.say(summary) == summary
    assert THAI.say(summary) == f"เลิกทำ: เปลี่ยนรูปแบบของ 1,200 ภาพเป็น '{name}'"
    names = f"St. Mary {name}, Lanna"
    assert ENGLISH.say(f"New styles: {names}.") == f"New styles: {names}."
    assert THAI.say(f"Already there: {names}.") == f"มีอยู่แล้ว: {names}"


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_a_catalogue_of_doubtful_encoding_is_refused_in_thai(connect, collection, encoding):
    content = base64.b64encode(b"path,style\na.png,Caf\xe8\n").decode()
    asked = {"catalogues": [{"name": "a.csv", "content": content}], "names": ["a.png"]}
    reply = connect(collection).post(
        "/api/outlines/catalogue",
        json=asked | {"encoding": encoding},
        headers={"Accept-Language": "th"},
    )
    assert "โปรดเลือกรหัสอักขระ" in reply.json()["problem"] and "text" not in reply.json()["problem"]


def test_replies_are_worded_for_their_reader(connect, collection, photos, tmp_path):
    client, keys = connect(collection), upload(connect(collection), [photos / "Blue/0.png"])
    (tmp_path / "loose/notes.txt").parent.mkdir()
    (tmp_path / "loose/notes.txt").write_text("words")
    collection.add([tmp_path / "loose", photos / "Red/0.png"])
    finished(client, client.post("/api/register", json={"style": "Blue", "uploads": keys}))
    finished(client, client.post("/api/add", json={"style": "Green", "uploads": keys}))
    for language in ("en-GB,en", "th-TH,th;q=0.9,en;q=0.8"):
        client.headers["Accept-Language"] = language
        first, second = client.get("/api/jobs").json()
        receipt, report = client.get("/api/history/2").json(), client.get("/api/report").json()
        messages = [
            *(first["error"], first["title"], second["result"]["skipped"][0]["reason"]),
            *(*receipt["notes"], receipt["skipped"][0]["reason"]),
            *(report["basis"], report["site_advice"], report["retrieval_basis"]),
            *(change["summary"] for change in client.get("/api/history").json()),
            client.post("/api/rename", json={"old": "Blue", "new": "Green"}).json()["detail"],
            client.post("/api/remove", json={"photos": ["3fa9" * 16]}).json()["detail"],
        ]
        assert receipt["skipped"][0]["path"] == "loose/notes.txt"
        for message in messages:
            assert bool(THAI_LETTER.search(message)) == language.startswith("th"), message
            assert not FORBIDDEN.search(message) and tmp_path.name not in message


def test_every_page_is_in_thai_on_a_phone(page, serve, collection, probes):
    collection.extend(None, probes / "Blue")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(address := serve(collection))
    page.get_by_role("button", name="ไทย").click()
    expect(page.locator("footer")).to_contain_text("model-translated")
    names = {*collection.status().styles, "Heritage", "retrieval", "English", "Recall", "png"}
    for view, ready in (
        *(("search", ".shelves"), ("browse/Blue", ".tile"), ("map", ".pin")),
        *(("register", ".dropzone"), ("survey", ".tile"), ("survey/monuments", ".cards")),
        *(("review", ".stage"), ("report", ".matrix"), ("publish", "h2"), ("history", ".strip")),
    ):
        page.goto(f"{address}#/{view}")
        page.locator(f"main {ready}").first.wait_for()
        latin = set(re.findall("[A-Za-z]{3,}", page.locator("main").inner_text()))
        assert latin <= names | {"mAP", "Excel", "CSV", "IIIF"}, view
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
    check_access(page)
