"""The words, colours and sizes that the page, the plots and their commands share."""

PAGE_SUFFIXES = (".html", ".htm")
PLOT_SUFFIXES = (".png", ".svg", ".pdf")
# In a plot, by default: as many as are read at a glance.
NEIGHBOURS, BARS, PANELS, SOURCES_ALONE = 16, 12, 4, 6

# Blue and orange stay apart for colour-blind readers; solid and dashed lines do so in print.
COLOURS = {
    "measured": "#1f5fa8",
    "annotated": "#5c6675",
    "inferred": "#d1660a",
    "raises": "#1b8a6b",
    "lowers": "#8f4a9c",
    "ink": "#1c2430",
    "muted": "#5c6675",
    "faint": "#a9b2bf",
    "rule": "#e2e6ec",
}
# For the lines of layers: after Paul Tol's palettes, with no orange, which means inferred.
LAYER_COLOURS = (
    *("#1f5fa8", "#44aa99", "#999933", "#88ccee", "#882255"),
    *("#aa4499", "#332288", "#117733", "#cc3355", "#1c2430"),
)

# From the easiest to the hardest: a title, and what the held-out links are compared with.
NULLS = {
    "random": ("Random pairs", "Any two genes. Favouring well-studied genes is enough to win."),
    "degree_matched": ("Degree-matched pairs", "Genes with about as many links as the real ones."),
    "configuration": ("Rewired links", "The same genes, paired differently. The hardest test."),
}

RANKING_MODEL = "integrated"
# A title, and what the model is.
MODELS = {
    RANKING_MODEL: ("this space", "one model for all layers; it ranks neighbours and gaps"),
    "detailed": ("detailed", "a model for each layer, with evidence from each experiment"),
    "logistic": ("logistic", "a model for each layer, with all measurements as one similarity"),
    "embedding": ("embedding", "logistic, plus the genes' places in the network"),
    "fame": ("fame", "logistic, plus how many links each gene has"),
    "degree": ("degree alone", "nothing but how many links each gene has"),
}

AUROC = "AUROC on held-out links (0.5 is chance)"
STATED, OBSERVED = "Stated probability", "Share that were real links"
