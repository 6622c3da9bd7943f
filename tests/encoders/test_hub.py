"""Downloads, from a stand-in for the hub on this machine."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import load_file, save

from heritage_retrieval.encoders.halves import cut_header
from tests.samples import zero_the_middle

COMMIT = "c" * 40
TENSORS = {
    f"{half}.{part}": np.random.default_rng(size).random(size, np.float32)
    for half, part, size in (("text", "a", 90_000), ("vision", "a", 30_000), ("vision", "b", 7))
}
FILES = {
    "config.json": b"{}",
    "preprocessor_config.json": b"{ }",
    "model.safetensors": save(TENSORS),
}
SHA256 = hashlib.sha256(FILES["model.safetensors"]).hexdigest()
HEADER = FILES["model.safetensors"][
    8 : 8 + int.from_bytes(FILES["model.safetensors"][:8], "little")
]
HALVES = {
    half: hashlib.sha256(start + FILES["model.safetensors"][span.start : span.stop]).hexdigest()
    for half in ("text", "vision")
    for start, span in [cut_header(HEADER, half)]
}
FETCH = f"""
import sys
from heritage_retrieval.encoders import halves, hub
hub.PINS["maker/pinned"] = hub.Pin("{COMMIT}", "{SHA256}", {HALVES})
try:
    print(halves.weights_of(*sys.argv[1:], lambda *told: print(*told, file=sys.stderr)))
except hub.ModelError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    """Has maker/pinned at one commit. `server.fault` says what the network does to it."""

    def do_GET(self):
        fault, name = self.server.fault, self.path.partition("?")[0].rpartition("/")[2]
        self.server.asked.append(self.path)
        if fault == "dropped":
            return None
        if fault == "forbidden" or self.path.startswith("/xet"):
            return self.reply(403, b"Blocked by policy")
        if "xet-read-token" in self.path:
            token = {"casUrl": f"{self.server.address}/xet", "accessToken": "t", "exp": 2**32}
            names = ("X-Xet-Cas-Url", "X-Xet-Access-Token", "X-Xet-Token-Expiration")
            headers = dict(zip(names, token.values(), strict=True))
            return self.reply(200, json.dumps(token).encode(), headers)
        if "maker/pinned" not in self.path or COMMIT not in self.path:
            return self.reply(404, b"", {"X-Error-Code": "RepoNotFound"})
        if "/revision/" in self.path:
            return self.reply(200, json.dumps({"id": "maker/pinned", "sha": COMMIT}).encode())
        if "/tree/" in self.path:
            tree = [{"type": "file", "path": n, "size": len(b), "oid": n} for n, b in FILES.items()]
            return self.reply(200, json.dumps(tree).encode())
        content = FILES[name]
        headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(content).hexdigest()}
        if name == "model.safetensors" and fault == "xet":
            route = f"{self.server.address}/api/models/maker/pinned/xet-read-token/{COMMIT}"
            headers |= {"X-Xet-Hash": "a" * 64, "X-Xet-Refresh-Route": route}
        if name != "model.safetensors":
            return self.reply(200, content, headers)
        if fault == "altered":
            content = content[:-4] + b"else"
        if "Range" not in self.headers or fault == "no ranges":
            return self.reply(200, content, headers)
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        part = content[first : last + 1]
        sent = part[:80_000] if fault == "cut" else part
        self.server.sent += len(sent)
        return self.reply(206, sent, {"Content-Length": len(part)})

    do_HEAD = do_POST = do_GET

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.fault, server.asked, server.sent = None, [], 0
        server.address = f"http://127.0.0.1:{server.server_port}"
        kept = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        settings = {"HF_ENDPOINT": server.address, "HF_HOME": str(tmp_path), "NO_PROXY": "*"}
        settings["HERITAGE_CACHE"] = str(tmp_path / "cache")

        def fetch(name="maker/pinned", half="whole"):
            command = [sys.executable, "-c", FETCH, name, half]
            return subprocess.check_output(command, env=kept | settings, text=True).strip()

        server.fetch = fetch
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_the_pinned_revision_is_fetched_once_and_again_if_damaged(hub, tmp_path):
    weights = tmp_path / hub.fetch() / "model.safetensors"
    hub.asked.clear()
    assert (hub.fetch(), hub.asked) == (str(weights.parent), [])
    zero_the_middle(weights)
    hub.fetch()
    assert weights.read_bytes() == FILES["model.safetensors"]


@pytest.mark.parametrize("fault", ["dropped", "forbidden", "xet", "altered"])
def test_a_blocked_download_blames_the_network_and_says_how_to_give_a_folder(hub, fault):
    hub.fault = fault
    message = hub.fetch()
    assert "the network" in message and "--encoder" in message and COMMIT in message
    assert any(path.startswith("/xet") for path in hub.asked) == (fault == "xet")


def holds_only(half, folder):
    found = load_file(f"{folder}/model.safetensors")
    wanted = [name for name in TENSORS if name.startswith(half)]
    return list(found) == wanted and all(np.array_equal(found[n], TENSORS[n]) for n in wanted)


def test_a_half_is_fetched_alone_once_and_again_if_damaged(hub, tmp_path):
    folder = hub.fetch(half="vision")
    assert holds_only("vision", folder) and hub.sent < 121_000
    hub.asked.clear()
    assert (hub.fetch(half="vision"), hub.asked) == (folder, [])
    zero_the_middle(tmp_path / folder / "model.safetensors")
    assert holds_only("vision", hub.fetch(half="vision"))
    assert holds_only("text", hub.fetch(half="text"))


def test_an_interrupted_half_goes_on_where_it_stopped(hub):
    hub.fault = "cut"
    assert "the network" in hub.fetch(half="vision")
    hub.fault, hub.sent = None, 0
    assert holds_only("vision", hub.fetch(half="vision")) and hub.sent < 60_000


def test_an_altered_half_is_refused_and_a_server_may_ignore_ranges(hub):
    hub.fault = "altered"
    assert "not what its publisher released" in hub.fetch(half="vision")
    hub.fault = "no ranges"
    assert holds_only("vision", hub.fetch(half="vision"))


def test_a_model_that_is_cached_whole_serves_for_its_halves(hub, tmp_path):
    whole = hub.fetch()
    hub.asked.clear()
    assert (hub.fetch(half="vision"), hub.asked) == (whole, [])
    weights = tmp_path / whole / "model.safetensors"
    weights.write_bytes(FILES["model.safetensors"][:-4] + b"else")
    assert hub.fetch(half="vision") == whole
    assert weights.read_bytes() == FILES["model.safetensors"]


@pytest.mark.parametrize("name", ["maker/mistyped", "maker/no spaces"])
def test_a_wrong_name_is_not_blamed_on_the_network(hub, name):
    assert "Check its name" in hub.fetch(name)
