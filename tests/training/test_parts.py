import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from heritage_retrieval.learning.recipe import load_recipe
from heritage_retrieval.learning.training.cuda_graphs import folded
from heritage_retrieval.learning.training.increment import infer, learn
from heritage_retrieval.learning.training.inputs import as_input, prepare_inputs
from heritage_retrieval.learning.training.network import load_network, new_network, save_network
from heritage_retrieval.learning.training.samples import GroupedBatches, Samples, augmented
from heritage_retrieval.learning.training.statistics import ClassStatistics
from heritage_retrieval.progress import silent


@given(st.lists(st.integers(0, 4), min_size=1, max_size=60), st.integers(2, 20), st.integers(1, 3))
def test_an_epoch_covers_every_sample_in_equally_many_batches_per_process(classes, size, ranks):
    shares = [list(GroupedBatches(np.array(classes), size, 0, r, ranks)) for r in range(ranks)]
    batches = [batch for share in shares for batch in share]
    assert len({len(share) for share in shares}) == 1
    assert all(1 < len(batch) <= size for batch in batches)
    assert {index for batch in batches for index in batch} == set(range(len(classes)))
    assert sum(map(len, batches)) == max(len(classes), 2 * len(batches))


def test_a_map_crop_is_a_window_of_its_own_map():
    maps = torch.arange(20 * 49).reshape(20, 7, 7, 1).half()
    crops = augmented(maps, 0.55)[:, 0]
    corners = [divmod(int(crop[0, 0]) - 49 * i, 7) for i, crop in enumerate(crops)]
    assert len(set(corners)) > 5
    for crop, whole, (y, x) in zip(crops, maps, corners, strict=True):
        assert torch.equal(crop, whole[y : y + 4, x : x + 4, 0].float())


def test_uncropped_photos_are_only_mirrored():
    torch.manual_seed(0)
    pixels = torch.randint(256, (12, 8, 8, 3), dtype=torch.uint8)
    views, plain = augmented(pixels, 1), as_input(pixels)
    same, mirrored = ((views - v).abs().amax((1, 2, 3)) < 1e-3 for v in (plain, plain.flip(3)))
    assert same.any() and mirrored.any() and (same | mirrored).all()


def test_drawn_features_have_their_class_mean_and_covariance():
    torch.manual_seed(0)
    features = 5 + torch.randn(200, 3) @ torch.randn(3, 12) + 0.1 * torch.randn(200, 12)
    statistics = ClassStatistics(0, 12, 8)
    statistics.add_class(torch.zeros(1, 12))
    statistics.add_class(features)
    drawn, classes = statistics.sample(40_000)
    assert not drawn[classes == 0].any()
    torch.testing.assert_close(drawn[classes == 1].mean(0), features.mean(0), atol=0.1, rtol=0)
    torch.testing.assert_close(drawn[classes == 1].T.cov(), features.T.cov(), atol=0.1, rtol=0.05)


def test_attention_follows_the_formulas_place_by_place(tiny):
    head = new_network(tiny("head=attention"), attributes=2).head
    maps = torch.rand(1, 96, 3, 3)
    places = maps[0].flatten(1).T
    for attribute in (0, 1):
        query = head.spatial_query[attribute].tanh()
        scores = [head.place_score(head.places(p).tanh() * query).tanh().exp() for p in places]
        attended = sum(score / sum(scores) * p for score, p in zip(scores, places, strict=True))
        gate = head.gate(torch.cat([attended, head.channel_query[attribute].relu()]))
        expected = head.projection(attended * gate)
        torch.testing.assert_close(head(maps).embeddings[0, attribute], expected / expected.norm())


@pytest.mark.parametrize(
    ("overrides", "blocks", "width"),
    [([], 16, 2048), (["stages=3"], 13, 1024), (["backbone=timm/resnet34.a1_in1k"], 16, 512)],
)
def test_backbones(overrides, blocks, width):
    network = new_network(load_recipe(["pretrained=false", "width=8", *overrides]))
    assert (len(network.blocks) - 1, network.head.pooled_width) == (blocks, width)
    assert network(torch.zeros(1, 3, 32, 32)).shape == (1, 8)


def prepared(recipe, photos, path):
    network = new_network(recipe)
    inputs = prepare_inputs(photos, network.split(recipe.trained_blocks)[0], recipe, path, silent)
    return network, Samples(inputs, np.arange(8), np.arange(8)[:, None] // 4)


def test_cached_trunk_maps_and_a_saved_top_match_the_whole_network(tiny, draw, tmp_path):
    photos = draw(1, 4) + draw(2, 4)
    network, maps = prepared(tiny(), photos, tmp_path / "maps.npy")
    _, pixels = prepared(tiny("trained_blocks=all"), photos, tmp_path / "pixels.npy")
    learn(network, maps, [1, 2], tiny())
    save_network(network, tmp_path / "top", trained_blocks=1)
    whole = load_network(tmp_path / "top")(as_input(pixels[:][0]))
    cached = infer(network.split(1)[1], maps, tiny())[1][:, 0]
    torch.testing.assert_close(cached, whole, atol=2e-3, rtol=0)


@pytest.mark.parametrize("backbone", ["resnet18", "resnet26d"])
def test_folding_batch_norm_keeps_outputs_and_gradients(backbone, tiny):
    top = new_network(tiny(f"backbone={backbone}", "stages=2")).split("all")[1].train().double()
    for name, values in top.blocks.state_dict().items():
        if values.ndim == 1:
            values.uniform_(0.5, 1.5).sub_(name.endswith(("bias", "mean")) * 1.0)
    photos = torch.randn(2, 3, 32, 32, dtype=torch.float64)

    def learned():
        maps = top.blocks(photos)
        return maps, torch.autograd.grad(maps.square().mean(), list(top.blocks.parameters()))

    expected = learned()
    with folded(top):
        assert top.blocks[1].bn1(photos) is photos
        torch.testing.assert_close(learned(), expected)
    assert "forward" not in vars(top.blocks[1].bn1)
