"""Terms that read the table, and whose contribution splits exactly by column and experiment."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.measurements import TO_UNIT_VARIANCE
from gpu_starplast.evidence.terms.base import Term, Vector
from gpu_starplast.evidence.terms.details import GeneName, listing
from gpu_starplast.numerics.column_sums import ColumnSums
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans

ABSENCE = "shared_absence"
# Columns whose values a detail gives.
NAMED_COLUMNS = 3


class ExperimentTerm(Term):
    """A source for each experiment. Columns in which both genes have nothing stand apart."""

    captions: ClassVar = {ABSENCE: "both genes lack the same things, such as any known domain"}

    @abstractmethod
    def pulls(self, coefficients: Vector, pairs: Pairs) -> tuple[Array, Array, Array, Array | None]:
        """`axes, pull_a, pull_b, typical`, which give each column's contribution.

        That is a's value times `axes @ pull_a`, the same for b, and `typical` for each of the two
        values that is not missing.
        """

    @lazy
    def experiments(self) -> list[str]:
        names = np.array(self.evidence.table.experiments)[self.evidence.readable]
        return list(dict.fromkeys(names.tolist()))

    @lazy
    def sources(self) -> list[str]:
        return self.experiments + [ABSENCE] * bool(len(self._absence_columns))

    def values(self, pairs: Pairs) -> Array:
        """An experiment's value is 1 less the mean difference between the genes' percentiles."""
        table, xp = self.evidence.table, self.backend.xp
        shared = table.measured[pairs.a] & table.measured[pairs.b]
        differences = xp.abs(table.ranks[pairs.a] - table.ranks[pairs.b]) * shared
        counts, gaps = self._by_experiment(shared).T, self._by_experiment(differences).T
        values = xp.where(counts > 0, 1 - gaps / xp.maximum(counts, 1), np.nan)
        if not len(self._absence_columns):
            return values
        return xp.concatenate([values, self._both_lack(pairs).sum(axis=1)[None]])

    def contributions(self, coefficients: Vector, pairs: Pairs) -> Array:
        lacking, count = self._absence_columns, len(self.experiments)
        parts = self.backend.xp.zeros((count + bool(len(lacking)), len(pairs)))
        step = self.backend.batch // (2 * len(self.evidence.table.columns))
        for part in spans(len(pairs), step):
            by_column = self.column_contributions(coefficients, pairs[part])
            if len(lacking):
                of_absence = by_column[:, lacking] * self._both_lack(pairs[part])
                by_column[:, lacking] -= of_absence
                parts[count, part] = of_absence.sum(axis=1)
            parts[:count, part] = self._by_experiment(by_column).T
        return parts

    def column_contributions(self, coefficients: Vector, pairs: Pairs) -> Array:
        """A row a pair, by column of the table."""
        table = self.evidence.table
        axes, pull_a, pull_b, typical = self.pulls(coefficients, pairs)
        found = (pull_a * TO_UNIT_VARIANCE) @ axes.T
        found *= table.ranks[pairs.a]
        found += ((pull_b * TO_UNIT_VARIANCE) @ axes.T) * table.ranks[pairs.b]
        if typical is not None:
            found += typical * (table.measured[pairs.a].view(np.uint8) + table.measured[pairs.b])
        return found

    def details(self, coefficients: Vector, pair: Pairs, name: GeneName) -> list[str]:
        """The two genes' values, in the columns that did most to make each contribution."""
        table, genes = self.evidence.table, np.r_[pair.a, pair.b]
        parts, absent = self.column_contributions(coefficients, pair)[0], self._absence_columns
        if len(absent):
            absent = absent[self._both_lack(pair)[0]]
        shown = self.evidence.readable & table.measured[genes].any(axis=0)
        shown[absent] = False

        def weightiest(columns: Array) -> list[int]:
            toward_total = parts[columns] * np.sign(parts[columns].sum())
            return columns[np.argsort(-toward_total.round(9), kind="stable")].tolist()

        def described(column: int) -> str:
            return f"{table.columns[column]}: {table.text(genes, column)}"

        owners, details = np.array(table.experiments), []
        for experiment in self.experiments:
            if columns := weightiest(np.flatnonzero(shown & (owners == experiment))):
                details.append("; ".join(map(described, columns[:NAMED_COLUMNS])))
            elif experiment in owners[absent]:
                details.append("both have none, which counts under shared absence")
            else:
                details.append("neither gene was measured")
        if len(self._absence_columns):
            none = "the lowest value, or none," if table.raw is None else "none (0)"
            lacked = listing((table.columns[each] for each in weightiest(absent)), len(absent))
            details.append(f"both have {none} in {lacked}" if lacked else "nothing both lack")
        return details

    def weights(self, coefficients: Vector, sample: Pairs) -> Vector:
        """Without signs: an experiment has no single coefficient."""
        return self.backend.to_host(self.contributions(coefficients, sample).std(axis=1))

    def _both_lack(self, pairs: Pairs) -> Array:
        table, columns = self.evidence.table, self._absence_columns
        return table.lacks(pairs.a, columns) & table.lacks(pairs.b, columns)

    @lazy
    def _absence_columns(self) -> Array:
        zero_ranks = self.evidence.table.zero_ranks
        has_zeros = np.isfinite(self.backend.to_host(zero_ranks)) & self.evidence.readable
        return self.backend.to_device(np.flatnonzero(has_zeros))

    @lazy
    def _by_experiment(self) -> ColumnSums:
        numbers = {name: number for number, name in enumerate(self.experiments)}
        owners = np.array([numbers.get(name, -1) for name in self.evidence.table.experiments])
        return ColumnSums.of(self.backend, np.where(self.evidence.readable, owners, -1))
