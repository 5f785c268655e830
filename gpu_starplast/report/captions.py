"""The words, colours and sizes that the page, the plots and their commands share."""

PAGE_SUFFIXES = (".html", ".htm")
# In a plot, by default: as many as are read at a glance.
NEIGHBOURS, BARS = 16, 12

# Blue and orange stay apart for colour-blind readers; solid and dashed lines do so in print.
COLOURS = {
    "measured": "#1f5fa8",
    "inferred": "#d1660a",
    "raises": "#1b8a6b",
    "lowers": "#8f4a9c",
    "ink": "#1c2430",
    "muted": "#5c6675",
    "faint": "#a9b2bf",
    "rule": "#e2e6ec",
}

# From the easiest to the hardest: a title, and what the held-out links are compared with.
NULLS = {
    "random": ("Random pairs", "Any two genes. Favouring well-studied genes is enough to win."),
    "degree_matched": ("Degree-matched pairs", "Genes with about as many links as the real ones."),
    "configuration": ("Rewired links", "The same genes, paired differently. The hardest test."),
}

RANKING_MODEL = "integrated"
MODELS = {RANKING_MODEL: "this space", "degree": "degree alone"}

AUROC = "AUROC on held-out links (0.5 is chance)"
STATED, OBSERVED = "Stated probability", "Share that were real links"
