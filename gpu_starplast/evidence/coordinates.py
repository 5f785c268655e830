"""The coordinates in which a profile is learned: the readable columns, or a summary of many."""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.evidence.measurements import TO_UNIT_VARIANCE, RankTable
from gpu_starplast.numerics.canonical import EdgeMoments
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.streams import Stream

# Learning a profile takes the cube of its coordinates, so a wider table is summarised in fewer.
WIDEST, SUMMARY = 1200, 512


@dataclass(frozen=True, eq=False)
class Coordinates:
    backend: Backend
    table: RankTable
    columns: Array  # the readable ones
    basis: Array | None  # a row for each of those; None where they are the coordinates
    covariances: Array  # of every column of the table with each coordinate

    @lazy
    def covariance(self) -> Array:
        readable = self.covariances[self.columns]
        return readable if self.basis is None else self.basis.T @ readable

    @lazy
    def shared_covariance(self) -> Array:
        """The covariance less each column's own noise: what no other column predicts of it.

        For a table of noise this is about 0, or below.
        """
        xp, covariance, genes = self.backend.xp, self.covariance, len(self.table.ranks)
        variances = xp.diag(covariance)
        unique = 1 / xp.diag(xp.linalg.inv(covariance + xp.diag(1e-3 * variances + 1e-9)))
        # The edge of the Marchenko-Pastur law, and what the regressions gain by chance.
        ratio = min(len(covariance) / genes, 0.5)
        return covariance - xp.diag(unique * (1 + ratio**0.5) ** 2 / (1 - ratio))

    def rows(self, genes: Array) -> Array:
        """Fresh coordinates of these genes."""
        xp, table = self.backend.xp, self.table
        rows = xp.empty((len(genes), self.covariances.shape[1]))
        for part in spans(len(genes), table.strip(self.backend)):
            ranks = table.ranks[genes[part]]
            ranks = (
                ranks
                if len(self.columns) == len(table.columns)
                else xp.take(ranks, self.columns, axis=1)
            )
            rows[part] = ranks if self.basis is None else ranks.astype(np.float64) @ self.basis
            rows[part] *= TO_UNIT_VARIANCE
        return rows

    def moments(self, edges: Pairs, weights: Array) -> EdgeMoments:
        """`edges` are sorted by their first gene."""
        return EdgeMoments.of(self.backend, edges, weights, len(self.table.ranks), self.rows)

    def on_columns(self, weights: Array) -> Array:
        """Weights on the coordinates, as weights on every column of the table."""
        placed = self.backend.xp.zeros((len(self.table.columns), *weights.shape[1:]))
        placed[self.columns] = weights if self.basis is None else self.basis @ weights
        return placed


def coordinates_of(backend: Backend, table: RankTable, readable: np.ndarray) -> Coordinates:
    xp = backend.xp
    columns = backend.to_device(np.flatnonzero(readable))
    if len(table.columns) <= WIDEST:
        return Coordinates(backend, table, columns, None, table.covariance[:, columns])

    def covariances(basis: Array) -> Array:
        placed = xp.zeros((len(table.columns), basis.shape[1]))
        placed[columns] = basis
        return table.covariance_times(placed)

    # Random directions, pulled once toward those in which genes vary most.
    width = min(SUMMARY, len(columns), len(table.ranks))
    start = Stream(xp, "summary").uniform(len(columns) * width).reshape(-1, width) - 0.5
    basis = xp.linalg.qr(covariances(start)[columns])[0]
    return Coordinates(backend, table, columns, basis, covariances(basis))
