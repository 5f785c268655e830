"""The commands that put a question to a saved space."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import gpu_starplast as gs
from gpu_starplast.cli.methods import write_methods
from gpu_starplast.cli.options import LayerName, Output, SpaceFile, Threads, open_space
from gpu_starplast.cli.output import check_output, emit, is_on_screen, say
from gpu_starplast.errors import InputError
from gpu_starplast.report.captions import PAGE_SUFFIXES
from gpu_starplast.settings import PER_GENE, PER_MODULE

if TYPE_CHECKING:
    import pandas as pd

# Sources that `evidence` lists on a terminal, so that the largest do not scroll away.
SHOWN_SOURCES = 12


def neighbours(
    space: SpaceFile,
    genes: Annotated[list[str], Argument(metavar="GENE...", help="Ids, symbols or aliases.")],
    k: Annotated[int, Option("-k", help="Neighbours for each gene.")] = 10,
    layer: LayerName = None,
    output: Output = None,
) -> None:
    """The genes nearest to each of these, and why."""
    loaded = open_space(space)
    emit(loaded.neighbours(genes, k, layer=layer), output)
    known = loaded.scorer(layer).evidence.known[loaded.genes.find_all(genes)]
    if not known.all():
        unknown = [gene for gene, has_data in zip(genes, known, strict=True) if not has_data]
        say(f"No neighbours, for want of any edge or measurement: {', '.join(unknown)}.")


def gaps(
    space: SpaceFile,
    top: Annotated[int, Option(help="Gaps to list.")] = 50,
    layer: LayerName = None,
    per_gene: Annotated[
        int | None, Option(help=f"Times a gene may be listed ({PER_GENE}). 0 lifts both caps.")
    ] = None,
    per_module: Annotated[
        int | None, Option(help=f"Gaps listed from one module ({PER_MODULE}). 0 lifts the cap.")
    ] = None,
    gene: Annotated[list[str] | None, Option(help="Only this gene's gaps. Repeatable.")] = None,
    genes: Annotated[Path | None, Option(help="Only the gaps of the genes in this file.")] = None,
    label: Annotated[
        str | None, Option(metavar="LABEL=CLASS", help="Only the gaps of the genes in this class.")
    ] = None,
    within: Annotated[bool, Option("--within", help="Both genes must pass the filter.")] = False,
    quiet_genes: Annotated[
        bool, Option("--quiet-genes", help="Keep silent and thinly measured genes.")
    ] = False,
    output: Output = None,
) -> None:
    """The most probable pairs that no layer records, or that one layer lacks."""
    check_output(output, genes)
    loaded = open_space(space)
    if genes:
        from gpu_starplast.io.pairs import read_gene_list

        gene = [*(gene or ()), *read_gene_list(genes)]
    found = loaded.gaps(
        top,
        layer=layer,
        per_gene=per_gene,
        per_module=per_module,
        genes=gene,
        label=label,
        within=within,
        quiet_genes=quiet_genes,
    )
    emit(found, output)
    is_filtered = bool(gene or label)
    if len(found) < top:
        if loaded.report.facts["search"] != "all":
            advice = "Build with --search all for more."
        elif per_gene or per_module or (per_gene is None and not is_filtered):
            advice = "--per-gene 0 --per-module 0 lifts the caps."
        elif is_filtered and not layer:
            advice = "A pair that any layer records is no gap; --layer asks what one layer lacks."
        else:
            advice = ""
        say(f"Found {len(found):,} of the {top:,} gaps asked for. {advice}".rstrip())
    for row in loaded.report.hit_rates().itertuples() if layer else ():
        if row.layer.casefold() == str(layer).casefold():
            say(
                f"Among held-out genes, {row.hits} of the first {row.top} on the default list were "
                f"real {row.layer} edges, against {row.base_rate:.2%} of all pairs."
            )


def pairs(
    space: SpaceFile,
    top: Annotated[int | None, Option(help="Only the most probable.")] = None,
    kind: Annotated[str | None, Option(help="measured or inferred.")] = None,
    output: Output = None,
    threads: Threads = None,
) -> None:
    """The stored pairs, most probable first."""
    check_output(output)
    emit(open_space(space).to_frame(top, kind=kind), output)


def score(
    space: SpaceFile,
    pairs: Annotated[Path, Argument(help="A table with the columns gene_a and gene_b.")],
    layer: LayerName = None,
    output: Output = None,
    threads: Threads = None,
) -> None:
    """The probability of any pairs, in the order asked."""
    from gpu_starplast.io.pairs import read_pairs

    check_output(output, pairs)
    emit(open_space(space).score(read_pairs(pairs), layer=layer), output)


def evidence(
    space: SpaceFile, gene_a: str, gene_b: str, layer: LayerName = None, output: Output = None
) -> None:
    """What each source contributes to one pair's probability."""
    loaded = open_space(space)
    found = loaded.evidence(gene_a, gene_b, layer=layer)
    emit(_largest(found) if is_on_screen(output) else found, output)
    probability = loaded.edge_strength(gene_a, gene_b, layer=layer)
    say(f"The contributions sum to the logit of the probability, {probability:.4f}.")


def _largest(evidence: "pd.DataFrame") -> "pd.DataFrame":
    """Sources by their titles, and the smallest together in one row."""
    shown = evidence.assign(source=evidence["title"]).drop(columns="title")
    rest = shown.index[SHOWN_SOURCES:-1]
    if len(rest) > 1:
        total = shown.loc[rest, "contribution"].sum()
        shown.loc[rest[0]] = [f"{len(rest)} other sources", math.nan, math.nan, total, "", ""]
    return shown.drop(rest[1:])


def report(
    space: SpaceFile,
    table: Annotated[
        str | None,
        Option(
            help="summary (the default), nulls, layers, weights, layer_weights, reliability, "
            "hit_rates, standards or removed."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", help="The page: .html. A table: .csv, .tsv, .parquet, .json or .xlsx."
        ),
    ] = None,
    methods: Annotated[
        bool, Option("--methods", help="A methods paragraph and its sources. -o takes .txt or .md.")
    ] = False,
    threads: Threads = None,
) -> None:
    """The evaluation of a space; with -o FILE.html, a page to browse it all offline."""
    if methods:
        write_methods(space, table, output)
    elif output is None or output.suffix.lower() not in PAGE_SUFFIXES:
        emit(open_space(space).report.table(table or "summary"), output)
    elif table:
        raise InputError("The page shows every table. Leave out --table, or write a .csv instead.")
    else:
        gs.write_page(open_space(space), output)
        say(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB). Open it in any browser.")
