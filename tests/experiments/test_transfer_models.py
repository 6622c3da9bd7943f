import numpy as np
import pytest
import timm
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file

from heritage_retrieval.errors import InputError, ModelError
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.experiments.transfer import features, views
from heritage_retrieval.experiments.transfer.model import new_model
from heritage_retrieval.experiments.transfer.settings import Augmentation
from heritage_retrieval.experiments.transfer.threshold import Labelled, above_threshold
from heritage_retrieval.progress import silent

RUNS = load_study("transfer", ["pretrained=false"]).runs
# Classes, total and trainable parameters, as Chughtai et al. print them.
PUBLISHED = {
    "cnn1": (100, 47_837_700, 47_837_700),
    "cnn2": (10, 46_056_362, 46_056_362),
    "cnn3": (100, 47_837_700, 47_837_700),
    "cnn4": (10, 11_100_618, 11_100_618),
    "cnn5": (10, 9_496_522, 9_496_522),
    "cnn6": (10, 11_100_618, 11_100_618),
    "vgg16-a": (100, 138_558_372, 126_203_492),
    "vgg16-b": (100, 138_558_372, 4_297_828),
    "vgg16-c": (10, 33_670_986, 33_654_602),
    "vgg19-a": (10, 143_775_818, 126_111_242),
    "vgg19-b": (10, 143_775_818, 4_205_578),
    "vgg19-c": (10, 38_980_682, 38_964_298),
    "resnet50-a": (10, 25_696_138, 3_164_170),
    "resnet50-b": (10, 25_696_138, 2_108_426),
    "resnet50-c": (10, 26_376_202, 26_323_082),
    "efficientnet-b0": (10, 4_062_374, 4_020_358),
}


def changed(name, **values):
    return RUNS[name].model_copy(update=values)


@pytest.mark.parametrize("name", PUBLISHED)
def test_parameter_counts_are_the_published_ones_but_for_resnets_biases(name):
    """Keras gives each convolution of ResNet50 a bias, which the batch norm after it cancels."""
    classes, total, trainable = PUBLISHED[name]
    with torch.device("meta"):
        model = new_model(RUNS[name], classes)
    if name.startswith("resnet"):
        convolutions = [m for m in model.modules() if isinstance(m, torch.nn.Conv2d)]
        total -= sum(m.out_channels for m in convolutions)
        trainable -= sum(m.out_channels for m in convolutions if m.weight.requires_grad)
    assert model.size() == {"total": total, "trainable": trainable}
    assert list(RUNS) == list(PUBLISHED)


@pytest.mark.parametrize("name", ["resnet50-a", "efficientnet-b0"])
def test_a_base_in_two_parts_computes_what_timm_does(name, tmp_path):
    whole = timm.create_model(RUNS[name].network).eval()
    for key, values in whole.state_dict().items():
        if key.endswith("bn3.weight"):  # ResNet's start at zero, which would hide its branches.
            values.fill_(0.5)
    save_file(whole.state_dict(), tmp_path / "model.safetensors")
    model = new_model(changed(name, pretrained=True, weights=str(tmp_path)), 2)
    photos = torch.randn(1, 3, 32, 32)
    expected = whole.forward_head(whole.forward_features(photos), pre_logits=True)
    torch.testing.assert_close(model.base(photos), expected, atol=0, rtol=1e-4)
    with pytest.raises(ModelError, match="of timm's vgg16"):
        new_model(changed("vgg16-c", pretrained=True, weights=str(tmp_path)), 2)


@pytest.mark.parametrize("name", ["cnn4", "resnet50-b", "efficientnet-b0"])
def test_a_frozen_base_gives_the_same_features_in_bfloat16(name):
    run = changed(name, side=32, trained="new", accelerator="cpu", precision="bf16-mixed")
    model, rows = new_model(run, 2), torch.randint(256, (3, 32, 32, 3), dtype=torch.uint8)
    base = model.base
    for norm in base.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.momentum = 0.5
    base.train()(views.plain(run, torch.randint(256, (16, 32, 32, 3), dtype=torch.uint8)))
    [stored] = features._through(base.eval(), rows.numpy(), run)
    expected = base(views.plain(run, rows))
    assert torch.dist(torch.tensor(stored).float(), expected) < 0.05 * expected.norm()
    vectors, _ = features.infer(model, rows.numpy(), run, silent)
    assert torch.cosine_similarity(torch.tensor(vectors), model.hidden(expected)).min() > 0.99


@pytest.mark.parametrize("key", Augmentation.model_fields)
def test_each_augmentation_moves_pixels_as_the_seed_decides(key):
    run = changed("cnn1", side=32, **{key: 20 if key == "rotation" else 0.9})
    rows = torch.randint(256, (4, 32, 32, 3), generator=torch.manual_seed(0), dtype=torch.uint8)
    first, again = (torch.manual_seed(1) and views.augmented(run, rows) for _ in range(2))
    assert torch.equal(first, again)
    assert (first - views.plain(run, rows)).abs().mean() > 0.05


def test_scaling_and_enlarging():
    rows = torch.randint(40, 90, (2, 32, 32, 3), dtype=torch.uint8)
    standard = views.plain(RUNS["vgg16-b"], rows)
    assert standard.shape == (2, 3, 224, 224)
    deviation, mean = torch.std_mean(standard, (1, 2, 3))
    assert mean.abs().max() < 1e-3 and (deviation - 1).abs().max() < 1e-2
    assert torch.equal(views.plain(changed("cnn1", side=32), rows), rows.permute(0, 3, 1, 2) / 255)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_the_threshold_is_best_on_the_tuning_photos_and_scores_as_a_plain_count(seed):
    random = np.random.default_rng(seed)

    def draw(count):
        classes = np.arange(count) % 3
        vectors = np.eye(3)[classes] + random.normal(0, 0.5, (count, 3))
        return Labelled(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), classes)

    def counted(asking, threshold):
        returned = asking.vectors @ gallery.vectors.T >= threshold
        relevant = asking.classes[:, None] == gallery.classes
        hits = (returned & relevant).sum()
        f1 = 2 * hits / (returned.sum() + relevant.sum())
        return {
            "precision": hits / max(returned.sum(), 1),
            "recall": hits / relevant.sum(),
            "f1": f1,
        }

    tuning, queries, gallery = draw(5), draw(6), draw(9)
    scores = above_threshold(tuning, queries, gallery)
    threshold = scores.pop("cosine")
    assert scores == pytest.approx(counted(queries, threshold))
    best = max(counted(tuning, other)["f1"] for other in np.linspace(-1, 1, 201))
    assert counted(tuning, threshold)["f1"] >= best


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("exit=fc2", "Only a VGG"),
        ("dropout=[0.1, 0.2]", "one for each"),
        ("weights=null", "pretrained=false"),
        ("kind=transfr", "Choose one of"),
        ("steps=2", "Unknown config key"),
    ],
)
def test_a_mistaken_setting_names_its_cause(setting, message):
    with pytest.raises(InputError, match=message):
        load_study("transfer", [setting])
