"""Choosing gaps: the most probable pairs that one layer, or every measured layer, lacks."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.errors import InputError
from gpu_starplast.model.model import ALL_LAYERS, Scorer
from gpu_starplast.names import find_name
from gpu_starplast.numerics.pairs import Pairs, places_among, spans
from gpu_starplast.queries.records import ANNOTATED, MEASURED, edges_of_kind, stored_among
from gpu_starplast.queries.shortlist import LINKED_AHEAD, TIE_DIGITS, Caps, best_first, shortlist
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
    kind: str | None = None
    unpublished: bool = False


@dataclass(frozen=True, eq=False)
class Wanted:
    """Which pairs may be listed."""

    edges: Array  # marks by edge number, with a last mark for the pairs that no layer records
    both: Array  # by gene: both genes must be among these
    either: Array  # and one among these
    published: list[Pairs]  # none of these

    def marks(self, pairs: Pairs) -> Array:
        """All but `edges` is tested."""
        a, b = pairs.a, pairs.b
        marks = self.both[a] & self.both[b] & (self.either[a] | self.either[b])
        for edges in self.published:
            marks &= places_among(edges, pairs) < 0
        return marks

    def among(self, pairs: Pairs, logits: Array) -> tuple[Pairs, Array]:
        kept = np.flatnonzero(self.marks(pairs))
        return pairs[kept], logits[kept]


def choose_gaps(
    contents: Contents, scorer: Scorer, layer: str, request: Request
) -> tuple[Pairs, Array]:
    """The gaps, best first, and their logits. A longer list begins with the shorter one."""
    settings, gaps = contents.record["settings"], _gap_edges(contents, scorer, layer)
    wanted, knn = _wanted(contents, scorer, layer, gaps, request), settings["knn"]
    top, caps = request.top, _caps(contents, layer, request, int(wanted.both.sum()))

    def listed(pairs: Pairs, logits: Array) -> tuple[Pairs, Array]:
        order = shortlist(pairs, logits, top, caps)
        return pairs[order], logits[order]

    if not wanted.edges[-1]:
        return listed(*_scored(scorer, wanted, contents.evidence.network.edges[wanted.edges[:-1]]))
    if settings["search"] != "all":
        stored = contents.rankings[ALL_LAYERS]
        return listed(
            *_scored(scorer, wanted, stored.pairs[stored_among(contents, stored, wanted.edges)])
        )

    is_stricter = bool((gaps & ~wanted.edges).any())
    pairs, logits = _stored_gaps(contents, scorer, layer, gaps)
    is_shallow = caps.per_module != 0 or 0 < caps.per_gene <= knn
    if not top or (is_shallow and request.named is None and not is_stricter):
        return listed(*wanted.among(pairs, logits))
    # Scoring a few genes against all others takes less time than finding that there is no need.
    is_few = wanted.either.sum() * len(wanted.both) <= DEEP_BATCH
    floors = _floors(len(wanted.both), pairs, logits, 0 if is_few else knn)
    if is_stricter:
        unrecorded = places_among(contents.evidence.network.edges, pairs) < 0
        pairs, logits = pairs[unrecorded], logits[unrecorded]
    pairs, logits = wanted.among(pairs, logits)
    depth = top * (max(knn, 1) if caps.per_gene or caps.per_module else 1)
    depth = depth if caps.per_module == 0 else max(depth, LINKED_AHEAD)
    while True:
        deep = _deepened(scorer, wanted, pairs, logits, floors, depth)
        chosen = listed(*deep)
        if len(chosen[0]) == top or len(deep[0]) < depth or depth >= DEEPEST:
            return chosen
        depth = min(depth * DEEPER, DEEPEST)


def _caps(contents: Contents, layer: str, request: Request, genes: int) -> Caps:
    """Where the request leaves a cap open, a filter's genes have none."""
    per_gene, per_module, named, exempt = request.per_gene, request.per_module, request.named, set()
    if per_gene is None:
        per_gene = 0 if request.within else PER_GENE
        exempt = set() if named is None else set(np.flatnonzero(named).tolist())
    if per_module is None and (not per_gene or named is not None):
        per_module = 0
    is_broad = not layer or layer in contents.standards
    themes = partial(contents.gap_rule.themes, contents.evidence, is_broad)
    has_themes = per_module is None and request.kind != ANNOTATED
    return Caps(genes, per_gene, per_module, exempt, themes if has_themes else None)


def _gap_edges(contents: Contents, scorer: Scorer, layer: str) -> Array:
    """Marks by edge number the recorded pairs that are gaps all the same."""
    if not layer:
        return ~contents.gap_rule.known_edges(contents.evidence)
    return ~contents.evidence.network.recorded([] if scorer.memberships else [layer])


def _wanted(
    contents: Contents, scorer: Scorer, layer: str, gaps: Array, request: Request
) -> Wanted:
    if request.within and request.named is None:
        raise InputError("within needs a filter. Give some genes or a label too.")
    if request.kind == MEASURED and not layer:
        raise InputError("A measured pair is a gap only of a layer that lacks it. Name that layer.")
    if request.unpublished and not contents.literature:
        raise InputError(
            "This space holds no literature layer, so it cannot tell what is unpublished. Build "
            'it with this release, from a dataset that has a layer of kind = "literature".'
        )
    either = both = scorer.evidence.known & (request.quiet | ~contents.quiet)
    if request.named is not None:
        either = request.named & scorer.evidence.known
        both = either if request.within else both | either
    edges = gaps if request.kind is None else gaps & edges_of_kind(contents, request.kind)
    literature = contents.literature.values() if request.unpublished else ()
    return Wanted(edges, both, either, [each.edges for each in literature])


def _scored(scorer: Scorer, wanted: Wanted, pairs: Pairs) -> tuple[Pairs, Array]:
    pairs = pairs[wanted.marks(pairs)]
    if scorer.memberships:
        pairs = pairs[~scorer.memberships.judge(pairs)[0]]
    return pairs, scorer.logits(pairs)


def _stored_gaps(
    contents: Contents, scorer: Scorer, layer: str, gaps: Array
) -> tuple[Pairs, Array]:
    """Among them are each gene's `knn` best gaps."""
    stored = contents.rankings[layer]
    if layer:
        return stored.pairs, stored.logits
    if contents.searched_annotated:
        kept = np.flatnonzero(stored_among(contents, stored, gaps))
        return stored.pairs[kept], stored.logits[kept]
    kept, annotated = np.flatnonzero(~stored.measured), contents.evidence.network.edges[gaps[:-1]]
    logits = np.r_[stored.logits[kept], scorer.logits(annotated)]
    return Pairs.join(np, [stored.pairs[kept], annotated]), logits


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
    """The best `depth` of all wanted gaps. One is unstored only if both genes have many better.

    Only `depth` pairs are ever held, however many tie.
    """

    def best(pairs: Pairs, logits: Array) -> tuple[Pairs, Array, float, int]:
        """Also the last one's rounded logit and lower gene, which a newcomer must beat."""
        order = best_first(pairs, logits, depth)
        if len(order) < depth:
            return pairs[order], logits[order], -np.inf, -1
        return pairs[order], logits[order], logits[order[-1]].round(TIE_DIGITS), pairs.a[order[-1]]

    (pairs, logits, bar, last), floors = best(pairs, logits), floors.round(TIE_DIGITS)
    members = np.flatnonzero(wanted.both & (floors >= bar)).astype(np.int32)
    rows = np.flatnonzero(wanted.either[members])
    if not len(rows):
        return pairs, logits
    tiles = scorer.tiles(members, ~wanted.edges, asked=members[rows])
    has_every_row = len(rows) == len(members)
    for part in spans(len(rows), DEEP_BATCH // len(members)):
        # Ties go by gene, so a tied pair counts only if one of its genes comes early enough.
        genes, wins_ties = members[rows[part]], members <= last
        may_tie = (floors[genes] == bar) & (wins_ties[rows[part]] | (not has_every_row))
        if not len(some := rows[part][(floors[genes] > bar) | may_tie]):
            continue
        tile = tiles.exact_rows(some)
        tile[np.arange(len(tile)), some] = -np.inf
        rounded = tile.round(TIE_DIGITS)
        is_tied = (rounded == bar) & (wins_ties[some][:, None] | wins_ties)
        at, partners = np.nonzero((rounded > bar) | is_tied)
        found = tiles.genes_of(Pairs(some[at], partners)).ordered(np)
        found, scores = wanted.among(found, tile[at, partners])
        keys, first = np.unique(np.r_[pairs.keys(), found.keys()], return_index=True)
        pairs, logits, bar, last = best(Pairs.from_keys(keys), np.r_[logits, scores][first])
    return pairs, logits
