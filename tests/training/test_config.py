import pytest

from undertint.errors import InputError
from undertint.training.config import RECIPES, load_config


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.toml"


@pytest.mark.parametrize("recipe", RECIPES)
def test_written_settings_read_back(file, recipe):
    config = RECIPES[recipe].changed({"seed": 7, "learning_rate": 1e-5})
    file.write_text(config.toml())
    assert load_config(file, {}) == config


def test_flags_beat_the_file_which_beats_the_recipe(file):
    file.write_text('\ufeff# mine\r\nrecipe = "paper"\r\nsteps = 9\r\nseed = 3\r\nadversarial = 0\r\n', newline="")
    config = load_config(file, {"seed": 4})
    assert (config.recipe, config.steps, config.seed, config.adversarial, config.cells) == ("paper", 9, 4, 0, 32)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"learning-rate = 0.1", "Did you mean learning_rate"),
        (b"zzz = 1", "The settings are recipe, seed"),
        (b"[training]\nsteps = 5", "top level"),
        (b'steps = "5"', 'whole number, such as 24000, not "5"'),
        (b"steps = true", "whole number"),
        (b"mask = 1", "true or false"),
        (b"channels = 64", "from 5 to 63, not 64"),
        (b"price = nan", "from 0 to 1,000"),
        (b'recipe = "paper"\nlattice = true', "belongs to the default recipe"),
        (b'recipe = ["paper"]', 'must be "default" or "paper"'),
        (b"steps: 5", "line 1"),
        ("steps = 5".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(file, content, message):
    file.write_bytes(content)
    with pytest.raises(InputError, match=rf"run\.toml.*{message}"):
        load_config(file, {})


def test_a_missing_file_is_named(file):
    with pytest.raises(InputError, match=r"run\.toml cannot be read"):
        load_config(file, {})
