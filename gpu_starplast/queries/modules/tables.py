"""Modules as tables: their members, what holds them together, and the known set each is like."""

from itertools import pairwise

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.ranges import run_bounds
from gpu_starplast.queries.graphs import short_names
from gpu_starplast.queries.known_sets import KnownSets
from gpu_starplast.queries.modules.cutting import Cut
from gpu_starplast.queries.top_evidence import EXPLAINED, NAMED
from gpu_starplast.storage.contents import Contents

# A known set names a module if it holds two of its genes, and at least this share of them.
KNOWN_SHARE = 1 / 3
# The first standard with such a Jaccard index wins, so that a complex comes before its process.
GOOD_MATCH = 0.5


def member_table(contents: Contents, scorer: Scorer, cut: Cut, known: KnownSets) -> pd.DataFrame:
    """A row a member, indexed by gene number: the strongest module first, and its core first."""
    genes = np.flatnonzero(cut.module_of >= 0)
    lowest, modules = np.unique(cut.module_of[genes], return_inverse=True)
    sizes, of_pairs = np.bincount(modules), np.searchsorted(lowest, cut.module_of[cut.pairs.a])

    def mean_by_gene(values: Array) -> Array:
        sums = np.bincount(np.r_[cut.pairs.a, cut.pairs.b], np.r_[values, values])
        return sums[genes] / (sizes[modules] - 1)

    logits = mean_by_gene(cut.logits)
    strengths = np.bincount(modules, logits) / sizes
    order = np.lexsort((-logits.round(10), modules, -strengths.round(10)[modules]))
    cores = genes[order][np.unique(modules[order], return_index=True)[1]]
    names = _module_names(contents.genes, cores)
    best, shared, is_known = _best_known_sets(known, genes, modules, sizes, len(contents.genes))
    standards, set_names = known.names(best)
    status = np.select([is_known, best[modules] >= 0], ["known", "new member"], "new module")
    rows = contents.genes.table.iloc[genes]
    table = pd.DataFrame(
        {
            "module": names.array.take(modules),
            "gene": rows["id"],
            "symbol": rows["symbol"],
            "product": rows["description"],
            "firmness": mean_by_gene(cut.similarities),
            "status": pd.array(status if known.collections else [""] * len(genes), dtype=str),
            "known_set": set_names.array.take(modules),
            "probability": sigmoid(np, logits),
            "size": sizes[modules],
            "module_probability": sigmoid(np, strengths)[modules],
            "assembly": names.array.take(_largest_of(cut.assembly_of[lowest], sizes)[modules]),
            "standard": standards.array.take(modules),
            "known_members": shared[modules],
            "known_size": np.r_[known.sizes, 0][best][modules],
            "recorded_pairs": _recorded_pairs(contents, cut.pairs, of_pairs).array.take(modules),
            "top_evidence": _evidence(contents, scorer, cut.pairs, of_pairs).array.take(modules),
        }
    )
    if (chances := scorer.chance(cut.logits)) is not None:
        table.insert(list(table).index("probability") + 1, "chance", mean_by_gene(chances))
    return table.set_axis(genes).iloc[order]


def module_table(members: pd.DataFrame) -> pd.DataFrame:
    """A row a module, from `member_table`. `product` is that of its core gene."""
    shown = members["symbol"].where(members["symbol"] != "", members["gene"]).to_numpy(object)
    bounds = run_bounds(np, members["module"].to_numpy(object))
    is_new = (members["status"] == "new member").to_numpy()
    parts = [slice(start, stop) for start, stop in pairwise(bounds)]
    table = members.iloc[bounds[:-1]].reset_index(drop=True)
    table = table.assign(
        probability=table["module_probability"],
        genes=pd.Series([", ".join(shown[part]) for part in parts], dtype=str),
        new_members=pd.Series([", ".join(shown[part][is_new[part]]) for part in parts], dtype=str),
    )
    first = ["module", "size", "probability", "genes", "product", "known_set", "new_members"]
    if "chance" in members:
        table["chance"] = np.add.reduceat(members["chance"].to_numpy(), bounds[:-1]) / table["size"]
        first.insert(3, "chance")
    return table[[*first, *members.loc[:, "assembly":]]]


def _module_names(genes: Genes, cores: Array) -> pd.Series:
    """Each is named after its core gene, so a name needs no knowledge of the other modules."""
    shown = pd.Series(short_names(genes), dtype=str)
    names = shown.where(~shown.duplicated(keep=False), genes.table["id"])
    return "M-" + names.iloc[cores].reset_index(drop=True)


def _largest_of(assemblies: Array, sizes: Array) -> Array:
    """For each module, the largest module of its assembly."""
    order = np.lexsort((-sizes, assemblies))
    return order[np.searchsorted(assemblies[order], assemblies)]


def _best_known_sets(
    known: KnownSets, genes: Array, modules: Array, sizes: Array, count: int
) -> tuple[Array, Array, Array]:
    """Each module's best set or -1, their overlap, and whether each gene is in its module's set."""
    module_of = np.full(count, -1)
    module_of[genes] = modules
    inside = module_of[known.genes] >= 0
    memberships = Pairs(module_of[known.genes[inside]], known.sets[inside])
    keys, overlaps = np.unique(memberships.keys(), return_counts=True)
    met = Pairs.from_keys(keys)
    enough = overlaps >= np.maximum(2, KNOWN_SHARE * sizes[met.a])
    met, overlaps = met[enough], overlaps[enough]
    jaccard = overlaps / (sizes[met.a] + known.sizes[met.b] - overlaps)
    collections = np.where(
        jaccard >= GOOD_MATCH, known.collection_of[met.b], len(known.collections)
    )
    order = np.lexsort((-jaccard, collections, met.a))
    first = order[run_bounds(np, met.a[order])[:-1]]
    best, shared = np.full(len(sizes), -1), np.zeros(len(sizes), dtype=np.int64)
    best[met.a[first]], shared[met.a[first]] = met.b[first], overlaps[first]
    in_best = known.genes[inside][best[memberships.a] == memberships.b]
    return best, shared, np.isin(genes, in_best)


def _recorded_pairs(contents: Contents, pairs: Pairs, modules: Array) -> pd.Series:
    """For each module, how many of its pairs each layer records: "xlms 12, coexpression 3"."""
    network, count = contents.evidence.network, modules.max(initial=-1) + 1
    edges = network.graph.edge_numbers(pairs)
    counts = np.column_stack(
        [np.bincount(modules[row[edges] > 0], minlength=count) for row in network.strengths]
    )
    return _listed(counts, network.layers, "{} {}", ", ", len(network.layers))


def _evidence(contents: Contents, scorer: Scorer, pairs: Pairs, modules: Array) -> pd.Series:
    """For each module, the sources that add most to the mean logit of its pairs."""
    sums = np.zeros((modules.max(initial=-1) + 1, len(scorer.sources)))
    for part in spans(len(pairs), EXPLAINED):
        np.add.at(sums, modules[part], scorer.contributions(pairs[part]).T)
    means = (sums / np.bincount(modules)[:, None]).round(9).round(2)
    return _listed(means, list(map(contents.title, scorer.sources)), "{} {:+.2f}", "; ", NAMED)


def _listed(values: Array, names: list[str], form: str, between: str, most: int) -> pd.Series:
    """For each row, the names of its `most` largest positive values, each with its value."""
    places = np.argsort(-values, axis=1, kind="stable")[:, :most]
    texts = np.full(len(values), "", dtype=object)
    for rank, place in enumerate(places.T):
        column = values[np.arange(len(values)), place]
        rows = np.flatnonzero(column > 0)
        # Many rows share an entry, so each distinct one is formatted once.
        sizes, codes = np.unique(column[rows], return_inverse=True)
        entries, codes = np.unique(codes * len(names) + place[rows], return_inverse=True)
        lead, parts = between if rank else "", zip(*np.divmod(entries, len(names)), strict=True)
        shown = [lead + form.format(names[name], sizes[size]) for size, name in parts]
        texts[rows] += np.array(shown, dtype=object)[codes]
    return pd.Series(texts, dtype=str)
