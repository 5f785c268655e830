"""How much input is accepted. Each limit is several times what the human genome needs."""

from dataclasses import dataclass

from gpu_starplast.errors import InputError


@dataclass(frozen=True)
class Limit:
    """The most of something, and what to do about having more."""

    most: int
    unit: str
    advice: str

    def check(self, count: int, origin: str) -> None:
        """Refuse a count past the limit."""
        if count > self.most:
            raise InputError(
                f"{origin} has more than {self.most:,} {self.unit}, the limit. {self.advice}"
            )


_TRIM = "Keep one organism and the columns that you need."
# Twice as many as bread wheat has.
GENES = Limit(250_000, "genes", "Keep one organism, and check that the ids are those of genes.")
# STRING's human file has 14 million rows of 16 columns, in about a gigabyte.
ROWS = Limit(60_000_000, "rows or edges", "Keep one organism or the strongest edges.")
CELLS = Limit(600_000_000, "cells", _TRIM)
BYTES = Limit(4_000_000_000, "bytes when unpacked", _TRIM)
# Each layer has a fold that reads all the others, and a value for every edge of any layer.
_MERGE = "Merge layers of one kind, or keep their strongest edges."
LAYERS = Limit(100, "layers", _MERGE)
LAYER_CELLS = Limit(1_000_000_000, "layer-by-edge values", _MERGE)
# DepMap has about 2,000 cell lines by 20,000 genes.
COLUMNS = Limit(20_000, "measurement columns", "Average replicates or cells first.")
VALUES = Limit(250_000_000, "gene-by-column values", "Average replicates or cells first.")
# A sheet is held in memory whole, at tens of bytes a cell.
SHEET_CELLS = Limit(50_000_000, "cells in its sheets", "Save each table as CSV.")
