"""Read YAML configs, lay `key=value` overrides over them, and check them against a schema."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from heritage_retrieval.errors import InputError
from heritage_retrieval.names import suggestion
from heritage_retrieval.settings.yaml_text import MAX_LENGTH, load_yaml

Config = dict[str, Any]


class Settings(BaseModel):
    """A frozen record that refuses keys it does not know."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            check_keys(given, cls.model_fields)
        return given

    @field_validator("*", mode="wrap")
    @classmethod
    def _no_truth_for_a_number(cls, given: Any, check: Any, about: Any) -> Any:
        value = check(given)
        if isinstance(given, bool) and not isinstance(value, bool):
            raise InputError(f"Config key '{about.field_name}' takes a number, not yes or no.")
        return value


S = TypeVar("S", bound=Settings)


def check_keys(given: Iterable[object], known: Iterable[str]) -> None:
    """Raise on the first unknown key, naming the nearest valid one."""
    known = list(known)
    for key in given:
        if key not in known:
            nearest = get_close_matches(str(key).lower(), known, n=1, cutoff=0)[0]
            raise InputError(f"Unknown config key '{key}'. The nearest valid key is '{nearest}'.")


def parse(schema: type[S], config: Mapping[str, Any]) -> S:
    """Return the checked record, or raise an `InputError` naming the key at fault."""
    try:
        return schema.model_validate(config)
    except ValidationError as error:
        fault = error.errors()[0]
        key = fault["loc"][0] if fault["loc"] else schema.__name__
        if fault["type"] == "missing":
            raise InputError(f"The config lacks '{key}'. Add it, or `extends: compare`.") from error
        given = reprlib.repr(fault["input"])
        raise InputError(f"Config key '{key}' is {given}. {fault['msg']}.") from error


def shipped_configs() -> dict[str, Traversable]:
    """Return the configs that come with the package, by name."""
    found = files("heritage_retrieval.configs").iterdir()
    return dict(
        sorted((f.name.removesuffix(".yaml"), f) for f in found if f.name.endswith(".yaml"))
    )


def find_config(name: str | Path) -> Traversable:
    """Return the user's file, or the shipped `compare`, `compare.yaml`, `configs/compare.yaml`."""
    path, shipped = Path(name).expanduser(), shipped_configs()
    if path.is_file():
        return path
    stem = path.name.removesuffix(".yaml")
    if stem in shipped and path.parent in (Path(), Path("configs")):
        return shipped[stem]
    raise InputError(
        f"There is no config '{name}'.{suggestion(stem, shipped)} "
        "Give a YAML file or a name from `heritage experiment list`."
    )


def read_config(file: Traversable, overrides: Sequence[str] = ()) -> Config:
    """Return the file's settings laid over the shipped config that it `extends`, then overrides."""
    try:
        with file.open("rb") as opened:
            config = load_yaml(opened.read(MAX_LENGTH + 1), str(file))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    if not isinstance(config, dict):
        raise InputError(f"{file} is not a config. Write one `key: value` on each line.")
    if "extends" in config:
        base, shipped = str(config.pop("extends")).removesuffix(".yaml"), shipped_configs()
        if base not in shipped:
            raise InputError(f"{file} extends '{base}'. Choose one of {', '.join(shipped)}.")
        config = read_config(shipped[base]) | config
    for override in overrides:
        _apply(config, override)
    return config


def _apply(config: Config, override: str) -> None:
    key, equals, value = override.partition("=")
    if not equals:
        raise InputError(f"'{override}' is not a setting. Write KEY=VALUE, such as epochs=3.")
    *parents, leaf = key.strip().split(".")
    for parent in parents:
        sections = [name for name, section in config.items() if isinstance(section, dict)]
        if parent not in sections:
            raise InputError(f"'{key}' has no section '{parent}'.{suggestion(parent, sections)}")
        config = config[parent]
    _forget(config, leaf)
    config[leaf] = load_yaml(value, f"The value of '{key}'")


def _forget(config: Config, key: str) -> None:
    """Drop `key` from inner sections, so that what the user typed wins over all of them."""
    for section in config.values():
        if isinstance(section, dict) and "class_path" not in section:  # Arguments are no settings.
            if not isinstance(section.get(key), dict):  # A run may be named like a setting.
                section.pop(key, None)
            _forget(section, key)
