import pytest

from heritage_retrieval import Expected
from heritage_retrieval.errors import StaleError
from heritage_retrieval.files import file_hash

pytestmark = pytest.mark.both_backends


def test_a_change_is_refused_if_what_it_expects_has_changed(collection, photos):
    first, second, third = (file_hash(photos / f"Blue/{number}.png") for number in range(3))
    collection.relabel(first, to="Green")
    collection.remove(second)
    collection.rename("Amber", "Gold")
    before = collection.status()
    for expected, cause in (
        (Expected(photos={first: "Blue"}), "become 'Green'"),
        (Expected(photos={second: "Blue"}), "removed"),
        (Expected(styles=["Amber"]), "renamed"),
        (Expected(new_styles=["gold"]), "has been made"),
    ):
        with pytest.raises(StaleError, match=cause):
            collection.remove(third, expect=expected)
        with pytest.raises(StaleError, match=cause):
            collection.extend("Amber", photos / "Red", expect=expected)
    assert collection.status() == before
    collection.remove(third, expect=Expected({first: "green"}, ["Gold"], ["Amber"]))
