"""Install the package without extras into a new environment, and use it outside the checkout.

Runs on any system: python .ci/plain.py
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

CHECKOUT = Path(__file__).resolve().parents[1]
LIMIT_MB = 800


def main(work: Path) -> None:
    environment = work / "environment"
    venv.create(environment, with_pip=True)
    programs = environment / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([programs / "python", "-m", "pip", "install", "-q", CHECKOUT], check=True)
    files = [path for path in environment.rglob("*") if path.is_file()]
    megabytes = sum(path.lstat().st_size for path in files) / 1e6
    print(f"The plain install takes {megabytes:.0f} MB.")
    assert megabytes < LIMIT_MB
    assert not list(environment.rglob("torch-*.dist-info"))

    os.environ["HERITAGE_CACHE"] = str(work / "cache")
    os.environ["HERITAGE_COLLECTION"] = str(work / "collection")

    def heritage(*arguments: object) -> object:
        command = [programs / "heritage", *map(str, arguments), "--json"]
        return json.loads(subprocess.check_output(command, cwd=work))

    [answer] = heritage("demo", "--out", work / "demo", "-c", work / "collection")["query"]
    photo = Path(answer["query"])
    assert answer["style"] == photo.parent.name
    [answer] = heritage("query", photo, "--crop", "0.2,0.1,0.6,0.5", "--sheet", work / "sheet.png")
    assert answer["matches"]
    assert "sha256" in json.dumps(heritage("query", "--text", "gilded stupa"))
    assert heritage("check")["ok"]
    assert heritage("experiment", "list")
    assert len(ask_web_app(programs / "heritage", "api/map")) == heritage("status")["photos"]
    print("The demo, searches by a detail and by words, and the web app work without torch.")


def ask_web_app(heritage: Path, path: str) -> list:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen([heritage, "serve", "--port", str(port)])
    try:
        while server.poll() is None:
            with socket.socket() as attempt:
                if not attempt.connect_ex(("127.0.0.1", port)):
                    direct = build_opener(ProxyHandler({}))
                    return json.load(direct.open(f"http://127.0.0.1:{port}/{path}"))
            time.sleep(0.2)
        sys.exit("The web app did not start.")
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(Path(scratch))
