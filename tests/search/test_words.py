import shutil

import pytest
import torch
from PIL import Image

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.encoders.exported import CARD, read_card
from heritage_retrieval.encoders.onnx_encoder import OnnxEncoder
from heritage_retrieval.encoders.presets import PRESETS
from heritage_retrieval.encoders.words import export_folder, word_model
from heritage_retrieval.images.prepare import square_pixels
from heritage_retrieval.viewer import Viewer
from tests.samples import NO_SOCKETS, heritage, save_tiny_siglip, zero_the_middle


@pytest.fixture(scope="module")
def siglip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("siglip")
    model = save_tiny_siglip(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HERITAGE_WORD_MODEL", str(folder))
        yield model


def test_scores_are_those_of_the_torch_model(siglip, collection, photos, tmp_path):
    answer = collection.query_text("Gilded  stupa", 50)
    pixels = torch.stack(
        [torch.tensor(square_pixels(Image.open(m.preview), 32)) for m in answer.matches]
    )
    with torch.no_grad():
        output = siglip(torch.tensor([[2, 3, 0, 0, 0, 0]]), pixels.permute(0, 3, 1, 2) / 127.5 - 1)
    cosines = [match.similarity for match in answer.matches]
    assert cosines == pytest.approx(
        (output.image_embeds @ output.text_embeds[0]).tolist(), abs=0.02
    )
    assert cosines == sorted(cosines, reverse=True) and cosines[0] - cosines[-1] > 0.1

    collection.register("Red", photos / "Red")
    shutil.rmtree(photos)
    assert Viewer(collection).unindexed("words") == 6
    collection.publish(all=True)
    found = Viewer(collection, public=True).search_text("stupa", styles=["Red"])
    assert [(match.style, match.path) for match in found.matches] == [("Red", "")] * 6
    for text, words in ((" ", "Describe"), ("stupa " * 7, "fewer words")):
        with pytest.raises(HeritageError, match=words):
            collection.query_text(text)

    watch = f"{NO_SOCKETS}\nimport atexit; atexit.register(lambda: print('torch' in sys.modules))"
    options = ("-c", collection.path, "--sheet", tmp_path / "sheet.png")
    result = heritage("query", "--text", "stupa", *options, before=watch)
    assert (result.returncode, result.stdout.split()[-1]) == (0, "False"), result.stderr


@pytest.mark.parametrize("method", ["analytic", "adlfig"])
def test_a_joined_vector_serves_words_with_no_second_pass(
    method, siglip, collection, tiny_encoder, photos, tmp_path, monkeypatch
):
    both = PRESETS["default"]._replace(
        source=tiny_encoder, partner=word_model(), partner_merge=False
    )
    monkeypatch.setitem(PRESETS, "both", both)
    collection.register("Red", photos / "Red")
    indexed = {m.sha256: m.similarity for m in collection.query_text("stupa", 50).matches}
    joined = Collection(tmp_path / "joined")
    settings = ["epochs=1", "min_steps=2"] if method == "adlfig" else []
    joined.add(photos, method=method, encoder="both", settings=settings)
    [model] = (joined.path / "models").iterdir()
    zero_the_middle(model / "int8.weights")
    joined.check(repair=True)

    monkeypatch.setattr(OnnxEncoder, "describe", None)
    assert Viewer(joined).unindexed("words") == 0
    found = {m.sha256: m.similarity for m in joined.query_text("stupa", 50).matches}
    assert found == pytest.approx(indexed, abs=0.03) and len(found) == 24
    assert not list(joined.path.rglob("*.words"))


@pytest.fixture
def worded(siglip, tiny_encoder, new_place, monkeypatch):
    """A collection that does not exist yet, and whose default encoder knows words."""
    both = PRESETS["default"]._replace(
        source=tiny_encoder, partner=word_model(), partner_merge=False
    )
    monkeypatch.setitem(PRESETS, "default", both)
    return Collection(new_place("worded"))


def test_visitors_get_no_style_that_has_only_words(worded, photos, probes):
    worded.register("Green", photos / "Green", words="gilded stupa")
    worded.register("Red", words="gilded")
    worded.publish(all=True)
    answer = Viewer(worded, public=True).search((probes / "Red/100.png").read_bytes())
    assert [(one.style, one.probability) for one in answer.styles] == [("Green", 1)]


@pytest.mark.both_backends
def test_a_style_starts_from_words_and_photos_take_over(worded, photos, probes, monkeypatch):
    monkeypatch.setattr("heritage_retrieval.classifier.hints._FITTING", -1)
    worded.register("Red", words="gilded")
    worded.register("Blue", words="stupa")
    [answer] = worded.query(probes / "Red/100.png")
    assert (answer.rests_on, answer.matches, len(answer.styles)) == ("words", [], 2)
    verdict = worded.classify(probes / "Red/100.png")[0]
    assert (verdict.value, verdict.rests_on, verdict.evidence) == (answer.style, "words", [])
    assert worded.query(probes / "Red/100.png", crop=(0, 0, 1, 1))[0].matches == []
    assert worded.query_text("stupa").matches == worded.audit().unlabelled == []
    assert worded.status().words == {"Red": "gilded", "Blue": "stupa"}
    assert worded.report(probes).scores.confusion.sum() == 8

    assert worded.register("Red", photos / "Red").added == 6
    assert worded.register("Green", photos / "Green", words="gilded stupa").receipt.photos == 6
    assert worded.query(probes / "Red/100.png")[0].style == "Red"
    assert worded.query(probes / "Red/100.png")[0].rests_on == "photos and words"
    worded.register("Red", words="")
    assert worded.query(photos / "Red/0.png")[0].rests_on == "photos"
    assert list(worded.report().scores.per_style) == ["Red", "Green"]

    worded.purge()
    zero_the_middle(next((worded.path / "heads").iterdir()))
    assert worded.check(repair=True).repaired
    with pytest.raises(HeritageError, match="'Blue' rests on words alone"):
        worded.rebuild(encoder=PRESETS["default"].source)
    worded.remove(styles="Blue")
    assert [guess.style for guess in worded.query(probes / "Red")[0].styles] == ["Red", "Green"]
    worded.undo()
    assert worded.status().styles == {"Red": 6, "Blue": 0, "Green": 6}


def test_the_audit_offers_styles_from_words_and_their_parent(worded, photos, monkeypatch):
    monkeypatch.setattr("heritage_retrieval.classifier.hints._FITTING", -1)
    worded.add(photos / "Red")
    worded.register("Stupa > bell", words="stupa")
    worded.register("Stupa > lotus", words="stupa")
    found = worded.audit()
    offers = [(one.suggested, round(one.probability, 3), one.rests_on) for one in found.unlabelled]
    assert found.groups and offers == [("Stupa", 1, "words")] * 6
    worded.classify(accept=0.9)
    assert worded.audit().unlabelled == []


def test_words_that_cannot_be_used_change_nothing(worded, collection):
    for target, words, message in (
        (worded, " ", "Describe"),
        (worded, None, "--words"),
        (collection, "stupa", "knows no words"),
    ):
        with pytest.raises(HeritageError, match=message):
            target.register("New", words=words)
    assert not worded.storage.exists() and len(collection.history()) == 1


def test_damage_to_any_file_of_the_cached_model_is_mended(siglip, collection):
    expected = collection.query_text("stupa").to_json()
    for name in (*read_card(export_folder()).files, CARD):
        zero_the_middle(export_folder() / name)
        assert not Viewer(collection).has_word_model(), name
        assert collection.query_text("stupa").to_json() == expected, name


def test_another_kind_of_model_is_refused(collection, tiny_encoder, monkeypatch):
    monkeypatch.setenv("HERITAGE_WORD_MODEL", tiny_encoder)
    with pytest.raises(HeritageError, match="no SigLIP"):
        collection.query_text("stupa")
    with pytest.raises(HeritageError, match="not set up"):
        Viewer(collection, public=True).prepare("words")
