"""Likely further members of a gene list, and how well the list finds its own members."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.ranks import TIE, beaten
from gpu_starplast.queries.gene_list import describe_unused, resolve_list
from gpu_starplast.queries.graphs import short_names
from gpu_starplast.queries.pair_table import pair_table
from gpu_starplast.queries.source_weights import (
    POWER,
    SourceWeights,
    contributions_with,
    mean_logit,
)
from gpu_starplast.storage.contents import Contents

# The best candidates by the model's own weights, which the list's weights then put in order.
REWEIGHED = 500
# The members that teach those weights and on whose pairs they act. More cost time and add little.
TEACHERS = 40
# A smaller change in a source's weight is not worth a mention.
NOTABLE = 0.1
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
    sources: pd.DataFrame  # each one's weight for this list, the most changed first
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
        facts, lines = self.facts, describe_unused(self.unused)
        if facts["members"] < 2:
            return "\n".join([*lines, "One gene cannot be tested by leaving it out. Give more."])
        for word, sign in (("More", 1), ("Less", -1)):
            changed = self.sources[sign * (self.sources["weight"] - 1) >= NOTABLE].head(NAMED)
            if named := [f"{row.title} ({row.weight:.1f} times)" for row in changed.itertuples()]:
                lines.append(f"{word} weight for this list: {'; '.join(named)}.")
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
    members, unused = resolve_list(contents.genes, scorer.evidence.known, names)
    if not len(members):
        raise InputError("The list is empty. Name some genes, or give a file with --genes.")
    members = np.sort(members)
    others = np.setdiff1d(np.flatnonzero(scorer.evidence.known), members).astype(np.int32)
    if not len(others):
        raise InputError("The list holds every gene with evidence, so none is left to add.")
    total = np.zeros(len(contents.genes))
    # A long list's pulls are worked out twice, as they would fill the memory.
    kept = list(_pulls(scorer, members)) if len(members) * len(total) <= KEPT_CELLS else []
    for _, pulls in kept or _pulls(scorer, members):
        total += pulls.sum(axis=0)
    others = others[_falling(mean_logit(total[others], len(members)))]
    pool, count = others[:REWEIGHED], min(len(members), TEACHERS)
    teachers = members[np.arange(count) * len(members) // count]
    weights = SourceWeights.of(scorer, teachers, pool)
    changes, means = weights.fit(), weights.means()

    logits = mean_logit(total[others], len(members))
    logits[: len(pool)] += means[count:] @ changes
    best = np.r_[np.lexsort((pool, -logits[: len(pool)].round(10))), len(pool) : len(others)][:top]
    logits[len(pool) :] = np.minimum(logits[len(pool) :], logits[: len(pool)].min())
    chosen = others[best]
    test = _LeaveOneOut(scorer, members, others, total, teachers, weights)
    ranks, own, closest = _second_pass(kept or _pulls(scorer, members), test, chosen)

    outscored = beaten(np, logits[best], np.sort(own)) / len(own) if len(members) > 1 else np.nan
    candidates = _named(contents.genes, chosen, logits[best]).assign(
        members_outscored=outscored, **_evidence(contents, scorer, members, chosen, closest)
    )
    tested = _named(contents.genes, members, own).assign(rank=ranks)
    tested = tested.sort_values("rank", kind="stable", ignore_index=True)
    sources = _sources(contents, scorer, changes, means[:count], means[count:])
    return Expansion(candidates, tested, unused, sources, len(others))


@dataclass(frozen=True, eq=False)
class _LeaveOneOut:
    """Ranks a member as a candidate of the rest of the list, by weights that it did not teach."""

    scorer: Scorer
    members: Array
    others: Array  # the best first
    total: Array  # each gene's pulls with all members
    teachers: Array
    weights: SourceWeights

    def ranks_and_logits(self, genes: Array, pulls: Array) -> tuple[Array, Array]:
        """Of some members, from their rows of pulls."""
        rest = len(self.members) - 1
        own = mean_logit(self.total[genes], rest)
        rivals = self.total[self.others] - pulls[:, self.others]
        leads = rivals / self.total[genes, None] - 1
        ranks = _ranks(leads)
        # As for any candidate, the weights act only on a member that is among the best. One that
        # ties with genes beyond those keeps its rank, as they would drop out of its count.
        rows = np.flatnonzero((leads > -TIE).sum(axis=1) <= REWEIGHED)
        # The subtraction leaves round-off where this member was nearly all of a gene's total.
        best = mean_logit(np.maximum(rivals[rows, :REWEIGHED], 1e-300), rest)
        for row, shifts in enumerate(self._shifts(genes[rows])):
            own[rows[row]] += shifts[0]
            best[row] += shifts[1:]
        ranks[rows] = _ranks(best - own[rows, None])
        return ranks, own

    def _shifts(self, genes: Array) -> Iterator[Array]:
        """For each member left out, what the weights add to its logit and then to its rivals'."""
        count, others = len(self.teachers), genes[~np.isin(genes, self.teachers)]
        untaught = contributions_with(self.scorer, self.teachers, others).mean(axis=0)
        changes = self.weights.fit()
        of_rivals, of_untaught = self.weights.means()[count:] @ changes, iter(untaught @ changes)
        for gene in genes:
            if gene in self.teachers:
                place = int(np.searchsorted(self.teachers, gene))
                shifts = self.weights.means(place) @ self.weights.fit(place)
                yield np.r_[shifts[place], shifts[count:]]
            else:
                yield np.r_[next(of_untaught), of_rivals]


def _ranks(leads: Array) -> Array:
    """For each row of how far rivals lie ahead, the rank among them. Ties count half."""
    return 1 + ((leads > TIE).sum(axis=1) + (leads > -TIE).sum(axis=1)) / 2


def _falling(values: Array) -> Array:
    return np.argsort(-values.round(10), kind="stable")


def _pulls(scorer: Scorer, members: Array) -> Iterator[tuple[slice, Array]]:
    """Some members at a time: the odds of each with every gene to the `POWER`, 0 with itself."""
    for part in spans(len(members), CELLS // scorer.evidence.genes):
        pulls = np.exp(POWER * scorer.rows(members[part]))
        pulls[np.arange(len(pulls)), members[part]] = 0
        yield part, pulls


def _second_pass(
    batches: Iterable[tuple[slice, Array]], test: _LeaveOneOut, chosen: Array
) -> tuple[Array, Array, Array]:
    """Each member's rank and logit when it is left out, and each chosen gene's closest members."""
    members = test.members
    ranks, logits = np.full((2, len(members)), np.nan)
    closest, strongest = members[:0, None].repeat(len(chosen), 1), np.zeros((0, len(chosen)))
    for part, pulls in batches:
        if len(members) > 1:
            ranks[part], logits[part] = test.ranks_and_logits(members[part], pulls)
        strongest = np.vstack([strongest, pulls[:, chosen]])
        closest = np.vstack([closest, members[part, None].repeat(len(chosen), 1)])
        order = np.argsort(-strongest.round(9), axis=0, kind="stable")[:NAMED]
        strongest, closest = (np.take_along_axis(each, order, 0) for each in (strongest, closest))
    return ranks, logits, closest.T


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
        **explained.filter(["chance"]),
        "measured_links": np.bincount(partners, minlength=len(contents.genes))[chosen],
        "closest_members": pd.Series([", ".join(row) for row in shown[closest]], dtype=str),
        "top_evidence": explained["top_evidence"],
    }


def _sources(
    contents: Contents, scorer: Scorer, changes: Array, of_members: Array, of_candidates: Array
) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "source": scorer.sources,
            "title": list(map(contents.title, scorer.sources)),
            "weight": 1 + changes,
            "members": of_members.mean(axis=0),
            "candidates": of_candidates.mean(axis=0),
        }
    )
    return table.iloc[_falling(np.abs(changes))].reset_index(drop=True)
