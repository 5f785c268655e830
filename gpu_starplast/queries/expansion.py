"""Likely further members of a gene list, and how well the list finds its own members."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.genes import AMBIGUOUS, Genes
from gpu_starplast.errors import InputError
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.ranks import TIE, beaten
from gpu_starplast.queries.graphs import short_names
from gpu_starplast.queries.pair_table import pair_table
from gpu_starplast.storage.contents import Contents

# Odds are averaged as square roots: one close member counts, as a list may hold several
# complexes, but less than being close to many.
POWER = 0.5
# Members named beside a candidate.
NAMED = 3
# About as many candidates as anyone follows up.
SHORTLIST = 20
# Logits worked out at a time, and the most that are kept for a second look, which bound memory.
CELLS, KEPT_CELLS = 2**21, 2**25


@dataclass(frozen=True, eq=False)
class Expansion:
    candidates: pd.DataFrame  # the best first
    members: pd.DataFrame  # each one's rank among all other genes when it is left out
    unused: pd.DataFrame  # `name, reason`: unknown, ambiguous or no evidence
    searched: int  # genes outside the list

    @property
    def facts(self) -> dict[str, float]:
        """The leave-one-out figures. A list of one gene has none."""
        ranks = self.members["rank"].dropna()
        return {
            "members": len(self.members),
            "unused_names": len(self.unused),
            "searched_genes": self.searched,
            "ranked_first": int((ranks == 1).sum()),
            f"in_top_{SHORTLIST}": int((ranks <= SHORTLIST).sum()),
            "median_rank": float(ranks.median()),
            "auroc": 1 - (float(ranks.mean()) - 1) / self.searched,
        }

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame(self.facts.items(), columns=["key", "value"], dtype=object)

    def __repr__(self) -> str:
        facts, lines = self.facts, []
        for reason, names in self.unused.groupby("reason")["name"]:
            lines.append(f"Not used, {reason}: {', '.join(names)}.")
        if facts["members"] < 2:
            return "\n".join([*lines, "One gene cannot be tested by leaving it out. Give more."])
        lines.append(
            f"Left out in turn, {facts['ranked_first']:,} of {facts['members']:,} members come "
            f"first and {facts[f'in_top_{SHORTLIST}']:,} in the top {SHORTLIST}, among "
            f"{self.searched:,} other genes. Median rank {facts['median_rank']:,.0f}; "
            f"AUROC {facts['auroc']:.3f}, where chance is 0.5."
        )
        if not facts[f"in_top_{SHORTLIST}"]:
            lines.append(
                "The list does not find its own members, so do not rely on its candidates."
            )
        return "\n".join(lines)


def expand(contents: Contents, scorer: Scorer, names: Iterable[str], top: int) -> Expansion:
    """See `Space.expand`."""
    members, unused = _resolve(contents.genes, scorer.evidence.known, list(dict.fromkeys(names)))
    others = np.setdiff1d(np.flatnonzero(scorer.evidence.known), members)
    if not len(others):
        raise InputError("The list holds every gene with evidence, so none is left to add.")
    total = np.zeros(len(contents.genes))
    # A long list's pulls are worked out twice, as they would fill the memory.
    kept = list(_pulls(scorer, members)) if len(members) * len(total) <= KEPT_CELLS else []
    for _, pulls in kept or _pulls(scorer, members):
        total += pulls.sum(axis=0)
    logits = _mean_logit(total[others], len(members))
    best = np.argsort(-logits.round(10), kind="stable")[:top]
    chosen = others[best]
    ranks, closest = _leave_out(kept or _pulls(scorer, members), members, others, total, chosen)

    own = _mean_logit(total[members], len(members) - 1) if len(members) > 1 else ranks
    outscored = beaten(np, logits[best], np.sort(own)) / len(own) if len(members) > 1 else np.nan
    candidates = _named(contents.genes, chosen, logits[best]).assign(
        members_outscored=outscored, **_evidence(contents, scorer, members, chosen, closest)
    )
    tested = _named(contents.genes, members, own).assign(rank=ranks)
    tested = tested.sort_values("rank", kind="stable", ignore_index=True)
    return Expansion(candidates, tested, unused, len(others))


def _resolve(genes: Genes, known: Array, names: list[str]) -> tuple[Array, pd.DataFrame]:
    if not names:
        raise InputError("The list is empty. Name some genes, or give a file with --genes.")
    numbers = genes.match(names)
    usable = (numbers >= 0) & known[np.maximum(numbers, 0)]
    if not usable.any():
        first = genes.explain(names[0]) if numbers[0] < 0 else f"{names[0]} has no evidence."
        raise InputError(f"No gene of the list can be used. {first}")
    reasons = np.select(
        [numbers >= 0, numbers == AMBIGUOUS], ["no evidence", "ambiguous"], "unknown"
    )
    unused = pd.DataFrame({"name": list(map(str, names)), "reason": reasons})[~usable]
    return np.unique(numbers[usable]), unused.reset_index(drop=True)


def _pulls(scorer: Scorer, members: Array) -> Iterator[tuple[slice, Array]]:
    """Some members at a time: the odds of each with every gene to the `POWER`, 0 with itself."""
    for part in spans(len(members), CELLS // scorer.evidence.genes):
        pulls = np.exp(POWER * scorer.rows(members[part]))
        pulls[np.arange(len(pulls)), members[part]] = 0
        yield part, pulls


def _mean_logit(total: Array, count: int) -> Array:
    return np.log(total / count) / POWER


def _leave_out(
    batches: Iterable[tuple[slice, Array]],
    members: Array,
    others: Array,
    total: Array,
    chosen: Array,
) -> tuple[Array, Array]:
    """Each member's rank among `others` by the rest of the list; each chosen's closest members."""
    ranks = np.full(len(members), np.nan)
    closest, strongest = members[:0, None].repeat(len(chosen), 1), np.zeros((0, len(chosen)))
    for part, pulls in batches:
        if len(members) > 1:
            ratios = (total[others] - pulls[:, others]) / total[members[part], None]
            ranks[part] = 1 + ((ratios > 1 + TIE).sum(axis=1) + (ratios > 1 - TIE).sum(axis=1)) / 2
        strongest = np.vstack([strongest, pulls[:, chosen]])
        closest = np.vstack([closest, members[part, None].repeat(len(chosen), 1)])
        order = np.argsort(-strongest.round(9), axis=0, kind="stable")[:NAMED]
        strongest, closest = (np.take_along_axis(each, order, 0) for each in (strongest, closest))
    return ranks, closest.T


def _named(genes: Genes, numbers: Array, logits: Array) -> pd.DataFrame:
    table = genes.table.iloc[numbers].reset_index(drop=True)
    columns = {"gene": table["id"], "score": sigmoid(np, logits), "symbol": table["symbol"]}
    return pd.DataFrame(columns | {"product": table["description"]})


def _evidence(
    contents: Contents, scorer: Scorer, members: Array, chosen: Array, closest: Array
) -> dict[str, Array]:
    """Recorded links to the list, the closest members, and what ties each gene to the closest."""
    partners = contents.evidence.graph.rows(members).partners
    pairs = Pairs(chosen.astype(np.int32), closest[:, 0])
    explained = pair_table(contents, scorer, pairs, scorer.logits(pairs))
    shown = short_names(contents.genes)
    return {
        "measured_links": np.bincount(partners, minlength=len(contents.genes))[chosen],
        "closest_members": pd.Series([", ".join(row) for row in shown[closest]], dtype=str),
        "top_evidence": explained["top_evidence"],
    }
