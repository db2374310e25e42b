"""Metadata, categories, undetected values, long tables, and reading a cohort against a model."""

import argparse
import json
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

from widesvm import epidemiology
from widesvm.cli import options
from widesvm.io import table as reader

read = partial(reader.read_study, verbose=False)
read_new = partial(reader.read_features, verbose=False)

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(8, 1, (24, 30)).round(2), [f"S{i}" for i in range(24)])
X = X.add_prefix("G").rename_axis("sample")
Y = pd.Series(["ill", "well"] * 12, X.index, name="class")
FULL = X.assign(**{"class": Y})
ABOUT = pd.DataFrame(
    {"age": [np.nan, *range(41, 64)], "site": [*"ABC"] * 8, "pain": ["dull", "sharp", "none"] * 8},
    X.index,
)


@pytest.fixture
def file(tmp_path):
    def write(content, name="data.csv"):
        text = content if isinstance(content, str) else content.to_csv()
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


@pytest.fixture(params=["in the table", "in the labels file", "in another sheet"])
def described(request, file, tmp_path):
    """A function that reads X with the columns of ABOUT, wherever they are."""
    beside = ABOUT.assign(**{"class": Y})[::-1]
    if request.param == "in the table":
        return partial(read, file(FULL.join(ABOUT)))
    if request.param == "in the labels file":
        return partial(read, file(X.T), labels=file(beside, "labels.csv"))
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        X.T.to_excel(book, sheet_name="values")
        beside.to_excel(book, sheet_name="samples")
    return partial(read, tmp_path / "a.xlsx")


def test_metadata_is_kept_and_can_be_made_features(described, file):
    table = described()
    pd.testing.assert_frame_equal(table.X, X)
    assert table.metadata.fillna(0).to_dict() == ABOUT.fillna(0).to_dict()
    assert table.metadata.age.dtype == float and table.undetected is None
    carried = pd.DataFrame(**json.loads(table.y.attrs["metadata"]))
    assert carried.fillna(0).to_dict() == ABOUT.fillna(0).to_dict()

    table = described(keep=["AGE"], include=["pain=sharp", "absent"], metadata=["g3"])
    assert set(table.metadata) == {"site", "G3"} and "G3" not in table.X
    np.testing.assert_array_equal(table.X.age, ABOUT.age)
    assert list(table.X["pain=sharp"]) == [0, 1, 0] * 8
    with pytest.raises(ValueError, match=r"no column or row is called 'sight'. Found 'site'"):
        described(metadata=["sight"])


def test_a_table_without_metadata_has_an_empty_frame(file):
    table = read(file(FULL))
    assert table.metadata.shape == (24, 0) and not table.y.attrs and not table.notes


def test_a_narrow_table_uses_all_but_its_design(file):
    table = read(file(FULL.iloc[:, -3:].join(ABOUT)))
    assert list(table.X) == ["G28", "G29", "age", "pain=dull", "pain=none", "pain=sharp"]
    assert list(table.metadata) == ["site"]
    for text in "id,pain\nA,Sharp", "gene,A\npain,sharp\nG1,3":
        new = read_new(file(text), ["pain=dull", "pain=sharp"], codings=table.codings)
        assert new.values.tolist() == [[0, 1]]
    encoded = epidemiology.encode(table.X, "pain,age")
    assert list(encoded) == ["pain=none", "pain=sharp", "age"]
    np.testing.assert_array_equal(encoded, table.X[list(encoded)])


def test_a_near_copy_of_the_label_is_no_feature_of_a_narrow_table(file):
    second = Y.where(np.arange(24) > 0, "well")
    assert list(read(file(FULL.iloc[:, -3:].assign(review=second))).metadata) == ["review"]


@pytest.mark.parametrize("name", ["AGE", "SEX", "run", "Survival motor neuron protein", "leptin"])
def test_a_gene_named_like_metadata_is_kept_if_it_is_like_the_others(file, name):
    assert name in read(file(FULL.rename(columns={"G12": name}))).X


@pytest.mark.parametrize(
    ("shift", "word", "value"),
    [
        (0, "ND", 0),
        (0, "<LOD", 0),
        (0, "< 0.1", 0.05),
        (0, "not detected", 0),
        (-8, "n.d.", -5),
        (22, "Undetermined", 40),
        (34, "No Ct", 46),
    ],
)
def test_undetected_means_the_same_in_training_and_in_one_new_sample(file, shift, word, value):
    data = (X + shift).astype(object).assign(**{"class": Y})
    data.iloc[::2, 3] = data.iloc[:, 4] = word
    table = read(file(data))
    np.testing.assert_array_equal(table.undetected, data.iloc[:, :-1] == word)
    assert set(table.X.values[table.undetected]) == {value}
    codings = json.loads(json.dumps(table.codings))
    new = read_new(file(f"id,G3,G7\nA,{word},{word}"), ["G3", "G7"], codings=codings)
    assert new.values.tolist() == [[value, value]]


@pytest.mark.parametrize(("shift", "word"), [(22, "ND"), (-8, "Undetermined")])
def test_an_unclear_end_of_the_scale_must_be_settled(file, shift, word):
    path = file((X + shift).assign(G3=[word, *X.G3[1:] + shift], label=Y))
    with pytest.raises(ValueError, match="--undetected"):
        read(path)
    assert read(path, undetected=41).X.G3.iloc[0] == 41


def test_nd_can_be_a_class_or_a_level(file):
    data = X.iloc[:, :2].assign(state=["ND", "SD", "MN"] * 8, label=["ND", "T2D"] * 12)
    table = read(file(data))
    assert list(table.y) == list(data.label) and list(table.X["state=ND"]) == [1, 0, 0] * 8


def test_a_long_table_averages_replicates_and_keeps_visits_apart(file):
    rows = [
        (patient, visit, gene, group, "Undetermined" if gene == "B" and well else 20 + 5 * k + well)
        for k, (patient, group) in enumerate(zip("PQRS", "aabb", strict=True))
        for visit in (1, 2)
        for gene in "AB"
        for well in (0, 1)
    ]
    frame = pd.DataFrame(rows, columns=["patient", "visit", "gene", "group", "Ct"])
    expected = [[20.5 + 5 * k, 20 + 5 * k] for k in range(4) for _ in range(2)]
    table = read(file(frame))
    assert table.X.values.tolist() == expected and list(table.metadata.patient) == [*"PPQQRRSS"]
    renamed = file(frame.rename(columns={"patient": "who", "gene": "what", "Ct": "x"}))
    assert read(renamed, long=["who", "what", "x"]).X.values.tolist() == expected


def test_a_cohort_is_read_against_a_model(file):
    codings = read(file(FULL.iloc[:, -3:].join(ABOUT))).codings
    cohort = file(FULL.iloc[::2, [5, 2, -1]].join(ABOUT).rename(columns={"G2": "g2"}).T)
    features = ["G2", "G9", "age", "pain=sharp"]
    table = read(cohort, features=features, codings=codings)
    assert list(table.X) == ["G2", "age", "pain=sharp"] and set(table.y) == {"ill"}
    assert list(table.metadata) == ["site"]
    new = read_new(cohort, features, codings=codings, absent_ok=True)
    pd.testing.assert_frame_equal(table.X, new)


@pytest.mark.parametrize("row", ["units,mg,-", ",mg/l,%", "LOD,0.1,0.2"])
def test_a_row_of_units_or_limits_is_no_new_sample(file, row):
    new = read_new(file(f"id,G1,G2\n{row}\nA,1,2\nB,3,4\n"), ["G1", "G2"])
    assert new.T.to_dict("list") == {"A": [1, 2], "B": [3, 4]}


def test_position_serves_only_on_request_where_both_files_have_ids(file):
    labels = file(Y.set_axis([f"tube {letter}" for letter in "abcdefghijklmnopqrstuvwx"]), "y.csv")
    with pytest.raises(ValueError, match=r"do not agree.*--join position"):
        read(file(X), labels=labels)
    assert list(read(file(X), labels=labels, join="position").y) == list(Y)


def test_row_numbers_do_not_join_files_of_different_lengths(file):
    labels = file(Y.drop("S3").reset_index(drop=True), "y.csv")
    with pytest.raises(ValueError, match="only numbers its rows"):
        read(file(X.reset_index(drop=True)), labels=labels)


def test_quiet_still_tells_decisions_and_built_in_sets_take_the_same_options(file, capsys):
    parser = argparse.ArgumentParser()
    options.add_data_arguments(parser)

    def run(*words):
        return options.read_data(parser.parse_args(words, argparse.Namespace(quiet=True)))

    assert run(str(file(FULL.join(ABOUT))), "--groups", "none").groups is None
    told = capsys.readouterr().err
    assert "'age', 'pain'" in told and "24 samples" not in told
    assert run("srbct", "--classes", "BL,nb").y.value_counts().to_dict() == {"NB": 18, "BL": 11}
    assert "famhist" not in run("heart", "--ignore", "FamHist").X


def test_reading_changes_no_global_state(file):
    script = """
import csv, logging, sys, bs4.dammit, pandas
state = lambda: (csv.field_size_limit(), [*logging.getLogger("bs4.dammit").handlers])
before = state()
from widesvm.io.table import read_table
read_table(sys.argv[1])
assert state() == before
"""
    path = file("# " + "x" * 200_000 + "\n" + FULL.to_csv())
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_paired_samples_with_a_target_column_are_no_long_table(file):
    paired = X.iloc[:, :2].assign(target=Y, patient=np.repeat(range(12), 2))
    table = read(file(paired.rename(columns={"G1": "IL6 level"}).set_index("patient")))
    assert table.X.shape == (24, 2) and table.metadata.patient.nunique() == 12


@pytest.mark.parametrize("names", [["Total_{}", "Polysome_{}"], ["RT-{}", "MW {}"], ["Max", "S{}"]])
def test_samples_named_like_annotations_are_kept(file, names):
    ids = [names[i > 15 if "{" in names[0] else i != 5].format(i) for i in range(24)]
    assert list(read(file(FULL.set_axis(ids).T)).X.index) == ids


def test_a_sample_with_the_wrong_decimal_mark_is_not_taken_for_an_annotation(file):
    table = X.T.astype(str).replace(r"\.", ",", regex=True).assign(S3=X.loc["S3"])
    with pytest.raises(ValueError, match="for sample 'S3'"):
        read(file(table), labels=Y)


@pytest.mark.parametrize("second", ["S1_2.bam", "ko_S1.bam", "S1.tpm"])
def test_a_name_that_may_be_another_sample_does_not_borrow_a_label(second):
    table = X[:5].set_axis(["S0.bam", "S1.bam", "S2.bam", "S3.bam", second])
    try:
        assert second not in read(table, labels=Y[:4]).y
    except ValueError as error:
        assert "cannot be matched safely" in str(error)
