"""Find pretrained weights in the standard Hugging Face cache, downloading only what is missing."""

import json
from pathlib import Path

from heritage_retrieval.errors import ModelError

_REQUIRED = ("config.json", "model.safetensors")
_PREPROCESSOR = "preprocessor_config.json"


def model_folder(repo_id: str) -> Path:
    """Return a folder with the model's `config.json` and `model.safetensors`.

    A cached model is returned without opening a connection.
    """
    import httpx2
    from huggingface_hub import constants, snapshot_download, try_to_load_from_cache

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        cached = [try_to_load_from_cache(repo_id, name) for name in _REQUIRED]
        folder = Path(str(cached[0])).parent
        if not all(isinstance(path, str) for path in cached) or _lacks_preprocessor(folder):
            folder = Path(snapshot_download(repo_id, allow_patterns=[*_REQUIRED, _PREPROCESSOR]))
    except (OSError, ValueError, httpx2.HTTPError) as error:
        raise ModelError(
            f"Could not download the model '{repo_id}' ({str(error).strip().splitlines()[0]}). "
            "Check its name and the network connection, or give a folder that holds the model."
        ) from error
    if not all((folder / name).is_file() for name in _REQUIRED):
        raise ModelError(f"'{repo_id}' has no {' and '.join(_REQUIRED)}. Choose another model.")
    return folder


def _lacks_preprocessor(folder: Path) -> bool:
    """Other programs may have cached the weights alone. timm's config holds the preprocessing."""
    config = json.loads((folder / "config.json").read_bytes())
    return "pretrained_cfg" not in config and not (folder / _PREPROCESSOR).exists()
