from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from gpu_starplast.numerics.nearest import Cosines, nearest_rows
from gpu_starplast.numerics.search import best_partners, exact_partners
from tests.support.examples import TABLES, best_of_each_row, exact_cosines

THREE_WORKERS = SimpleNamespace(workers=3, map=lambda function, items: [*map(function, items)])


@dataclass
class Matrix:
    """Scores whose rough form is as wrong as `error` allows."""

    backend: object
    scores: np.ndarray
    error = 0.02

    @property
    def genes(self):
        return len(self.scores)

    def rough(self, rows, columns):
        noise = 0.019 * np.sin(np.multiply.outer(*[np.arange(self.genes)] * 2))
        return self.backend.xp.array((self.scores + noise)[rows, columns], dtype=np.float32)

    def exact(self, pairs):
        return self.backend.xp.asarray(self.scores)[pairs.a, pairs.b]

    def exact_rows(self, genes):
        return self.backend.xp.asarray(self.scores)[genes]


def listed(pairs, scores):
    return list(zip(pairs.a.tolist(), pairs.b.tolist(), scores.tolist(), strict=True))


def symmetric(levels, barred, genes=45):
    random = np.random.default_rng(5)
    scores = random.integers(0, levels, (genes, genes)) / levels
    scores[random.random(scores.shape) < barred] = -np.inf
    return np.minimum(scores, scores.T)


@pytest.mark.parametrize(("levels", "barred"), [(1, 0), (4, 0.1), (999, 0), (999, 0.7), (9, 1)])
@pytest.mark.parametrize("spread", [1, 5])
@pytest.mark.parametrize(("tile", "workers"), [(64, None), (11, None), (16, THREE_WORKERS)])
def test_best_partners_are_exact_whatever_the_proposal(
    backend, levels, barred, spread, tile, workers
):
    backend.tile, scores = tile, spread * symmetric(levels, barred)
    for count in 1, 5, 60:
        matrix = Matrix(backend, scores)
        found = best_partners(matrix, count, workers=workers)
        assert listed(found, matrix.exact(found)) == sorted(best_of_each_row(scores, count))


def test_exact_partners_of_some_genes(backend):
    backend.tile, scores, genes = 14, symmetric(6, 0.2), [44, 0, 7, 0, 9]
    found = exact_partners(Matrix(backend, scores), backend.xp.asarray(np.int32(genes)), 3)
    best = best_of_each_row(scores, 3)
    assert found.partners.tolist() == [[b for a, b, _ in best if a == gene] for gene in genes]


@pytest.mark.parametrize("rows", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize(("count", "tile"), [(0, 128), (1, 128), (6, 128), (6, 23), (200, 40)])
def test_nearest_rows_bit_for_bit(backend, rows, count, tile):
    backend.tile, cosines, absent = tile, exact_cosines(rows), ~rows.any(axis=1)
    cosines[absent] = cosines[:, absent] = -np.inf
    found = nearest_rows(backend, backend.xp.asarray(rows), count)
    exact = Cosines(backend, backend.xp.asarray(rows)).exact(found)
    assert listed(found, exact) == sorted(best_of_each_row(cosines, count))


@pytest.mark.parametrize("rows", TABLES.values(), ids=TABLES)
def test_rough_cosines_keep_within_their_bound(backend, rows):
    cosines, everything = Cosines(backend, backend.xp.asarray(rows)), slice(0, len(rows))
    rough = backend.to_host(cosines.rough(everything, everything))
    assert np.abs(rough - exact_cosines(rows)).max() <= cosines.error
