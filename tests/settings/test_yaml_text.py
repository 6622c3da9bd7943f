import tracemalloc

import pytest

from heritage_retrieval.errors import InputError
from heritage_retrieval.settings.reading import read_config


def doubling(first, repeat):
    levels = [f"k{n}: &k{n} " + repeat.replace("@", f"*k{n - 1}") for n in range(1, 15)]
    return "{" + ", ".join([f"k0: &k0 {first}", *levels]) + "}"


BOMBS = {
    "aliases": doubling("[x]", "[@, @, @, @, @, @, @, @]"),
    "merge keys": doubling("{a: 1}", "{<<: [@, @, @, @, @, @, @, @]}"),
    "one long text": "{a: &a " + "x" * 5000 + ", b: [" + "*a, " * 1000 + "]}",
    "a circle": "&a {a: *a}",
    "a circle of merges": "&a {<<: *a}",
    "brackets": "[" * 50_000,
    "dashes": "- " * 50_000,
    "nesting": "{a: " * 30 + "1" + "}" * 30,
    "a long number": "{a: 1" + ":59" * 10_000 + "}",
    "a long file": "a: " + "x" * 300_000,
    "a wrong tag": "{a: !!bool maybe, b: !!timestamp x}",
}


@pytest.mark.parametrize("as_override", [False, True])
@pytest.mark.parametrize("bomb", BOMBS)
def test_yaml_past_a_limit_is_refused_in_little_memory(tmp_path, bomb, as_override):
    path = tmp_path / "config.yaml"
    path.write_text("a: 1" if as_override else BOMBS[bomb])
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"limit|levels deep|in quotes"):
            read_config(path, [f"a={BOMBS[bomb]}"] if as_override else [])
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_aliases_and_merges_are_read_and_overridden_apart(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("a: &a {x: 1, y: 2}\nb: *a\nc: {<<: *a, y: 3}")
    assert read_config(path, ["a.x=9"]) == {
        "a": {"x": 9, "y": 2},
        "b": {"x": 1, "y": 2},
        "c": {"x": 1, "y": 3},
    }
