import signal
import subprocess
import sys

import httpx2
import pytest

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.files import file_hash
from heritage_retrieval.web.guard import access_for
from heritage_retrieval.web.server import Server


def test_foreign_hosts_and_other_sites_are_refused(connect, collection):
    client = connect(collection)
    for host, status in (
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("museum.example", 400),
        ("localhost.museum.example", 400),
        ("museum.example@localhost", 400),
        ("192.0.2.7", 400),
    ):
        assert client.get("/api/site", headers={"Host": host}).status_code == status
    for headers in (
        {"Origin": "https://museum.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert client.post("/api/undo", headers=headers).status_code == 403
    assert collection.status().photos == 18
    linked = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert linked.is_success and "default-src 'none'" in linked.headers["Content-Security-Policy"]
    assert client.post("/api/undo", headers={"Origin": "http://127.0.0.1:8000"}).is_success


def test_other_addresses_need_the_token(connect, collection):
    assert access_for("127.0.0.1", None, ()).token is access_for("::1", None, ()).token is None
    assert access_for("127.0.0.1", None, ["museum.example"]).token
    with pytest.raises(HeritageError, match="at least 8"):
        access_for("0.0.0.0", "", ())
    access = access_for("0.0.0.0", None, ["Museum.example"])
    client, bearer = connect(collection, access=access), {"Authorization": f"Bearer {access.token}"}
    for path in ("/", "/?token=wrøng", "/api/site", "/openapi.json", "/static/main.js"):
        assert client.get(path).status_code == 401
    for host, status in (("museum.example", 200), ("192.0.2.7:80", 200), ("other.example", 400)):
        assert client.get("/api/site", headers=bearer | {"Host": host}).status_code == status
    assert client.get(f"/{access.query}").url == "http://127.0.0.1:8000/"
    assert client.get("/api/site").is_success


def test_only_previews_are_served(connect, collection, photos):
    client, sha256 = connect(collection), file_hash(photos / "Blue/0.png")
    preview = client.get(f"/api/previews/{sha256}")
    assert preview.content == next(collection.path.glob(f"previews/*/{sha256}.jpg")).read_bytes()
    for path in ("/api/previews/..%2Fcollection.sqlite", "/static/%2E%2E/app.py", "/docs"):
        assert client.get(path).status_code == 404


def test_uploads_have_a_limit(connect, collection):
    client, large = connect(collection, max_upload_mb=1), b"\xff\xd8\xff" + bytes(1_100_000)
    request = client.build_request("POST", "/api/uploads", files={"photo": large})
    kind = {"Content-Type": request.headers["Content-Type"]}
    undeclared = client.post("/api/uploads", content=iter([request.read()]), headers=kind)
    declared = client.send(request)
    assert (declared.status_code, undeclared.status_code) == (413, 413)
    assert "1 MB" in declared.json()["detail"] and undeclared.json()["detail"]
    assert not (collection.path / "originals").exists()


def test_visitors_get_search_alone_and_nothing_private(connect, catalogued, photos, tmp_path):
    catalogued.relabel(photos / "Blue/2.png", to="Secret style")
    catalogued.publish(where="o:is_public=1", show=["title", "era"])
    client, hidden = connect(catalogued, read_only=True), photos / "Blue/2.png"
    assert set(client.get("/openapi.json").json()["paths"]).isdisjoint({"/api/undo", "/api/map"})
    assert client.post("/api/undo").status_code == client.get("/api/history").status_code == 404

    def search(**fields):
        return client.post("/api/search", files={"photo": hidden.read_bytes()}, data=fields)

    shown = client.get("/api/site").text
    for response in (search(k=50), search(k=50, crop="0,0,1,1")):
        assert len(response.json()["matches"]) == 2
        shown += response.text
    for refused in (search(where=["latitude=14.3532"]), search(style=["Other"])):
        assert refused.status_code == 400
        shown += refused.text
    assert search(where=["era=Secret era"]).json()["matches"] == []

    sha256, public = file_hash(hidden), file_hash(photos / "Blue/0.png")
    for response in (
        client.get(f"/api/previews/{sha256}"),
        client.get(f"/api/photos/{sha256}"),
        client.post("/api/search", data={"sha256": sha256}),
        client.post("/api/explain", data={"sha256": public, "match": sha256}),
    ):
        assert response.status_code == 404
    next(catalogued.path.glob(f"previews/*/{public}.jpg")).write_bytes(b"")
    photo = {"photo": hidden.read_bytes()}
    shown += client.post("/api/explain", files=photo, data={"match": public}).text
    assert "Wat Arun" in shown and "cannot be searched" in shown
    for secret in (tmp_path.name, ".png", ".tif", "14.3532", "Hidden", "Secret", sha256):
        assert secret not in shown


def test_visitors_need_a_collection(connect, tmp_path):
    with pytest.raises(HeritageError, match="no collection"):
        connect(Collection(tmp_path / "none"), read_only=True)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_serves_this_machine_until_interrupted(tmp_path):
    command = [sys.executable, "-m", "heritage_retrieval", "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as server:
        try:
            address = httpx2.URL(server.stdout.readline().strip())
            assert address.host == "127.0.0.1"
            site = httpx2.get(address.join("api/site"), trust_env=False, timeout=60).json()
            with pytest.raises(HeritageError, match="another --port"):
                Server(None, address.host, address.port)
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()
    assert (site["collection"]["photos"], list(tmp_path.iterdir())) == (0, [])


def test_a_person_gets_a_page_and_a_program_json(connect, collection):
    access = access_for("127.0.0.1", "right-token", ())
    client, browser = connect(collection, access=access), {"Accept": "text/html,*/*"}
    wrong = client.get("/?token=right-tok", headers=browser)
    assert (wrong.status_code, "<p>The token is missing" in wrong.text) == (401, True)
    assert "token" in client.get("/api/site", headers=browser).json()["detail"]
    client.get(f"/{access.query}")
    cut = client.get("/sta", headers=browser)
    assert (cut.status_code, "<p>There is nothing at this address" in cut.text) == (404, True)


def test_errors_have_the_shape_that_the_schema_gives(connect, collection):
    client = connect(collection)
    schema = client.get("/openapi.json").json()
    shape = schema["components"]["schemas"]["Refusal"]
    assert (shape["required"], shape["properties"]["detail"]["type"]) == (["detail"], "string")
    refused = 0
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            errors = {k: v for k, v in operation["responses"].items() if not k.startswith("2")}
            assert list(errors) == ["4XX", "5XX"]
            assert errors["4XX"]["content"]["application/json"]["schema"]["$ref"].endswith(
                "Refusal"
            )
            for verb, body in ((method, b"[1]"), (method, b"{"), (method, b"\xff"), ("put", b"")):
                headers = {"Content-Type": "application/json"}
                reply = client.request(verb, path, content=body, headers=headers)
                if not reply.is_success:
                    refused += 1
                    assert reply.is_client_error and isinstance(reply.json()["detail"], str)
    assert refused > 3 * len(schema["paths"])
