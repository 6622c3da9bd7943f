import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from heritage_retrieval.sources.splits import held_out, site_groups


def test_a_site_is_one_group_and_a_photo_without_one_is_its_own():
    metadatas = [{"site": "Wat Arun"}, {}, {"dcterms:spatial": "wat  arun"}, {}]
    metadatas += [{"site": "Unknown"}] * 2
    assert site_groups(metadatas).tolist() == [0, 1, 0, 2, 3, 4]


def test_each_style_gives_its_share_and_the_seed_decides_which():
    styles = np.repeat(["a", "b", "c", "d"], [100, 20, 2, 1])
    first, again, other = (held_out(styles, range(123), 0.2, seed) for seed in (0, 0, 1))
    assert [first[styles == style].sum() for style in "abcd"] == [20, 4, 1, 0]
    assert first.tolist() == again.tolist() != other.tolist()


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=1), st.floats(0.05, 0.95))
def test_no_group_is_split_and_no_style_is_used_up(photos, share):
    styles, groups = np.array(photos).T
    held = held_out(styles, groups, share, seed=0)
    assert not set(groups[held]) & set(groups[~held])
    assert set(styles[~held]) == set(styles)
