"""Columns, rows and names that look like something they are not."""

from functools import partial
from itertools import count

import numpy as np
import pandas as pd
import pytest

from widesvm.assessment.design.columns import names_a_batch, names_a_unit
from widesvm.io import table as reader

read = partial(reader.read_study, verbose=False)
read_new = partial(reader.read_features, verbose=False)

RANDOM = np.random.default_rng(0)
IDS = pd.Index([f"S{i}" for i in range(24)], name="sample")
LOGS = pd.DataFrame(RANDOM.normal(7, 1, (24, 120)).round(2), IDS).add_prefix("G")
COUNTS = (2**LOGS).round()
Y = pd.Series(["ill", "well"] * 12, IDS, name="class")
WHOLE = RANDOM.integers(60, 200, 24)
FEW = LOGS.iloc[:, :8]
LONG = FEW.reset_index().melt("sample", var_name="gene").join(Y, "sample")


@pytest.fixture
def file(tmp_path):
    paths = (tmp_path / f"{number}.csv" for number in count())

    def write(frame, **options):
        frame.to_csv(path := next(paths), **options)
        return path

    return write


def inserted(frame, place, name, values):
    return pd.concat(
        [frame.iloc[:, :place], pd.Series(values, IDS, name=name), frame.iloc[:, place:]], axis=1
    )


@pytest.mark.parametrize("name", ["EFS", "Efs", "run", "PID1", "Metazoa_SRP", "age-1"])
def test_genes_with_clinical_names_are_kept_among_counts(file, name):
    data = inserted(COUNTS, 60, name, WHOLE)
    assert list(read(file(data.T), labels=Y).X) == list(data)


def test_genes_with_small_letters_are_kept_at_an_edge(file):
    for names in {"G119": "tAKR"}, {"G119": "Tuberin", "G50": "Caveolin"}:
        assert read(file(LOGS.rename(columns=names).join(Y))).X.shape == LOGS.shape


@pytest.mark.parametrize(
    ("name", "place"),
    [
        *((name, 60) for name in ("age_dx", "days_to_birth", "PFI.time", "ER_status", "futime")),
        *((name, place) for name in ("Braak", "nCount_RNA", "Batch2") for place in (0, 120)),
    ],
)
def test_whole_annotations_are_told_from_counts(file, name, place):
    table = read(file(inserted(COUNTS, place, name, WHOLE).join(Y)))
    assert list(table.X) == list(COUNTS) and list(table.metadata) == [name]


def test_a_few_taxa_make_a_wide_table(file):
    taxa = COUNTS.iloc[:, :25] // 4
    taxa.columns = [f"k__Bacteria;p__{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXY"]
    assert list(read(file(taxa.join(Y).assign(year=WHOLE, elevation=WHOLE))).X) == list(taxa)


def test_a_copy_of_the_label_among_counts_is_questioned(file):
    with pytest.raises(ValueError, match="'T2D' has one value for each class"):
        read(file(COUNTS.assign(T2D=[1, 0] * 12).join(Y)))


def test_survival_is_no_feature_of_a_few_genes(file):
    table = read(file(FEW.assign(age=WHOLE, OS_months=WHOLE / 7).join(Y)))
    assert list(table.X) == [*FEW, "age"] and list(table.metadata) == ["OS_months"]


@pytest.mark.parametrize("levels", [[1, 2, 3], [*"ABC"]])
@pytest.mark.parametrize("name", ["pt", "Volunteer", "rat_no", "cell line", "lab", "RNA batch"])
def test_what_the_assessment_takes_for_design_is_metadata_in_a_narrow_table(name, levels):
    assert names_a_unit(name) or names_a_batch(name)
    clinical = FEW.assign(**{"PT": WHOLE // 30 / 10, "Tumor site": [*"llr"] * 8})
    table = read(inserted(clinical, 3, name, levels * 8).join(Y))
    assert list(table.metadata) == [name] and list(table.X) == list(clinical)


@pytest.mark.parametrize(("names", "labels"), [(Y, Y[::-1]), (["WT", "KO"] * 12, sorted(Y))])
def test_position_is_not_trusted_against_the_samples_names(file, names, labels):
    path = file(FEW.set_axis([f"{name}_{i // 2 + 1}" for i, name in enumerate(names)]))
    assert list(read(path, labels=file(Y, index=False)).y) == list(Y)
    sheet = file(pd.DataFrame({"class": list(labels)}), index=False)
    with pytest.raises(ValueError, match=r"suggest another order.*--join position"):
        read(path, labels=sheet)
    assert list(read(path, labels=sheet, join="position").y) == list(labels)


def test_samples_that_share_an_id_are_not_averaged(file):
    pair = LONG["sample"].str[1:].astype(int) // 2
    by_region = LONG.assign(sample="P" + pair.astype(str), region=LONG["class"].str[0] + "x")
    by_group = LONG.assign(sample=pair + 1).rename(columns={"sample": "mouse"})
    for data in by_group, by_region.drop(columns="class"):
        table = read(file(data, index=False), target="region" if "region" in data else None)
        np.testing.assert_array_equal(table.X, FEW)
        np.testing.assert_array_equal(read_new(file(data, index=False), list(FEW)), FEW)


def test_replicates_are_averaged_and_a_slip_makes_no_sample(file):
    twice = pd.concat([LONG.assign(Technical=letter) for letter in "ab"], ignore_index=True)
    assert read(file(twice, index=False)).X.equals(FEW)
    twice.loc[0, "class"] = "well"
    with pytest.raises(ValueError, match="'class' differs between the rows of 'S0'"):
        read(file(twice, index=False), target="class")


def test_a_few_lipids_are_no_samples_of_their_class(file):
    lipids = FEW.T.set_axis([f"PC {30 + i}:1" for i in range(8)]).assign(Class=["PC", "PE"] * 4)
    with pytest.raises(ValueError, match="--labels"):
        read(file(lipids))


def test_spectronauts_long_report(file):
    names = ["R.FileName", "PG.Genes", "PG.Quantity", "R.Condition"]
    table = read(file(LONG.set_axis(names, axis=1), index=False))
    assert table.X.equals(FEW) and list(table.y) == list(Y)


@pytest.mark.parametrize("names", [["id", "name", "value"], ["Library", "gene", "TPM"], [*"abc"]])
def test_a_long_table_with_unusual_headings_is_questioned(file, names):
    path = file(LONG.set_axis([*names, "class"], axis=1), index=False)
    with pytest.raises(ValueError, match="--long"):
        read(path)
    assert read(path, long=names).X.equals(FEW)


@pytest.mark.parametrize(
    "names",
    [
        "logFC AveExpr t P.Value adj.P.Val B",
        "entrezgene start_position percentage_gene_gc_content",
        "mean_tumor SD CV T_vs_N_padj",
        "PG.Qvalue PG.MolecularWeight",
    ],
)
def test_facts_about_genes_are_no_new_samples(file, names):
    data = FEW.T.assign(**{name: RANDOM.random(8) for name in names.split()})
    assert read_new(file(data), list(FEW)).equals(FEW)


def test_units_under_a_few_of_the_columns_are_no_new_sample(file):
    units = pd.DataFrame({"G1": ["mg/L"], "G2": ["years"]}, [""])
    assert read_new(file(pd.concat([FEW[:0], units, FEW])), list(FEW)).equals(FEW)


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_oranges_prefixes_in_any_case(file, case):
    data = FEW.add_prefix("C#").assign(**{"cD#dx": Y, "mC#x1": WHOLE / 7, "iC#x2": WHOLE / 9})
    table = read(file(data.rename(columns=case)))
    assert list(table.X) == list(map(case, FEW)) and list(table.y) == list(Y)
    for path in file(data), file(data.iloc[:, :8]), file(FEW):
        for names in ["G1", "G2"], ["C#G1", "C#G2"]:
            np.testing.assert_array_equal(read_new(path, names), FEW[["G1", "G2"]])


def test_a_model_is_given_the_contaminant_that_it_names(file):
    data = COUNTS.iloc[:, :8].rename(columns={"G0": "CON__G0"}).T.add_prefix("LFQ intensity ")
    path = file(data.rename_axis("Protein IDs"))
    assert "CON__G0" not in read(path, labels=Y).X
    np.testing.assert_array_equal(read_new(path, ["CON__G0", "G1"]), COUNTS[["G0", "G1"]])


def test_a_model_that_counted_a_headerless_id_column_still_finds_its_columns(file):
    path = file(
        FEW.iloc[:, :5].set_axis(RANDOM.integers(10**5, 10**6, 24)).assign(c=list(Y)), header=False
    )
    for name in "V3 of 6", "V2 of 5":
        np.testing.assert_array_equal(read_new(path, [name]), FEW[["G1"]])
