import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_dependency_has_its_licence_listed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [names for extra, names in project["optional-dependencies"].items() if extra != "dev"]
    lines = [line for names in (project["dependencies"], *extras) for line in names]
    needed = {re.match(r"[\w-]+", line)[0] for line in lines} - {project["name"]}
    listed = re.findall(r"[\w-]+", (ROOT / "docs/reference/licences.md").read_text("utf-8"))
    assert needed - set(listed) == set()
