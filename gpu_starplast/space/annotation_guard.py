"""What must not be read when a label is called from a saved space."""

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence import guard
from gpu_starplast.evidence.association import MIN_OVERLAP, association
from gpu_starplast.numerics.ranks import average_ranks
from gpu_starplast.space.contents import Contents

# A column that a label was cut from gives 1. Honest ones come close: expression sets ribosomal
# proteins apart at 0.989.
SEPARATING = 0.995
# A screen whose genes were picked by their class gives 0.6 or more (Cramér's V of being measured).
# Proteomics, which only sees some classes better, gives up to 0.4.
PICKED_BY_CLASS = 0.5
# Such a screen reaches the unlabelled genes far less often than this, relative to the labelled.
UNLABELLED_REACH = 0.5


def label_closure(contents: Contents, label: str, classes: Array) -> list[guard.Removal]:
    """What `exclude` takes out, and the columns that give a class away by other routes."""
    data, table = contents.to_dataset(), contents.evidence.table
    found = [
        guard.Removal("column", name, f"{reason} of {label}")
        for name, ranks, seen in zip(table.columns, table.ranks.T, table.measured.T, strict=True)
        if (reason := _giveaway(ranks, seen, classes))
    ]
    return guard.distinct_removals(
        [*guard.exclusion(data, label), *found, *guard.built_on(data, found)]
    )


def _giveaway(ranks: Array, measured: Array, classes: Array) -> str:
    labelled = classes >= 0
    # A space keeps ranks alone, and on ranks even a copy of a rare class has a low association.
    if best_split(ranks[measured & labelled], classes[measured & labelled]) >= SEPARATING:
        return "its values split the classes"
    # Its gaps would name the class of a held-out gene, and mislead for every unlabelled one.
    if (
        not labelled.all()
        and measured[~labelled].mean() < UNLABELLED_REACH * measured[labelled].mean()
        and association(classes, measured.astype(np.int64)) >= PICKED_BY_CLASS
    ):
        return "it was measured mainly for some known classes"
    return ""


def best_split(values: Array, classes: Array) -> float:
    """The highest AUROC of the classes of high mean rank against the others, over every cut."""
    sizes = np.bincount(classes)
    sums = np.bincount(classes, average_ranks(np, values[None])[0])
    order = np.argsort(-sums / np.maximum(sizes, 1), kind="stable")
    above, ranks_above = np.cumsum(sizes[order]), np.cumsum(sums[order])
    below = len(values) - above
    wins, enough = ranks_above - above * (above + 1) / 2, np.minimum(above, below) >= MIN_OVERLAP
    return float((wins[enough] / (above * below)[enough]).max(initial=0))
