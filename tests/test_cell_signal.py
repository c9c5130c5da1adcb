"""The k at which neighbours best predict held-out data."""

import numpy as np
import pytest
import scipy.sparse as sp
from cell_support import CELLS, LABELS, RAW, cells_of, counts_of
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import NearestNeighbors
from support import rng

from pcashrink import analyze
from pcashrink.measures import signal


def reference_curve(splits, ks):
    """From each split's kept and held-out values, by brute force."""
    sums = np.zeros((len(ks), 3))
    for kept, held_out in splits:
        left, singular, _ = np.linalg.svd(kept - kept.mean(axis=0), full_matrices=False)
        actual = held_out - held_out.mean(axis=0)
        for place, k in enumerate(ks):
            scores = (left * singular)[:, :k]
            near = np.argsort(cdist(scores, scores) + 1e9 * np.eye(len(kept)))[:, :15]
            mean = actual[near].mean(axis=1)
            sums[place] += np.sum(actual * mean), np.sum(mean**2), np.sum(actual**2)
    return sums[:, 0] ** 2 / sums[:, 1] / sums[:, 2]


@pytest.mark.parametrize("kind", [np.asarray, sp.csr_array])
def test_held_out_columns_against_brute_force(kind):
    rows = counts_of(150, 600)[0].toarray() * rng(0).random((150, 600))
    result = analyze(kind(rows), aim="signal", scalings="raw", max_k=8, order="none")
    parts = signal._column_parts(result.outputs.answered.analysis)
    splits = [(np.delete(rows, part, axis=1), rows[:, part]) for part in parts]
    assert_allclose(result.tables["signal"]["score"], reference_curve(splits, range(1, 9)))


def test_held_out_molecules_against_brute_force():
    counts = counts_of(150, 40, depth=3_000)[0]
    result = analyze(cells_of(counts), scalings="raw", max_k=8)
    splits = []
    for turn in range(5):
        kept = signal._thinned(result.outputs.dataset.X, (0, turn), 1)[:].astype(float)
        held_out = counts.toarray() - kept
        assert held_out.sum() / counts.sum() == pytest.approx(0.2, abs=0.005)
        shares = ((kept, 1), (held_out, 1 / 4))
        target = np.median(kept.sum(axis=1))
        splits.append([np.log1p(e * s * target / e.sum(axis=1, keepdims=True)) for e, s in shares])
    assert_allclose(result.tables["signal"]["score"], reference_curve(splits, range(1, 9)), 1e-4)


def test_the_answer_is_the_start_of_the_plateau_and_sounds_like_no_promise():
    cells = cells_of(*counts_of(600, 900, types=8, depth=600))
    result = analyze(cells, **RAW)
    curve, answer = result.tables["signal"], result.answer
    plateau = curve["k"][curve["score"] >= 0.99 * curve["score"].max()]
    assert list(curve) == ["scaling", "k", "score", "score_se"]
    assert (result.k, answer["k_range"]) == (plateau.min(), [plateau.min(), plateau.max()])
    assert result.k >= 7  # for eight types
    assert answer["informative"] and not result.certified
    assert not any(word in result.sentence for word in ("95", "confidence", "certif"))
    assert analyze(cells, "cell_type", n_jobs=1, **RAW).tables["signal"].equals(curve)


def test_overdispersion_does_not_pass_for_signal():
    counts = counts_of(500, 700, dispersion=8, depth=3_000)[0]
    result = analyze(cells_of(counts), scalings="raw", max_k=50)
    assert result.tables["signal"]["score"].argmax() > 40  # the molecules alone are fooled
    assert 3 <= result.k <= 20 and "ruled out" in result.sentence


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize(("dispersion", "depth_spread"), [(0, 0), (2, 0), (0, 0.8), (2, 0.8)])
def test_noise_is_not_informative_however_it_is_dispersed(dispersion, depth_spread, normalised):
    counts = counts_of(600, 700, 1, dispersion=dispersion, depth_spread=depth_spread)[0]
    if normalised:
        counts = sp.csr_matrix(counts.multiply(400 / counts.sum(axis=1))).log1p()
    result = analyze(cells_of(counts), **RAW)
    assert result.sentence.startswith("No structure was found")
    assert result.answer["informative"] is False


def test_copies_of_noise_are_not_each_others_neighbours_but_a_donors_cells_are():
    noise = counts_of(100, 600, 1)[0][np.arange(600) % 100]
    assert not analyze(cells_of(noise), **RAW).answer["informative"]
    by_donor = analyze(CELLS, groups=LABELS % 2, **RAW)
    assert by_donor.tables["signal"].equals(analyze(CELLS, **RAW).tables["signal"])


def test_tables_can_seek_the_signal_too():
    assert not analyze(rng(0).normal(size=(300, 12)), aim="signal").answer["informative"]
    digits = analyze(load_digits().data[:600], aim="signal", scalings="raw")
    assert digits.answer["informative"] and 8 <= digits.k <= 40
    assert analyze(load_digits().data[:99], scalings="raw").tables["signal"].empty


def test_real_cells_keep_their_types_at_our_k(test_data):
    folder = test_data / "sparse"
    labels = {"labels": folder / "rnamix_celseq2_labels.csv", "target": "mixture"}
    result = analyze(folder / "rnamix_celseq2_10x.h5", scalings="raw", max_k=40, **labels)
    scores = result.transform(folder / "rnamix_celseq2_10x.h5", k=40).to_numpy()
    y = result.outputs.dataset.y

    def accuracy(k):
        near = NearestNeighbors(n_neighbors=15).fit(scores[:, :k]).kneighbors()[1]
        return np.mean(np.eye(7)[y[near]].sum(axis=1).argmax(axis=1) == y)

    assert accuracy(result.k) >= max(map(accuracy, range(1, 41))) - 0.015 > accuracy(30)
