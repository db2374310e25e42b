"""Seeded trials of two promises: no sample gets another's label, and no annotation is a feature."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

from widesvm.io.table import read_study

read = partial(read_study, verbose=False)

STYLES = [
    "S{i}", "P-{i:03}", "{i}", "{big}", "{kind}_{rep}", "{kind}{rep}", "{letter}{rep}",
    "TCGA-A{rep}-{big}", "{rep}_{half}", "{half}.{i}", "GSM{big}",
]  # fmt: skip
DECORATIONS = [
    "{}", "{}", "bam/{}.sorted.bam", "{}Aligned.sortedByCoord.out.bam", "LFQ intensity {}",
    "run7_{}_R1", "D:\\ms\\240305\\{}.raw", "{}_S{lane}_L001", "{}-01A-11R", "{lane}_{}",
    "plate{half}/{}.CEL", "other70{lane}",
]  # fmt: skip
RESPELLINGS = [str, str, str.lower, lambda name: re.sub(r"^(?=\d)", "X", re.sub(r"\W", ".", name))]


def one_of(random, options):
    return options[random.integers(len(options))]


def two_files(seed, folder):
    """A table whose first gene is the sample's number, a sheet, the labels, and the faults."""
    random = np.random.default_rng(seed)
    n = one_of(random, [8, 12, 20])
    facts = [
        {"i": i + 1, "big": 1007 + 13 * i, "rep": i // 2 + 1, "half": i % 2 + 1}
        | {"kind": ("wt", "ko")[i % 2], "letter": "AB"[i % 2]}
        for i in range(n)
    ]
    ids = [one_of(np.random.default_rng(seed + 1), STYLES).format(**fact) for fact in facts]
    decoration, respell = one_of(random, DECORATIONS), one_of(random, RESPELLINGS)
    long = [
        respell(decoration.format(sample, lane=lane + 1, half=lane % 2))
        for sample, lane in zip(ids, random.permutation(n), strict=True)
    ]
    ours, theirs = (long, ids) if random.random() < 0.7 else (ids, long)
    y = random.permutation(["a", "b"] * (n // 2))
    X = pd.DataFrame(random.normal(8, 1, (n, 25)).round(2), ours).add_prefix("G")
    X["G0"] = np.arange(n) + 0.5
    X = X.iloc[random.permutation(n)].rename_axis("sample")
    sheet = pd.DataFrame({one_of(random, ["sample", "patient", "Tube"]): theirs, "class": y})
    sheet, fault = sheet.iloc[random.permutation(n)], one_of(random, [None, None, "typo", "drop"])
    if fault == "typo":
        sheet.iloc[0, 0] = re.sub(r"\d", "9", sheet.iloc[0, 0]) + "7"
    sheet[2 * (fault == "drop") :].to_csv(folder / "labels.csv", index=random.random() < 0.3)
    (X if random.random() < 0.5 else X.T.rename_axis("gene")).to_csv(folder / "data.csv")
    return y, fault, decoration


def test_each_sample_gets_its_own_label_or_the_call_fails(tmp_path, seeds=range(150)):
    answered, plain = [], []
    for seed in seeds:
        y, fault, decoration = two_files(seed, tmp_path)
        try:
            table = read(tmp_path / "data.csv", labels=tmp_path / "labels.csv")
        except ValueError:
            table = None
        if table is not None:
            assert list(table.y) == list(y[table.X.G0.astype(int)]), seed
            assert table.X.shape[1] == 25 and len(table.y) >= len(y) - 2 * bool(fault), seed
        answered.append(table is not None)
        plain += [table is not None] * ("lane" not in decoration and not fault)
    assert np.mean(plain) > 0.9 and 0.6 < np.mean(answered) < 1


def annotations(random, y):
    n, ill = len(y), y == "tumor"
    flipped = ill ^ (np.arange(n) < 2)
    return {
        "age": random.integers(30, 80, n),
        "Age at diagnosis (years)": random.uniform(30, 80, n).round(1),
        "SEX": random.integers(1, 3, n),
        "gender": random.choice(["F", "M"], n),
        "tumor_stage": ill * random.integers(1, 5, n),
        "OS_MONTHS": (random.exponential(20, n) + 30 * ~ill).round(1),
        "vital_status": np.where(flipped, "Dead", "Alive"),
        "plate": random.integers(1, 5, n),
        "PlateID": random.integers(1, 5, n),
        "RIN": random.uniform(6, 10, n).round(),
        "tumour purity": random.uniform(0, 1, n).round(2),
        "patient": [f"{i // 20 + 1}.{i // 2 + 1}" for i in range(n)],
        "accession": np.argsort(np.argsort(ill, kind="stable")) * 7 + 10_000,
        "scanned": [f"2020-03-{day:02}" for day in random.integers(1, 28, n)],
        "remarks": random.choice(["", "redo", "late, again"], n),
        "second opinion": flipped * 1,
        "pathologist": np.where(flipped, "T", "N"),
    }


LOOKALIKES = ["AGER", "BMI1", "OS9", "STAG1", "RIN1", "PLAT", "TIMELESS", "RUNX1", "CLOCK", "MYC"]
VALUES = [
    lambda random, shape: random.normal(8, 2, shape).round(3),
    lambda random, shape: random.poisson(random.lognormal(2, 2, shape[1]), shape),
    lambda random, shape: np.log2(1 + random.poisson(random.lognormal(1, 2, shape[1]), shape)),
]


def test_annotations_anywhere_are_metadata_and_every_gene_is_a_feature(tmp_path, seeds=range(60)):
    for seed in seeds:
        random = np.random.default_rng(seed)
        y = random.permutation(["tumor", "normal"] * 15)
        style = one_of(random, ["GENE{}", "ENSG{:011}", "{}_at", "Abc{}", "hsa-miR-{}"])
        names = [style.format(j) for j in range(one_of(random, [30, 150]))] + LOOKALIKES
        values = one_of(random, VALUES)(random, (30, len(names)))
        genes = pd.DataFrame(values, columns=random.permutation(names))
        about = pd.DataFrame(annotations(random, y)).sample(4, axis=1, random_state=seed)
        frame = genes.copy()
        for name, column in about.assign(**{"class": y}).items():
            anywhere = random.integers(frame.shape[1])
            frame.insert(one_of(random, [0, frame.shape[1], anywhere]), name, column)
        frame.index = [f"S{i}" for i in range(30)]
        (frame if seed % 2 else frame.T).to_csv(tmp_path / "a.csv")
        table = read(tmp_path / "a.csv")
        assert list(table.X) == list(genes) and set(table.metadata) == set(about), seed
        np.testing.assert_allclose(table.X, genes, err_msg=str(seed))
        assert list(table.y) == list(y), seed


@pytest.mark.parametrize("seed", range(12))
def test_an_annotation_of_the_genes_is_never_the_label(tmp_path, seed):
    random = np.random.default_rng(seed)
    title, style = one_of(random, [("Protein", "x{}"), ("ID", "ENSG{:011}"), ("", "f{}")])
    counts = random.poisson(random.lognormal(4, 1.5, (80, 1)), (80, 8))
    frame = pd.DataFrame(counts, [style.format(j) for j in range(80)], [*"ABCDEFGH"])
    name = one_of(random, ["class", "type", "status", "kind"])
    frame.insert(random.integers(9), name, random.choice(["up", "down"], 80))
    frame.to_csv(path := tmp_path / "a.csv", index_label=title)
    for target in None, name:
        with pytest.raises(ValueError, match="--labels"):
            read(path, target)
    y = pd.Series([*"abababab"], [*"HGFEDCBA"], name="class")
    table = read(path, labels=y)
    assert table.y.to_dict() == y.to_dict()
    np.testing.assert_array_equal(table.X, counts.T)
