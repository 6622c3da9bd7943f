"""The tutorial's commands run as written, and print what its `text` blocks show."""

import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from heritage_retrieval.cli.main import app
from heritage_retrieval.web.server import Server

TUTORIAL = Path(__file__).parents[2] / "docs/guide/tutorial.md"


class ServerThatStopsAtOnce(Server):
    """Takes any free port, since the tutorial's may be in use."""

    def __init__(self, app, host, port):
        super().__init__(app, host, 0)

    def serve_forever(self):
        self.should_exit = True
        super().serve_forever()


def run(arguments):
    if arguments[0] in ("demo", "add"):
        arguments += ["--encoder", "texture"]  # It needs no download.
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def is_printed(line, output):
    pattern = ".*".join(map(re.escape, line.split(" ...")))
    return re.search(f"(?m)^{pattern}$", output)


def test_the_tutorial(tmp_path, monkeypatch):
    opened = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("typer.launch", opened.append)
    monkeypatch.setattr("heritage_retrieval.web.server.Server", ServerThatStopsAtOnce)
    output = ""
    blocks = re.findall(r"(?ms)^```(sh|text)\n(.*?)^```", TUTORIAL.read_text("utf-8"))
    for kind, block in blocks:
        for line in block.splitlines():
            if kind == "text":
                assert is_printed(line, output), f"{line!r} is not in:\n{output}"
            elif line.startswith("cd "):
                monkeypatch.chdir(line.removeprefix("cd "))
            else:
                program, *arguments = shlex.split(line)
                assert program == "heritage"
                output = run(arguments)
    assert Path("heritage-collection").is_dir()
    assert "Square wooden" in Path("my-report/report.html").read_text("utf-8")
    assert opened == [output.strip()]
