"""How much the page holds. Together these keep that of a very large space small enough to send."""

from collections.abc import Mapping
from typing import TypeVar

Key = TypeVar("Key")

# A gene's partners on each side of the ring: twenty labels fit round it on a phone. The models of
# layers are many, and get fewer.
PARTNERS, LAYER_PARTNERS = 10, 4
# Pairs in the default model's neighbourhoods, and about as many in those of all other models.
PAIRS, OTHER_PAIRS = 600_000, 380_000
# Edges of the layers whose partners can be ranked, and pairs scored beyond the stored ones.
RECORDED, RESCORED = 70_000, 1_000_000
# In each list: more than any lab will test, and still instant to sort and filter.
GAPS = 1000
# Bars for a pair: as many as are read at a glance, and the fewest that still explain.
MOST_BARS, FEWEST_BARS = 8, 3
# Bars in the default model's neighbourhoods, and in any other list of pairs.
BARS, OTHER_BARS = 2_000_000, 110_000
# Edges of the layers that are held whole, and steps towards the genes that lie between two.
EDGES, STEPS = 400_000, 700_000
# Measured values held, and those searched for where each gene stands out.
VALUES, SEARCHED_VALUES = 3_200_000, 8_000_000
# Members of curated sets and of labels' classes, and characters in the names of those classes.
MEMBERSHIPS, LABEL_TEXT = 2_000_000, 2_000_000
# A few for each gene of the largest genome. Whole databases of synonyms would fill the page.
ALIASES = 300_000
# Characters of a description; some tables keep paragraphs there.
DESCRIPTION = 300


def fitting(costs: Mapping[Key, int], budget: int) -> list[Key]:
    """In the order given, each that the budget still pays for."""
    kept = []
    for key, cost in costs.items():
        if cost <= budget:
            kept.append(key)
            budget -= cost
    return kept


def smallest_fitting(costs: Mapping[Key, int], budget: int) -> list[Key]:
    return fitting(dict(sorted(costs.items(), key=lambda entry: entry[1])), budget)
