import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, trustworthiness

from heritage_retrieval.curation.tsne import tsne


def test_neighbours_are_kept_as_well_as_by_scikit_learn():
    rng = np.random.default_rng(0)
    clusters = rng.normal(size=(12, 20)).repeat(12, axis=0)
    points = PCA().fit_transform(clusters + rng.normal(0, 0.6, clusters.shape))
    theirs = TSNE(perplexity=20, max_iter=500, random_state=0).fit_transform(points)
    kept = trustworthiness(points, tsne(points, 20))
    assert kept > trustworthiness(points, theirs) - 0.01 > trustworthiness(points, points[:, :2])


@pytest.mark.parametrize("copies", [2, 4, 50])
def test_copies_stay_together(copies):
    points = np.random.default_rng(0).normal(size=(4, 3)).repeat(copies, axis=0)
    places = tsne(points, (len(points) - 1) / 3)
    apart = np.linalg.norm(places[:, None] - places, axis=2) + np.diag([np.inf] * len(places))
    assert np.isfinite(places).all()
    assert (apart.argmin(axis=1) // copies == np.arange(len(points)) // copies).all()
