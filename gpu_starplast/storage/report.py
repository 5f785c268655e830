"""The evaluation of a space, as tables."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from gpu_starplast.errors import InputError
from gpu_starplast.names import find_name
from gpu_starplast.storage.contents import choose_layer


@dataclass(frozen=True, eq=False)
class Report:
    facts: dict[str, Any]  # the summary
    notes: list[str]
    tables: dict[str, pd.DataFrame]

    def summary(self) -> pd.DataFrame:
        """`key, value`: sizes, settings, the headline figures and the verdict."""
        rows = [*self.facts.items(), *((f"note_{k}", n) for k, n in enumerate(self.notes, 1))]
        return pd.DataFrame(rows, columns=["key", "value"], dtype=object)

    def frame(self) -> pd.DataFrame:
        """Each model against each null, pooled over the folds."""
        return self.table("nulls")

    def per_layer(self) -> pd.DataFrame:
        """The same for each held-out layer."""
        return self.table("layers")

    def weights(self, layer: str | None = None) -> pd.DataFrame:
        """How far each source moves the logit, as a signed standard deviation over pairs.

        Parameters
        ----------
        layer
            In the model of this layer or standard.
        """
        if not layer:
            return self.table("weights")
        weights = self.tables["layer_weights"]
        layer = choose_layer(layer, weights["layer"].unique())
        return weights[weights["layer"] == layer].reset_index(drop=True)

    def reliability(self) -> pd.DataFrame:
        """Stated against observed shares of edges, among edges and degree-matched non-pairs."""
        return self.table("reliability")

    def hit_rates(self) -> pd.DataFrame:
        """For each layer, the share of its first gaps among held-out genes that are real edges."""
        return self.table("hit_rates")

    def standards(self) -> pd.DataFrame:
        """How well the two models, and each source alone, find the pairs of held-out sets."""
        return self.table("standards")

    def removed(self) -> pd.DataFrame:
        """What the guard took out of the whole space (no `fold`) or of one fold, and why."""
        return self.table("removed")

    def table(self, name: str) -> pd.DataFrame:
        """One table of the report.

        Parameters
        ----------
        name
            "summary", "nulls", "layers", "weights" or another of `report --table`.
        """
        if (found := find_name(name, ["summary", *self.tables])) is None:
            raise InputError(
                f"No table is called {name!r}. Choose summary, {', '.join(self.tables)}."
            )
        return self.summary() if found == "summary" else self.tables[found].copy()

    def with_record(self, record: dict[str, Any]) -> "Report":
        """With the settings and the time of the finished build."""
        settings = record["settings"] | {"exclude": ", ".join(record["settings"]["exclude"])}
        run = {key: record[key] for key in ("backend", "version")}
        seconds = round(sum(record["seconds"].values()), 3)
        return replace(self, facts=self.facts | settings | run | {"seconds": seconds})

    def __repr__(self) -> str:
        return f"Report: {self.facts['verdict']}"
