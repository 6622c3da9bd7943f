"""Files written by cameras, scanners and other programs."""

import numpy as np
import pytest

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.decode import read_photo

HEADER_ONLY = "balloon_eciRGBv2_aware.jp2"


def test_every_sample_decodes_in_silence(real_data, capfd):
    paths = [p for p in real_data.glob("formats/*/*.*") if p.name != HEADER_ONLY]
    assert len(paths) > 80
    for path in paths:
        assert read_photo(path, 256).mode == "RGB"
    with pytest.raises(PhotoError, match="truncated"):
        read_photo(real_data / "formats/scans" / HEADER_ONLY, 256)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "pattern",
    [
        "orientation/*.jpg",
        "scans/hopper[._][Labil]*",
        "scans/16bit.*",
        "scans/*16bit_RGB.tiff",
        "scans/*cmyk*",
        "pngsuite/bas?6a16.png",
        "pngsuite/tb?n[23]*",
    ],
)
def test_samples_of_one_picture_agree(real_data, pattern):
    paths = sorted((real_data / "formats").glob(pattern))
    first, *others = (np.asarray(read_photo(path, 32), float) for path in paths)
    assert max(np.abs(other - first).mean() for other in others) < 4
