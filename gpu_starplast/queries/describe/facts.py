"""What a space holds on one gene, as frames. Each is worked out when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.describe.measurements import outliers
from gpu_starplast.queries.describe.suggestions import Functions
from gpu_starplast.queries.gap_trust import has_skill
from gpu_starplast.queries.graphs import short_names
from gpu_starplast.queries.modules.result import Modules
from gpu_starplast.queries.neighbours import nearest_pairs
from gpu_starplast.queries.pair_table import score_table
from gpu_starplast.queries.shortlist import best_first
from gpu_starplast.storage.contents import ALL_LAYERS, Contents
from gpu_starplast.storage.report import Report

# Partners listed for the default ranking, and for each layer and standard.
PARTNERS, OTHER_PARTNERS = 8, 3


@dataclass(frozen=True, eq=False)
class GeneFacts:
    """The frames of a `Description`."""

    contents: Contents
    report: Report
    gene: int
    scorer: Callable[[str | None], Scorer]  # of a layer or standard
    functions: Functions
    all_modules: Modules

    @cached_property
    def labels(self) -> pd.DataFrame:
        """`label, class, size` for each label that the gene has."""
        rows = [
            (name, value, int((column == value).sum()))
            for name, column in self.contents.labels.items()
            if pd.notna(value := column.iloc[self.gene])
        ]
        return pd.DataFrame(rows, columns=["label", "class", "size"])

    @cached_property
    def sets(self) -> pd.DataFrame:
        """`standard, set, size, same_as` for each curated set that holds it, the smallest first.

        `same_as` names an earlier set of the very same genes.
        """
        rows = []
        for name, collection in self.functions.standards.items():
            sets = collection.sets_of(self._asked)[1]
            firsts: dict[bytes, str] = {}
            for k in sets[np.argsort(collection.sizes[sets], kind="stable")]:
                members, title = self.contents.standards[name].genes_of(k), collection.names[k]
                rows.append((name, title, len(members), firsts.get(members.tobytes(), "")))
                firsts.setdefault(members.tobytes(), title)
        return pd.DataFrame(rows, columns=["standard", "set", "size", "same_as"])

    @cached_property
    def measurements(self) -> pd.DataFrame:
        """A row for each experiment in which the gene is among the highest or lowest."""
        return outliers(self.contents, self._asked).drop(columns="gene")

    @cached_property
    def links(self) -> pd.DataFrame:
        """`layer, kind, partners, strongest` for each layer that records an edge of the gene.

        `strongest` is empty where many edges are all of one weight.
        """
        network, rows = self.contents.evidence.network, []
        own = slice(*network.graph.offsets[self.gene : self.gene + 2])
        partners = self._names[network.graph.partners[own]]
        by_layer = network.strengths[:, network.graph.edges[own]]
        for layer, strengths in zip(network.layers, by_layer, strict=True):
            if count := int(np.count_nonzero(strengths)):
                best = partners[np.argsort(-strengths, kind="stable")[: min(count, OTHER_PARTNERS)]]
                if count > len(best) and not np.ptp(strengths[strengths > 0]):
                    best = best[:0]
                rows.append((layer, self.contents.sources[layer].kind, count, ", ".join(best)))
        return pd.DataFrame(rows, columns=["layer", "kind", "partners", "strongest"])

    @cached_property
    def partners(self) -> pd.DataFrame:
        """The best partners of all, and then those that each standard and layer lacks.

        `question` is the standard or layer, and empty for the default ranking. One whose model has
        no skill is left out. `hit_rate` is that of the layer's best gaps among all genes.
        """
        contents, default = self.contents, self.scorer(None)
        count = PARTNERS if has_skill(contents, self.report, ALL_LAYERS) else 0
        nearest = nearest_pairs(default, self._asked, count)
        found = {ALL_LAYERS: (nearest, default.logits(nearest))}
        for key in sorted(contents.rankings, key=lambda key: key not in contents.standards):
            if key != ALL_LAYERS and has_skill(contents, self.report, key):
                found[key] = self._best_gaps(key)
        pairs = Pairs.join(np, [pairs for pairs, _ in found.values()])
        logits = np.concatenate([logits for _, logits in found.values()])
        questions = np.repeat(list(found), [len(pairs) for pairs, _ in found.values()])
        chances = np.full(len(pairs), np.nan)
        for key in found.keys() & contents.standards:
            chances[questions == key] = self.scorer(key).chance(found[key][1])
        genes = contents.genes.table.iloc[pairs.b].reset_index(drop=True)
        rates = self.report.hit_rates().set_index("layer")["hit_rate"]
        table = pd.DataFrame(
            {
                "question": pd.array(questions, dtype=str),
                "gene": genes["id"],
                "symbol": genes["symbol"],
                "product": genes["description"],
                "probability": sigmoid(np, logits),
                "chance": chances,
                "hit_rate": rates.reindex(questions).to_numpy(float),
            }
        )
        return table.join(score_table(contents, default, pairs, logits).loc[:, "kind":])

    @cached_property
    def module(self) -> pd.DataFrame:
        """The members of the gene's module, as `Space.modules` gives them."""
        return self.all_modules.of(self.id).members

    @cached_property
    def suggestions(self) -> pd.DataFrame:
        """The sets and classes that its neighbours suggest, as `Space.suggestions` gives them."""
        return self.functions.suggestions(self._asked).drop(columns=["gene", "symbol", "product"])

    @cached_property
    def tests(self) -> pd.DataFrame:
        """How the suggestions from each standard and label fared on held-out genes."""
        return self.functions.tests(self._asked)

    @property
    def id(self) -> str:
        return self.contents.genes.table["id"].iloc[self.gene]

    @property
    def _asked(self) -> Array:
        return np.array([self.gene], dtype=np.int32)

    @cached_property
    def _names(self) -> Array:
        return short_names(self.contents.genes)

    def _best_gaps(self, key: str) -> tuple[Pairs, Array]:
        """The search has stored them, which spares scoring all genes with every model."""
        ranking, settings = self.contents.rankings[key], self.contents.record["settings"]
        if settings["search"] == "all" and settings["knn"] >= OTHER_PARTNERS:
            own = np.flatnonzero((ranking.pairs.a == self.gene) | (ranking.pairs.b == self.gene))
            others, logits = (
                ranking.pairs.a[own] + ranking.pairs.b[own] - self.gene,
                ranking.logits[own],
            )
            pairs = Pairs(np.full_like(others, self.gene), others)
        else:
            scorer = self.scorer(key)
            pairs = nearest_pairs(scorer, self._asked, len(self.contents.genes))
            network = self.contents.evidence.network
            if scorer.memberships:
                pairs = pairs[~scorer.memberships.judge(pairs)[0]]
            else:
                pairs = pairs[~network.recorded([key])[network.graph.edge_numbers(pairs)]]
            pairs = pairs[:OTHER_PARTNERS]
            logits = scorer.logits(pairs)
        best = best_first(pairs, logits, OTHER_PARTNERS)
        return pairs[best], logits[best]
