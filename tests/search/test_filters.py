from pathlib import Path

import pytest

from heritage_retrieval import Collection, HeritageError
from tests.samples import save_photo

ROWS = [
    "Stupa > bell,Lanna,1250,yes",
    "Stupa > lotus,Khmer,c. 1400,",
    "Stupa,Lanna | Khmer,1957-03-21,",
    "Stupas,,13th century,",
    ",Mon,900 | 2000,",
]


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    root = tmp_path_factory.mktemp("filters")
    for number in range(len(ROWS)):
        save_photo(root / f"{number}.png", "Blue", number)
    rows = (f"{number}.png,{row}" for number, row in enumerate(ROWS))
    (root / "list.csv").write_text("\n".join(["path,style,era,built,high > 2 m!", *rows]))
    collection = Collection(root / "collection")
    collection.add(root / "list.csv", encoder="colour")

    def listed(**filters):
        [answer] = collection.query(root / "0.png", **filters)
        return "".join(sorted(Path(match.path).stem for match in answer.matches))

    return listed


@pytest.mark.parametrize(
    ("where", "photos"),
    [
        ("era=lanna", "02"),
        ("era != Lanna", "134"),
        ("era!=", "0124"),
        ("era=Mon|Khmer", "124"),
        ("era!=Mon|Khmer", "03"),
        ("built=1250..1400", "01"),
        ("built=1950..1957|0..1000", "24"),
        ("built<1400", "04"),
        ("built>=1400", "124"),
        ("built>1957-03-20", "2"),
        ("built<=1957-02", ""),
        ("high > 2 m!=yes", "0"),
        ("style=Stupa", "012"),
        ("style=stupa>bell|Stupas", "03"),
        ("style!=Stupa", "34"),
        ("style=", "4"),
    ],
)
def test_conditions(listed, where, photos):
    assert listed(where=where) == photos


def test_a_style_takes_its_branch(listed):
    assert (listed(styles="Stupa"), listed(styles="Stupa > lotus")) == ("012", "1")


@pytest.mark.parametrize(
    ("where", "cause"),
    [("built>old", "Give a number"), ("eras!=Mon", "Did you mean 'era'"), ("=3", "NAME=VALUE")],
)
def test_mistakes_are_named(listed, where, cause):
    with pytest.raises(HeritageError, match=cause):
        listed(where=where)
