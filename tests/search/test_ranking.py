import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from heritage_retrieval.search.ranking import rank_by_look, rank_by_style

COLUMNS = np.repeat([0, 1, 2], 6)
SIMILARITY = np.tile(np.linspace(0.3, 0.8, 6), 3)


def styles_in_order(probabilities):
    return COLUMNS[rank_by_style(SIMILARITY, COLUMNS, np.array(probabilities), 18)].tolist()


def test_a_certain_style_fills_the_first_page():
    assert styles_in_order([0.0001, 0.9997, 0.0002]) == [1] * 6 + [2] * 6 + [0] * 6


def test_a_close_call_shares_the_first_page():
    assert styles_in_order([0.5, 0.4, 0.1])[:5] == [0, 1, 0, 1, 2]


def test_a_near_copy_comes_first_whatever_its_style():
    similarity = SIMILARITY.copy()
    similarity[13] = 0.99
    assert rank_by_style(similarity, COLUMNS, np.array([0.9, 0.1, 0.0]), 2, 0.96).tolist() == [
        13,
        5,
    ]


def test_a_photo_without_a_style_keeps_its_place_by_look():
    order = rank_by_style(np.array([0.2, 0.9, 0.5]), np.array([0, 1, -1]), np.array([1.0, 0.0]), 3)
    assert order.tolist() == [0, 2, 1]


galleries = st.lists(st.tuples(st.sampled_from([-1, 0, 0.2, 0.5, 0.98, 1]), st.integers(-1, 2)))


@given(galleries, st.lists(st.floats(0, 1), min_size=3, max_size=3), st.integers(1, 12))
def test_any_k_gives_the_start_of_the_whole_ranking(gallery, probabilities, k):
    similarity = np.array([s for s, _ in gallery], np.float32)
    columns, odds = np.array([c for _, c in gallery], int), np.array(probabilities)
    whole = rank_by_style(similarity, columns, odds, len(gallery), 0.96).tolist()
    assert sorted(whole) == list(range(len(gallery)))
    assert rank_by_style(similarity, columns, odds, k, 0.96).tolist() == whole[:k]
    by_look = sorted(range(len(gallery)), key=lambda i: -similarity[i])
    assert rank_by_look(similarity, k).tolist() == by_look[:k]


@given(st.lists(st.sampled_from([-0.0, 0.0, 0.5, 1.0]), max_size=200))
def test_equally_similar_photos_keep_their_order(cosines):
    expected = sorted(range(len(cosines)), key=lambda position: -cosines[position])
    assert rank_by_look(np.array(cosines, np.float32), len(cosines)).tolist() == expected
