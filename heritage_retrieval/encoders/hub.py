"""Find pretrained weights in the standard Hugging Face cache, downloading only what is missing."""

from pathlib import Path

from heritage_retrieval.errors import ModelError

_REQUIRED = ("config.json", "model.safetensors")


def model_folder(repo_id: str) -> Path:
    """Return a folder with the model's `config.json` and `model.safetensors`.

    A cached model is returned without opening a connection.
    """
    import httpx2
    from huggingface_hub import constants, snapshot_download, try_to_load_from_cache

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        cached = [try_to_load_from_cache(repo_id, name) for name in _REQUIRED]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        wanted = [*_REQUIRED, "preprocessor_config.json"]
        folder = Path(snapshot_download(repo_id, allow_patterns=wanted))
    except (OSError, ValueError, httpx2.HTTPError) as error:
        raise ModelError(
            f"Could not download the model '{repo_id}' ({str(error).strip().splitlines()[0]}). "
            "Check its name and the network connection, or give a folder that holds the model."
        ) from error
    if not all((folder / name).is_file() for name in _REQUIRED):
        raise ModelError(f"'{repo_id}' has no {' and '.join(_REQUIRED)}. Choose another model.")
    return folder
