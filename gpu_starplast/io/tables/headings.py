"""What column names mean. Names are compared by `key`: lower case, letters and digits only."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

# Each tuple is in order of preference.
ID = (
    r"(ensembl|toxodb|plasmodb)?geneids?|ensembl(id)?|locus(tag|id)?|orf(name|id)?"
    r"|(gene)?systematic(name|id)?|genestableid",
    r"genes?",
    r"id|idref|identifier|accession|(protein|transcript|feature|source|uniprot|entrez|entrezgene)id",
    r"(gene|hgnc|official)?(symbol|name)s?|protein|entrez",
)
ROLES = {
    "symbol": (r"(gene|hgnc|official)?symbol|genename(orsymbol)?|(gene)?(standard|preferred)name",),
    "description": (r"(gene)?(product|description)|productdescription",),
    "group": (r"ortho(log|logue|logy)?group(id)?", r"(gene)?group"),
}
ORTHOGROUP = r"orthogroups?|hog"
SAMPLE = (r"(sample|model|depmap|cellline|condition|experiment|cell)s?(id|name)?",)
TIME = r"time(point)?|days?|hours?|[hd]pi"
# What tells apart a gene's rows in a long table.
CONDITION = (
    *SAMPLE,
    TIME,
    r"treatment|stage|tissue|strain|contrast|comparison|screen|variable",
)
ROW_NUMBER = r"|index|indexlevel0|unnamed0|row(id|names?|number)?|n[or]|number|x|id"
# Numbers that name something and measure nothing.
IDENTIFIER = (
    r"id|(entrez|ncbi)(gene)?(id)?|.*entrez(gene)?ids?|pmid|suid|(bio|tech)?replicate"
    r"|(gene|pubmed|(ncbi)?tax(on)?|interaction|edge|experiment)id|(precursor|product)charge"
)
CLASS = r"chr|chrom|chromosome|(cluster|module|class)(id)?"  # labels, even when they are numbers
# Numbers beside an edge that say nothing of its strength.
NO_WEIGHT = (
    rf"{IDENTIFIER}|year|date|(bio)?rep(licate)?|batch|run|plate|(abs)?pos(ition)?[ab12]?|start|end|.*length"
    r"|(is)?(directed|known|novel|self|inter|intra|selected|decoy|tt|td|dd)(link|[12ab])?"
    r"|(mw|molweight|molecularweight|mass)(k?da)?"
)
# How much more of a prey there is with the bait than without. Perseus calls it a difference.
EFFECT = (
    r".*(log2?fc|foldchange|enrichment|log2?ratio|effectsize|testdifference).*"
    r"|(.*2|l|avg|mean)?fc|lfc.*(shrunk|mle)|(log2)?diff(erence)?|(silac|abundance)?ratio(hl)?|effect"
)
WEIGHT = (
    r"(edge)?weights?|w",
    r".*score.*|strength|confidence|prob|probability|similarity|cor|corr|.*correlation|r|rho|pcc"
    r"|jaccard(index)?|mist|n?wd|iptm(ptm)?|m?pdockq2?",
    rf"pint(eraction)?|{EFFECT}|value",
)
COUNT = r".*(spectra|spectralcount|peptide|psm|csm|intensity|count)s?"
# These are sought by `says`, as "overlap value" is no p-value.
P_VALUE = (
    r"\b(\w*pval(ue)?s?|(adj)?[pq] ?val(ue)?s?|[pq]adj\w*|[bl]?fdr|fwer|bonferroni|pr [ftz])\b"
    # A bare p may be the probability of an interaction, as in BioPlex's "p(Interaction)".
    r"|(^|adj|adjusted|corrected|raw|log\d*|test|fisher|pearson|spearman) ?[pq]$"
    r"|^[pq] (adj|bh|corr|raw|[ftz]\b|.*test)|^pep$"
)
E_VALUE = r"\b(log\d*)?e ?val(ue)?s?\b|^e$|^expect$"
DISTANCE = (
    rf"{E_VALUE}|\bdist\b|distance|dissimilarity|divergence|\b[il]?rmsd?\b|\bi?pae\b"
    r"|^(euclidean|manhattan|hamming|mahalanobis|cost)$"
    r"|^(log\d* )?k[di]\b|\b[ie]c50\b|^(log\d* )?(mr|hrr|(mutual ?)?rank)$"
)
LOGARITHM = r"\b(neg|minus|[mn])?log(?!i)"
_NUMBERED_ENDS = tuple(
    (rf"{stem}(a|1|i|x)(id)?", rf"{stem}(b|2|j|y)(id)?")
    for stem in (
        "gene(id)?",
        "(protein|node|(ids)?interactor|id|orf|locus|partner|participant)(id)?",
        "(gene)?(symbol|name)",
        "(entrez|ensembl|uniprot|accession)(gene)?(id)?",
    )
)
_DIRECTED_ENDS = tuple(
    (rf"(source|from|bait){kind}", rf"(target|to|prey){kind}")
    for kind in ("(node|gene|protein)?(id)?", "(gene|alt)?(symbol|name)", "(entrez|uniprot)(id)?")
)
_ENDS = (
    *_NUMBERED_ENDS,
    *(
        (rf"({first})(gene|node|protein)?(id|name)?", rf"({second})(gene|node|protein)?(id|name)?")
        for first, second in (
            ("bait", "prey"),
            ("from", "to"),
            ("query|regulator|tf|bait", "target|subject|array|hit|partner|interactor"),
            ("source", "target|subject|array|hit"),
            ("bait", "gene|protein"),
            ("gene|protein", "partner|neighbou?r|interactor"),
        )
    ),
    ("a|u|v1|var1", "b|v|v2|var2"),
)
ROW_HEADINGS = (*ID, *SAMPLE, ORTHOGROUP)  # what heads the column that names a table's rows
_GENE_HEADING = re.compile("|".join((*ROW_HEADINGS, *(end for pair in _ENDS for end in pair))))


@lru_cache(4096)  # a table's headings are compared with many patterns in turn
def key(name: str) -> str:
    """A column name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


def means(name: str, pattern: str) -> bool:
    """Whether a column name is one of a pattern's words."""
    return re.fullmatch(pattern, key(name)) is not None


def says(name: str, pattern: str) -> bool:
    """Whether a pattern is found in a column name, written as lower-case words: "adj p val"."""
    words = re.sub(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z][a-zA-Z])", " ", name)
    return re.search(pattern, words.lower().strip()) is not None


def weights(names: Sequence[str]) -> list[str]:
    """The names that an edge's weight may have, best first."""
    inverse = [name for name in names if says(name, f"{P_VALUE}|{DISTANCE}")]
    return list(dict.fromkeys(ranked(names, WEIGHT) + inverse + ranked(names, [COUNT])))


def ranked(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The names that fit one of the patterns, best first."""
    keys = [key(name) for name in names]
    found = (
        name
        for pattern in map(re.compile, patterns)
        for name, each in zip(names, keys, strict=True)
        if pattern.fullmatch(each)
    )
    return list(dict.fromkeys(found))


def pair_columns(names: Sequence[str]) -> tuple[str, str] | None:
    """The two columns whose names say that they hold the ends of a pair."""
    return next(_pairs(names, _ENDS), None)


def other_pairs(names: Sequence[str], ends: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of columns that are headed as `ends` are: symbol_a, symbol_b for gene_a, gene_b."""
    for patterns in (_NUMBERED_ENDS, _DIRECTED_ENDS):
        if tuple(ends) in (pairs := list(_pairs(names, patterns))):
            return [pair for pair in pairs if pair != tuple(ends)]
    return []


def _pairs(names: Sequence[str], patterns: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for first, second in patterns:
        if (a := ranked(names, [first])) and (b := ranked(names, [second])):
            yield a[0], b[0]


def heads_genes(cell: str) -> bool:
    """Whether a cell is a usual name for a column of genes or samples."""
    capital_letter = len(cell) == 1 and cell.isupper()  # more often a gene in an example
    return not capital_letter and _GENE_HEADING.fullmatch(key(cell)) is not None


def is_no_gene(cell: str) -> bool:
    """Whether a cell heads genes and, unlike "TF" or "gene1", cannot be one."""
    return len(cell) > 2 and not cell[-1].isdigit() and heads_genes(cell)
