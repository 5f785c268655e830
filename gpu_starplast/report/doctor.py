"""Which backends work here, and how far each is from NumPy on each operation."""

import platform
from collections.abc import Callable
from functools import cached_property
from importlib.metadata import distributions
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast import __version__
from gpu_starplast.backend.choice import NAMES, get_backend
from gpu_starplast.backend.driver import find_card
from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.dataset.synthetic import planted_organism
from gpu_starplast.errors import BackendError
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.logistic import fit_logistic, sigmoid
from gpu_starplast.numerics.nearest import Cosines, nearest_rows, on_grid
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranks import average_ranks
from gpu_starplast.numerics.spectral import embed
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.pipeline.build import build
from gpu_starplast.pipeline.stages import Progress
from gpu_starplast.storage.contents import ALL_LAYERS

COLUMNS = ["backend", "operation", "status", "difference", "milliseconds", "note"]
# What identical outputs allow.
TOLERANCE = 1e-9
# The starts of the names of the packages whose versions matter.
PACKAGES = ("numpy", "numba", "cupy", "cudf", "cuml", "pylibcugraph", "rmm")
# Large enough to time, small enough for a few seconds on a laptop.
GENES = 2000


def describe_machine() -> dict[str, str]:
    facts = {"gpu-starplast": __version__, "python": platform.python_version()}
    if card := find_card():
        facts["card"] = f"{card.name}, {card.memory / 2**30:.0f} GiB"
        facts["compute capability"] = "{}.{}".format(*card.capability)
        facts["driver"] = "for CUDA {}.{}".format(*card.cuda)
    else:
        facts["card"] = "none found"
    versions = {str(package.name).lower(): package.version for package in distributions()}
    return facts | {
        name: versions[name] for name in sorted(versions) if name.split("-")[0] in PACKAGES
    }


def check_backends(*, genes: int = GENES, progress: Progress | None = None) -> pd.DataFrame:
    """A row for each operation of each backend that starts, and one for each that does not.

    `status` is `ok`, `wrong`, `failed` or `unavailable`. The time is that of a second run.
    """
    rows: list[dict[str, Any]] = []
    expected: dict[str, list[Any]] = {}
    # NumPy comes first, and sets what is expected.
    for name in reversed(NAMES):
        if progress:
            progress(f"checking {name}")
        try:
            sample = _Sample(get_backend(name), genes)
        except BackendError as error:
            # Only a backend that is installed, and broke on starting, has a cause.
            status = "failed" if error.__cause__ else "unavailable"
            rows.append({"backend": name, "operation": "", "status": status, "note": str(error)})
            continue
        for operation, run in OPERATIONS.items():
            row: dict[str, Any] = {"backend": name, "operation": operation}
            try:
                found, row["milliseconds"] = _timed(sample, run)
            except Exception as error:  # Showing what fails, whatever it is, is the point.
                row |= {"status": "failed", "note": f"{type(error).__name__}: {error}"}
            else:
                row["difference"] = _difference(found, expected.setdefault(operation, found))
                row["status"] = "ok" if row["difference"] <= TOLERANCE else "wrong"
            rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS).fillna({"note": ""})


def _timed(sample: "_Sample", run: "Operation") -> tuple[list[Any], float]:
    with sample.backend.running():
        run(sample)
        sample.backend.synchronize()
        start = perf_counter()
        found = [sample.backend.to_host(array) for array in run(sample)]
    return found, round((perf_counter() - start) * 1000, 1)


def _difference(found: list[Any], expected: list[Any]) -> float:
    if [array.shape for array in found] != [array.shape for array in expected]:
        return np.inf
    gaps = [np.abs(ours - theirs).max() for ours, theirs in zip(found, expected, strict=True)]
    return float(np.max(gaps))


class _Sample:
    """Seeded inputs on a backend, and the operations on them."""

    def __init__(self, backend: Backend, genes: int) -> None:
        self.backend, self.xp, self.genes = backend, backend.xp, genes
        self.stream = Stream(backend.xp, "doctor")

    @cached_property
    def pairs(self) -> Pairs:
        """Low genes are hubs, and some pairs come twice."""
        count = 20 * self.genes
        b = self.stream.named("b").integers(count, self.genes - 1) + 1
        a = self.stream.named("a").integers(count, b)
        return Pairs(a.astype(np.int32), b.astype(np.int32))

    @cached_property
    def edges(self) -> Pairs:
        return Pairs.from_keys(self.xp.unique(self.pairs[::2].keys()))

    @cached_property
    def graph(self) -> Graph:
        return Graph.from_edges(self.backend, self.genes, self.edges)

    @cached_property
    def table(self) -> Array:
        return self.stream.named("table").uniform(self.genes * 64).reshape(-1, 64) - 0.5

    def strongest_edges(self) -> list[Array]:
        place = self.stream.integers(len(self.edges), 10)
        return [self.xp.unique(self.backend.strongest_edges(self.edges.a, self.edges.b, place, 5))]

    def weighted_paths(self) -> list[Array]:
        matrix = self.graph.matrix(self.stream.uniform(len(self.graph.partners)))
        genes, tile = self.xp.arange(100, dtype=np.int32), self.xp.zeros((100, self.genes - 1))
        self.backend.add_paths(tile, genes, 1, matrix, matrix)
        return [tile, self.backend.dot_shared(*matrix, self.pairs.a, self.pairs.b)]

    def nearest_genes(self) -> list[Array]:
        cosines = Cosines(self.backend, on_grid(self.xp, self.table))
        pairs = nearest_rows(self.backend, cosines.rows, 15)
        return [pairs.b, cosines.exact(pairs)]

    def logistic_fit(self) -> list[Array]:
        labels = self.table[:, 0] - self.table[:, 1] > self.table[:, -1]
        features = self.xp.ascontiguousarray(self.table[:, :16].T)
        return [fit_logistic(self.backend, features, labels)]

    def singular_vectors(self) -> list[Array]:
        vectors = embed(self.graph, 16, self.stream).vectors
        return [self.backend.dot_pairs(vectors, vectors, self.pairs.a, self.pairs.b)]

    def whole_build(self) -> list[Array]:
        space = build(planted_organism(genes=self.genes // 4), backend=self.backend)
        stored, aurocs = space.contents.rankings[ALL_LAYERS], space.report.frame()["auroc"]
        return [stored.pairs.keys(), sigmoid(np, stored.logits), aurocs.to_numpy()]


Operation = Callable[[_Sample], list[Array]]

OPERATIONS: dict[str, Operation] = {
    "random draws": lambda s: [s.stream.permutation(100 * s.genes)],
    "ranks": lambda s: [average_ranks(s.xp, s.xp.rint(s.table.T * 100))],
    "strongest edges": _Sample.strongest_edges,
    "distinct pairs": lambda s: [s.backend.distinct(s.pairs.keys())],
    "edge lookup": lambda s: [s.graph.edge_numbers(s.pairs)],
    "shared partners": lambda s: [s.graph.adamic_adar(s.pairs)],
    "weighted paths": _Sample.weighted_paths,
    "nearest genes": _Sample.nearest_genes,
    "logistic fit": _Sample.logistic_fit,
    "singular vectors": _Sample.singular_vectors,
    "whole build": _Sample.whole_build,
}
