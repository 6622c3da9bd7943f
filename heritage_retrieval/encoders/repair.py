"""Find out whether a stored model is sound, and make a damaged one again."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from heritage_retrieval.encoders.exported import (
    CARD,
    DERIVED,
    Encoder,
    damaged_files,
    is_intact,
    read_card,
    write_card,
)
from heritage_retrieval.encoders.integrity import leave_mark, mark_for
from heritage_retrieval.encoders.opening import open_encoder
from heritage_retrieval.errors import ModelError
from heritage_retrieval.files import UNFINISHED, creating_folder


def is_sound_model(folder: Path, fingerprint: str) -> bool:
    """Tell whether the files are whole, and the graph takes and gives what the card says."""
    if not is_intact(folder, fingerprint):
        return False
    encoder = open_encoder(folder)
    if not (fits := mark_for(encoder.card)).exists():
        try:
            encoder.embed(Image.new("RGB", (1, 1)))
        except ModelError:
            return False
        leave_mark(fits)
    return True


def mend_from_itself(folder: Path) -> bool:
    """Make the int8 graph and the card again from the float graph, if that is still whole.

    The folder is named after its fingerprint. Returns whether it could be mended.
    """
    from heritage_retrieval.encoders.finishing import finish_encoder

    try:
        card = read_card(folder)
    except ModelError:
        return False
    originals = card.files.keys() - set(DERIVED)
    if card.descriptor or originals & set(damaged_files(folder, card, originals)):
        return False
    if card.fingerprint != folder.name:  # It may be another model, copied over this one.
        return False
    with _replacing(folder) as scratch:
        for name in originals:
            shutil.copyfile(folder / name, scratch / name)
        finish_encoder(scratch, card.fingerprint, card.words, card.partner)
    return True


def stand_in(encoder: Encoder, folder: Path) -> None:
    """Put a copy of `encoder` in the place of a model that it is known to equal.

    The copy takes that model's fingerprint, which is the folder's name.
    """
    with _replacing(folder) as scratch:
        for name in encoder.card.files:
            shutil.copyfile(encoder.folder / name, scratch / name)
        write_card(scratch, encoder.card._replace(fingerprint=folder.name))


@contextmanager
def _replacing(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files then replace those of `folder`.

    The old ones may hold the only copy of a trained network, so they stay until then.
    """
    whole = folder.with_name(f"{folder.name}{UNFINISHED}")
    shutil.rmtree(whole, ignore_errors=True)
    with creating_folder(whole) as scratch:
        yield scratch
    folder.mkdir(exist_ok=True)
    names = [*read_card(whole).files, CARD]
    for name in names:
        (whole / name).replace(folder / name)
    whole.rmdir()
    for name in set(DERIVED) - set(names):
        (folder / name).unlink(missing_ok=True)
