import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.limits import room_for


def test_scans_are_decoded_one_at_a_time():
    inside = []

    def decode(_):
        with room_for((16_000, 12_000), 4):
            inside.append(None)
            time.sleep(0.01)
            together = len(inside)
            inside.pop()
            return together

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(decode, range(8))) == {1}


def test_ordinary_photos_are_decoded_together():
    everyone = threading.Barrier(4, timeout=10)

    def decode(_):
        with room_for((4000, 3000), 4):
            return everyone.wait()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(decode, range(4))) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("size", "limit"), [((20_000, 20_000), "limit of 4 GB"), ((200_000, 10), "100,000 pixels")]
)
def test_a_refusal_names_the_limit(size, limit):
    with pytest.raises(PhotoError, match=limit), room_for(size, 16):
        pass
