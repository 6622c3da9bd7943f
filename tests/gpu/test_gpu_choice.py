import pytest

from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.learning import gpu
from heritage_retrieval.progress import silent

MANY = 10**9


@pytest.fixture
def choose(tiny_encoder, monkeypatch):
    def chosen(photos, *, driver, name=tiny_encoder):
        monkeypatch.setattr(gpu.shutil, "which", lambda _: driver)
        encoder = pretrained_encoder(name)
        found = gpu.fastest(encoder, photos, silent)
        return "processor" if found is encoder else found

    return chosen


def test_only_many_photos_for_a_network_go_to_the_gpu(choose, monkeypatch):
    monkeypatch.setattr("heritage_retrieval.learning.cuda.on_cuda", lambda *_: "gpu")
    assert choose(MANY, driver=True) == "gpu"
    assert choose(100, driver=True) == "processor"
    assert choose(MANY, driver=False) == "processor"
    assert choose(MANY, driver=True, name="colour") == "processor"


def test_a_driver_without_a_usable_card_leaves_the_work_on_the_processor(choose, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert choose(MANY, driver=True) == "processor"
