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


def test_a_name_that_has_passed_to_another_style_is_stale(collection):
    seen = Expected(styles=["Amber"], revision=collection.status().revision)
    collection.rename("Amber", "Gold")
    collection.rename("Blue", "Amber")
    with pytest.raises(StaleError, match="renamed"):
        collection.rename("Amber", "Honey", expect=seen)
    collection.undo()
    collection.undo()
    collection.rename("Amber", "Honey", expect=seen)


def test_a_colleague_s_decision_to_keep_a_photo_stands(collection, photos):
    key, photo = "a" * 32, photos / "Blue/0.png"
    collection.dismiss(key)
    with pytest.raises(StaleError, match="keep this"):
        collection.remove(photo, expect=Expected(questions=[key]))
    collection.dismiss(key, False)
    collection.remove(photo, expect=Expected(questions=[key]))
