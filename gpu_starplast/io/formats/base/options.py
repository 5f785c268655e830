"""The manifest's keys that say how to read a table. `None` means that a key is not stated."""

from dataclasses import dataclass, field
from typing import Literal

from gpu_starplast.io.tables.table import FileOptions

# Ranges, which pydantic reads from a field's metadata.
POSITIVE, FRACTION = {"gt": 0}, {"ge": 0, "le": 1}


@dataclass(frozen=True, kw_only=True)
class FormatOptions(FileOptions):
    """The keys that any file may have."""

    format: str | None = None
    species: str | None = None


@dataclass(frozen=True, kw_only=True)
class EdgeOptions(FormatOptions):
    """The keys for a network, or for sets of genes."""

    genes: tuple[str, ...] | None = None
    weight: str | None = None  # "" for an unweighted network
    stronger: Literal["larger", "smaller", "absolute", "signed"] | None = None
    p_value: str | None = None  # "" to test no column
    max_p: float | None = field(default=None, metadata=FRACTION)
    set: str | None = None
    members: str | None = None
    taxon: int | None = field(default=None, metadata=POSITIVE)

    def gene_columns(self) -> tuple[str, ...]:
        return self.genes or ()


@dataclass(frozen=True, kw_only=True)
class TableOptions(FormatOptions):
    """The keys for a table of genes. A role set to "" has no column."""

    id: str | None = None
    symbol: str | None = None
    description: str | None = None
    group: str | None = None
    labels: tuple[str, ...] | None = None
    genes_in: Literal["rows", "columns"] | None = None
    columns: tuple[str, ...] | None = None

    def gene_columns(self) -> tuple[str, ...]:
        return (self.id,) if self.id else ()
