"""What must not be read when a label is called from a saved space."""

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence import guard
from gpu_starplast.evidence.association import MIN_OVERLAP
from gpu_starplast.numerics.ranks import average_ranks
from gpu_starplast.space.contents import Contents

# A column that a label was cut from gives 1. Honest ones come close: expression sets ribosomal
# proteins apart at 0.989.
SEPARATING = 0.995


def label_closure(contents: Contents, label: str, classes: Array) -> list[guard.Removal]:
    """What `exclude` takes out, and the columns that set some classes apart from the rest.

    A space keeps ranks alone. On ranks, even an exact copy of a rare class has a low association.
    """
    data, table = contents.to_dataset(), contents.evidence.table
    separating = []
    for name, ranks, measured in zip(table.columns, table.ranks.T, table.measured.T, strict=True):
        both = measured & (classes >= 0)
        if (auroc := best_split(ranks[both], classes[both])) >= SEPARATING:
            reason = f"splits the classes of {label} at an AUROC of {auroc:.3f}"
            separating.append(guard.Removal("column", name, reason))
    return guard.distinct_removals(
        [*guard.exclusion(data, label), *separating, *guard.built_on(data, separating)]
    )


def best_split(values: Array, classes: Array) -> float:
    """The highest AUROC of the classes of high mean rank against the others, over every cut."""
    sizes = np.bincount(classes)
    sums = np.bincount(classes, average_ranks(np, values[None])[0])
    order = np.argsort(-sums / np.maximum(sizes, 1), kind="stable")
    above, ranks_above = np.cumsum(sizes[order]), np.cumsum(sums[order])
    below = len(values) - above
    wins, enough = ranks_above - above * (above + 1) / 2, np.minimum(above, below) >= MIN_OVERLAP
    return float((wins[enough] / (above * below)[enough]).max(initial=0))
