"""Sets of genes as an annotation layer: GMT files and OrthoFinder's groups."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import as_text, distinct, flags, matches, one_spelling, tidy
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io import headings
from gpu_starplast.io.files import File
from gpu_starplast.io.formats.ragged import ragged_rows
from gpu_starplast.io.manifest import Entry
from gpu_starplast.io.sources import SEVERAL, EdgeList, GeneRows
from gpu_starplast.io.table import Table

LARGEST_SET = 500  # as in GSEA: sharing a larger set says next to nothing about a pair
_NOT_SPECIES = "og|genetreeparentclade"


def read_gmt(file: File, entry: Entry) -> EdgeList:
    """The pairs of genes that share a set."""
    sets = [row[2:] for _, row in ragged_rows(file)]
    members = as_text([gene for genes in sets for gene in genes])
    members = pc.replace_substring_regex(members, r",[\d.]+$", "")  # Enrichr's "TP53,1.0"
    owners = np.repeat(np.arange(len(sets)), [len(genes) for genes in sets])
    return shared_sets(file.path.name, members, owners, entry)


def is_orthofinder(table: Table) -> bool:
    """Whether a table has a row for each orthogroup and a column for each species."""
    names = table.names[:50]
    group = _group_column(table)
    if not group or len(names) < 2 or headings.ranked(names, headings.ID):
        return False
    if group == names[0]:
        return not table.holds_numbers(names[1])
    # A table of genes may have such a column too, but repeats groups and names one gene a row.
    first = tidy(_plain_column(table, (_species(table) or names)[0]))
    uneven = first.null_count > 0 or matches(first, SEVERAL).any()
    once_each = all(len(pc.unique(c)) == len(c) for c in (table.cells[group], first.drop_null()))
    return bool(uneven and once_each) and not any(map(table.holds_numbers, names))


def _group_column(table: Table) -> str:
    return next(iter(headings.ranked(table.names, [headings.ORTHOGROUP])), "")


def _species(table: Table) -> list[str]:
    group = _group_column(table) or table.names[0]
    return [n for n in table.names if n != group and not headings.means(n, _NOT_SPECIES)]


def read_orthogroups(table: Table, entry: Entry, known: Genes | None) -> GeneRows:
    """The orthogroup of each gene of one species: the one named, or that of the known genes."""
    species = sorted(_species(table))  # capitals first, as OrthoFinder orders them
    if "species" in entry:
        species = [table.find(entry["species"])]
    lists = {name: pc.split_pattern(_plain_column(table, name), ",") for name in species}
    chosen = species[0]
    if known is not None:
        chosen = max(species, key=lambda name: (known.match(lists[name].flatten()) >= 0).sum())
    if len(species) > 1:
        table.note(f"read {chosen} of its {len(species)} species. Set species to read another.")
    names = tidy(lists[chosen].flatten())
    groups = _plain_column(table, _group_column(table) or table.names[0])
    groups = tidy(groups).take(lists[chosen].value_parent_indices())
    kept = flags(names.is_valid()) & flags(groups.is_valid())
    return GeneRows(
        origin=table.origin,
        names=names.filter(kept),
        values=np.empty((0, int(kept.sum())), np.float32),
        labels={"orthogroup": groups.filter(kept)},
        group="orthogroup",
        choices={"species": chosen},
    )


def _plain_column(table: Table, name: str) -> pa.Array:
    return as_text(table.cells[name]).cast(pa.large_string())


def shared_sets(
    origin: str, members: pa.Array, owners: NDArray[np.integer], entry: Entry
) -> EdgeList:
    """An edge between every two members of a set, the stronger the smaller the set."""
    texts, places = distinct(members)
    texts = tidy(texts)
    names, codes = distinct(one_spelling(texts.fill_null(""), np.bincount(places)))
    named = flags(texts.is_valid())[places]
    keys = np.unique(owners[named].astype(np.int64) * len(names) + codes[places[named]])
    owners, genes = np.divmod(keys, max(len(names), 1))
    sizes, largest = np.bincount(owners), entry.get("largest_set", LARGEST_SET)
    owners, genes = (each[sizes[owners] <= largest] for each in (owners, genes))
    # Members are sorted by set, so each is paired with those between it and its set's end.
    later = np.searchsorted(owners, owners, side="right") - np.arange(len(owners)) - 1
    if later.sum() > limits.ROWS.most:
        raise InputError(
            f"{origin}: its sets make {later.sum():,} pairs, and the limit is "
            f"{limits.ROWS.most:,}. Set largest_set below {largest} in a manifest."
        )
    first = np.repeat(np.arange(len(owners), dtype=np.int32), later)
    second = (
        np.arange(1, len(first) + 1) - (np.cumsum(later) - later - np.arange(len(later)))[first]
    )
    genes = genes.astype(np.int32)
    edges = EdgeList(
        origin=origin,
        names=names,
        a=genes[first],
        b=genes[second],
        weights=(1 / sizes[owners])[first],
        kind="annotation",
        overlapping=True,
    )
    if large := int((sizes > largest).sum()):
        edges.note(f"sets of more than {largest} genes, left out: {large:,}.")
    return edges
