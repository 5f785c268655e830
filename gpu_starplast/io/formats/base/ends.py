"""Which two columns of a table hold the genes of its pairs."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import flags, matches
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.parsed import SEVERAL, KnownGenes
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable

NAMED_COLUMNS = 50  # an edge list names its genes and weight before this many columns
_FEW = 2  # values that two columns of flags or species may share
_JUDGED_ROWS = 200
_MANY_ROWS = 10  # Fewer may be a short list of separate pairs.
_MANY_TEXTS = 5  # With this many text columns, any two may pass for genes by chance.
_SET_GENES = "Call them gene_a and gene_b, or set genes in a manifest"
# What a column holds instead of genes, if most of its cells fit.
_NOT_NAMES = {
    "sentences": r"^[^\s|]+ .*\b[a-z]{4,}\b|^[^\s|]+( \S+)* [a-z]{2,} \S",
    "lists": SEVERAL,
    "the ids of terms or sets": r"(?i)^((GO|path):\w+|R-[A-Z]{3}-\d+|CPX-\d\d+|PF\d{5}|IPR\d{6})$",
    "chromosomes": r"^chr(\d\d?|[XYM]|[IVX]+)$",
    "fractions or signs": r"^(\d+/\d+|[-+.*]+)$",
    "the name of a database": (
        r"(?i)^([a-z]{3,}(db|base|cyc)|uniprot(kb)?|swiss-?prot|sgd|mgi|rgd|zfin|tair|ensembl|refseq"
        r"|ncbi|hgnc|biogrid|intact|kegg|reactome|corum|pubmed|signor|hprd)$"
    ),
    "types of edge": (
        r"(?i)^(pp|ppi|pd|physical|genetic|binds?|binding|interact(s|ion)?([ _-]?with)?"
        r"|co-?expression|(activat|inhibit|regulat|repress|associat|phosphorylat)(e?s|ion|or))$"
    ),
}
_OTHER_HEADINGS = (
    r"(edge|interaction|link|evidence)?type|interaction|relation|(source)?(db|database)|method"
    r"|evidence|interface|organism|species|chr(om(osome)?)?|strand"
)
_PEPTIDES = r".*(peptide|sequence|pepseq).*"


def gene_columns(table: RawTable, known: KnownGenes = lambda: None) -> tuple[str, str]:
    """The two columns that hold a pair's genes: by their headings, or else by their cells."""
    ends = named_ends(table)
    if ends is None or any(instead_of_names(table, end) for end in ends):
        ends = _guessed_ends(table, known, ends)
    return _with_known_genes(table, ends, known)


def named_ends(table: RawTable) -> tuple[str, str] | None:
    """The two columns that are headed as a pair's genes, unless they hold measurements."""
    ends = headings.pair_columns(table.names[:NAMED_COLUMNS])
    numeric = [name for name in ends or () if table.holds_numbers(name)]
    if not numeric or not any(table.cells[name].null_count < len(table) for name in numeric):
        return ends
    rows_are_genes = (
        headings.ranked(table.names[:1], headings.ID[:2]) and table.names[0] not in numeric
    )
    return ends if not rows_are_genes and _hold_whole_numbers(table, numeric) else None


def instead_of_names(table: RawTable, name: str) -> str:
    """What most cells of a column hold, if it is plainly not gene names."""
    cells = table.sample(name, _JUDGED_ROWS).drop_null()
    kinds = (
        kind for kind, form in _NOT_NAMES.items() if 2 * matches(cells, form).sum() > len(cells)
    )
    return next(kinds, "")


def _guessed_ends(
    table: RawTable, known: KnownGenes, named: Sequence[str] | None
) -> tuple[str, str]:
    """Of the columns that could hold names, the two that share most, or else look most alike."""
    names = table.names[:NAMED_COLUMNS]
    texts = [name for name in names if not table.holds_numbers(name)]
    rejected = {name: what for name in texts if (what := instead_of_names(table, name))}
    usable = [n for n in texts if n not in rejected and not headings.means(n, _OTHER_HEADINGS)]
    # Crosslinked peptides share more names than their proteins do.
    if len(proteins := [name for name in usable if not headings.means(name, _PEPTIDES)]) > 1:
        usable = proteins
    # With no header, the first names are one end. Further columns are far likelier to be notes.
    pairs = [pair for pair in combinations(usable, 2) if table.has_header or pair[0] == usable[0]]
    if len(names) > 1 and _hold_whole_numbers(table, names[:2]):  # such as Entrez ids
        pairs.append((names[0], names[1]))
    cells = {name: table.sample(name) for pair in pairs for name in pair}
    words = {name for name, each in cells.items() if _holds_words(each)}

    def likeness(pair: tuple[str, str]) -> tuple[int, bool, bool]:
        shared, alike = _resemblance(*(cells[end] for end in pair))
        return shared, (pair[0] in words) == (pair[1] in words), alike and table.has_header

    if pairs:
        ends = max(pairs, key=likeness)
        shared, alike = _resemblance(*(cells[end] for end in ends))
        # Without names or forms in common, the two may be a gene and something said about it.
        in_doubt = (
            named is not None
            or len(texts) >= _MANY_TEXTS
            or (ends[0] in words) != (ends[1] in words)
            or _lists_genes_once(ends, *(cells[end] for end in ends))
        )
        if not table.has_header:
            refuse_third_gene(table, ends, (n for n in usable if n not in ends))
        if shared or alike or not in_doubt or _name_other_known_genes(table, ends, known()):
            if len(texts) > 2 and (table.has_header or list(ends) != names[:2]):
                table.note(f"columns {ends[0]} and {ends[1]} are taken as the genes.")
            return ends
    causes = "".join(f"Column {name} holds {what}. " for name, what in list(rejected.items())[:2])
    if len(names) == 1:
        causes += "If its cells were not split, set separator in a manifest. "
    raise InputError(
        f"{table.origin} needs two columns of genes, and has {', '.join(names[:6])}. {causes}"
        f"{_SET_GENES}; or, if it has one row for each gene, give it as a table."
    )


def _holds_words(cells: pa.Array) -> bool:
    """Whether most cells are lower-case words that repeat, as classes do and symbols seldom."""
    cells = cells.drop_null()
    repeats = 2 * len(pc.unique(cells)) <= len(cells)
    return bool(repeats and 2 * matches(cells, r"^[A-Za-z][a-z_-]{4,}$").sum() > len(cells))


def _resemblance(a: pa.Array, b: pa.Array) -> tuple[int, bool]:
    """How many names two columns share, and whether any differ only in their digits."""
    differ = pc.not_equal(a, b)  # a symbol column repeats the id of a gene that has no symbol
    a, b = a.filter(differ), b.filter(differ)
    shared = _in_common(a, b)
    return shared * (shared > _FEW), _in_common(_shapes(a), _shapes(b)) > 0


def _shapes(names: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(names, r"\d+", "9")


def _in_common(a: pa.Array, b: pa.Array) -> int:
    return pc.count_distinct(a.filter(pc.is_in(a, b))).as_py()


def _lists_genes_once(ends: Sequence[str], first: pa.Array, second: pa.Array) -> bool:
    """Whether each gene has one row, under a heading that says "gene" or beside its id."""
    if pc.count_distinct(first).as_py() < len(first) or len(first) <= _FEW:
        return False
    one_to_one = pc.count_distinct(second).as_py() == len(second) > _MANY_ROWS
    are_ids = [pc.count_distinct(_shapes(end)).as_py() == 1 for end in (first, second)]
    return (one_to_one and sum(are_ids) == 1) or bool(headings.ranked(ends, headings.ID))


def share_names(table: RawTable, columns: Sequence[str]) -> bool:
    """Whether two columns have names in common, on different rows."""
    return _resemblance(*map(table.sample, columns))[0] > 0


def refuse_third_gene(table: RawTable, ends: Sequence[str], others: Iterable[str]) -> None:
    """Refuse rows that list several genes, of which a pair would keep only two."""
    for name in others:
        if all(share_names(table, (end, name)) for end in ends):
            raise InputError(
                f"{table.origin} has genes in {', '.join(ends)} and {name}. Give each pair a row, "
                "or set genes in a manifest; or, if these are sets, save them as GMT."
            )


def _name_other_known_genes(table: RawTable, ends: Sequence[str], genes: Genes | None) -> bool:
    if genes is None:
        return False
    a, b = (genes.match(table.sample(end)) for end in ends)
    return bool(((a >= 0) & (b >= 0) & (a != b)).mean() > 0.5)


def _with_known_genes(table: RawTable, ends: tuple[str, str], known: KnownGenes) -> tuple[str, str]:
    """An end that names no known gene, such as a prey's accession, yields to one that does."""
    others = [
        n for n in table.names[:NAMED_COLUMNS] if n not in ends and not table.holds_numbers(n)
    ]
    if not others or not len(table):
        return ends
    if (genes := known()) is None:
        return _of_one_kind(table, ends, others)
    found = {name: genes.match(table.sample(name)) for name in (*ends, *others)}
    chosen = list(ends)
    for side, end in enumerate(ends):
        if (found[end] < 0).all():
            opposite = found[chosen[1 - side]]
            partners = {n: ((found[n] >= 0) & (found[n] != opposite)).mean() for n in others}
            if partners[best := max(partners, key=partners.__getitem__)] > 0.5:
                table.note(f"column {end} names no known gene, so column {best} is read instead.")
                chosen[side] = best
    return chosen[0], chosen[1]


def _of_one_kind(table: RawTable, ends: tuple[str, str], others: list[str]) -> tuple[str, str]:
    """If the ends share no name, the second yields to a column that has the first one's names."""
    first = table.sample(ends[0])
    if _in_common(first, table.sample(ends[1])):
        return ends
    for name in others:
        cells = table.sample(name)
        # A column that repeats the first end on most rows only describes it.
        if _in_common(first, cells) and 2 * flags(pc.equal(first, cells)).sum() < len(cells):
            table.note(f"column {name} names genes as {ends[0]} does, so it replaces {ends[1]}.")
            return ends[0], name
    return ends


def _hold_whole_numbers(table: RawTable, names: list[str]) -> bool:
    return all(table.holds_numbers(name) and not table.has_fractions(name) for name in names)
