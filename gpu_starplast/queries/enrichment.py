"""Which known sets hold more of a gene list than chance would give them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from cpu_fallback.portable import stable_order
from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.errors import InputError
from gpu_starplast.numerics.ranges import expand
from gpu_starplast.queries.gene_list import describe_unused, resolve_list
from gpu_starplast.queries.graphs import short_names
from gpu_starplast.queries.known_sets import KnownSets, given_sets
from gpu_starplast.storage.contents import Contents

# With this many sets, a collection is taken to cover the genes that its curators have studied.
# With fewer, it is a choice of sets, and says nothing of the genes that it leaves out.
MANY_SETS = 20
# A set is folded into a better one with which it has this Jaccard index.
SIMILAR = 0.5
# An accession that ends a set's name, as in "proteasome complex (GO:0000502)".
ACCESSION = r"\s*\([A-Za-z-]+[:-]\d+\)$"


@dataclass(frozen=True, eq=False)
class Enrichment:
    sets: pd.DataFrame  # the most enriched first
    unused: pd.DataFrame  # `name, reason`: unknown, ambiguous or not in the background
    listed: int  # genes of the list that were used
    tested: int  # sets
    max_fdr: float
    notes: list[str]

    def __repr__(self) -> str:
        found = (
            f"{len(self.sets):,} of {self.tested:,} sets have an FDR of {self.max_fdr:g} or less, "
            "with near-duplicates counted once"
            if len(self.sets)
            else f"None of {self.tested:,} sets has an FDR of {self.max_fdr:g} or less"
        )
        lines = describe_unused(self.unused)
        return "\n".join([*lines, f"{found}. Genes tested: {self.listed:,}.", *self.notes])


def enrich(
    contents: Contents,
    names: str | Iterable[str],
    sets: Any,
    background: Iterable[str] | None,
    max_fdr: float,
) -> Enrichment:
    """See `Space.enrich`."""
    if not 0 <= max_fdr <= 1:
        raise InputError(f"max_fdr must be from 0 to 1, not {max_fdr}.")
    notes = list[str]()
    is_listable = _background(contents, background, notes)
    is_listed, unused = _listed(contents, names, is_listable)
    known, coverage = _collections(contents, sets, notes)
    known = known.among(is_listable)

    overlaps = np.bincount(known.sets[is_listed[known.genes]], minlength=len(known.sizes))
    population, draws = (
        (coverage & genes).sum(axis=1)[known.collection_of] for genes in (is_listable, is_listed)
    )
    tested = np.flatnonzero((known.sizes >= 2) & (draws >= 2))
    counts = [each[tested] for each in (overlaps, known.sizes, draws, population)]
    log_p = log_hypergeometric_tail(*counts)
    fdr = benjamini_hochberg(np.exp(log_p))

    shown = np.flatnonzero((fdr <= max_fdr) & (counts[0] >= 2))
    shown = shown[np.argsort(log_p[shown].round(9), kind="stable")]
    leaders = _fold(known, tested[shown], is_listed)
    is_leader = leaders == np.arange(len(shown))
    rows, (sources, set_names) = shown[is_leader], known.names(tested[shown])
    is_label = ~sources.isin(contents.standards) & (sets is None)
    full_names = set_names.where(~is_label, sources + "=" + set_names)
    overlap, size, listed, universe = (each[rows] for each in counts)
    table = pd.DataFrame(
        {
            "set": full_names.array[is_leader],
            "name": set_names[is_leader].str.replace(ACCESSION, "", regex=True).array,
            "overlap": overlap,
            "size": size,
            "p_value": np.exp(log_p[rows]),
            "fdr": fdr[rows],
            "genes": _genes_in(known, tested[rows], is_listed, short_names(contents.genes)),
            "source": sources.array[is_leader],
            "fold": overlap * universe / (size * listed),
            "listed": listed,
            "background": universe,
            "similar_sets": _joined(
                full_names.to_numpy(object)[~is_leader],
                (np.cumsum(is_leader) - 1)[leaders[~is_leader]],
                len(rows),
                "; ",
            ),
        }
    )
    notes += known.credits(sources.unique())
    return Enrichment(table, unused, int(is_listed.sum()), len(tested), max_fdr, notes)


def log_hypergeometric_tail(hits: Array, marked: Array, draws: Array, population: Array) -> Array:
    """The log of the chance of `hits` or more. SciPy's is too slow to import."""
    factorials = np.array([math.lgamma(k + 1) for k in range(population.max(initial=0) + 1)])

    def log_choose(n: Array, k: Array) -> Array:
        return factorials[n] - factorials[k] - factorials[n - k]

    log_p = np.zeros(len(hits))
    # Every draw has at least this many hits, so their chance is 1.
    rows = np.flatnonzero(hits > np.maximum(marked + draws - population, 0))
    lengths = np.minimum(marked, draws)[rows] - hits[rows] + 1
    owners, k = expand(np, hits[rows], lengths)
    marked, draws, population = (each[rows][owners] for each in (marked, draws, population))
    terms = log_choose(marked, k) + log_choose(population - marked, draws - k)
    terms -= log_choose(population, draws)
    log_p[rows] = np.logaddexp.reduceat(terms, np.cumsum(lengths) - lengths)
    return np.minimum(log_p, 0)


def benjamini_hochberg(p_values: Array) -> Array:
    order, fdr = np.argsort(-p_values), np.empty(len(p_values))
    fdr[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return fdr


def _background(contents: Contents, names: Iterable[str] | None, notes: list[str]) -> Array:
    """Marks the genes that could have been listed."""
    everyone = np.ones(len(contents.genes), dtype=bool)
    if names is None:
        return everyone
    numbers = contents.genes.identify([names] if isinstance(names, str) else list(names))
    if not (numbers >= 0).any():
        raise InputError("The background names no gene of this space.")
    if missing := int((numbers < 0).sum()):
        notes.append(f"Names of the background that give no single gene, left out: {missing:,}.")
    return np.isin(np.arange(len(everyone)), numbers)


def _listed(
    contents: Contents, names: str | Iterable[str], is_listable: Array
) -> tuple[Array, pd.DataFrame]:
    """Marks the genes of the list, and gives the names that are not used."""
    listed, unused = resolve_list(contents.genes, is_listable, names, "not in the background")
    if len(listed) < 2:
        raise InputError(
            " ".join(
                ["A list needs two genes or more, typed or in --genes.", *describe_unused(unused)]
            )
        )
    return np.isin(np.arange(len(is_listable)), listed), unused


def _collections(contents: Contents, sets: Any, notes: list[str]) -> tuple[KnownSets, Array]:
    """The sets to test, and for each collection a row that marks the genes it has a word on.

    Lists lean to well-studied genes. Against all genes, every set of those would look enriched.
    """
    everyone = np.ones(len(contents.genes), dtype=bool)
    given = (
        contents.standards.values() if sets is None else [given_sets(sets, contents.genes, notes)]
    )
    found = [
        (each, np.bincount(each.members, minlength=len(everyone)) > 0)
        if len(each) >= MANY_SETS
        else (each, everyone)
        for each in given
    ]
    for name, column in contents.labels.items() if sets is None else ():
        codes, classes = pd.factorize(column, sort=True)
        found.append(
            (_classes(str(name), codes, classes), codes >= 0 if len(classes) > 1 else everyone)
        )
    if not found:
        raise InputError("This space has no standards or labels. Give gene sets with --sets FILE.")
    collections, coverage = zip(*found, strict=True)
    return KnownSets.of(collections), np.array(coverage)


def _classes(label: str, codes: Array, classes: pd.Index) -> GeneSets:
    """A label's classes of two genes or more."""
    sizes = np.bincount(codes[codes >= 0], minlength=len(classes))
    genes = np.flatnonzero(np.r_[sizes, 0][codes] >= 2).astype(np.int32)
    names, offsets = list(map(str, classes[sizes >= 2])), np.cumsum(np.r_[0, sizes[sizes >= 2]])
    return GeneSets(label, names, offsets, genes[stable_order(np, codes[genes])])


def _fold(known: KnownSets, ranked: Array, is_listed: Array) -> Array:
    """For each of these sets, the place of the first unfolded one that it repeats, or its own.

    A set repeats an identical one anywhere. In its own collection it also repeats a similar one,
    or one with the very same genes of the list, as a GO term's ancestors often have.
    """
    places, genes = known.members_of(ranked)
    sizes, collections = known.sizes[ranked], known.collection_of[ranked]
    overlaps = np.bincount(places, is_listed[genes], len(ranked))
    by_gene, starts = places[stable_order(np, genes)], np.cumsum(np.r_[0, np.bincount(genes)])
    leaders = np.full(len(ranked), -1)
    for place, (start, stop) in enumerate(pairwise(np.cumsum(np.r_[0, sizes]))):
        if leaders[place] >= 0:
            continue
        own = genes[start:stop]
        owners, entries = expand(np, starts[own], starts[own + 1] - starts[own])
        shared = np.bincount(by_gene[entries], minlength=len(ranked))
        shared_hits = np.bincount(by_gene[entries], is_listed[own][owners], len(ranked))
        jaccard = shared / (sizes + sizes[place] - shared)
        is_like = (jaccard >= SIMILAR) | (2 * shared_hits == overlaps + overlaps[place])
        repeats = (jaccard == 1) | (is_like & (collections == collections[place]))
        leaders[repeats & (leaders < 0)] = place
    return leaders


def _genes_in(known: KnownSets, sets: Array, is_listed: Array, names: Array) -> pd.Series:
    places, genes = known.members_of(sets)
    return _joined(names[genes[is_listed[genes]]], places[is_listed[genes]], len(sets), ", ")


def _joined(texts: Array, rows: Array, count: int, between: str) -> pd.Series:
    """For each of `count` rows, its texts in the order given."""
    texts = texts[stable_order(np, rows)].tolist()
    bounds = np.cumsum(np.r_[0, np.bincount(rows, minlength=count)]).tolist()
    return pd.Series([between.join(texts[a:b]) for a, b in pairwise(bounds)], dtype=str)
