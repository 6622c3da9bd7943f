"""Downloads, from a stand-in for the hub on this machine."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.samples import zero_the_middle

COMMIT = "c" * 40
FILES = {
    "config.json": b"{}",
    "preprocessor_config.json": b"{ }",
    "model.safetensors": b"weights" * 100,
}
SHA256 = hashlib.sha256(FILES["model.safetensors"]).hexdigest()
FETCH = f"""
import sys
from heritage_retrieval.encoders import hub
hub.PINS["maker/pinned"] = hub.Pin("{COMMIT}", "{SHA256}")
try:
    print(hub.model_folder(sys.argv[1]))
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
        return self.reply(200, content.upper() if fault == "altered" else content, headers)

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
        server.fault, server.asked = None, []
        server.address = f"http://127.0.0.1:{server.server_port}"
        kept = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        settings = {"HF_ENDPOINT": server.address, "HF_HOME": str(tmp_path), "NO_PROXY": "*"}

        def fetch(name="maker/pinned"):
            command = [sys.executable, "-c", FETCH, name]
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


@pytest.mark.parametrize("name", ["maker/mistyped", "maker/no spaces"])
def test_a_wrong_name_is_not_blamed_on_the_network(hub, name):
    assert "Check its name" in hub.fetch(name)
