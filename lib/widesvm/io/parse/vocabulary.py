"""What headings and ids say about a column. Each pattern is valid both in `re` and in RE2."""

import re

_SUBJECT = (
    "sample|patient|subject|case|donor|participant|specimen|individual|record|study|animal|mouse"
    "|array|pair|replicate"
)
_NUMBER = "id|ids|no|nr|num|number|name|names|code|index|barcode"
ROW_NUMBER = (
    rf"(row|obs)s?[\W_]*({_NUMBER})?\W*|index|idx|nr\.?|no\.|s\.? ?no\.?|#|unnamed: \d+|\.\.\.\d+"
    r"|__index_level_\d+__|(?-i:No|X)"
)
ANONYMOUS = rf"^(?i:|column 1|{ROW_NUMBER})$"
SUBJECT_ID = rf"^(?i:#?(bcr_)?({_SUBJECT})s?[\W_]*({_NUMBER})?\W*)$"
SAMPLE_ID = (
    rf"{SUBJECT_ID}|^(?i:(.*[\W_])?id|id[\W_][a-z]+|([efips]|u?subj)id"
    rf"|name|barcode|mrn|code|{ROW_NUMBER}|(?-i:.*[a-z]I[dD]))$"
)
PERSON = r"(?i)patient|subj|donor|participant|individual|person|animal|mouse|^case|^pid$"
GENE_ID = (
    r"^(?i:#?(gene|probe|probeset|transcript|protein|peptide|feature|mirna|metabolite|lipid"
    r"|compound|entrez|ensembl|hugo|uniprot|otu|asv|clade|taxon|analyte|assay|biochemical)s?"
    r"([\W_]\D*|id|name|symbol)?|symbol|id_ref|((annotated|modified|stripped)[\W_]?)?sequence)$"
)
GENE_NAME = (  # Ensembl, RefSeq, Affymetrix, Illumina, miRBase, dbSNP, HMDB, taxa, UniProt, lipids
    r"^(ENS[A-Z]*\d{11}|[NX][MRP]_\d{6}|\w+_at$|ILMN_\d|cg\d{8}|[a-z]{3}-(mi[rR]|let)|rs\d{3}"
    r"|HMDB\d|[kdpgs]__|sp\||[OPQ]\d[A-Z\d]{3}\d;|[A-Z][A-Za-z]+[ (](O-|P-|d)?\d\d:\d)"
)
SAMPLE_NAME = (
    r"(?i)^(gsm|[sed]rr)\d{3}|^tcga[\W_]|\.(bam|cel|raw|d|mzml)$|(^|[\W_])rep[\W_]?\d"
    r"|^(sample|patient|ctrl|control|wt|ko|case|tumou?r|normal)[\W_]*\d+$"
)
ALSO_A_GENE = r"EFS|Efs|run|rin|os|Pmi"  # in every full table of people, mice or flies
ID_OR_GENE = r"^(?i:index|(?-i:X))$"  # only the values tell
LABEL = r"^(?i:class|classes|labels?|target|y|class[\W_]?label)$"
LIKELY_LABEL = (
    r"^(?i:([a-z]*[\W_])*(outcome|diagnosis|phenotype|histology|subtype)|response|condition"
    r"|(sample[\W_]?)?group|disease([\W_]?(state|status))?)$"
)
VAGUE_LABEL = r"^(?i:type|status|category)$"
GENE_FACT = (  # where a feature lies, what it is, or what an earlier analysis made of it
    r"^(?i:chr|chrom|chromosome|start|end|stop|strand|position|gweight|base[\W_]?mean|lfcse|stat"
    r"|((gene|exon|transcript|effective|sequence)[\W_]?)?(length|width)|gc([\W_]?content)?|aveexpr"
    r"|(adj[\W_]*)?[pq][\W_]?val(ue)?s?([\W_]?adj)?|p[\W_]?adj|fdr|logcpm|charge|mass|score|ri"
    r"|(log2?[\W_]?)?(fc|fold[\W_]?change)"
    r"|(row |average )?(m[/_.]?z|rt|retention[\W_]?time)(med|min|max| ?[(\[].*)?"
    r"|(mol\w*\W*weight|mw|(\w+ )?coverage)( ?[(\[].*)?"
    r"|# ?[a-z ]+|(n[\W_]\w*|unique )?(peptides|psms)"
    r"|n\.\w*\.?sequences|npeaks|detection[\W_]?p.*|kegg|hmdb|pubchem|cas)$"
)
GENE_SUMMARY = (  # the same, but samples have such columns too, so they show no orientation
    r"^(?i:(mean|median|average)([\W_][a-z]+)?|sd|stdev|cv|variance|entrez\D*|\D*gc_content"
    r"|(tx|cds|peak)(start|end)|(start|end)[\W_]?pos\w*|exon_?count|calc\W+pi|empai|score \D+"
    r"|pg\.\w+|.*(padj|log2fc|log2foldchange|_vs_).*)$"
)
TOTAL = r"^(?i:(grand )?totals?|sum|mean|average):?$"
NOT_A_SAMPLE = (
    rf"{TOTAL}|^(?i:units?|median|sd|stdev|min|max|l?lo[dq]|uloq|(\w+ )+lod|missing data.*)$"
)
UNASSIGNED = (  # the tallies that HTSeq and STAR list among the genes; R puts an X before them
    r"^(X?__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous))$"
)
DATE = (
    r"^(\d{4}-\d\d-\d\d([ T][\d:.]+)?|\d\d?[./]\d\d?[./]\d{2,4}"
    r"|(?i:\d\d?-(feb|mar|apr|sep|oct|nov|dec)|(mar|sep|oct|dec)-\d\d))$"
)
QUANTITY = (
    "(?:max)?lfq|ibaq|intensity|reporter|corrected|abundances?|ratio|normali[sz]ed|scaled|grouped"
    "|spectral|counts?|peptides|unique|razor|total|ms/ms|fpkm|rpkm|tpm|cpm|avg|signal|detection"
    "|p.?val(?:ue)?|estimate|area|height|peak|raw|beta"
)
ORANGE_PREFIX = r"^((?i:[cmiw]?[cdst]|[cdst]?[cmiw]))#"
HEADING = "|".join((SAMPLE_ID, GENE_ID, LABEL, LIKELY_LABEL, VAGUE_LABEL))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A heading made only of these words, and of one at least from the first two sets, is about the
# sample. "Age at diagnosis" is; "AGER" and "survival motor neuron protein" are not.
DESIGN = word_set(
    "patient subject subj donor participant individual person animal mouse family litter cage "
    "batch plate site center centre hospital run study cohort dataset lane chip slide sentrix "
    "flowcell operator replicate accession qc fov note notes comment comments date"
)
FOLLOW_UP = word_set(
    "survival surv os pfs dfs rfs dss efs dmfs pfi dfi futime fustat vital death dead died "
    "deceased censor censored followup follow"
)
CLINICAL = FOLLOW_UP | word_set(
    "age sex gender race ethnicity bmi weight height smoker smoking stage grade tnm gleason ecog "
    "event relapse recurrence metastasis time timepoint visit day days week weeks month months "
    "year years dose treatment therapy response responder outcome diagnosis disease condition "
    "phenotype subtype histology group class label status tissue purity ploidy tmb rin pmi depth "
    "library reads order density score cluster"
)
_FILLER = word_set(
    "id no nr num number name code barcode type of at to in last up free overall progression "
    "specific tumor tumour cancer clinical pathologic pathological ajcc t n m initial final "
    "total size sample collection source injection sequencing seq scan extraction warning flag "
    "count counted binding yr yrs y kg cm is has bcr host biopsy surgery onset baseline"
)
ABOUT_SAMPLES = r"(?i:(^|[\W_])(os|qc)|" + "|".join(sorted(DESIGN | CLINICAL - {"os"})) + ")"


def words(name: str) -> set[str]:
    """The words of `tumor_stage`, `TumorStage` or `Tumor stage (T)`, in lower case."""
    return set(re.split(r"[\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())) - {""}


def says(name: str, topic: frozenset[str]) -> bool:
    """Whether a heading is about this topic, and has no word that could make it a molecule."""
    found = words(re.sub(r"(?<=[a-z]{2})\.\d$|\d+(?i:y|yr|years?)\b", "", name))
    return bool(found & topic) and not found - DESIGN - CLINICAL - _FILLER
