import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heritage_retrieval.errors import InputError
from heritage_retrieval.learning.recipe import Recipe, load_recipe


def test_overrides_are_typed_and_beat_the_gpu_section():
    recipe = load_recipe(["epochs = 3", "rate=1e-2", "pretrained=false"])
    assert (recipe.epochs, recipe.rate, recipe.pretrained) == (3, 0.01, False)
    assert recipe.on_gpu().epochs == 3
    assert (recipe.trained_blocks, recipe.on_gpu().trained_blocks) == (1, "all")
    assert load_recipe(["gpu.epochs=99"]).on_gpu().epochs == 99


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("distilation=0", "nearest valid key is 'distillation'"),
        ("gpu.epoch=2", "nearest valid key is 'epochs'"),
        ("gpus.epochs=2", "Did you mean 'gpu'"),
        ("epochs=0", "'epochs' is 0"),
        ("rate=.nan", "'rate' is nan"),
        ("epochs", "KEY=VALUE"),
        ("epochs=[1", "not valid YAML"),
    ],
)
def test_a_mistake_names_its_cause(override, message):
    with pytest.raises(InputError, match=message):
        load_recipe([override])


@given(st.sampled_from(sorted(Recipe.model_fields)), st.text(max_size=8))
def test_any_value_is_taken_or_refused_with_a_message(key, value):
    try:
        assert isinstance(load_recipe([f"{key}={value}"]), Recipe)
    except InputError as error:
        assert "key" in str(error) or key in str(error)


def test_recipes_load_without_torch():
    code = (
        "import sys; from heritage_retrieval.learning.recipe import load_recipe;"
        "import heritage_retrieval.cli.experiment; load_recipe(); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
