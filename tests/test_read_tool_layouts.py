"""The layouts of common tools and portals, filled with simulated values."""

import numpy as np
import pandas as pd
import pytest

from widesvm.io.table import read_features, read_study

RANDOM = np.random.default_rng(0)
IDS = [f"P{i}x" for i in range(1, 13)]
GENES = [f"G{j}" for j in range(40)]
X = pd.DataFrame(RANDOM.lognormal(5, 1, (12, 40)).round(2), IDS, GENES)
Y = pd.Series(["ill", "well", "well"] * 4, IDS, name="condition")
AGE = RANDOM.integers(30, 80, 12)


def lines(*rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def by_gene(before, columns=("{}",), after=None, scales=(1, 0.37, 2.9)):
    """A row for each gene: annotations, then a block of samples for each heading pattern."""
    blocks = [
        X.T.set_axis(map(c.format, IDS), axis=1) * s for c, s in zip(columns, scales, strict=False)
    ]
    parts = [pd.DataFrame(before, GENES), *blocks, pd.DataFrame(after, GENES)]
    return pd.concat(parts, axis=1).to_csv(sep="\t", index=False)


def long(**columns):
    table = X.stack().rename_axis(["s", "g"]).rename("v").reset_index()
    return pd.DataFrame(
        {name: table.get(c, c) if isinstance(c, str) else c for name, c in columns.items()}
    )


NUMBERS = RANDOM.uniform(1, 900, 40).round(3)
VALUES = X.T.to_numpy().tolist()
MSDIAL = lines(
    *(
        ["", "", "", "", title, *row]
        for title, row in [
            ("Class", Y),
            ("File type", ["Sample"] * 12),
            ("Injection order", range(12, 0, -1)),
            ("Batch ID", [1, 2] * 6),
        ]
    ),
    ["Alignment ID", "Average Rt(min)", "Average Mz", "Metabolite name", "MS/MS spectrum", *IDS],
    *([j, NUMBERS[j] / 50, NUMBERS[j], GENES[j], "35.1:9 41.2:7", *VALUES[j]] for j in range(40)),
)
OLINK = lines(
    ["study", "software 1.0", *[""] * 41],
    ["NPX Data", *[""] * 42],
    ["Panel", *["Olink panel"] * 42],
    ["Assay", *GENES, "Plate ID", "QC Warning"],
    ["Uniprot ID", *(f"Q{j}" for j in range(40)), "", ""],
    [""] * 43,
    *([sample, *X.loc[sample], "plate1.csv", "Pass"] for sample in IDS),
    [""] * 43,
    ["LOD", *[1.1] * 40, "", ""],
    ["Missing Data freq.", *["0%"] * 40, "", ""],
    ["Normalization", *["Intensity"] * 40, "", ""],
    separator=";",
)
RSEM = lines(
    ["Hybridization REF", *np.repeat(IDS, 3)],
    ["gene_id", *["raw_count", "scaled_estimate", "transcript_id"] * 12],
    *([g, *(cell for x in X[g] for cell in (x, x / 1e7, "uc001.1"))] for g in GENES),
)
PCR = long(
    **{"Well": range(480), "Omit": "false", "Sample Name": "s", "Target Name": "g", "CT": "v"}
)
PCR = PCR.assign(**{"Ct Mean": PCR.CT, "Ct SD": 0.1, "Ct Threshold": 0.2})
DIANN = long(
    **{"File.Name": "s", "Run": "s", "Protein.Group": "g", "Q.Value": 0.01, "PG.MaxLFQ": "v"}
)

LAYOUTS = {  # the text, and the options that an error asks for
    "FragPipe": (
        by_gene(
            {
                "Protein": GENES,
                "Protein Length": 400,
                "Protein Probability": 0.99,
                "Combined Spectral Count": range(40),
            },
            ["{} MaxLFQ Intensity", "{} Spectral Count", "{} Intensity"],
        ),
        {"quantity": "MaxLFQ Intensity"},
    ),
    "GenomeStudio": (
        by_gene({"PROBE_ID": GENES}, ["{}.AVG_Signal", "{}.Detection Pval"]),
        {"quantity": "AVG_Signal"},
    ),
    "GEO's Illumina": (by_gene({"ID_REF": GENES}, ["{}", "Detection Pval"]), {}),
    "Proteome Discoverer": (
        by_gene(
            {
                "Accession": GENES,
                "Coverage [%]": range(40),
                "# Peptides": 3,
                "MW [kDa]": NUMBERS,
                "calc. pI": 7.1,
            },
            ["Abundance: F1: {}", "Abundances (Normalized): F1: {}"],
        ),
        {"quantity": "Abundance"},
    ),
    "MZmine": (
        by_gene(
            {"row ID": GENES, "row m/z": NUMBERS, "row retention time": NUMBERS / 50},
            ["{}.mzML Peak area"],
        ),
        {},
    ),
    "XCMS": (by_gene({"name": GENES, "mzmed": NUMBERS, "rtmed": NUMBERS, "npeaks": 9}), {}),
    "nf-core": (by_gene({"gene_id": GENES, "gene_name": ["a", "b"] * 20}), {}),
    "DESeq2 results": (
        by_gene(
            {"": GENES, "baseMean": NUMBERS, "log2FoldChange": 0.3}, after={"GC": 0.4, "padj": 0.2}
        ),
        {},
    ),
    "BIOM": (
        "# Constructed from biom file\n"
        + by_gene({"#OTU ID": GENES}, after={"taxonomy": "k__Bacteria; p__"}),
        {},
    ),
    "MaxQuant, trimmed": (
        by_gene(
            {"Protein IDs": GENES},
            ["LFQ intensity {}"],
            {"Reverse": "", "Potential contaminant": ""},
        ).replace("\t\t\n", "\n"),
        {},
    ),
    "Firehose RSEM": (RSEM, {"quantity": "raw_count"}),
    "MS-DIAL": (MSDIAL, {}),
    "Olink": (OLINK, {}),
    "mothur": (
        lines(["label", "Group", "numOtus", *GENES], *([0.03, s, 40, *X.loc[s]] for s in IDS)),
        {},
    ),
    "PLINK": (
        lines(
            ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE", *GENES],
            *([f"F{i // 2}", s, 0, 0, 1 + i % 2, -9, *X.loc[s]] for i, s in enumerate(IDS)),
            separator=" ",
        ),
        {},
    ),
    "METABRIC": (
        pd.concat(
            [
                pd.DataFrame(
                    {
                        "age_at_diagnosis": AGE + 0.5,
                        "surgery": ["a", "b"] * 6,
                        "cohort": 1,
                        "nottingham_prognostic_index": AGE * 2.31,
                        "HER2": AGE % 2,
                        "er_status": ["+", "+", "-"] * 4,
                    },
                    IDS,
                ),
                X,
                pd.DataFrame({"tp53_mut": [0, "H178P", 0, "R248Q"] * 3}, IDS),
            ],
            axis=1,
        ).to_csv(index_label="patient_id"),
        {},
    ),
    "QuantStudio": (
        "* Instrument Type = QuantStudio\n\n[Results]\n"
        + pd.concat([PCR, PCR]).to_csv(sep="\t", index=False),
        {},
    ),
    "DIA-NN report": (DIANN.to_csv(sep="\t", index=False), {}),
    "tidy": (long(sample="s", gene="g", value="v").sample(frac=1, random_state=0).to_csv(), {}),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_its_values_or_asks_for_the_option_that_does(tmp_path, name):
    text, options = LAYOUTS[name]
    (path := tmp_path / "a.txt").write_text(text)
    Y[::-1].to_csv(labels := tmp_path / "labels.csv", index_label="sample")
    if options:
        with pytest.raises(ValueError, match="--quantity"):
            read_study(path, labels=labels)
    table = read_study(path, labels=labels, verbose=False, **options)
    own = [next(i for i in IDS if i in sample) for sample in table.y.index]
    assert sorted(table.X) == sorted(GENES) and sorted(own) == sorted(IDS)
    np.testing.assert_allclose(table.X[GENES], X.loc[own])
    assert list(table.y) == list(Y[own])
    new = read_features(path, GENES[3:6], verbose=False, **options)
    pd.testing.assert_frame_equal(new, table.X[GENES[3:6]])


def test_rows_above_an_indented_header_describe_the_samples(tmp_path):
    (path := tmp_path / "a.txt").write_text(MSDIAL)
    table = read_study(path, verbose=False)
    assert table.y.to_dict() == Y.to_dict()
    assert list(table.metadata["Batch ID"]) == ["1", "2"] * 6
