"""Choosing gaps: the most probable pairs that a layer, or every layer, lacks."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.errors import InputError
from gpu_starplast.model.model import ALL_LAYERS, Scorer
from gpu_starplast.names import find_name
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.queries.shortlist import shortlist
from gpu_starplast.settings import PER_GENE
from gpu_starplast.storage.contents import Contents

# Pairs scored at a time when the stored ones do not reach deep enough.
DEEP_BATCH = 2**21
# A capped list looks this many times deeper while it is short, up to a second or so of pairs.
DEEPER, DEEPEST = 8, 2**18
# Classes named in a message.
LISTED = 30


class Request(NamedTuple):
    """The options of `Space.gaps`."""

    top: int
    per_gene: int | None
    per_module: int | None
    named: Array | None  # marks the genes of a filter
    within: bool
    quiet: bool


@dataclass(frozen=True, eq=False)
class Wanted:
    """Which pairs may be listed. The masks are by gene."""

    lacking: list[str]  # the layers that must not record them
    both: Array  # both genes must be among these
    either: Array  # and one among these

    def among(self, pairs: Pairs, logits: Array) -> tuple[Pairs, Array]:
        kept = np.flatnonzero(
            self.both[pairs.a] & self.both[pairs.b] & (self.either[pairs.a] | self.either[pairs.b])
        )
        return pairs[kept], logits[kept]


def choose_gaps(
    contents: Contents, scorer: Scorer, layer: str, request: Request
) -> tuple[Pairs, Array]:
    """The gaps, best first, and their logits."""
    top, per_gene, per_module, named, within, quiet = request
    exempt: set[int] = set()
    if per_gene is None:
        per_gene = 0 if within else PER_GENE
        exempt = set() if named is None else set(np.flatnonzero(named).tolist())
    if per_module is None and (not per_gene or named is not None):
        per_module = 0
    network, settings = contents.evidence.network, contents.record["settings"]
    both = scorer.evidence.known & (quiet | ~contents.quiet)
    either = both
    if named is not None:
        either = named & scorer.evidence.known
        both = either if within else both | either
    wanted = Wanted(
        [] if scorer.memberships else [layer] if layer else network.layers, both, either
    )

    searched_all = settings["search"] == "all"
    stored = contents.rankings[layer if searched_all else ALL_LAYERS]
    pairs, logits = stored.pairs, stored.logits
    if not layer:
        lacking = np.flatnonzero(~stored.measured)
        pairs, logits = pairs[lacking], logits[lacking]
    elif not searched_all:
        pairs = pairs[~network.recorded(wanted.lacking)[network.graph.edge_numbers(pairs)]]
        if scorer.memberships:
            pairs = pairs[~scorer.memberships.judge(pairs)[0]]
        logits = scorer.logits(pairs)

    def listed(pairs: Pairs, logits: Array) -> tuple[Pairs, Array]:
        order = shortlist(pairs, logits, top, per_gene, per_module, exempt)
        return pairs[order], logits[order]

    stored_suffice = named is None and (per_module != 0 or 0 < per_gene <= settings["knn"])
    if not searched_all or not top or stored_suffice:
        return listed(*wanted.among(pairs, logits))
    floors = _floors(len(both), pairs, logits, settings["knn"])
    pairs, logits = wanted.among(pairs, logits)
    depth = top * (max(settings["knn"], 1) if per_gene or per_module else 1)
    while True:
        deep = _deepened(scorer, wanted, pairs, logits, floors, depth)
        chosen = listed(*deep)
        if len(chosen[0]) == top or len(deep[0]) < depth or depth >= DEEPEST:
            return chosen
        depth = min(depth * DEEPER, DEEPEST)


def named_genes(contents: Contents, genes: Iterable[str] | None, label: str | None) -> Array | None:
    """Marks the genes that are in the list and in the class "LABEL=CLASS"; None for no filter."""
    if genes is None and label is None:
        return None
    marked = np.ones(len(contents.genes), dtype=bool)
    if genes is not None:
        listed = contents.genes.find_all([genes] if isinstance(genes, str) else genes)
        marked &= np.isin(np.arange(len(marked)), listed)
    if label is not None:
        name, _, wanted = (part.strip() for part in label.partition("="))
        if (column := find_name(name, contents.labels)) is None:
            choices = ", ".join(contents.labels) or "none"
            raise InputError(f"No label is called {name!r}. The labels are: {choices}.")
        classes = contents.labels[column]
        members = classes.str.casefold().isin([wanted.casefold()]).to_numpy(bool)
        if not members.any():
            common = ", ".join(classes.value_counts().index[:LISTED])
            raise InputError(f"Give the label as {name}=CLASS, with one of its classes: {common}.")
        marked &= members
    return marked


def _floors(genes: int, pairs: Pairs, logits: Array, knn: int) -> Array:
    """For each gene, a logit that none of its gaps left unstored can exceed."""
    if not knn:
        return np.full(genes, np.inf)
    ends, both = np.concatenate([pairs.a, pairs.b]), np.concatenate([logits, logits])
    order, counts = np.argsort(-both), np.bincount(ends, minlength=genes)
    order = order[np.argsort(ends[order], kind="stable")]
    floors, full = np.full(genes, -np.inf), counts >= knn
    floors[full] = both[order[(np.cumsum(counts) - counts + knn - 1)[full]]]
    return floors


def _deepened(
    scorer: Scorer, wanted: Wanted, pairs: Pairs, logits: Array, floors: Array, depth: int
) -> tuple[Pairs, Array]:
    """The best `depth` of all wanted gaps. One is unstored only if both genes have many better."""

    def cut(logits: Array) -> float:
        return -np.partition(-logits, depth - 1)[depth - 1] if len(logits) >= depth else -np.inf

    lowest = cut(logits) - 1e-9
    pairs, logits = pairs[logits >= lowest], logits[logits >= lowest]
    members = np.flatnonzero(wanted.both & (floors >= lowest)).astype(np.int32)
    rows = np.flatnonzero(wanted.either[members])
    if not len(rows):
        return pairs, logits
    recorded = scorer.evidence.network.recorded(wanted.lacking)
    tiles, keys = scorer.tiles(members, recorded), pairs.keys()
    for part in spans(len(rows), DEEP_BATCH // len(members)):
        tile = tiles.exact_rows(rows[part])
        tile[np.arange(len(tile)), rows[part]] = -np.inf
        at, partners = np.nonzero((tile >= lowest) & np.isfinite(tile))
        found = tiles.genes_of(Pairs(rows[part][at], partners)).ordered(np)
        keys, first = np.unique(np.concatenate([keys, found.keys()]), return_index=True)
        logits = np.concatenate([logits, tile[at, partners]])[first]
        lowest = cut(logits) - 1e-9
        keys, logits = keys[logits >= lowest], logits[logits >= lowest]
    return Pairs.from_keys(keys), logits
