"""A user's list of genes, in which a name that cannot be used is listed and skipped."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.genes import AMBIGUOUS, Genes
from gpu_starplast.errors import InputError


def resolve_list(
    genes: Genes, is_usable: Array, names: str | Iterable[str], otherwise: str = "no evidence"
) -> tuple[Array, pd.DataFrame]:
    """The distinct usable genes in the order given, and `name, reason` for each other name.

    `otherwise` is the reason for a gene that `is_usable` does not mark.
    """
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    numbers = genes.identify(names)
    usable = (numbers >= 0) & is_usable[np.maximum(numbers, 0)]
    if names and not usable.any():
        first = genes.explain(str(names[0])) if numbers[0] < 0 else f"{names[0]}: {otherwise}."
        raise InputError(f"No gene of the list can be used. {first}")
    reasons = np.select([numbers >= 0, numbers == AMBIGUOUS], [otherwise, "ambiguous"], "unknown")
    unused = pd.DataFrame({"name": list(map(str, names)), "reason": reasons})[~usable]
    return pd.unique(numbers[usable]), unused.reset_index(drop=True)


def describe_unused(unused: pd.DataFrame) -> list[str]:
    """A sentence for each reason."""
    by_reason = unused.groupby("reason")["name"]
    return [f"Not used, {reason}: {', '.join(names)}." for reason, names in by_reason]
