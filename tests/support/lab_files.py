"""One small known dataset, written as each of the tools that labs use would write it."""

import random
from itertools import combinations
from typing import NamedTuple


class Gene(NamedTuple):
    symbol: str
    accession: str
    number: int  # as NCBI's
    old: str  # an earlier symbol
    values: tuple  # in the samples A, B and C

    @property
    def fasta(self):
        return f"sp|{self.accession}|{self.symbol}_FAKE"

    @property
    def protein(self):
        return f"9606.ENSP{self.number:011}"


def known_dataset(seed):
    """Genes, and edges as `(gene, gene, weight)` in which every gene takes part."""
    rng = random.Random(seed)
    stems = rng.sample(["ACT", "TUBA", "RPL", "SEPTIN", "C8orf", "NDUFA", "ZNF", "HLA-DRB"] * 2, 14)
    genes = [
        Gene(
            f"{stem}{n + 1}",
            f"Q9Z{chr(65 + n)}A{n % 10}",
            500 + 7 * n,
            f"OLD{n}X",
            tuple(rng.randrange(10, 10**6) for _ in "ABC"),
        )
        for n, stem in enumerate(stems)
    ]
    pairs = {(n, n + 1) for n in range(13)} | {*rng.sample([*combinations(range(14), 2)], 12)}
    edges = [(genes[a], genes[b], round(rng.uniform(0.1, 1), 3)) for a, b in sorted(pairs)]
    rng.shuffle(edges)
    return genes, edges


def _rows(header, template, items, above="", below=""):
    """Text in which a broken bar in the templates stands for a tab."""
    lines = [above, header, *(template.format(*item, n=n) for n, item in enumerate(items)), below]
    return "".join(line.replace("¦", "\t") + "\n" for line in lines if line)


# Each format's header, the template of a row, and any lines above and below. In a network's row,
# 0 and 1 are the genes and 2 is the weight.
NETWORKS = {
    "saint": (
        "Bait¦Prey¦PreyGene¦Spec¦SpecSum¦AvgP¦MaxP¦SaintScore¦FoldChange¦BFDR¦boosted_by",
        "{0.symbol}¦{1.accession}¦{1.symbol}¦4|6¦10¦0.5¦1¦{2}¦37.5¦0.01¦",
        "",
        "BAIT9¦P00001¦WEAK1¦1|0¦1¦0.1¦0.1¦0.1¦1.5¦0.4¦",
    ),
    "crosslinks, xiFDR": (
        "LinkID,PSMIDs,Protein1,Description1,Decoy1,Protein2,Description2,Decoy2,fromSite,ToSite,"
        "Score,isDecoy,isTT,isTD,isDD,count PSMs,fdrGroup,fdr,,Protein1FDR",
        '{n},7;8,{0.accession},"a kinase, of sorts",false,'
        "{1.accession};{1.accession}-2,a pump,false,"
        "5,9,{2},false,true,false,false,2,between,0.01,,0",
        "",
        "99,9,P00001,decoy,true,P00002,a pump,false,5,9,9.1,true,false,true,false,1,self,0.01,,0",
    ),
    "crosslinks, xQuest": (
        "Rank¦Id¦Protein1¦Protein2¦Type¦AbsPos1¦AbsPos2¦seriesscore¦deltaS¦ld-Score¦FDR",
        "1¦AKR-GKR-a2-b2¦{0.fasta}¦{1.fasta}¦xlink¦4¦8¦0¦0.5¦{2}¦0",
        "",
        "1¦AKR-GKR-a2-b2¦decoy_reverse_sp|P00001|A_B¦sp|P00002|B_B¦xlink¦4¦8¦0¦0.5¦9¦0",
    ),
    "crosslinks, XlinkX": (
        '"Checked"¦"Max. XlinkX Score"¦"Crosslink Type"¦"# CSMs"¦"Sequence A"¦"Accession A"¦'
        '"Position A"¦"Sequence B"¦"Accession B"¦"Position B"¦"Is Decoy"',
        '"False"¦"{2}"¦"Inter"¦"3"¦"A[K]R"¦"{0.accession}"¦"4"¦"G[K]R"¦"{1.accession}"¦"8"¦"False"',
        "",
        '"False"¦"9"¦"Inter"¦"3"¦"A[K]R"¦"P00001"¦"4"¦"G[K]R"¦"P00002"¦"8"¦"True"',
    ),
    "crosslinks, xiVIEW": (
        "Protein1,SeqPos1,Protein2,SeqPos2,Highest Score,Match Count,DecoyType,Link FDR",
        "{0.accession},4,{1.accession},8,{2},2,TT,0.01",
        "",
        "P00001,4,P00002,8,9,2,TD,0.01",
    ),
    "crosslinks, MaxLynx": (
        "Scan number¦Decoy¦Score¦Crosslink product type¦Proteins1¦Proteins2¦PEP",
        "7{n}¦forward¦{2}¦Inter-protein link¦{0.accession}¦{1.accession}¦0.2",
        "",
        "9¦reverse¦9¦Inter-protein link¦P00001¦P00002¦0.2",
    ),
    "crosslinks, Scout": (
        "Alpha peptide,Beta peptide,Alpha protein mapping(s),Beta protein mapping(s),"
        "Alpha gene mapping(s),Beta gene mapping(s),IsDecoy,CSM count,Score",
        "A [K] R,G [K] R,{0.fasta},{1.fasta},{0.symbol},{1.symbol},FALSE,3,{2}",
    ),
    "crosslinks, MS Annika": (
        "Accession A¦Accession B¦Protein Descriptions A¦Protein Descriptions B¦Best CSM Score",
        "{0.accession}¦{1.accession}¦A kinase GN={0.symbol} PE=1¦A pump GN={1.symbol}¦{2}",
    ),
    "networkx": ("", "{0.symbol} {1.symbol} {{'kind': 'a, b', 'weight': {2}}} "),
    "blast, NCBI's ids": (
        "",
        "ref|{0.accession}|¦gi|5|gb|{1.accession}|¦41.2¦80¦3¦0¦1¦80¦1¦80¦1e-9¦{2}",
    ),
    "blast, own structures": (
        "query¦target¦evalue¦lddt¦alntmscore",
        "{0.symbol}.pdb¦{1.symbol}.cif.gz_A¦1E-9¦0.6¦{2}",
    ),
    "alphapulldown, FASTA names": (
        "jobs,iptm_ptm,iptm",
        "sp_{0.accession}_A_FAKE_and_tr_{1.accession}_B_FAKE,{2},0.5\n"
        "{0.accession}+{1.accession},0.05,0.5",
    ),
    "bioplex, unfiltered": (
        "symbol¦gene_id¦bait_symbol¦bait_geneid¦nwdscore¦pWrongID¦pNoInt¦pInt",
        "{1.symbol}¦{1.number}¦{0.symbol}¦{0.number}¦1.1¦1e-9¦0.2¦{2}",
    ),
    "edges, ids between the genes": ("", "{0.symbol}¦{0.number}¦{1.symbol}¦{1.number}¦{2}"),
    "edges, labelled": (
        "protein1,protein2,PAE,ipTM,label",
        "{0.symbol},{1.symbol},9.5,{2},1",
        "",
        "NOT1,NOT2,9.5,0.9,0",
    ),
    "edges, WGCNA": (
        "fromNode¦toNode¦weight¦direction¦fromAltName¦toAltName",
        "{0.accession}¦{1.accession}¦{2}¦undirected¦{0.symbol}¦{1.symbol}",
    ),
    "blast": ("", "{0.fasta}¦{1.fasta}¦9{n}e-2¦80¦3¦0¦1¦80¦1¦80¦1e-{n}¦{2}"),
    "blast, with comments": (
        "# Fields: query acc.ver, subject acc.ver, % identity, alignment length, evalue, bit score",
        "# 1 hits found\n{0.accession}¦{1.accession}¦41.2¦80¦3¦0¦1¦80¦1¦80¦1e-9¦{2}",
        "# BLASTP 2.15.0+",
    ),
    "blast, Foldseek": (
        "query¦target¦fident¦alnlen¦evalue¦bits",
        "AF-{0.accession}-F1-model_v4.cif.gz¦AF-{1.accession}-F1-model_v4¦0.3¦80¦1E-9¦{2}",
    ),
    "alphapulldown": (
        "jobs,interface,Num_intf_residues,pi_score,pdb, pvalue,iptm_ptm,iptm,mpDockQ/pDockQ",
        "{0.accession}_and_{1.accession}_1-200,C_B,40,No interface detected,,0.7,{2},0.5,0.3",
        "",
        "P00001_homo_2er,C_B,40,0.5,,0.7,0.9,0.5,0.3",
    ),
    "bioplex": (
        "GeneA¦GeneB¦UniprotA¦UniprotB¦SymbolA¦SymbolB¦p(Wrong)¦p(No Interaction)¦p(Interaction)",
        "{0.number}¦{1.number}¦{0.accession}-2¦{1.accession}¦{0.symbol}¦{1.symbol}¦1e-9¦0.2¦{2}",
    ),
    "cytoscape": (
        '"SUID","EdgeBetweenness","interaction","name","selected","shared name","weight"',
        '"9{n}","4.5","interacts with","{0.symbol} (interacts with) {1.symbol}","false",'
        '"{0.symbol} (interacts with) {1.symbol}","{2}"',
    ),
    "cytoscape, stringApp": (
        "name,selected,stringdb::experiments,stringdb::score,stringdb::textmining",
        "{0.protein} (pp) {1.protein},false,{2},0.99,",
    ),
    "string": (
        "stringId_A¦stringId_B¦preferredName_A¦preferredName_B¦ncbiTaxonId¦score¦escore¦tscore",
        "{0.protein}¦{1.protein}¦{0.symbol}¦{1.symbol}¦9606¦0.99¦{2}¦0",
    ),
    "edges": (
        "gene_a,gene_b,symbol_a,symbol_b,weight",
        "{0.number},{1.number},{0.symbol},{1.symbol},{2}",
    ),
}
# In a table's row, 0 is the gene and 1 to 3 are its values.
TABLES = {
    "maxquant": (
        "Protein IDs¦Majority protein IDs¦Protein names¦Gene names¦Peptides A¦Mol. weight [kDa]¦"
        "Q-value¦Score¦Intensity¦Intensity A¦LFQ intensity A¦LFQ intensity B¦LFQ intensity C¦"
        "Only identified by site¦Reverse¦Potential contaminant¦id¦Peptide IDs",
        "{0.accession};P7{n}001¦{0.accession}¦A kinase;A pump¦{0.symbol};{0.symbol}P¦4¦51.2¦0¦"
        "88.1¦9¦9¦{1}¦{2}¦{3}¦¦¦¦{n}¦4;5",
        "",
        "P00001¦P00001¦Keratin¦KRT1¦4¦51.2¦0¦88.1¦9¦9¦1¦2¦3¦¦¦+¦14¦7",
    ),
    "maxquant, isobaric": (
        "Majority protein IDs¦Fasta headers¦Reporter intensity corrected 1¦"
        + "¦".join(f"Reporter intensity corrected 1 {run}" for run in "ABC"),
        "{0.fasta}¦{0.fasta} A kinase OS=Homo sapiens GN={0.symbol} PE=1¦9¦{1}¦{2}¦{3}",
    ),
    "maxquant, sites": (
        "Leading proteins¦Gene names¦Localization prob¦Intensity¦Intensity A¦Intensity B¦"
        "Intensity C¦Reverse¦id",
        "{0.accession}¦{0.symbol}¦0.9¦9¦{1}¦{2}¦{3}¦¦{n}",
    ),
    "fragpipe, spectral counts": (
        "Protein¦Protein ID¦Entry Name¦Gene¦A Spectral Count¦B Spectral Count¦C Spectral Count¦"
        "A Intensity¦B Intensity¦C Intensity",
        "{0.fasta}¦{0.accession}¦{0.symbol}_FAKE¦{0.symbol}¦{1}¦{2}¦{3}¦0.0¦0.0¦0.0",
    ),
    "fragpipe, reference channels": (
        "Index¦NumberPSM¦Gene¦Indistinguishable Proteins¦ReferenceIntensity¦A¦B¦C¦RefInt_pool01",
        "{0.accession}¦12¦{0.symbol}¦¦21.5¦{1}¦{2}¦{3}¦21.4",
    ),
    "proteome_discoverer": (
        "Checked¦Accession¦Contaminant¦Sum PEP Score¦# PSMs¦Gene Symbol¦Abundance: F1: Sample¦"
        + "¦".join(f"Abundances (Normalized): F{run}: Sample" for run in "123"),
        "FALSE¦{0.accession}¦FALSE¦88.1¦9¦{0.symbol}¦7¦{1}¦{2}¦{3}",
        "",
        "FALSE¦P00001¦TRUE¦88.1¦9¦KRT1¦7¦1¦2¦3",
    ),
    "diann": (
        r"Protein.Group¦Protein.Names¦Genes¦First.Protein.Description¦N.Sequences¦"
        r"N.Proteotypic.Sequences¦D:\A.raw¦D:\B.raw¦D:\C.raw",
        "{0.accession}¦{0.symbol}_FAKE¦{0.symbol}¦A kinase¦4¦3¦{1}¦{2}¦{3}",
        "",
        "cRAP-P00001¦K2C1_HUMAN¦KRT1¦Keratin¦4¦3¦1¦2¦3",
    ),
    "diann, long": (
        "File.Name¦Run¦Protein.Group¦Protein.Ids¦Genes¦PG.MaxLFQ¦Precursor.Id¦Q.Value¦RT",
        "\n".join(
            f"{run}.raw¦{run}¦{{0.accession}}¦{{0.accession}}¦{{0.symbol}}¦{{{k}}}¦{peptide}¦0.001¦31.5"
            for k, run in enumerate("ABC", start=1)
            for peptide in ("AAK2", "GGR3")
        ),
    ),
    "fragpipe": (
        "Protein¦Protein ID¦Entry Name¦Gene¦Protein Length¦Description¦Protein Probability¦"
        "Combined Spectral Count¦A Spectral Count¦A Intensity¦A MaxLFQ Intensity¦"
        "B MaxLFQ Intensity¦C MaxLFQ Intensity¦Indistinguishable Proteins",
        "{0.fasta}¦{0.accession}¦{0.symbol}_FAKE¦{0.symbol}¦300¦A kinase¦1.0¦9¦4¦77¦{1}¦{2}¦{3}¦",
        "",
        "contam_sp|P00001|K2C1_HUMAN¦P00001¦K2C1_HUMAN¦KRT1¦300¦Keratin¦1.0¦9¦4¦7¦1¦2¦3¦",
    ),
    "fragpipe, isobaric": (
        "Index¦NumberPSM¦ProteinID¦MaxPepProb¦ReferenceIntensity¦A¦B¦C",
        "{0.symbol}¦12¦{0.accession}¦1.0¦21.5¦{1}¦{2}¦{3}",
    ),
    "spectronaut": (
        "PG.ProteinAccessions¦PG.Genes¦PG.Qvalue¦[1] A.raw.PG.NrOfPrecursorsIdentified¦"
        "[1] A.raw.PG.Quantity¦[2] B.raw.PG.Quantity¦[3] C.raw.PG.Quantity",
        "{0.accession}¦{0.symbol}¦0¦4¦{1}¦{2}¦{3}",
    ),
    "spectronaut, long": (
        "R.Condition¦R.FileName¦R.Replicate¦PG.Genes¦PG.ProteinGroups¦PG.Quantity¦EG.IsDecoy",
        "\n".join(
            f"WT¦{run}¦{k}¦{{0.symbol}}¦{{0.accession}}¦{{{k}}}¦False"
            for k, run in enumerate("ABC", start=1)
        ),
        "",
        "WT¦A¦1¦KRT1¦P00001¦5¦True",
    ),
    "featurecounts": (
        "Geneid¦Chr¦Start¦End¦Strand¦Length¦A.bam¦B.bam¦C.bam",
        "{0.symbol}¦1¦{n}01¦{n}99¦+¦99¦{1}¦{2}¦{3}",
        '# Program:featureCounts v2.0.6; Command:"featureCounts" "-a" "genes.gtf"',
    ),
    "geo": (
        '"ID_REF"¦"GSM1"¦"GSM2"¦"GSM3"',
        '"{0.symbol}"¦{1}¦{2}¦{3}',
        '!Series_summary¦"We grew, and measured"\n' * 300
        + '!Sample_title¦"a"¦"b"¦"c"\n!series_matrix_table_begin',
        "!series_matrix_table_end",
    ),
}
# Each also gives the kinds of name that it links to the symbol.
NAMES = {
    "string_info": (
        ["protein"],
        "#string_protein_id¦preferred_name¦protein_size¦annotation",
        "{0.protein}¦{0.symbol}¦300¦A kinase; it acts on the 5' end.",
    ),
    "string_aliases": (
        ["protein", "accession", "old"],
        "#string_protein_id¦alias¦source",
        "{0.protein}¦{0.old}¦Ensembl_HGNC_prev_symbol\n"
        "{0.protein}¦{0.symbol}¦Ensembl_HGNC_symbol\n"
        "{0.protein}¦{0.accession}¦UniProt_AC\n{0.protein}¦A kinase¦UniProt_DE_RecName_Full",
    ),
    "string_aliases, release 11": (
        ["protein", "accession"],
        "## string_protein_id ## alias ## source ##",
        "{0.protein}¦HGNC:{n}¦Ensembl_HGNC\n{0.protein}¦{0.symbol}¦Ensembl_HGNC\n"
        "{0.protein}¦{0.accession}¦BLAST_UniProt_AC",
    ),
    "biomart": (
        ["accession", "number"],
        "Gene stable ID¦Gene name¦NCBI gene (formerly Entrezgene) ID¦UniProtKB/Swiss-Prot ID",
        "ENSG{0.number:011}¦{0.symbol}¦{0.number}¦{0.accession}",
    ),
    "uniprot, cross-references": (
        ["protein", "old"],
        "Entry¦Gene Names (primary)¦STRING¦VEuPathDB",
        "{0.accession}¦{0.symbol}¦{0.protein};¦ToxoDB:{0.old};",
    ),
    "uniprot, id mapping": (["accession"], "From¦To", "{0.accession}¦{0.symbol}"),
    "hgnc, ids only": (
        ["number"],
        "HGNC ID¦Approved symbol¦NCBI Gene ID¦NCBI Gene ID(supplied by NCBI)",
        "HGNC:{n}¦{0.symbol}¦¦{0.number}",
    ),
    "uniprot": (
        ["accession", "fasta", "old"],
        "Entry¦Reviewed¦Entry Name¦Protein names¦Gene Names¦Organism",
        "{0.accession}¦reviewed¦{0.symbol}_FAKE¦A kinase (EC 2.7)¦{0.symbol} {0.old} ZZ{n}¦"
        "Homo sapiens",
    ),
    "hgnc": (
        ["accession", "number", "old"],
        "hgnc_id¦symbol¦name¦status¦alias_symbol¦prev_symbol¦entrez_id¦uniprot_ids¦omim_id",
        'HGNC:{n}¦{0.symbol}¦a kinase¦Approved¦"p55|OLD1X"¦"ZZ{n}|{0.old}"¦'
        "{0.number}¦{0.accession}¦6{n}",
    ),
    "hgnc, custom": (
        ["number", "old"],
        "HGNC ID¦Approved symbol¦Approved name¦Status¦Previous symbols¦NCBI Gene ID",
        "HGNC:{n}¦{0.symbol}¦a kinase¦Approved¦ZZ{n}, {0.old}¦{0.number}",
    ),
    "gene_info": (
        ["number", "old"],
        "#tax_id¦GeneID¦Symbol¦LocusTag¦Synonyms¦dbXrefs¦chromosome¦description¦type_of_gene",
        "9606¦{0.number}¦{0.symbol}¦-¦ZZ{n}|{0.old}¦MIM:507|HGNC:HGNC:{n}¦19¦"
        "a kinase¦protein-coding",
    ),
    "sgd": (
        ["accession", "old"],
        "",
        "S0000{0.number:05}¦ORF¦Verified¦{0.accession}¦{0.symbol}¦{0.old}|a kinase¦chromosome 1¦¦1¦"
        "{n}1¦{n}9¦W¦¦2011-02-03¦1996-07-31¦A kinase; acts on the 5' end\n"
        "S0001{0.number:05}¦CDS¦¦¦¦¦{0.accession}¦¦1¦{n}1¦{n}9¦W¦¦2011-02-03¦1996-07-31¦",
    ),
}


def network_text(form, edges):
    header, template, *around = NETWORKS[form]
    return _rows(header, template, edges, *around)


def table_text(form, genes):
    header, template, *around = TABLES[form]
    return _rows(header, template, [(gene, *gene.values) for gene in genes], *around)


def names_text(form, genes):
    _, header, template = NAMES[form]
    return _rows(header, template, [(gene,) for gene in genes])
