"""`classify --field site`, and the points that it shows as evidence."""

import shutil

import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.search.points import ENOUGH_POINTS, matched, points_of
from heritage_retrieval.survey.geometry import Links
from heritage_retrieval.survey.site_scores import SiteScorer
from tests.samples import STYLES, save_photo


def wall(seed, style="Amber"):
    stones = np.random.default_rng(seed).normal(0, 40, (12, 40, 1)) + STYLES[style]
    return Image.fromarray(stones.clip(0, 255).astype(np.uint8)).resize((400, 120))


def test_points_follow_the_same_stones_and_no_others():
    whole = points_of(wall(1))
    x, y, u, v = matched(whole, points_of(wall(1).crop((100, 0, 400, 120)))).T
    assert len(x) > 5 * ENOUGH_POINTS
    assert np.abs(400 * x - 100 - 300 * u).max() < 5 and np.abs(y - v).max() < 0.04
    assert len(matched(whole, points_of(wall(2)))) < ENOUGH_POINTS
    assert len(matched(whole, points_of(Image.new("RGB", (500, 1))))) == 0


@pytest.fixture
def quick_points(monkeypatch):
    monkeypatch.setattr("heritage_retrieval.search.points._SIDE", 240)


def test_matched_pairs_are_kept_through_a_change_unless_it_removes_them(collection, quick_points):
    gallery = collection._gallery()
    (links := Links(gallery)).between([(0, 1), (1, 2)])
    collection.remove(gallery.photos_at(np.array([0]))[0].sha256)
    links.save()
    with np.load(collection.path / "vectors/links.npz") as saved:
        kept = saved["links"][:, :2].tolist()
    assert kept == [gallery.catalogue.cache.members["key"][1:3].tolist()]


def test_a_recorded_monument_is_found_and_a_new_one_is_not(
    photos, tiny_encoder, tmp_path, quick_points
):
    collection = Collection(tmp_path / "collection")
    wall(1).save(photos / "Amber/wall.png")
    (photos / "Red").rename(asked := tmp_path / "Red")
    collection.add(photos, encoder=tiny_encoder, folders="none")
    with pytest.raises(HeritageError, match="No photo has a site"):
        collection.classify(field="site")
    collection.add(photos, folders="site")
    (day := tmp_path / "day").mkdir()
    asked.rename(day / "third")
    save_photo(day / "second/0.png", "Blue", 50)
    wall(1).crop((40, 0, 400, 120)).save(save_photo(day / "first/0.png", "Amber", 0))

    verdicts = collection.classify(day, field="site", out=tmp_path / "page.html")
    assert [verdict.value for verdict in verdicts] == ["Amber", "Blue", None]
    assert [bool(verdict.points) for verdict in verdicts] == [True, False, False]
    assert verdicts[0].evidence[0].path == str(photos / "Amber/wall.png")
    assert verdicts[2].to_json()["not_recorded"] > 0.5 > verdicts[1].not_recorded
    page = BeautifulSoup((tmp_path / "page.html").read_bytes(), "html.parser")
    assert len(page("svg")) == 1 and ENOUGH_POINTS <= len(page("line")) <= 40
    assert "third: not recorded" in page.text

    # What the model adds to a site is listed with it, but is no evidence for the next answer.
    collection.add(day, folders="none")
    assert collection.classify(field="site", accept=0.9).accepted
    assert [(site.photos, site.by_model) for site in collection.sites()] == [(8, 1), (7, 1), (6, 0)]
    again = collection.classify(day, field="site")
    assert not any(str(day) in match.path for verdict in again for match in verdict.evidence)


def test_a_folder_that_was_added_first_still_finds_its_earlier_record(
    photos, tiny_encoder, tmp_path, quick_points
):
    collection = Collection(tmp_path / "collection")
    (day := tmp_path / "day").mkdir()
    (photos / "Red").rename(day / "new")
    for seed in range(50, 53):
        save_photo(day / f"again/{seed}.png", "Blue", seed)
    collection.add([photos, day], encoder=tiny_encoder, folders="site")
    verdicts = collection.classify(day, field="site")
    assert [(one.site, one.value) for one in verdicts] == [("again", "Blue"), ("new", "new")]
    assert list(verdicts[0].to_row())[-2:] == ["not recorded", "matched points"]


def test_a_monument_under_two_names_does_not_raise_the_threshold(
    photos, tiny_encoder, tmp_path, quick_points, monkeypatch
):
    collection = Collection(tmp_path / "collection")
    for left, site in enumerate(("day 1", "day 2") * 2):
        wall(1, "Red").crop((20 * left, 0, 400, 120)).save(
            save_photo(tmp_path / f"twins/{site}/{left}.png", "Red", 0)
        )
    shutil.rmtree(photos / "Red")
    collection.add([photos, tmp_path / "twins"], encoder=tiny_encoder, folders="site")
    twice = SiteScorer(collection._gallery()).threshold
    monkeypatch.setattr("heritage_retrieval.survey.geometry.ENOUGH_POINTS", 10_000)
    assert SiteScorer(collection._gallery()).threshold > twice + 0.1


def test_sites_that_cannot_be_told_apart_give_no_sure_answer(tiny_encoder, tmp_path, quick_points):
    for seed in range(18):
        save_photo(tmp_path / f"alike/Blue/site {seed % 3}/{seed}.png", "Blue", seed)
    collection = Collection(tmp_path / "collection")
    collection.add(tmp_path / "alike", encoder=tiny_encoder)
    asked = [save_photo(tmp_path / f"{seed}.png", "Blue", seed) for seed in range(50, 58)]
    assert max(verdict.probability for verdict in collection.classify(asked, field="site")) < 0.7
