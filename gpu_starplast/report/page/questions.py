"""What the page holds for each model: neighbourhoods, gaps and recorded partners, with evidence."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.gaps import Request, choose_gaps
from gpu_starplast.queries.records import INFERRED
from gpu_starplast.queries.shortlist import best_first
from gpu_starplast.queries.top_evidence import largest_contributions
from gpu_starplast.report.page import limits
from gpu_starplast.report.page.measurements import leading_columns, readable_columns
from gpu_starplast.report.page.neighbourhoods import choose_neighbourhoods, is_known
from gpu_starplast.report.page.packing import Steps, compact
from gpu_starplast.space import Space

# A logit is held as a whole number of these, which leaves a probability right to five decimals.
LOGIT_UNIT = 2.0**-16


@dataclass(frozen=True, eq=False)
class Question:
    """`name` is a layer or a standard, or empty for the default model."""

    space: Space
    name: str
    experiments: dict[str, Array]  # those whose values the page holds
    states: dict[str, Array]  # from `column_states`

    def content(self, partners: int | None) -> dict[str, Any]:
        """Without a number of `partners`, it has gaps but no neighbourhoods."""
        space, scorer = self.space, self.scorer
        return {
            "name": self.name,
            "type": "standard" if scorer.standard else "layer" if self.name else "default",
            "hasSkill": space.has_skill(self.name or None),
            "gapNote": space.gap_note(self.name or None).replace("`chance`", "Chance"),
            "sources": scorer.sources,
            "intercept": float(scorer.model.intercept),
            "readable": readable_columns(scorer, self.experiments),
            "near": partners and self._neighbourhoods(partners),
            "gaps": self._gap_lists(),
            "recorded": [] if self.name else self._recorded(),
        }

    @property
    def scorer(self) -> Scorer:
        return self.space.scorer(self.name or None)

    def explained(self, pairs: Pairs, logits: Array, budget: int) -> dict[str, Any]:
        """Pairs that come best first, and about `budget` of their largest contributions.

        Those have a row a bar, and are in hundredths of a logit.
        """
        scorer, affordable = self.scorer, max(budget // max(len(pairs), 1), limits.FEWEST_BARS)
        sources, parts = largest_contributions(scorer, pairs, min(affordable, limits.MOST_BARS))
        hundredths = np.rint(100 * parts).clip(-(2**15), 2**15 - 1).astype(np.int16)
        sources[hundredths == 0] = 0
        columns, chances = None, scorer.chance(logits)
        if affordable >= limits.MOST_BARS:
            leading = leading_columns(scorer, self.experiments, self.states, pairs, sources)
            columns = compact(leading.T)
        return {
            "a": compact(pairs.a),
            "b": compact(pairs.b),
            "logits": Steps(np.rint(logits.clip(-1000, 1000) / LOGIT_UNIT).astype(np.int64)),
            "chances": None if chances is None else Steps(np.rint(1e6 * chances).astype(np.int64)),
            "known": is_known(self.space, self.name, pairs),
            "bars": sources.shape[1],
            "sources": compact(sources.T),
            "hundredths": hundredths.T,
            "columns": columns,
        }

    def _neighbourhoods(self, most: int) -> dict[str, Any]:
        near = choose_neighbourhoods(self.space, self.name, most)
        held = self.explained(
            near.pairs, near.logits, limits.OTHER_BARS if self.name else limits.BARS
        )
        return held | {"partners": near.partners, "usual": most, "isExact": near.is_exact}

    def _gap_lists(self) -> list[dict[str, Any]]:
        """A list for each choice of options, since the caps make none a part of another."""
        contents, lists = self.space.contents, []
        top = limits.GAPS * self.space.has_skill(self.name or None)
        has_annotations = bool(set(contents.gap_rule.annotations) & set(contents.evidence.layers))
        kinds = [None, INFERRED] if has_annotations and not self.name else [None]
        for kind, unpublished in product(kinds, [False, True][: 1 + bool(contents.literature)]):
            request = Request(top, None, None, None, False, False, kind, unpublished)
            chosen = choose_gaps(contents, self.scorer, self.name, request)
            options = {"inferred": bool(kind), "unpublished": unpublished}
            lists.append(self.explained(*chosen, limits.OTHER_BARS) | options)
        return lists

    def _recorded(self) -> list[dict[str, Any]]:
        """Every edge of the smaller layers, such as pulldowns, that are not annotations."""
        contents, network, lists = self.space.contents, self.space.contents.evidence.network, []
        sizes = dict(zip(network.layers, network.sizes, strict=True))
        sizes = {name: sizes[name] for name in sizes if name not in contents.gap_rule.annotations}
        sizes |= {name: len(layer.edges) for name, layer in contents.literature.items()}
        for name in limits.smallest_fitting(sizes, limits.RECORDED):
            published = contents.literature.get(name)
            edges = published.edges if published else network.edges[network.members(name)]
            order = best_first(edges, logits := self.scorer.logits(edges))
            held = self.explained(edges[order], logits[order], limits.OTHER_BARS)
            lists.append(held | {"layer": name})
        return lists


def held_pairs(questions: list[dict[str, Any]]) -> Pairs:
    """All that these hold, with repeats."""
    lists = [each for q in questions for each in (q["near"], *q["gaps"], *q["recorded"]) if each]
    return Pairs(*(np.concatenate([each[end] for each in lists], dtype=np.int32) for end in "ab"))
