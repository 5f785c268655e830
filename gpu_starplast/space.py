"""A built space, and the questions it answers."""

import logging
import warnings
from collections.abc import Iterable
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.compare.alignment import Compared
from gpu_starplast.queries.compare.comparison import Comparison, compare
from gpu_starplast.queries.describe.description import Description
from gpu_starplast.queries.describe.suggestions import Functions
from gpu_starplast.queries.enrichment import Enrichment, enrich
from gpu_starplast.queries.evidence_table import evidence_table
from gpu_starplast.queries.expansion import Expansion, expand
from gpu_starplast.queries.find import find_genes
from gpu_starplast.queries.gap_trust import cautions, describe_trust, has_skill
from gpu_starplast.queries.gaps import Request, choose_gaps, named_genes
from gpu_starplast.queries.graphs import GeneGraph, choose_graph, stored_pairs
from gpu_starplast.queries.known_sets import KnownSets, given_sets
from gpu_starplast.queries.methods import methods_text
from gpu_starplast.queries.modules.result import Modules
from gpu_starplast.queries.neighbours import nearest_pairs, recorded_pairs
from gpu_starplast.queries.pair_table import pair_table, score_table
from gpu_starplast.queries.questions import ranking_key
from gpu_starplast.queries.records import describe_publication
from gpu_starplast.queries.shortlist import best_first
from gpu_starplast.settings import MAX_FDR
from gpu_starplast.storage.contents import ALL_LAYERS, Contents
from gpu_starplast.storage.report import Report
from gpu_starplast.storage.space_file import read_space, write_space

if TYPE_CHECKING:
    from gpu_starplast.queries.annotate.tables import Annotation

NEIGHBOURS = 10

_log = logging.getLogger(__name__)


class Space:
    """Genes, a calibrated probability for every pair, and the evidence behind it.

    A probability is against one degree-matched non-pair per edge, not an absolute chance. With
    `layer`, a question goes to the model of that layer, which never reads it or its closure.
    """

    def __init__(self, contents: Contents, report: Report) -> None:
        self.contents, self.report = contents, report
        self._scorers: dict[str, Scorer] = {}
        self._cautions: dict[str, list[str]] = {}  # by model, those that were given

    @property
    def genes(self) -> Genes:
        return self.contents.genes

    @property
    def layers(self) -> list[str]:
        """The layers that have a model of their own."""
        return [name for name in self.questions if name not in self.contents.standards]

    @property
    def standards(self) -> list[str]:
        """The standards on which a model was taught."""
        return [name for name in self.questions if name in self.contents.standards]

    @property
    def questions(self) -> list[str]:
        """All that `layer` may be: the layers, and then the standards."""
        return [name for name in self.contents.rankings if name != ALL_LAYERS]

    def neighbours(
        self,
        genes: str | Iterable[str],
        k: int | None = None,
        *,
        layer: str | None = None,
        recorded_in: str | None = None,
    ) -> pd.DataFrame:
        """The most probable partners of each gene, among all genes. One with no data has none.

        Parameters
        ----------
        genes
            Ids, symbols, aliases or published spellings.
        k
            Partners for each gene: 10, or all with `recorded_in`.
        layer
            Ask the model of this layer or standard.
        recorded_in
            Rank only the partners that this layer records, and give the `weight` of each edge.
        """
        _require_count("k", k or 0)
        key, scorer = self._ask(layer)
        asked = self.genes.find_all([genes] if isinstance(genes, str) else genes)
        if recorded_in is None:
            pairs, more = nearest_pairs(scorer, asked, NEIGHBOURS if k is None else k), {}
        else:
            pairs, weights = recorded_pairs(self.contents, scorer, asked, recorded_in, k)
            more = {"weight": weights}
        return pair_table(self.contents, scorer, pairs, scorer.logits(pairs), key).assign(**more)

    def gaps(
        self,
        top: int = 50,
        *,
        layer: str | None = None,
        kind: str | None = None,
        unpublished: bool = False,
        per_gene: int | None = None,
        per_module: int | None = None,
        genes: str | Iterable[str] | None = None,
        label: str | None = None,
        within: bool = False,
        quiet_genes: bool = False,
    ) -> pd.DataFrame:
        """The most probable pairs that no measured layer records, or that `layer` lacks.

        Pairs that share only an annotation count, unless they are of one gene group. A model
        without skill lists none, with a warning.

        Parameters
        ----------
        top
            Gaps to list. A longer list begins with the shorter one.
        layer
            Ask the model of this layer or standard.
        kind
            Only "inferred" or "annotated" pairs or, with `layer`, those "measured" by others.
        unpublished
            Only pairs that no literature layer records.
        per_gene
            Times a gene may be listed (3). 0 lifts this cap, and the next unless it is given.
        per_module
            Gaps listed from one module (5 and a fifth of the list). 0 lifts the cap.
        genes, label
            Only the gaps of these genes, or of a class such as "compartment=ER". Those genes are
            capped only by a cap that is given.
        within
            Both genes must pass that filter.
        quiet_genes
            Keep silent and thinly measured genes.
        """
        named = named_genes(self.contents, genes, label)
        for name, value in (("top", top), ("per_gene", per_gene), ("per_module", per_module)):
            _require_count(name, value or 0)
        self._ask(None)
        key, scorer = self._key(layer), self.scorer(layer)
        if top and not self.has_skill(layer):
            warnings.warn(self.gap_note(layer), stacklevel=2)
            top = 0
        request = Request(top, per_gene, per_module, named, within, quiet_genes, kind, unpublished)
        chosen = choose_gaps(self.contents, scorer, key, request)
        return pair_table(self.contents, scorer, *chosen, key)

    def has_skill(self, layer: str | None = None) -> bool:
        """Whether the model did better than chance on held-out genes, and so lists gaps.

        Parameters
        ----------
        layer
            The layer or standard whose model is meant. By default, the default ranking.
        """
        return has_skill(self.contents, self.report, self._key(layer))

    def gap_note(self, layer: str | None = None) -> str:
        """The hit rate of the model's default gap list, in a sentence or two.

        Parameters
        ----------
        layer
            The layer or standard whose model is meant. By default, the default ranking.
        """
        return describe_trust(self.contents, self.report, self._key(layer))

    def new_cautions(self, layer: str | None = None) -> list[str]:
        """A bad verdict, and a model's lack of skill, unless this space has told of them before.

        Questions log these as warnings. Call this first to show them in your own way.

        Parameters
        ----------
        layer
            The layer or standard whose model is to be asked.
        """
        if (key := self._key(layer)) in self._cautions:
            return []
        given = {each for some in self._cautions.values() for each in some}
        self._cautions[key] = cautions(self.contents, self.report, key)
        return [each for each in self._cautions[key] if each not in given]

    def to_frame(
        self, top: int | None = None, *, kind: str | None = None, layer: str | None = None
    ) -> pd.DataFrame:
        """The stored pairs, most probable first.

        Parameters
        ----------
        top
            Only so many.
        kind
            Only "measured", "annotated" or "inferred" pairs.
        layer
            The pairs of this layer or standard and its stored gaps, scored by its model.
        """
        _require_count("top", top or 0)
        key, scorer = self._ask(layer)
        pairs, logits = stored_pairs(self.contents, scorer, key, kind)
        order = best_first(pairs, logits, top)
        return pair_table(self.contents, scorer, pairs[order], logits[order], key)

    def score(
        self, pairs: pd.DataFrame | Iterable[tuple[str, str]], *, layer: str | None = None
    ) -> pd.DataFrame:
        """The probability of any pairs, in the order asked.

        Parameters
        ----------
        pairs
            A frame with `gene_a` and `gene_b`, or pairs of names.
        layer
            Ask the model of this layer or standard.
        """
        frame = pairs if isinstance(pairs, pd.DataFrame) else pd.DataFrame(list(pairs))
        if {"gene_a", "gene_b"} <= set(frame.columns):
            frame = frame[["gene_a", "gene_b"]]
        elif not frame.shape[1]:
            frame = pd.DataFrame(columns=["gene_a", "gene_b"], dtype=str)
        if frame.shape[1] != 2:
            raise InputError("Pairs need the columns gene_a and gene_b, or exactly two columns.")
        numbered, scorer = self._pairs(frame.iloc[:, 0], frame.iloc[:, 1]), self._ask(layer)[1]
        return score_table(self.contents, scorer, numbered, scorer.logits(numbered))

    def edge_strength(self, a: str, b: str, *, layer: str | None = None) -> float:
        """The probability of one pair.

        Parameters
        ----------
        a, b
            The two genes.
        layer
            Ask the model of this layer or standard.
        """
        return float(sigmoid(np, self._ask(layer)[1].logits(self._pairs([a], [b])))[0])

    def evidence(self, a: str, b: str, *, layer: str | None = None) -> pd.DataFrame:
        """A row a source, then the intercept. The contributions sum to the probability's logit.

        `detail` gives the edge, the genes or the measured values behind each.

        Parameters
        ----------
        a, b
            The two genes.
        layer
            Ask the model of this layer or standard.
        """
        (key, scorer), pair = self._ask(layer), self._pairs([a], [b])
        return evidence_table(self.contents, scorer, pair, self.report.weights(key), key)

    def modules(
        self, layer: str | None = None, resolution: float = 1.0, *, sets: Any = None
    ) -> Modules:
        """The space cut into complexes: see `.members`, `.modules` and `.of(genes)`.

        Parameters
        ----------
        layer
            Cut by the model of this layer or standard.
        resolution
            Below 1 gives larger modules, and above 1 smaller ones.
        sets
            A file, frame or dict of gene sets to name modules by, in place of the standards.
        """
        notes, standards = list[str](), self.contents.standards.values()
        known = KnownSets.of(standards if sets is None else [given_sets(sets, self.genes, notes)])
        key, scorer = self._ask(layer)
        return Modules(self.contents, scorer, key, resolution, known, notes)

    def enrich(
        self,
        genes: str | Iterable[str],
        *,
        sets: Any = None,
        background: Iterable[str] | None = None,
        max_fdr: float = MAX_FDR,
    ) -> Enrichment:
        """The standards' sets and the labels' classes that a list is enriched in: see `.sets`.

        Parameters
        ----------
        genes
            The list. A name that gives no single gene is skipped, and kept in `.unused`.
        sets
            A file, frame or dict of gene sets to test in place of those of the space.
        background
            The genes that could have been listed. By default, all those of the space.
        max_fdr
            Sets with a higher false discovery rate are not listed.
        """
        return enrich(self.contents, genes, sets, background, max_fdr)

    def publication_note(self, a: str, b: str) -> str:
        """A sentence on the literature layers that record a pair, or nothing.

        Parameters
        ----------
        a, b
            The two genes.
        """
        return describe_publication(self.contents, self._pairs([a], [b]))

    def expand(
        self, genes: str | Iterable[str], top: int = 50, *, layer: str | None = None
    ) -> Expansion:
        """Likely further members of a list, by sources weighed for it, and a leave-one-out test.

        Parameters
        ----------
        genes
            The list. A name that gives no single gene is skipped, and kept in `.unused`.
        top
            Candidates to list.
        layer
            Ask the model of this layer or standard.
        """
        _require_count("top", top)
        names = [genes] if isinstance(genes, str) else genes
        return expand(self.contents, self._ask(layer)[1], names, top)

    def annotate(self, label: str) -> "Annotation":
        """Calls of a label for unlabelled genes, from evidence outside its closure alone.

        Parameters
        ----------
        label
            A text column of the dataset, such as "compartment".
        """
        # SciPy's optimiser is slow to import, and no other query needs it.
        from gpu_starplast.queries.annotate.calling import annotate

        return annotate(self.contents, label)

    def find(self, *words: str | Iterable[str]) -> pd.DataFrame:
        """The genes whose names or description hold all the words, best match first.

        Parameters
        ----------
        *words
            Names, parts of names or words of a description, in any letter case.
        """
        return find_genes(self.genes, words)

    def describe(self, gene: str) -> Description:
        """What is known of a gene, its partners and module, and what its neighbours suggest.

        Parameters
        ----------
        gene
            An id, symbol, alias or published spelling.
        """
        number = self.genes.find(gene)
        return Description(
            self.contents, self.report, number, self.scorer, self._functions, self._modules
        )

    def suggestions(self, genes: str | Iterable[str] | None = None) -> pd.DataFrame:
        """The sets and classes that neighbours suggest, with chances measured on held-out genes.

        Parameters
        ----------
        genes
            By default, all. A gene with nothing to suggest has no row.
        """
        self._ask(None)
        if genes is None:
            return self._functions.suggestions(np.arange(len(self.genes)))
        asked = self.genes.find_all([genes] if isinstance(genes, str) else genes)
        return self._functions.suggestions(pd.unique(asked))

    def compare(self, new: "Space", *, layer: str | None = None) -> Comparison:
        """What differs in a newer space, and which of it is more than another seed would do.

        Parameters
        ----------
        new
            A space of the same organism, from any release.
        layer
            Compare the models of this layer or standard, which both spaces must have.
        """
        return compare(self._compared(layer), new._compared(layer))

    def methods(self) -> str:
        """A methods paragraph for a paper, and the sources to cite, from this space's record."""
        return methods_text(self.contents, self.report, self.scorer())

    def graph(
        self,
        genes: str | Iterable[str] | None = None,
        *,
        k: int = 10,
        top: int | None = None,
        kind: str | None = None,
        min_probability: float = 0.0,
        layer: str | None = None,
    ) -> GeneGraph:
        """The stored pairs; or `genes`, the `k` neighbours of each, and the pairs among them.

        Parameters
        ----------
        genes
            By default, all.
        k
            Neighbours to take with each of `genes`.
        top, kind, min_probability
            Only so many pairs, those of one kind, or those at least this probable.
        layer
            Ask the model of this layer or standard.
        """
        _require_count("k", k)
        key, scorer = self._ask(layer)
        return choose_graph(self.contents, scorer, genes, key, k, top, kind, min_probability)

    def to_networkx(self, genes: str | Iterable[str] | None = None, **choice: Any) -> Any:
        """`graph` as a `networkx.Graph`.

        Parameters
        ----------
        genes, **choice
            As for `graph`.
        """
        return self.graph(genes, **choice).to_networkx()

    def to_sparse(self, genes: str | Iterable[str] | None = None, **choice: Any) -> Any:
        """`graph` as a symmetric SciPy matrix of probabilities, and the gene of each row.

        Parameters
        ----------
        genes, **choice
            As for `graph`.
        """
        return self.graph(genes, **choice).to_sparse()

    def scorer(self, layer: str | None = None) -> Scorer:
        """The model behind the tables, which works on gene numbers and logits.

        Parameters
        ----------
        layer
            The layer or standard whose model is meant. By default, the default ranking.
        """
        key, evidence = self._key(layer), self.contents.evidence
        if key not in self._scorers:
            ranking, standard = self.contents.rankings[key], self.contents.standards.get(key)
            evidence = evidence.without(ranking.removed) if key else evidence
            self._scorers[key] = Scorer(ranking.model, evidence, standard)
        return self._scorers[key]

    def save(self, path: str | Path) -> None:
        """Write the space to one file. A failure leaves an earlier file whole.

        Parameters
        ----------
        path
            By custom it ends in .space.
        """
        write_space(path, self.contents, self.report)

    def __repr__(self) -> str:
        facts = self.report.facts
        counts = {noun: facts[f"{noun}s"] for noun in ("gene", "layer", "column")}
        sizes = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
        return (
            f"Space of {self.contents.name}: {sizes}, {facts['ranked_by']} model.\n"
            f"{facts['verdict']}"
        )

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(line)}</p>" for line in repr(self).splitlines())

    @cached_property
    def _functions(self) -> Functions:
        return Functions(self.contents)

    @cached_property
    def _modules(self) -> Modules:
        return self.modules()

    def _compared(self, layer: str | None) -> Compared:
        def gaps(top: int) -> pd.DataFrame:
            return self.gaps(top * self.has_skill(layer), layer=layer)

        return Compared(self.contents, self.report, self._key(layer), self.scorer(layer), gaps)

    def _key(self, layer: str | None) -> str:
        return ranking_key(self.contents, self.report, layer)

    def _ask(self, layer: str | None) -> tuple[str, Scorer]:
        for caution in self.new_cautions(layer):
            _log.warning(caution)
        return self._key(layer), self.scorer(layer)

    def _pairs(self, first: Iterable[str], second: Iterable[str]) -> Pairs:
        pairs = Pairs(self.genes.find_all(first), self.genes.find_all(second))
        if len(same := np.flatnonzero(pairs.a == pairs.b)):
            gene = self.genes.table["id"].iloc[pairs.a[same[0]]]
            raise InputError(f"Pair {same[0] + 1:,} names {gene} twice; a pair needs two genes.")
        return pairs


def load_space(path: str | Path, *, mapped: bool = False) -> Space:
    """Open a file written by `Space.save` or `gpu-starplast build`.

    Parameters
    ----------
    path
        A space of this or any earlier release.
    mapped
        Open a large file faster, by reading each part only when it is first needed. If the file is
        written over meanwhile, a question that needs a new part raises `InputError`.
    """
    return Space(*read_space(path, mapped=mapped))


def _require_count(name: str, value: int) -> None:
    if value < 0:
        raise InputError(f"{name} must be 0 or more, not {value}.")
