"""What each model reads, and what it is trained against."""

from dataclasses import dataclass

# A sample of the training edges; and its degree-matched and rewired non-pairs together.
FEW_EDGES, MIXED = "few_edges", "mixed"
PLAIN = ("layers", "similarity", "shared_partners", "labels")


@dataclass(frozen=True)
class Recipe:
    terms: tuple[str, ...]
    sides: tuple[str, str]  # the positives and the negatives
    standardised: bool = True
    monotone: bool = False


RECIPES = {
    "detailed": Recipe(
        ("layers", "walks", "labels", "experiments"),
        (FEW_EDGES, MIXED),
        standardised=False,
        monotone=True,
    ),
    "logistic": Recipe(PLAIN, ("edges", "degree_matched")),
    "embedding": Recipe((*PLAIN, "embedding"), ("edges", "degree_matched")),
    # These two show what well-connected genes alone would score. They never rank.
    "fame": Recipe((*PLAIN, "degree"), ("edges", "random")),
    "degree": Recipe(("degree",), ("edges", "random")),
}

# For each model that a user can ask for, the models in its report.
REPORTED = {"detailed": tuple(RECIPES), "logistic": ("logistic", "embedding", "fame")}
