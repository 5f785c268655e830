"""The commands that put a question to a saved space."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import gpu_starplast as gs
from gpu_starplast.cli.methods import write_methods
from gpu_starplast.cli.options import (
    LayerName,
    Output,
    PairKind,
    RecordedIn,
    SpaceFile,
    Threads,
    listed_genes,
    open_space,
)
from gpu_starplast.cli.output import check_output, emit, is_on_screen, say
from gpu_starplast.errors import InputError
from gpu_starplast.report.captions import PAGE_SUFFIXES
from gpu_starplast.settings import PER_GENE, PER_MODULE

if TYPE_CHECKING:
    import pandas as pd

    from gpu_starplast.space import Space

# Sources that `evidence` lists on a terminal, so that the largest do not scroll away.
SHOWN_SOURCES = 12


def neighbours(
    space: SpaceFile,
    genes: Annotated[list[str], Argument(metavar="GENE...", help="Ids, symbols or aliases.")],
    k: Annotated[
        int | None, Option("-k", help="Neighbours for each gene: 10, or all with --recorded-in.")
    ] = None,
    layer: LayerName = None,
    recorded_in: RecordedIn = None,
    output: Output = None,
) -> None:
    """The genes nearest to each of these, and why."""
    loaded = open_space(space, layer)
    genes = listed_genes(loaded, genes)
    emit(found := loaded.neighbours(genes, k, layer=layer, recorded_in=recorded_in), output)
    answered = loaded.genes.table["id"].iloc[loaded.genes.find_all(genes)].isin(found["gene_a"])
    if k != 0 and not answered.all():
        lack = f"an edge in {recorded_in}" if recorded_in else "any edge or measurement"
        lone = [gene for gene, has_some in zip(genes, answered, strict=True) if not has_some]
        say(f"No neighbours, for want of {lack}: {', '.join(lone)}.")


def gaps(
    space: SpaceFile,
    top: Annotated[int, Option(help="Gaps to list.")] = 50,
    layer: LayerName = None,
    kind: Annotated[
        str | None,
        Option(help="One kind: inferred leaves out pairs that share an annotation."),
    ] = None,
    unpublished: Annotated[
        bool, Option("--unpublished", help="Leave out pairs that a literature layer records.")
    ] = False,
    per_gene: Annotated[
        int | None, Option(help=f"Times a gene may be listed ({PER_GENE}). 0 lifts both caps.")
    ] = None,
    per_module: Annotated[
        int | None,
        Option(
            help=f"Gaps from one module ({PER_MODULE} and a fifth of the list). 0 lifts the cap."
        ),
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
    """The most probable pairs that no measured layer records, or that one layer lacks."""
    check_output(output, genes)
    loaded = open_space(space)
    if gene or genes:
        gene = listed_genes(loaded, gene, genes)
    has_skill = loaded.has_skill(layer)
    found = loaded.gaps(
        top if has_skill else 0,
        layer=layer,
        kind=kind,
        unpublished=unpublished,
        per_gene=per_gene,
        per_module=per_module,
        genes=gene,
        label=label,
        within=within,
        quiet_genes=quiet_genes,
    )
    emit(found, output)
    _explain_other_layers(found, loaded, layer)
    is_filtered = bool(gene or label)
    if has_skill and len(found) < top:
        if loaded.report.facts["search"] != "all":
            advice = "Build with --search all for more."
        elif per_gene or per_module or (per_gene is None and not is_filtered):
            advice = "--per-gene 0 --per-module 0 lifts the caps."
        elif is_filtered and not layer:
            advice = "A measured pair is no gap; --layer asks what one layer lacks."
        else:
            advice = ""
        say(f"Found {len(found):,} of the {top:,} gaps asked for. {advice}".rstrip())
    is_default = (kind, per_gene, per_module) == (None,) * 3 and not (
        is_filtered or unpublished or quiet_genes
    )
    say(loaded.gap_note(layer))
    if has_skill and not is_default and "chance" not in found:
        say("Your options change the list, so its hit rate may differ.")


def _explain_other_layers(gaps: "pd.DataFrame", space: "Space", layer: str | None) -> None:
    from gpu_starplast.queries.questions import find_source

    if layer and (count := int((gaps["kind"] != "inferred").sum())):
        say(
            f"None of these pairs is in {find_source(space.contents, layer, space.questions)}. "
            f"Other layers record {count:,} of them, which is what kind and measured_in show."
        )


def pairs(
    space: SpaceFile,
    top: Annotated[int | None, Option(help="Only the most probable.")] = None,
    kind: PairKind = None,
    layer: LayerName = None,
    output: Output = None,
    threads: Threads = None,
) -> None:
    """The stored pairs, most probable first."""
    check_output(output)
    emit(open_space(space, layer).to_frame(top, kind=kind, layer=layer), output)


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
    emit(open_space(space, layer).score(read_pairs(pairs), layer=layer), output)


def evidence(
    space: SpaceFile, gene_a: str, gene_b: str, layer: LayerName = None, output: Output = None
) -> None:
    """What each source contributes to one pair's probability."""
    loaded = open_space(space, layer)
    found = loaded.evidence(gene_a, gene_b, layer=layer)
    emit(_largest(found) if is_on_screen(output) else found, output)
    pair = loaded.score([(gene_a, gene_b)], layer=layer).iloc[0]
    say(f"The contributions sum to the logit of the probability, {pair.probability:.4f}.")
    if "chance" in pair:
        say(f"Held-out pairs that scored like this shared a set {pair.chance:.0%} of the time.")
    if note := loaded.publication_note(gene_a, gene_b):
        say(note)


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
            "layer_reliability, hit_rates, standards or removed."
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
