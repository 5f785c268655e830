"""Cutting a space into modules: coarse groups on the stored pairs, then exact linkage in each.

A pair's similarity is its logit above that of a typical pair, divided by the same for its genes'
best partners. So no cut depends on the intercept or the slope of the calibration.
"""

from dataclasses import dataclass

import numpy as np

from cpu_fallback.portable import stable_order
from gpu_starplast.backend.protocol import Array
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import expand
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.queries.graphs import stored_pairs
from gpu_starplast.queries.modules.linkage import average_linkage
from gpu_starplast.storage.contents import Contents

# The least mean similarity between the parts of a module, of an assembly and of a coarse group.
MODULE, ASSEMBLY, GROUP = 0.85, 0.58, 0.35
# Where merges below the assemblies' level are rarer than this share of those just above it, the
# assemblies stand apart from each other. They are then the modules.
SEPARATE = 0.2
# No gene can be closest to all the others of a large complex. So from this size on, an assembly is
# one module if its parts are nearly as close to each other as they are within.
LARGE, SEAMLESS = 28, 0.88
# Bounds the pairs that are scored for each gene. It is twice the size of a ribosome.
LARGEST_GROUP = 160
# Random pairs whose median logit stands for a typical pair.
TYPICAL_PAIRS = 256
# The reference gene has this share of the genes above it, and at least this many.
TOP_SHARE, TOP_GENES = 0.02, 8
# A gene's best partners count as at least this share of the reference gene's. Otherwise genes that
# are close to nothing would form modules with whatever comes first.
WEAKEST = 0.45
# The reference gene's second partner must double the odds, or the model tells no genes apart.
LEAST_SIGNAL = float(np.log(2))


@dataclass(frozen=True, eq=False)
class CoarseGroups:
    """Groups that are each small enough for all their pairs to be scored."""

    group_of: Array  # for each gene, the lowest gene of its group
    typical: float  # the logit of a typical pair
    scales: Array  # for each gene, how far its best partners lie above `typical`
    module_level: float
    assembly_level: float


@dataclass(frozen=True, eq=False)
class Cut:
    """Modules and assemblies are numbered by their lowest gene. -1 is none."""

    module_of: Array
    assembly_of: Array
    pairs: Pairs  # all those within modules
    logits: Array
    similarities: Array

    def around(self, genes: Array) -> "Cut":
        """Only the modules of these genes."""
        module_of = np.where(np.isin(self.module_of, self.module_of[genes]), self.module_of, -1)
        kept = module_of[self.pairs.a] >= 0
        pairs, logits = self.pairs[kept], self.logits[kept]
        return Cut(module_of, self.assembly_of, pairs, logits, self.similarities[kept])


def coarse_groups(contents: Contents, scorer: Scorer, key: str, resolution: float) -> CoarseGroups:
    """`key` names the ranking of `scorer`."""
    genes, (pairs, logits) = len(contents.genes), stored_pairs(contents, scorer, key, None)
    typical = _typical_logit(scorer)
    first, second = _two_best(pairs, np.maximum(logits - typical, 0), genes)
    rank = min(max(int(TOP_SHARE * scorer.evidence.known.sum()), TOP_GENES), genes)
    reference = np.partition(second, -rank)[-rank]
    group_of = np.arange(genes, dtype=np.int32)
    if reference < LEAST_SIGNAL:
        return CoarseGroups(group_of, typical, np.ones(genes), MODULE, ASSEMBLY)
    scales = np.maximum((first + second) / 2, WEAKEST * reference)
    similarities = _similarities(pairs, logits - typical, scales)
    lowest, heights = min(GROUP, GROUP ** (1 / resolution)), [np.zeros(0)]
    close = similarities >= lowest
    for merges in average_linkage(pairs[close], similarities[close], genes, lowest, LARGEST_GROUP):
        group_of = merges.cluster_of
        heights.append(merges.between)
    of_groups, of_assemblies = np.histogram(np.concatenate(heights), [GROUP, ASSEMBLY, MODULE])[0]
    levels = (ASSEMBLY, GROUP) if of_groups < SEPARATE * of_assemblies else (MODULE, ASSEMBLY)
    return CoarseGroups(group_of, typical, scales, *(x ** (1 / resolution) for x in levels))


def cut_groups(scorer: Scorer, groups: CoarseGroups, genes: Array) -> Cut:
    """The modules in the groups of these genes. Other groups have no bearing on them."""
    members = np.flatnonzero(np.isin(groups.group_of, groups.group_of[genes])).astype(np.int32)
    pairs, count = _pairs_within(members, groups.group_of[members]), len(groups.group_of)
    logits = scorer.logits(pairs)
    similarities = _similarities(pairs, logits - groups.typical, groups.scales)
    module_of, assembly_of = np.full((2, count), -1)
    for merges in average_linkage(pairs, similarities, count, groups.assembly_level, count):
        is_large = (merges.sizes >= LARGE) & (merges.between >= SEAMLESS * merges.within)
        is_module = np.zeros(count, dtype=bool)
        is_module[merges.clusters] = (merges.between >= groups.module_level) | is_large
        assembly_of = merges.cluster_of
        module_of = np.where(is_module[assembly_of], assembly_of, module_of)
    inside = (module_of[pairs.a] == module_of[pairs.b]) & (module_of[pairs.a] >= 0)
    return Cut(module_of, assembly_of, pairs[inside], logits[inside], similarities[inside])


def _similarities(pairs: Pairs, excess: Array, scales: Array) -> Array:
    return np.maximum(excess, 0) / np.sqrt(scales[pairs.a] * scales[pairs.b])


def _pairs_within(genes: Array, labels: Array) -> Pairs:
    """All pairs of ascending `genes` that have the same label, the lower gene first."""
    order = stable_order(np, labels)
    genes, labels, following = genes[order], labels[order], np.arange(1, len(genes) + 1)
    first, second = expand(np, following, np.searchsorted(labels, labels, "right") - following)
    return Pairs(genes[first], genes[second])


def _typical_logit(scorer: Scorer) -> float:
    known = np.flatnonzero(scorer.evidence.known).astype(np.int32)
    draws = Stream.fixed(np, "typical pairs").integers(2 * TYPICAL_PAIRS, len(known))
    pairs = Pairs(*known[draws].reshape(2, -1))
    return float(np.median(scorer.logits(pairs[pairs.a != pairs.b])))


def _two_best(pairs: Pairs, values: Array, genes: int) -> tuple[Array, Array]:
    """Each gene's largest and second largest value, or 0."""
    ends, values = np.r_[pairs.a, pairs.b], np.r_[values, values]
    first, second = np.zeros((2, genes))
    np.maximum.at(first, ends, values)
    is_first = values == first[ends]
    np.maximum.at(second, ends, np.where(is_first, 0, values))
    return first, np.where(np.bincount(ends[is_first], minlength=genes) > 1, first, second)
