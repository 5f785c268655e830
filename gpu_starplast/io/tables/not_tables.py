"""Text files that are no tables, though they could be split into columns."""

import re

from gpu_starplast.errors import InputError
from gpu_starplast.io.tables.file import File

# Each kind, by a pattern found among its first lines.
_KINDS = {
    "a genome annotation (GFF or GTF)": (
        r"(?m)^(##gff-version|([^\t\n]+\t){3}\d+\t\d+\t\S+\t[-+.]\t[012.]\t\w+[= ])"
    ),
    "sequences (FASTA or FASTQ)": r"\A[>@].*\r?\n[A-Za-z*]{10,}\r?(\n|\Z)",
    "variants (VCF)": r"\A##fileformat=VCF",
    "alignments (SAM)": r"\A@(HD|SQ)\t",
    "an ontology (OBO)": r"\Aformat-version: ",
    "a structure (PDB or mmCIF)": r"(?m)^(ATOM  [ \d]{5} |_atom_site\.|_entry\.id )",
    "a matrix without gene names (Matrix Market)": r"\A%%MatrixMarket",
    "XML or a web page": r"(?i)\A\s*<(\?xml|!doctype|html|graphml)",
    "JSON": r'\A\s*(\[\s*)*\{\s*"|\A\s*\[\s*\[',
    "a graph in GML, DOT or Pajek": r"(?im)^(graph\s*\[|(strict )?(di)?graph\b.*\{|\*vertices \d)",
    "a PDF or RTF document": r"\A(%PDF-|\{\\rtf)",
    "a pointer to a file in Git LFS": r"\Aversion https://git-lfs",
}


def refuse_other_formats(file: File) -> None:
    """Refuse a file of a well-known kind that has no row for each gene or pair."""
    for kind, pattern in _KINDS.items():
        if re.search(pattern, file.head):
            raise InputError(
                f"{file.path.name} is {kind}, which cannot be read. Give a table with a row for "
                "each gene, or for each pair of genes."
            )
