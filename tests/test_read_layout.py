"""Tables as people save them give the clean result, or a message that names the way out."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from widesvm import read_table
from widesvm.io.table import read_features, read_study

read = partial(read_study, verbose=False)

X = pd.DataFrame(
    np.random.default_rng(0).normal(500, 900, (12, 6)).round(2),
    [f"P-{i:02}" for i in range(1, 13)],
    ["TP53", "Müller", "ID2", "g4", "g5", "g6"],
).rename_axis("sample")
Y = pd.Series(["tumor", "normal", "normal"] * 4, X.index, name="class")
FULL = X.assign(**{"class": Y})
WIDE = pd.concat([X, X.add_suffix("b")], axis=1)
TEXT = FULL.to_csv(lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)


@pytest.fixture(autouse=True, params=["csv", "by column", "by cell"])
def parser(request, monkeypatch):
    """A small file is all head and tail, which the csv module reads. Give its rows to pyarrow."""
    if request.param != "csv":
        monkeypatch.setattr("widesvm.io.parse.delimited._TAIL", 1)
    if request.param == "by cell":
        monkeypatch.setattr("widesvm.io.parse.text_rows.WIDE", 1)


@pytest.fixture
def file(tmp_path):
    def write(content, name="data.csv", **options):
        if not isinstance(content, str | bytes):
            content = content.to_csv(**options)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def assert_clean(table):
    assert list(table.X.columns) == list(X.columns)
    np.testing.assert_array_equal(table.X, X)
    assert list(table.y) == list(Y)


def spelled(pattern, marks=",."):
    numbers = X.map(lambda x: format(x, pattern).translate(str.maketrans(",.", marks)))
    return numbers.assign(**{"class": Y})


SAVED_AS = {
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": FULL.to_csv(sep="\t").encode("utf-16"),
    "windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old mac": TEXT.replace("\n", "\r"),
    "decomposed accents": TEXT.replace("ü", "u\u0308"),
    "decimal commas": FULL.to_csv(sep=";", decimal=","),
    "quoted decimal commas": FULL.to_csv(decimal=","),
    "thousands": spelled(",.2f").to_csv(),
    "german thousands": spelled(",.2f", ".,").to_csv(sep=";"),
    "french thousands": spelled(",.2f", "\xa0,").to_csv(sep=";"),
    "minus sign": TEXT.replace(",-", ",−"),
    "all quoted": FULL.to_csv(quoting=1),
    "padded": TEXT.replace(",", " , "),
    "spaces": TEXT.replace(",", "   "),
    "sep line": "sep=|\n" + TEXT.replace(",", "|"),
    "titles": "Study 4, final\nExported,2020\n\n" + TEXT,
    "padded title": "Study 4,,,,,,,\n,,,,,,,\n" + TEXT + ",,,,,,,\n\n",
    "comments": "# made by a tool\n" + TEXT + "# end\n",
    "blank lines": TEXT.replace("\n", "\n \n"),
    "closing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "units": f"{HEADER}\n,mg,mg,mg,mg,mg,mg,\n{BODY}",
    "total": TEXT + "Total,1,2,3,4,5,6,\n",
    "r table": TEXT.removeprefix("sample,").replace(",", "\t"),
    "row numbers": FULL.reset_index().to_csv(),
    "sorted row numbers": FULL.assign(n=np.roll(np.arange(12), 5)).to_csv(),
    "numeric ids": FULL.assign(PatientID=[9001, 17, 340] * 4).to_csv(),
    "label copies": FULL.assign(is_tumor=(Y == "tumor") * 1, b=Y.str[0]).to_csv(),
    "free text": FULL.assign(notes=["ok", "redo, twice", "late"] * 4).to_csv(),
    "label spellings": TEXT.replace("tumor", " Tumor", 1).replace("normal", "NORMAL ", 1),
    "unlabelled": TEXT + "Q1,1,2,3,4,5,6,\nQ2,1,2,3,4,5,6,NA\n",
    "labelled unknown": TEXT + "Q1,1,2,3,4,5,6,Unknown\n",
    "footnote": TEXT + "\nValues are log2 TPM, by batch\n",
    "dates": FULL.assign(a=[f"{i}.03.2020" for i in range(1, 13)], b="1.4.2021").to_csv(),
    "in columns": FULL.T.to_csv(),
    "annotated columns": FULL.T.rename_axis("gene").assign(type="coding", Length=70).to_csv(),
    "labels over ids": X.set_axis([Y, X.index]).T.to_csv(),
    "replicates over labels": FULL.set_axis(X.index[::2].repeat(2)).T.to_csv(),
    "bands": FULL.set_axis([[*"AAABBBB"], FULL.columns], axis=1).to_csv(),
    "labels as header": X.set_axis(Y).T.rename_axis("gene").to_csv(),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_the_way_a_table_is_saved_does_not_matter(file, content):
    assert_clean(read(file(content)))


REFUSED = {
    "header only": (HEADER, "no data"),
    "empty": ("", "empty"),
    "binary": (bytes(range(256)), "none of the formats"),
    "short line": (TEXT.replace(",tumor", "", 1), "Line 2 has 7 cells"),
    "long line": (TEXT.replace(",tumor", ",5,tumor", 1), "Line 2 has 9 cells"),
    "cut label": (TEXT[:-3], "cut short"),
    "word": (TEXT.replace(str(X.g4.iloc[1]), "fail"), "'g4' holds 'fail' for sample 'P-02'"),
    "percentages": (FULL.assign(g4="12%").to_csv(), "'g4' holds '12%'"),
    "varied percentages": (FULL.assign(g4=X.g4.map("{}%".format)).to_csv(), "'g4' holds"),
    "infinity": (TEXT.replace(str(X.g4.iloc[1]), "-Inf"), "'g4' is infinite"),
    "no labels": (X.to_csv(), "--target .* --labels"),
    "two labels": (X.assign(a=Y, b=["x", "y"] * 6).to_csv(), "'a', 'b'. .* --target"),
    "predictor or label": (X.assign(famhist=Y, chd=[0, 1] * 6).to_csv(), "'famhist', 'chd'"),
    "one class": (X.assign(label="a").to_csv(), "Two classes"),
    "comma": (spelled(",.0f").to_csv(sep="\t"), "--decimal"),
    "point": (spelled(",.0f", ".,").to_csv(sep=";"), "--decimal"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_the_cause(file, content, message):
    with pytest.raises(ValueError, match=f"^data.csv: .*{message}"):
        read(file(content))


def test_options_settle_what_is_ambiguous(file):
    np.testing.assert_array_equal(read(file(REFUSED["comma"][0]), decimal=".").X, X.round())
    np.testing.assert_array_equal(read(file(REFUSED["point"][0]), decimal=",").X, X.round())
    assert_clean(read(file(FULL.assign(age=X.g4 / 7)), "CLASS", ignore=["age"]))
    russian = file(TEXT.replace("Müller", "белок").encode("cp1251"))
    assert "белок" in read(russian, encoding="cp1251").X
    with pytest.raises(ValueError, match="measurement"):
        read(file(TEXT), "g4")

    square, labels = file(X[:6], index=False), file("a\nb\n" * 3, "labels.txt")
    with pytest.raises(ValueError, match="--samples-in"):
        read(square, labels=labels)
    np.testing.assert_array_equal(read(square, labels=labels, samples_in="columns").X, X[:6].T)


def test_gene_annotations_are_not_taken_for_labels(file):
    genes = pd.DataFrame(np.random.default_rng(1).normal(size=(1200, 4)), columns=[*"ABCD"])
    genes = genes.rename(index="g{}".format).assign(kind=["coding", "lnc"] * 600)
    with pytest.raises(ValueError, match="samples or genes"):
        read(file(genes))
    with pytest.raises(ValueError, match="no class labels"):
        read(file(genes[:20].rename_axis("Gene symbol")))


def test_counts_headed_by_their_class(file):
    counts = X.abs().round().set_axis(["case", "control"] * 6)
    table = read(file(counts.T.rename_axis("gene")))
    np.testing.assert_array_equal(table.X, counts)
    assert list(table.y) == list(counts.index)


@pytest.mark.parametrize("name", ["geneA", "gene_a", "protein", "x", "index", "ID1", "NO"])
def test_a_first_measurement_is_not_taken_for_an_id(file, name):
    np.testing.assert_array_equal(read(file(FULL.rename(columns={"TP53": name}), index=False)).X, X)


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("label", ["class", "kind"])
@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_narrow_tables(file, index, label, width):
    table = read(file(X.iloc[:, :width].assign(**{label: Y}), index=index))
    np.testing.assert_array_equal(table.X, X.iloc[:, :width])


def test_it_prints_what_it_understood(file, capsys):
    features, _ = read_table(file(SAVED_AS["label copies"]))
    assert list(features.index) == list(X.index)
    out, err = capsys.readouterr()
    assert not out
    for fact in ("12 samples, 6 features", "'normal' 8, 'tumor' 4", "label): 'is_tumor', 'b'"):
        assert fact in err


def test_missing_values(file):
    spellings = ["", "NA", "n/a", "NaN", "?", "#DIV/0!", "null", "-", "."]
    table = read(file(FULL.assign(g4=[*spellings, 1, 2.5, 3])))
    np.testing.assert_array_equal(table.X.g4, [np.nan] * 9 + [1, 2.5, 3])


def test_names_that_look_like_numbers_keep_their_spelling(file):
    names, ids = ["1.10", "1.1", "2E5", "007", "7", "-0"], [f"{i:03}" for i in range(12)]
    table = read(file(FULL.set_axis([*names, "class"], axis=1).set_axis(ids)))
    assert (list(table.X.columns), list(table.X.index)) == (names, ids)


@pytest.mark.parametrize(
    "classes", [["NA", "EU"], ["<script>", "=SUM(A1)", "NA"], ["AA", "Aa", "aa"], ["+", "-"]]
)
def test_odd_labels_stay_text(file, classes):
    labels = classes * (12 // len(classes))
    assert list(read(file(X.assign(label=labels))).y) == labels


def test_a_common_na_label_must_be_settled(file):
    path = file(pd.concat([X, X]).assign(label=["a", "b"] * 10 + ["NA"] * 4))
    with pytest.raises(ValueError, match="--classes"):
        read(path)
    assert len(read(path, classes=["A", "b"]).y) == 20
    assert read(path, classes=["a", "NA"]).y.value_counts().to_dict() == {"a": 10, "NA": 4}


def test_whole_number_labels_are_numbers(file):
    assert list(read(file(X.assign(y=["1", "1.0", "-1"] * 4))).y) == [1, 1, -1] * 4


def test_groups_come_from_either_file_and_are_no_feature(file):
    pairs = np.repeat([3.5, 1, 2, 9, 5, 4], 2)
    inside = read(file(FULL.assign(pair=pairs)), groups="pair")
    labels = file(Y.to_frame().assign(pair=pairs)[::-1], "labels.csv")
    beside = read(file(X), labels=labels, groups="pair")
    for table in (inside, beside):
        assert_clean(table)
        assert list(table.groups.astype(float)) == list(pairs)


LABEL_FILES = {
    "shuffled": Y[::-1].to_csv(),
    "longer": Y[::-1].to_csv() + "Q1,other\n",
    "no header": Y[::-1].to_csv(header=False),
    "renamed by R": Y[::-1].rename(lambda name: name.replace("-", ".").lower()).to_csv(),
    "unpadded": Y[::-1].rename(lambda name: f"P{int(name[2:])}").to_csv(),
    "with row numbers": Y[::-1].reset_index().to_csv(),
    "across": Y[::-1].to_frame().T.to_csv(),
    "export details": "Exported by,Jo\nDate,2020\n\n" + Y[::-1].to_csv(),
    "by position": "\n".join(Y),
    "on one line": ",".join(Y),
}


@pytest.mark.parametrize("name", LABEL_FILES)
@pytest.mark.parametrize("data", [X, X.T, X.reset_index()], ids=["rows", "columns", "numbered"])
def test_labels_are_joined_on_id(file, name, data):
    table = read(file(data), labels=file(LABEL_FILES[name], "labels.txt"))
    assert_clean(table)
    assert ("by position" in table.describe()) == (name in ("by position", "on one line"))


@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        (X, "\n".join(Y[1:]), "counts differ"),
        (X, Y.to_csv() + "P-01,normal\n", "twice"),
        (X, Y[::-1].rename(lambda name: f"case{name[2:]}").to_csv(), "another order"),
        (
            X.reset_index(),
            Y[::-1].rename(lambda i: f"s{i[2:]}").reset_index().to_csv(),
            "another order",
        ),
        (X.set_axis(range(12)), Y.set_axis(range(1, 13)).to_csv(), "only in part"),
    ],
    ids=["count", "conflict", "order", "order behind row numbers", "off by one"],
)
def test_a_doubtful_join_is_refused(file, data, labels, message):
    with pytest.raises(ValueError, match=message):
        read(file(data), labels=file(labels, "labels.txt"))


@pytest.mark.parametrize("name", ["Tube", "Vial"])
def test_numeric_ids_under_any_name_are_joined_and_are_no_feature(file, name):
    tubes = pd.Index(np.roll(np.arange(700, 760, 5), 4), name="Tube")
    labels = file(Y.set_axis(tubes.rename(name))[::-1], "labels.csv")
    table = read(file(X.round().set_axis(tubes)), labels=labels)
    np.testing.assert_array_equal(table.X, X.round())
    assert list(table.y) == list(Y)
    assert "Tube" not in read(file(WIDE.set_axis(tubes)), labels=labels).X


def test_a_header_of_numbers_is_not_a_sample(file):
    wavenumbers = X.set_axis(range(4000, 3994, -1), axis=1)
    table = read(file(wavenumbers, index=False), labels=file("\n".join(Y), "labels.txt"))
    np.testing.assert_array_equal(table.X, X)
    assert read_features(file("4000,3998\n1,2\n"), ["3998", "4000"]).values.tolist() == [[2, 1]]
    assert read_features(file("TP53,15\nMYC,3\n"), ["MYC", "TP53"]).values.tolist() == [[3, 15]]


def test_codings_apply_to_a_single_new_sample(file):
    table = read(file(FULL.assign(famhist=["Present", "absent ", "Absent", "Absent"] * 3)))
    assert table.codings == {"famhist": {"Absent": 0, "Present": 1}}
    assert list(table.X.famhist) == [1, 0, 0, 0] * 3
    predict = partial(read_features, features=["g4", "famhist"], codings=table.codings)
    for text in ("famhist,id,g4\npresent,A,2.5", "gene,A\ng4,2.5\nfamhist,Present"):
        assert predict(file(text)).to_dict("index") == {"A": {"g4": 2.5, "famhist": 1}}
    with pytest.raises(ValueError, match="'famhist' holds 'Unsure'"):
        predict(file("famhist,g4\nUnsure,1"))


@pytest.mark.parametrize("turn", [False, True])
@pytest.mark.parametrize("samples", [1, 2, 12])
@pytest.mark.parametrize("panel", [["g4"], ["TP53", "ID2", "g6"]])
def test_features_are_found_by_name(file, turn, samples, panel):
    new = X.iloc[:samples][panel[::-1]].rename(columns=str.lower)
    found = read_features(file(new.T if turn else new), panel)
    pd.testing.assert_frame_equal(found, X.iloc[:samples][panel])


def test_missing_features_are_named(file):
    with pytest.raises(ValueError, match="2 of the 3 features are missing: 'BRCA1', 'MYC'"):
        read_features(file(X.T), ["BRCA1", "g4", "MYC"])


def test_repeated_names_are_numbered_and_never_mismatched(file, capsys):
    repeated = FULL.set_axis(["A", "B", "A", "A_2", "C", "A", "class"], axis=1)
    table = read(file(repeated))
    assert list(table.X.columns) == ["A", "B", "A_3", "A_2", "C", "A_4"]
    panel = ["B", "A_3", "C"]
    pd.testing.assert_frame_equal(read_features(file(repeated), panel), table.X[panel])
    assert "matched in order" in capsys.readouterr().err
    with pytest.raises(ValueError, match="cannot be told apart"):
        read_features(file(repeated.iloc[:, ::-1]), panel)
    with pytest.raises(ValueError, match="missing: 'A_3'"):
        read_features(file(repeated.iloc[:, 1:5].drop(columns="A_2")), panel)


COUNTS = X.abs().round()


def as_r_writes(frame):
    """With the ids in a column, behind row numbers that start at 1."""
    return frame.reset_index().set_axis(range(1, len(frame) + 1))


@pytest.mark.parametrize("names", [("patient", "patient"), ("Tube", "Tube"), ("patient", "Vial")])
@pytest.mark.parametrize("step", [1, 37])
@pytest.mark.parametrize("seed", range(3))
def test_row_numbers_do_not_pass_for_numeric_ids(file, names, step, seed):
    random = np.random.default_rng(seed)
    ids = pd.Index((random.permutation(12) + 1) * step)
    data = as_r_writes(COUNTS.set_axis(ids.rename(names[0])))
    labels = as_r_writes(Y.set_axis(ids.rename(names[1])).iloc[random.permutation(12)])
    table = read(file(data), labels=file(labels, "labels.csv"))
    np.testing.assert_array_equal(table.X, COUNTS)
    assert list(table.y.items()) == list(zip(map(str, ids), Y, strict=True))


def test_row_numbers_do_not_win_by_matching_more_patients(file):
    ids = pd.Index([14, 3, 1, 2, 9, 5, 4, 7, 6, 12, 10, 11], name="patient")
    labels = pd.concat([Y.set_axis(ids)[1:], Y[:1].set_axis([8])]).rename_axis("id")
    table = read(file(as_r_writes(X.set_axis(ids))), labels=file(labels, "labels.csv"))
    np.testing.assert_array_equal(table.X, X[1:])
    assert list(table.y) == list(Y[1:])


@pytest.mark.parametrize("long_in_labels", [False, True])
def test_an_id_is_found_inside_a_file_name(file, long_in_labels):
    short = [f"{kind}_{i}" for kind in ("WT", "KO") for i in range(1, 7)]
    ours, theirs = [[f"bam/{name}.sorted.bam" for name in short], short][:: 1 - 2 * long_in_labels]
    y = pd.Series([name[:2] for name in short], theirs, name="class")
    table = read(file(X.set_axis(ours).T), labels=file(y.sort_index(), "labels.csv"))
    assert list(table.y) == list(y)


def test_ids_whose_words_are_in_another_order_are_not_joined_by_position(file):
    data = X.set_axis([f"{kind}_rep{i}" for kind in ("WT", "KO") for i in range(1, 7)])
    labels = Y.set_axis([f"{kind}_{i}" for kind in ("KO", "WT") for i in range(1, 7)])
    with pytest.raises(ValueError, match="another order"):
        read(file(data), labels=file(labels, "labels.csv"))


def test_replicates_under_one_heading_share_a_label(file):
    table = read(file(X.set_axis(X.index[:6].repeat(2)).T), labels=file(Y[:6][::-1], "labels.csv"))
    np.testing.assert_array_equal(table.X, X)
    assert list(table.y) == list(Y[:6].repeat(2))


def test_pandas_defaults(file):
    data, y = pd.DataFrame(X.to_numpy()), pd.Series([0, 1, 1] * 4)
    table = read(file(data), labels=file(y, "labels.csv"))
    np.testing.assert_array_equal(table.X, X)
    assert list(table.y) == list(y)


def test_a_new_patient_is_named_by_id_and_not_by_row_number(file):
    ids = pd.Index([f"{i:03}" for i in range(99, 111)], name="patient")
    assert list(read_features(file(as_r_writes(X.set_axis(ids))), ["g4"]).index) == list(ids)


@pytest.mark.parametrize("turn", [False, True])
@pytest.mark.parametrize("name", ["IID", "eid", "pair", "__no_feature", "N_unmapped"])
def test_bookkeeping_among_counts_is_no_feature(file, name, turn):
    data = COUNTS.assign(**{name: COUNTS.g4 + 7, "class": Y})
    np.testing.assert_array_equal(read(file(data.T if turn else data)).X, COUNTS)


@pytest.mark.parametrize("ages", [np.arange(30, 90, 5), np.roll(np.arange(30, 90, 5), 4)])
def test_age_in_the_first_column_is_no_id(file, ages):
    data = pd.concat([pd.Series(ages, X.index, name="Age (years)"), X, X.add_suffix("b")], axis=1)
    np.testing.assert_array_equal(read(file(data.assign(label=Y), index=False)).X, data)


@pytest.mark.parametrize("turn", [False, True])
def test_genotypes(file, turn):
    snps = pd.DataFrame(np.random.default_rng(2).integers(3, size=(12, 14)), X.index)
    snps = snps.add_prefix("rs").assign(rs99=(Y == "tumor") * 2)
    data = snps.assign(label=Y)
    table = read(file(data.T if turn else data))
    np.testing.assert_array_equal(table.X, snps)
    assert list(table.y) == list(Y)


@pytest.mark.parametrize("copies", [1, 12])
def test_a_gene_that_is_mostly_undetected_is_not_dropped(file, copies):
    data = pd.concat([FULL] * copies)
    data["g4"] = ["Undetermined" if i % 12 < 7 else 20 + i / 8 for i in range(len(data))]
    table = read(file(data, index=False))
    assert list(table.X.g4) == [40 if cell == "Undetermined" else cell for cell in data.g4]


def test_masses_name_the_rows_of_a_spectrum(file):
    spectra = X.set_axis(np.arange(6) + 400.5, axis=1)
    table = read(file(spectra.T.rename_axis("m/z")), labels=file(Y, "labels.csv"))
    pd.testing.assert_frame_equal(table.X, spectra.rename(columns=str))


DISTINCT = [412, 37, 980, 151, 2203, 64, 775, 1310, 298, 505, 19, 846]


def led_by(name, values, rest=WIDE):
    return pd.concat([pd.Series(values, X.index, name=name), rest], axis=1)


@pytest.mark.parametrize("turn", [False, True])
@pytest.mark.parametrize("values", [DISTINCT, sorted(DISTINCT)])
@pytest.mark.parametrize("rest", [WIDE, COUNTS], ids=["fractions", "counts"])
@pytest.mark.parametrize("name", ["BRCA1", "Müller2", "1007_s_at", "ENSG00000141510"])
def test_a_first_gene_of_distinct_counts_is_a_feature(file, name, rest, values, turn):
    data = led_by(name, values, rest).assign(label=Y)
    table = read(file(data.T) if turn else file(data, index=False))
    np.testing.assert_array_equal(table.X, data.iloc[:, :-1])


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("name", ["Tube", "ACTB", "V1", "Tube2", "patient2", "X", "index"])
def test_a_first_column_that_may_be_an_id_or_a_gene_must_be_settled(file, name, numbered):
    data = led_by(name, DISTINCT).assign(label=Y).reset_index(drop=True)
    path = file(data, index=numbered)
    with pytest.raises(ValueError, match=f"'{name}' holds whole numbers.*--ignore.*--keep"):
        read(path)
    kept = read(path, keep=name.lower()).X
    np.testing.assert_array_equal(kept, data.iloc[:, :-1])
    np.testing.assert_array_equal(read_features(path, [name]), kept[[name]])
    np.testing.assert_array_equal(read(path, ignore=name).X, WIDE)
    assert list(read(path, id_column=name).X.index) == list(map(str, DISTINCT))


@pytest.mark.parametrize("turn", [False, True])
@pytest.mark.parametrize("label", ["class", "diagnosis"])
@pytest.mark.parametrize("name", ["X", "Y", "y", "INDEX"])
@pytest.mark.parametrize("rest", [WIDE, COUNTS], ids=["fractions", "counts"])
@pytest.mark.parametrize("values", [DISTINCT, [3, 0, 9, 3, 1, 0, 0, 14, 2, 3, 1, 0]])
def test_counts_of_a_gene_named_like_an_id_or_a_label(file, values, rest, name, label, turn):
    data = led_by(name, values, rest).assign(**{label: Y})
    table = read(file(data.T if turn else data))
    np.testing.assert_array_equal(table.X, data.iloc[:, :-1])
    assert list(table.y) == list(Y)


@pytest.mark.parametrize("name", ["X", "INDEX", "No", "Unnamed: 0", ""])
@pytest.mark.parametrize(
    "values", [range(1, 13), np.roll(range(12), 5), sorted(DISTINCT), [*range(6)] * 2]
)
def test_row_numbers_are_no_feature_after_sorting_filtering_or_stacking(file, name, values):
    table = read(file(led_by(name, values, COUNTS).assign(label=Y), index=False))
    np.testing.assert_array_equal(table.X, COUNTS)


def test_a_y_that_looks_like_classes_rivals_a_named_label(file):
    path = file(COUNTS.assign(Y=[0, 1] * 6, diagnosis=Y))
    with pytest.raises(ValueError, match="any of 'Y', 'diagnosis'"):
        read(path)
    assert "Y" in read(path, "diagnosis").X


def test_a_gene_may_share_the_name_of_the_label_in_another_file(file):
    labels = file(Y.rename("TP53"), "labels.csv")
    assert_clean(read(file(X), labels=labels))
    outdated = X.assign(TP53=[1, 1, 0] + [1, 0, 0] * 3)
    assert "TP53" not in read(file(outdated), labels=labels).X


@pytest.mark.parametrize("values", [(0, 1), (20, 16000), (0.0, 5.37), ("wt", "mut")])
def test_a_feature_with_one_value_for_each_class_must_be_settled(file, values):
    path = file(FULL.assign(KRAS=np.where(Y == "tumor", *values)))
    with pytest.raises(ValueError, match=r"'KRAS' has one value for each.*--ignore.*--keep"):
        read(path)
    assert_clean(read(path, ignore="KRAS"))
    assert list(read(path, keep="KRAS").X.groupby(Y).KRAS.nunique()) == [1, 1]


def test_keep_overrides_a_name_and_needs_numbers(file):
    path = file(FULL.assign(PID=DISTINCT, tumor_marker=(Y == "tumor") * 3, note=[*"abcdefghijkl"]))
    assert_clean(read(path))
    assert list(read(path, keep=["PID", "tumor_marker"]).X)[-2:] == ["PID", "tumor_marker"]
    for name, message in ("note", "not a number"), ("absent", "--keep: no column"):
        with pytest.raises(ValueError, match=message):
            read(path, keep=name)


def test_low_counts_that_follow_a_few_samples_by_chance_are_features(file):
    counts = (
        pd.DataFrame(np.random.default_rng(3).poisson(0.5, (6, 600))).add_prefix("g").iloc[:, 1:]
    )
    labels = ["case"] * 3 + ["control"] * 3
    assert (counts.groupby(labels).nunique().eq(1).all() & counts.nunique().eq(2)).any()
    data = counts.assign(label=labels, is_case=[1, 1, 1, 0, 0, 0])
    np.testing.assert_array_equal(read(file(data)).X, counts)
    data = data.rename(columns={"is_case": "sick"})
    np.testing.assert_array_equal(read(file(data)).X, counts)  # a word, after all the genes
    with pytest.raises(ValueError, match=r"^data.csv: 'sick' has one value"):
        read(file(data.assign(g600=counts.g1)))


def test_an_open_quote_cannot_swallow_the_samples_below_it(file):
    lines = TEXT.splitlines()
    lines[4] = lines[4].replace("tumor", '"tumor')
    with pytest.raises(ValueError, match="quote is left open"):
        read(file("\n".join(lines)))
