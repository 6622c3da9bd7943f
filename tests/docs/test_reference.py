"""The reference covers the whole command line, and its Python example runs."""

import re
import shutil
from pathlib import Path

import pytest
import typer

from heritage_retrieval import Collection
from heritage_retrieval.cli.main import app

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "reference/commands.md").read_text("utf-8")


def commands_under(name, command):
    inner = getattr(command, "commands", {})
    if not inner:
        yield name, command
    for word, subcommand in inner.items():
        yield from commands_under(f"{name} {word}", subcommand)


COMMANDS = dict(commands_under("heritage", typer.main.get_command(app)))


def options_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_options_are_documented(name):
    introduction, *sections = re.split(r"(?m)^(?=##)", PAGE)
    own = "".join(section for section in sections if re.search(rf"`{name}[ `]", section))
    assert own, f"commands.md lacks `{name}`"
    documented = options_in(introduction + own)
    if "catalogues.md#options" in own:
        documented |= options_in((DOCS / "reference/catalogues.md").read_text("utf-8"))
    options = [option for option in COMMANDS[name].params if option.param_type_name == "option"]
    assert [option.opts for option in options if documented.isdisjoint(option.opts)] == []


def test_the_example_of_the_python_page_runs(photos, probes, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.move(photos / "Red", "new-photos")
    shutil.copytree(probes, "test-photos")
    shutil.copy(probes / "Blue/100.png", "photo.jpg")
    Path("catalogue.csv").write_text("path,Subject,era\nphotos/Blue/0.png,Blue,Ayutthaya")
    Collection("pagodas").add(photos / "Blue/0.png", encoder=tiny_encoder)
    example = (
        (DOCS / "reference/python.md").read_text("utf-8").split("```")[1].removeprefix("python")
    )
    exec(example, names := {})
    assert names["answer"].style == "Blue" and Path("report/report.html").exists()
