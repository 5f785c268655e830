"""What an engine must provide. Everything else is written once, against `Backend.xp`."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from operator import call
from typing import Any, NamedTuple, Protocol, TypeAlias

# A NumPy or a CuPy array. The two share no type, and must never meet in one expression.
Array: TypeAlias = Any


def cosine_error(columns: int) -> float:
    """The most that a float32 cosine can be off: a dot product, and in cuML two norms as well."""
    return (2 * columns + 16) * 2.0**-24


class Sparse(NamedTuple):
    """Compressed rows: int64 offsets, int32 columns that ascend in each row, float64 values."""

    offsets: Array
    columns: Array
    values: Array


class Workers(Protocol):
    """Somewhere to run independent tasks: a backend's own threads, or a cluster."""

    @property
    def workers(self) -> int:
        """How many tasks run at once."""

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """`[function(item) for item in items]`, in any order of execution."""


def together(workers: Workers, *tasks: Callable[[], Any]) -> list[Any]:
    """The results of unlike tasks, so that one fills the time in which another is serial."""
    return workers.map(call, tasks)


class Backend(Workers, Protocol):
    """Arrays in and out live on the backend's device.

    Genes are int32. A graph is `offsets` (int64) and `partners` (int32): gene `g` has the
    ascending partners `partners[offsets[g]:offsets[g + 1]]`, and each edge stands at both ends.
    """

    name: str
    batch: int  # elements that array code should handle at a time
    tile: int  # genes along each side of a square tile of pairs
    stretch: int  # the search makes its tiles this many times wider, and as much lower

    @property
    def xp(self) -> Any:
        """`numpy` or `cupy`."""

    def running(self) -> AbstractContextManager[None]:
        """Surrounds a whole job: arranges threads, and words running out of device memory."""

    def to_host(self, array: Array) -> Any:
        """The array as NumPy's."""

    def to_device(self, array: Any) -> Array:
        """A NumPy array as the backend's. For a small one, much quicker than `xp.asarray`."""

    def synchronize(self) -> None:
        """Wait for queued work, so that it can be timed."""

    # The steps that RAPIDS takes over.

    def strongest_edges(self, a: Array, b: Array, rank: Array, count: int) -> Array:
        """Positions, in any order and perhaps twice, of each gene's `count` edges of lowest rank.

        Edges are distinct and sorted by `(a, b)` with `a < b`. `rank` is an integer from 0.
        Ties go to the lower partner.
        """

    def distinct(self, keys: Array) -> Array:
        """The distinct int64 keys, ascending."""

    def shared_partners(
        self, offsets: Array, partners: Array, gene_weights: Array, a: Array, b: Array
    ) -> Array:
        """For each pair, the sum of int64 `gene_weights` (under 2**31) over shared partners."""

    def propose_nearest(self, rows: Array, count: int) -> tuple[Array, Array] | None:
        """Each row's `count` nearest *other* rows and their cosines, best first, ties in any order.

        Rows are float32 of unit length, and more than `count`. The answer need only be right to
        `cosine_error`, as it is rescored. None leaves the proposal to the shared tiled search.
        """

    def start_fit(self, features: Array, labels: Array, weights: Array) -> Any | None:
        """Roughly the intercept and coefficients that `numerics.logistic` finishes, on the host.

        `features` has a row per feature and `labels` is boolean. The loss is the sum of log
        losses times `weights`, plus half the squared coefficients. None starts from nothing.
        """

    # The loops that array code cannot make fast.

    def find_edges(
        self, offsets: Array, partners: Array, edges: Array, a: Array, b: Array
    ) -> Array:
        """For each pair, its entry's number in the int32 `edges`, or -1. The result is int64."""

    def dot_pairs(self, left: Array, right: Array, a: Array, b: Array) -> Array:
        """`left[a] . right[b]` summed in float64. Both are float32, or both float64."""

    def dot_shared(
        self, offsets: Array, partners: Array, weights: Array, a: Array, b: Array
    ) -> Array:
        """For each pair, the products of its entries' float64 `weights`, over shared partners."""

    def sum_partners(self, offsets: Array, partners: Array, weights: Array, block: Array) -> Array:
        """For each gene, its partners' rows of `block`, summed with each entry's float64 weight.

        Here an edge need not stand at both its ends.
        """

    def add_paths(self, tile: Array, genes: Array, first: int, near: Sparse, far: Sparse) -> None:
        """Add to the dense `tile` the rows `genes` of `near @ far`, from the column `first` on."""

    def add_log_paths(
        self, tile: Array, genes: Array, first: int, near: Sparse, far: Sparse, weight: float
    ) -> None:
        """The same for `weight * log(1 + near @ far)`. A float32 logarithm is right to 2e-6."""

    def top_k_of_product(self, near: Sparse, far: Sparse, count: int) -> tuple[Array, Array]:
        """For each row of `near @ far`, the columns and values of its `count` largest entries.

        Both are square and hold positive whole numbers. Ties go to the lower column. The entries
        come in any order, and an empty place has the value 0.
        """

    def update_top_k(
        self, tile: Array, row: int, column: int, scores: Array, partners: Array, *, mirror: bool
    ) -> None:
        """Update each gene's top k with `tile`, whose corner is the pair `(row, column)`.

        `scores[g]` descends and has the tile's type; `partners[g]` says whose scores they are.
        Earlier scores win ties. With `mirror`, the columns' genes are updated too, and each
        pair stands in the tile at most once above minus infinity.
        """
