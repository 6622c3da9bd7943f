"""Find pretrained weights in the standard Hugging Face cache, downloading only what is missing."""

import errno
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from heritage_retrieval.encoders.integrity import has_hash
from heritage_retrieval.errors import ModelError, cause_of
from heritage_retrieval.machine import cache_folder

CONFIG, WEIGHTS, PREPROCESSOR = "config.json", "model.safetensors", "preprocessor_config.json"
MODEL_FILES = (CONFIG, WEIGHTS, PREPROCESSOR)
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)


class Pin(NamedTuple):
    revision: str
    sha256: str
    """That of `model.safetensors`."""
    halves: Mapping[str, str] = {}
    """That of each file that `halves` cuts from it, by the prefix of its tensors' names."""


PINS = {
    "facebook/dinov2-small": Pin(
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    ),
    "facebook/dinov2-base": Pin(
        "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
        "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    ),
    "google/siglip2-base-patch16-224": Pin(
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        {
            "vision_model.": "c972b61fd75a69c7c2b64489d249f240698c514aff2644c88b763d163b7dd555",
            "text_model.": "9ff417c168a0f7434e78075cb2f6bc7090b7e9c54423fb86e902e35ae4f4701e",
        },
    ),
    "timm/resnet34.a1_in1k": Pin(
        "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf",
        "829a220f9529d2b1ffdc8719d3273463001e0daf411eaf1916865d9db62c0ed2",
    ),
    "timm/resnet50.a1_in1k": Pin(
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    ),
    "timm/resnet50.tv_in1k": Pin(
        "78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
        "5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
    ),
    "timm/efficientnet_b0.ra_in1k": Pin(
        "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a",
        "d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd",
    ),
    "timm/vgg16.tv_in1k": Pin(
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    ),
}
"""Any other model is taken as the cache has it, or else at its newest revision."""


def model_folder(repo_id: str, *more_files: str) -> Path:
    """Return a folder with the model's `config.json`, `model.safetensors` and `more_files`.

    A cached model is returned without opening a connection, and damaged weights of a pinned
    one are fetched again. Raises `ModelError` if the model cannot be had.
    """
    pin, required = PINS.get(repo_id), (CONFIG, WEIGHTS, *more_files)
    revision = pin.revision if pin else None
    folder = _cached(repo_id, revision, required)
    if folder is None:
        folder = download(repo_id, revision, [*required, PREPROCESSOR])
    if missing := [name for name in required if not (folder / name).is_file()]:
        raise ModelError(f"'{repo_id}' has no {' and no '.join(missing)}. Choose another model.")
    if pin and not has_hash(folder / WEIGHTS, pin.sha256):
        download(repo_id, revision, [WEIGHTS], again=True)
        if not has_hash(folder / WEIGHTS, pin.sha256):
            raise altered(repo_id)
    return folder


def altered(repo_id: str) -> ModelError:
    return ModelError(
        f"The download of '{repo_id}' is not what its publisher released, so something on the "
        f"network changed it. {_by_hand(repo_id, PINS[repo_id].revision)}"
    )


def _cached(repo_id: str, revision: str | None, required: tuple[str, ...]) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        paths = [try_to_load_from_cache(repo_id, name, revision=revision) for name in required]
        if not all(isinstance(path, str) for path in paths):
            return None
        folder = Path(str(paths[0])).parent
        # Other programs may have cached the weights alone. timm's config holds the preprocessing.
        from_timm = "pretrained_cfg" in json.loads((folder / CONFIG).read_bytes())
    except ValueError:  # An impossible name, which the download explains, or a damaged config.
        return None
    return folder if from_timm or (folder / PREPROCESSOR).exists() else None


def download(repo_id: str, revision: str | None, names: list[str], *, again: bool = False) -> Path:
    """Return the folder in the Hugging Face cache that has those of the files that exist."""
    from huggingface_hub import constants, model_info, snapshot_download

    with downloading(repo_id, revision, constants.HF_HUB_CACHE, "HF_HOME"):
        model_info(repo_id, revision=revision)  # Offline, this fails at once.
        return Path(
            snapshot_download(
                repo_id, revision=revision, allow_patterns=names, force_download=again
            )
        )


@contextmanager
def downloading(repo_id: str, revision: str | None, into: str, variable: str) -> Iterator[None]:
    """Turn any failure into a `ModelError`. The environment `variable` moves the folder `into`."""
    from huggingface_hub import constants, errors

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ModelError(
            f"Hugging Face has no public model '{repo_id}'. Check its name, or give a folder that "
            "holds the model."
        ) from error
    except Exception as error:  # Xet, which carries the large files, raises plain RuntimeErrors.
        if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            raise ModelError(
                f"The model '{repo_id}' cannot be saved in {into} "
                f"({error.strerror}). Make room there, or set {variable} to another folder."
            ) from error
        raise ModelError(
            f"Could not download the model '{repo_id}', because the network is down or blocks it "
            f"({cause_of(error)}). A firewall must allow huggingface.co and every host under "
            f"hf.co. {_by_hand(repo_id, revision)}"
        ) from error


def _by_hand(repo_id: str, revision: str | None) -> str:
    page = f"https://huggingface.co/{repo_id}/tree/{revision or 'main'}"
    return (
        f"You can also save the files at {page} into a folder on another computer, and give that "
        "folder with --encoder (for search by words, in HERITAGE_WORD_MODEL). For a preset, run "
        "`heritage add` once on another computer, and copy the folder `encoders` of its cache "
        f"into {cache_folder()}."
    )
