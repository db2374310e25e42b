"""Small copies of public files that once gave a wrong result, each with its right one."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from widesvm.io.table import read_features, read_study

DATA = Path(__file__).parent / "data" / "awkward"
SEVEN = ["tumor"] * 7 + ["normal"] * 5
SHEET = "twelve_sheet.csv"
ALTERNATE = ["ctrl", "case"] * 6


def read(name, labels=None, **options):
    return read_study(DATA / name, labels=labels and DATA / labels, verbose=False, **options)


def case(name, shape, labels, metadata=(), **options):
    return pytest.param(name, options, shape, labels, set(metadata), id=name)


def labelled(name, sheet, *facts, **options):
    name, given, *rest = case(name, *facts, **options).values
    return pytest.param(name, given | {"labels": sheet}, *rest, id=f"{name}+{sheet}")


def in_barcode(sample):
    return "early" if int(sample[8:12]) % 2 == 0 else "late"


PATIENT = ["bcr_patient_barcode"]
RUNS = partial(labelled, "runs_pg_matrix.tsv", "runs_sheet.csv", (12, 30))
CLS = partial(labelled, "twelve.gct", "one_first.cls", (12, 30))
CASES = [  # the labels are a list, counts, or a function of the sample id
    labelled("star_counts.txt", "star_sheet.csv", (8, 30), lambda s: s[4:6]),
    labelled("swap_expr.tsv", "swap_labels.csv", (40, 200), ["tumor"] * 20 + ["normal"] * 20),
    RUNS(lambda s: "lesion" if int(s[13:15]) % 2 else "healthy", id_pattern=r"(\d+)_"),
    labelled("barcode_expr.tsv", "barcode_clinical11.csv", (12, 30), in_barcode, PATIENT),
    labelled("barcode_expr.tsv", "barcode_clinical12.csv", (12, 30), in_barcode, PATIENT),
    labelled("range_index.parquet", "range_index_labels.csv", (12, 30), SEVEN[::-1]),
    CLS(SEVEN, cls_order="appearance"),
    CLS(["normal"] * 7 + ["tumor"] * 5, cls_order="number"),
    case("geo_untagged.txt", (12, 30), SEVEN, ["characteristics_ch1_2"]),
    case(
        "geo_repeated_tag.txt",
        (12, 30),
        {"drug": 7, "placebo": 5},
        ["treatment_2"],
        target="treatment",
    ),
    case("geo_two_channels.txt", (12, 30), SEVEN, ["disease state ch2"]),
    case("geo_reference_pool.txt", (12, 30), SEVEN, ["tissue ch2"], target="tissue"),
    case("class_first.arff", (12, 30), SEVEN, ["sex"]),
    case("null_666.gct", (10, 30), SEVEN[:10]),
    case("rival_labels.csv", (40, 30), ["adeno", "squamous"] * 20, ["type"], target="histology"),
    labelled("peptides_class.csv", "peptides_sheet.csv", (8, 120), lambda s: s[3:]),
    case("qpcr_long.tsv", (12, 6), ALTERNATE, target="Group"),
    case("olink_long.csv", (12, 10), ALTERNATE, ["PlateID"], target="Treatment"),
    case("lefse.tsv", (24, 130), {"ill": 12, "well": 12}, ["age", "diagnosis"]),
    case(
        "underscore_clinical.csv",
        (40, 30),
        {"well": 24, "ill": 16},
        ["_age", "_biopsy result"],
        target="_final diagnosis",
    ),
    labelled("ncounter.csv", SHEET, (12, 24), ALTERNATE, ["FOV Count", "Binding Density"]),
    labelled("olink_wide.csv", SHEET, (12, 8), ALTERNATE, ["QC Warning"]),
    labelled("olink_wide.csv", SHEET, (12, 8), ALTERNATE, ignore=["QC Warning"]),
    labelled("proteinGroups.txt", "maxquant_sheet.csv", (8, 26), lambda s: s[-3]),
    labelled("proteinGroups.txt", "maxquant_sheet_lfq.csv", (8, 26), lambda s: s[-3]),
    case("uci_id_first.data", (60, 6), {2: 34, 4: 26}, target="last"),
    case("decimal_patient.csv", (40, 30), {"b": 22, "a": 18}, ["patient"]),
    case("named_index.parquet", (12, 30), SEVEN),
    case("orange_one_line.tab", (12, 30), SEVEN, ["survival", "risk_score"]),
    case("orange_blank_types.tab", (12, 30), SEVEN, ["survival"]),
    case("orange_key_value.tab", (12, 30), SEVEN, ["survival"]),
    case("orange_string.tab", (12, 30), SEVEN, ["tube", "when"]),
    case("date_string.arff", (12, 30), SEVEN, ["scanned", "tube"]),
    case("htseq_from_r.csv", (12, 30), SEVEN),
    labelled("metaphlan.txt", SHEET, (12, 25), ALTERNATE),
    case("two_name_vectors.mat", (12, 30), [1] * 7 + [2] * 5),
    case("clinical_categories.csv", (60, 7), {0: 34, 1: 26}),
    labelled("qpcr_wide.tsv", SHEET, (12, 10), ALTERNATE),
    labelled("geo_seq_counts.tsv", "geo_seq_series_matrix.txt", (8, 30), ["ill", "well"] * 4),
    labelled(
        "cbio_expr.txt",
        "cbio_clinical_sample.txt",
        (12, 30),
        ["Primary", "Metastasis"] * 6,
        ["AGE"],
        target="SAMPLE_TYPE",
        groups="PATIENT_ID",
    ),
    case("cbio_clinical_sample.txt", (12, 2), ["Primary", "Metastasis"] * 6, target="SAMPLE_TYPE"),
    case("two_sheets.xlsx", (12, 30), ALTERNATE, target="Phenotype"),
    labelled("two_sheets.xlsx", "two_sheets.xlsx", (12, 30), ALTERNATE),
    case("frame.rds", (12, 5), ALTERNATE[::-1]),
    case("clinical.dta", (12, 5), ALTERNATE[::-1]),
    labelled("twelve.gct", "letters.cls", (12, 30), SEVEN),
    case("weights.arff", (12, 30), SEVEN),
    case("end_comment.arff", (12, 30), SEVEN),
    labelled("rare_gene_counts.tsv", "rare_gene_sheet.csv", (12, 41), [*"AAAABBBBCCCC"]),
    case("stray_cell.xlsx", (30, 100), {"a": 15, "b": 15}),
]


@pytest.mark.parametrize(("name", "options", "shape", "labels", "metadata"), CASES)
def test_the_right_result(name, options, shape, labels, metadata):
    table = read(name, **options)
    assert table.X.shape == shape
    assert metadata <= set(table.metadata)
    if isinstance(labels, dict):
        assert table.y.value_counts().to_dict() == labels
    else:
        assert list(table.y) == (list(map(labels, table.y.index)) if callable(labels) else labels)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("runs_pg_matrix.tsv", {"labels": "runs_sheet.csv"}, "only in part.*--id-pattern[^-]*$"),
        ("twelve.gct", {"labels": "one_first.cls"}, "GSEA.*--cls-order"),
        ("rival_labels.csv", {}, "'type', 'histology'.*--target"),
        ("peptides_class.csv", {}, "no class labels.*--labels"),
        ("peptides_class.csv", {"target": "CLASS"}, "describes no samples.*--labels"),
        ("soma.adat", {}, "SomaScan ADAT.*write.csv"),
        ("workbench_mwtab.txt", {}, "mwTab.*Save the lines"),
        ("geo_seq_series_matrix.txt", {}, "holds no values.*--labels"),
    ],
)
def test_a_question_names_the_way_out(name, options, message):
    with pytest.raises(ValueError, match=message):
        read(name, **options)


def test_the_advice_for_mwtab_works(tmp_path):
    text = (DATA / "workbench_mwtab.txt").read_text()
    (tmp_path / "a.txt").write_text(re.search(r"(?s)_START\n(.*?)(MS_META|#END)", text)[1])
    table = read(tmp_path / "a.txt", target="Factors")
    assert table.X.shape == (12, 40)
    assert list(table.y) == [f"Group:{label}" for label in ALTERNATE]


@pytest.mark.parametrize(
    ("name", "labels", "first"),
    [
        ("lefse.tsv", None, ("st000", "Genus0.species0", 0.471)),
        ("metaphlan.txt", SHEET, ("S00", "k__Bacteria|p__Phylum0|g__Genus0", 4.203)),
        ("two_name_vectors.mat", None, ("1", "G0", 8.126)),
        ("named_index.parquet", None, ("5001", "G0", 8.126)),
        ("range_index.parquet", "range_index_labels.csv", ("112", "G0", 8.294)),
        ("orange_one_line.tab", None, ("1", "G0", 8.126)),
        ("olink_long.csv", None, ("S00", "PROT0", 4.0)),
        ("olink_wide.csv", SHEET, ("S00", "PROT0", 5.31)),
    ],
)
def test_samples_and_features_get_their_names(name, labels, first):
    X = read(name, labels).X
    assert (X.index[0], X.columns[0], X.iloc[0, 0]) == first


def test_maxquant_gives_lfq_intensities_and_marks_zeros():
    source = pd.read_csv(DATA / "proteinGroups.txt", sep="\t", index_col=0)[4:]
    table = read("proteinGroups.txt", "maxquant_sheet.csv")
    np.testing.assert_array_equal(table.X, source.filter(like="LFQ").T)
    np.testing.assert_array_equal(table.undetected, source.filter(like="LFQ").T == 0)
    raw = read("proteinGroups.txt", "maxquant_sheet.csv", quantity="Intensity").X
    np.testing.assert_array_equal(raw, source.filter(regex="^Intensity ").T)


def test_undetermined_is_a_later_cycle_than_any_detected():
    table = read("qpcr_wide.tsv", SHEET)
    marks, values = table.undetected.to_numpy(), table.X.to_numpy()
    assert marks.sum() == 7 and values[marks].min() > values[~marks].max()
    assert "7 values are below detection" in table.describe()


def test_patients_1_1_and_1_10_stay_apart():
    assert {"1.1", "1.10"} <= set(read("decimal_patient.csv").metadata.patient)


def test_names_that_excel_made_dates_are_listed():
    assert re.search("dates.*'2024-03-01', '2024-09-02'", read("date_genes.xlsx").describe())


def test_annotations_of_the_genes_are_no_new_samples():
    X = read_features(DATA / "new_annotated.csv", ["GENE1", "GENE2"], verbose=False)
    assert X.T.to_dict("list") == {"N0_normal": [41, 28], "N1_tumor": [17, 183]}
