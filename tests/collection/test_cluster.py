"""`add` on a real Ray cluster, started on loopback as docs/reference/ray.md says."""

import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.files import file_hash
from heritage_retrieval.machine import cache_folder
from tests.samples import STYLES, answers, heritage, save_photo

RAY = (sys.executable, "-m", "ray.scripts.scripts")
SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": "for-the-tests",
}


def eventually(find, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


@pytest.fixture(scope="module")
def cluster(own_cache):
    """Yield the head's address and process. Any web request would arrive at `proxy` instead."""
    with (
        tempfile.TemporaryDirectory(prefix="r") as home,  # Paths of Unix sockets must be short.
        socket.create_server(("127.0.0.1", 0)) as proxy,
        pytest.MonkeyPatch.context() as patch,
    ):
        proxies = dict.fromkeys(
            ("http_proxy", "https_proxy"), f"http://127.0.0.1:{proxy.getsockname()[1]}"
        )
        for name, value in (SETTINGS | proxies | {"no_proxy": "127.0.0.1", "HOME": home}).items():
            patch.setenv(name, value)
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        with socket.create_server(("127.0.0.1", 0)) as spare:
            client_port = spare.getsockname()[1]
        options = (
            "start --head --node-ip-address 127.0.0.1 --port 0 --include-dashboard false "
            f"--ray-client-server-port {client_port} --dashboard-agent-listen-port 0 "
            "--num-cpus 2 --object-store-memory 100000000 --no-monitor --include-log-monitor false"
        )
        head = psutil.Popen([*RAY, *options.split(), "--temp-dir", home, "--block"])
        announced = Path(home, "ray_current_cluster")
        try:
            eventually(lambda: announced.exists() or head.poll() is not None)
            yield eventually(announced.read_text), head
            assert not select.select([proxy], [], [], 0)[0], "Ray made a web request"
        finally:
            started = [head, *head.children(recursive=True)]
            for process in started:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            head.wait()


def busy_workers(head):
    found = []
    for process in head.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "_read_files" in " ".join(process.cmdline()):
                found.append(process)
    return found


def test_a_killed_worker_loses_no_photo_and_answers_are_the_same(
    cluster, tiny_encoder, probes, tmp_path
):
    (address, head), photos = cluster, tmp_path / "photos"
    for style in STYLES:
        for seed in range(40):
            save_photo(photos / style / f"{seed}.png", style, seed)
    save_photo(photos / "Red" / "a copy.png", "Red", 0)
    save_photo(photos / "Red" / os.fsdecode(b"\xe9 \xe0\xb8\x81.png"), "Red", 99)
    (photos / "Blue" / "broken.jpg").write_bytes(b"no photo")
    alone = Collection(tmp_path / "alone")
    expected = alone.add(photos, encoder=tiny_encoder).to_json()

    # Workers wait for this lock to load the model, so they are sure to die in mid-task.
    [card] = alone.path.glob("models/*/encoder.json")
    command = ("add", photos, "--encoder", tiny_encoder, "--cluster", address, "--json")
    with ThreadPoolExecutor() as pool:
        with FileLock(cache_folder() / "cluster" / file_hash(card) / ".lock"):
            adding = pool.submit(heritage, *command, "-c", tmp_path / "together")
            workers = eventually(lambda: busy_workers(head) or adding.done())
            assert not adding.done(), adding.result().stderr
            for process in head.children(recursive=True):
                for connection in process.net_connections():
                    host = ip_address(connection.laddr.ip.removeprefix("::ffff:"))
                    assert host.is_loopback, process.cmdline()
            workers[0].kill()
        done = adding.result()

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == expected
    assert (expected["added"], len(expected["skipped"])) == (161, 1)
    assert "on this machine" not in done.stdout
    together = Collection(tmp_path / "together")
    assert answers(together, probes) == answers(alone, probes)
    assert together.check().ok


def test_a_file_that_workers_cannot_see_is_read_here(cluster, photos, tmp_path):
    script = """
import sys
from pathlib import Path
from heritage_retrieval import Collection

def progress(stage, done, total):
    if stage.startswith("Reading photos") and not done:
        hidden.rename(photo) if hidden.exists() else photo.rename(hidden)

photo, hidden = Path("photos/Red/0.png"), Path("hidden")
added = Collection("c", progress=progress).add("photos", encoder="colour", cluster=sys.argv[1])
print(added.added, added.skipped, added.notes)
"""
    command = [sys.executable, "-c", script, cluster[0]]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.startswith("24 [] ['Read 1 photo on this machine"), done.stderr


def test_a_wrong_address_is_refused_and_creates_nothing(photos, tmp_path):
    collection = Collection(tmp_path / "collection")
    for address in ("", "auto", "ray://127.0.0.1:1", "127.0.0.1", "127.0.0.1:99999"):
        with pytest.raises(HeritageError, match="as HOST:PORT"):
            collection.add(photos, cluster=address)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(HeritageError, match="No Ray cluster answers"):
            collection.add(photos, cluster=f"127.0.0.1:{deaf.getsockname()[1]}")
    assert not collection.path.exists()


def test_the_missing_extra_is_named(photos, tmp_path):
    command = ("add", photos, "--cluster", "unused", "-c", tmp_path / "collection")
    done = heritage(*command, before="import sys; sys.modules['ray'] = None")
    assert "`cluster` extra" in done.stderr and "pip install" in done.stderr
