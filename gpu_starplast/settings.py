"""The options of a build."""

from collections.abc import Iterable
from dataclasses import dataclass

from gpu_starplast.errors import InputError

MODELS = ("detailed", "logistic")
SEARCHES = ("all", "candidates")
# Far more partners a gene than anyone reads; the search slows in proportion.
MAX_KNN = 1000
MAX_THREADS = 1024
# Of a gap list: enough to suggest a gene's or a complex's story, too few to fill the list.
# A module's cap starts here, and grows with the list.
PER_GENE, PER_MODULE = 3, 5
# The enriched sets that are listed by default.
MAX_FDR = 0.05
# Of the self-test: enough for a p-value of 0.005 and a steady 95th percentile.
REWIRINGS, MAX_REWIRINGS = 200, 100_000


@dataclass(frozen=True)
class Settings:
    model: str = MODELS[0]
    search: str = SEARCHES[0]
    exclude: tuple[str, ...] = ()
    seed: int = 42
    knn: int = 15
    per_layer: int = 25
    fraction: float = 0.25

    def __post_init__(self) -> None:
        for name, holds, wanted in (
            ("model", self.model in MODELS, " or ".join(MODELS)),
            ("search", self.search in SEARCHES, " or ".join(SEARCHES)),
            ("knn", 0 <= self.knn <= MAX_KNN, f"from 0 to {MAX_KNN}"),
            ("per_layer", self.per_layer >= 0, "0 or more"),
            ("fraction", 0 < self.fraction < 1, "between 0 and 1"),
        ):
            if not holds:
                raise InputError(f"{name} must be {wanted}, not {getattr(self, name)!r}.")


def as_labels(exclude: str | Iterable[str] | None) -> tuple[str, ...]:
    """`exclude` as callers may give it: one label, several, or none."""
    return (exclude,) if isinstance(exclude, str) else tuple(exclude or ())
