"""Making a list of sets, and the edges between genes that share a set."""

from typing import Any

import numpy as np

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import distinct, flags, one_spelling, tidy
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.parsed import EdgeList, SetList
from gpu_starplast.numerics.pairs import Pairs

LARGEST_SET = 500  # as in GSEA: sharing a larger set says next to nothing about a pair


def set_list(origin: str, sets: Any, genes: Any) -> SetList:
    """The sets in two columns that have a row for each member. Empty members are dropped."""
    texts, codes = distinct(genes)
    texts = tidy(texts)
    named = flags(texts.is_valid())[codes]
    spellings = one_spelling(texts.fill_null(""), np.bincount(codes, minlength=len(texts)))
    names, members = distinct(spellings.take(codes[named]))
    set_names, numbers = distinct(sets)
    return SetList(
        origin=origin, names=names, set_names=set_names, sets=numbers[named], members=members
    )


def shared_set_edges(found: SetList, largest: int) -> EdgeList:
    """An edge between every two members of a set, weighted by one over the set's size."""
    memberships = Pairs.from_keys(np.unique(Pairs(found.sets, found.members).keys()))
    sizes = np.bincount(memberships.a)
    memberships = memberships[sizes[memberships.a] <= largest]
    sets, genes = memberships.a, memberships.b
    # Members are sorted by set, so each is paired with those between it and its set's end.
    later = np.searchsorted(sets, sets, side="right") - np.arange(len(sets)) - 1
    if later.sum() > limits.ROWS.most:
        raise InputError(
            f"{found.origin}: its sets make {later.sum():,} pairs, and the limit is "
            f"{limits.ROWS.most:,}. Set largest_set below {largest} in a manifest."
        )
    first = np.repeat(np.arange(len(sets), dtype=np.int32), later)
    starts = np.cumsum(later) - later - np.arange(len(later))
    second = np.arange(1, len(first) + 1) - starts[first]
    edges = EdgeList(
        **found.common_fields(),
        a=genes[first],
        b=genes[second],
        weights=(1 / sizes[sets])[first],
        kind="annotation",
        overlapping=True,
    )
    if large := int((sizes > largest).sum()):
        edges.note(f"sets of more than {largest} genes, left out: {large:,}.")
    return edges
