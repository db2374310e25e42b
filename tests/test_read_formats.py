"""Every format gives back the table that was written, and a damaged file gives an error."""

import bz2
import csv
import gzip
import io
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from widesvm.io import limits
from widesvm.io.parse import delimited
from widesvm.io.spreadsheet import write_csv
from widesvm.io.table import read_features, read_study

read = partial(read_study, verbose=False)

GENES = ["<script>", "=SUM(A1)", "$a_b$", "NA", "β-actin", "1007_s_at", "a,b", "ID1"]
X = pd.DataFrame(
    np.random.default_rng(0).normal(0, 90, (12, 8)).round(2),
    [f"S{i}" for i in range(12)],
    GENES,
)
Y = pd.Series(["tumor", "normal", "normal"] * 4, X.index, name="class")
FULL = X.assign(**{"class": Y}).rename_axis("sample")
BY_GENE = X.T.rename_axis("gene")


def to_arff(path):
    header = "".join(f"@attribute '{gene}' numeric\n" for gene in GENES)
    rows = FULL.to_csv(index=False, header=False)
    text = f"% note\n@relation r\n{header}@attribute kind {{tumor, normal}}\n@data\n{rows}"
    path.write_bytes(text.encode())


def to_gct(path):
    table = BY_GENE.copy()
    table.insert(0, "Description", "na")
    path.write_bytes(("#1.2\n8\t12\n" + table.to_csv(sep="\t")).encode())
    path.with_suffix(".cls").write_text("12 2 1\n# tumor normal\n" + "0 1 1 " * 4 + "\n")


def to_geo(path):
    tissue = "\t".join(f'"tissue: {label}"' for label in Y)
    table = BY_GENE.rename_axis("ID_REF").to_csv(sep="\t", quoting=csv.QUOTE_NONNUMERIC)
    path.write_bytes(
        f'!Series_title\t"x"\n!Sample_characteristics_ch1\t{tissue}\n'
        f"!series_matrix_table_begin\n{table}!series_matrix_table_end\n".encode()
    )


def to_orange(path):
    table = pd.concat([Y.rename("gene"), X], axis=1).to_csv(sep="\t", index=False)
    header, rows = table.split("\n", 1)
    types = "\t".join(["discrete"] + ["continuous"] * 8)
    path.write_bytes(f"{header}\n{types}\nclass\n{rows}".encode())


def to_matlab(path, **options):
    cells = partial(np.array, dtype=object)
    savemat(path, {"X": X.to_numpy(), "Y": cells(Y), "genes": cells(GENES)}, **options)


WRITERS = {
    "rows.csv": FULL.to_csv,
    "columns.tsv": partial(FULL.T.rename_axis("gene").to_csv, sep="\t"),
    "rows.csv.gz": FULL.to_csv,
    "rows.parquet": partial(FULL.to_parquet, write_page_checksum=True),
    "rows.xlsx": lambda path: FULL.rename(columns={"=SUM(A1)": " =SUM(A1)"}).to_excel(path),
    "weka.arff": to_arff,
    "genes.gct": to_gct,
    "series.txt": to_geo,
    "orange.tab": to_orange,
    "plain.mat": to_matlab,
    "packed.mat": partial(to_matlab, do_compression=True),
    "libsvm.ds": lambda path: dump_svmlight_file(X, Y == "tumor", str(path), zero_based=False),
}


@pytest.fixture(autouse=True)
def parser(monkeypatch):
    """A small file is all head and tail, which the csv module reads. Give its rows to pyarrow."""
    monkeypatch.setattr("widesvm.io.parse.delimited._TAIL", 1)


@pytest.fixture(params=WRITERS)
def path(request, tmp_path):
    WRITERS[request.param](tmp_path / request.param)
    return tmp_path / request.param


def test_each_format_gives_the_table(path):
    table = read(path)
    np.testing.assert_allclose(table.X, X, rtol=1e-14)
    if path.suffix == ".ds":
        assert list(table.y) == list(Y == "tumor")
    else:
        assert (list(table.X.columns), list(table.y)) == (GENES, list(Y))
    panel = list(table.X.columns[[1, 3, 4]])
    pd.testing.assert_frame_equal(read_features(path, panel, verbose=False), table.X[panel])


def outcome(path, content):
    """The table in a file with this content, or None after a one-line error that names a file."""
    path.write_bytes(content)
    try:
        return read(path)
    except ValueError as error:
        assert str(error).startswith(path.stem) and "\n" not in str(error)
        return None


def trials(path):
    return {".mat": 4, ".xlsx": 10}.get(path.suffix, 60)  # those two start a process each time


def test_a_truncated_file_gives_an_error_or_only_true_values(path):
    content, whole = path.read_bytes(), read(path)
    for size in np.random.default_rng(1).integers(len(content), size=trials(path)):
        table = outcome(path, content[:size])
        if table is not None and path.suffix != ".mat":
            # A cut at the end of a line leaves a smaller table, which only some formats can tell.
            assert path.suffix in (".csv", ".tab", ".arff", ".ds") or len(table.X) == len(X)
            same = table.X.to_numpy() == whole.X.to_numpy()[: len(table.X)]
            assert same.ravel()[:-1].all()  # the last number of a file can lose digits unseen
            assert list(table.y) == list(whole.y[: len(table.y)])
        elif table is not None:
            np.testing.assert_array_equal(table.X, X)


def test_a_damaged_byte_gives_an_error_or_spoils_at_most_its_cell(path):
    content, whole = path.read_bytes(), read(path)
    random = np.random.default_rng(2)
    for position in random.integers(len(content), size=trials(path)):
        damaged = bytearray(content)
        damaged[position] = random.integers(256)
        table = outcome(path, damaged)
        if table is None:
            continue
        if table.X.shape == X.shape:
            assert (table.X.to_numpy() != whole.X.to_numpy()).sum() <= 2
        else:  # a sample lost its label, or a LIBSVM index changed
            assert path.suffix == ".ds" or any(note not in whole.notes for note in table.notes)


def test_a_matlab_file_that_crashes_scipy_gives_an_error(tmp_path):
    path = tmp_path / "crash.mat"
    savemat(path, {"X": X.to_numpy()})
    content = bytearray(path.read_bytes())
    content[176:178] = b"\xff\xff"  # the type of the matrix's numbers
    assert outcome(path, content) is None


@pytest.mark.parametrize("edge", [0, 8])
def test_a_bare_matrix_gives_up_its_label_and_matches_only_its_own_width(tmp_path, edge):
    codes = (Y == "tumor").to_numpy(int)
    savemat(tmp_path / "a.mat", {"data": np.insert(X.to_numpy(), edge, codes, axis=1)})
    table = read(tmp_path / "a.mat")
    np.testing.assert_array_equal(table.X, X)
    assert list(table.y) == list(codes)
    panel = list(table.X.columns[2:4])
    np.savetxt(tmp_path / "new.txt", X)
    np.testing.assert_array_equal(read_features(tmp_path / "new.txt", panel), X.iloc[:, 2:4])
    np.savetxt(tmp_path / "new.txt", X.iloc[:, 1:])
    with pytest.raises(ValueError, match="missing"):
        read_features(tmp_path / "new.txt", panel)


def test_a_matlab_matrix_may_have_genes_in_rows(tmp_path):
    savemat(tmp_path / "train.mat", {"X": X.to_numpy().T, "Y": (Y == "tumor").to_numpy(int)})
    savemat(tmp_path / "new.mat", {"X": X.to_numpy().T[:, :5]})
    panel = list(read(tmp_path / "train.mat").X.columns[1:3])
    np.testing.assert_array_equal(read_features(tmp_path / "new.mat", panel), X.iloc[:5, 1:3])


@pytest.mark.parametrize(
    ("write", "marker"),
    [(to_geo, b"_begin\n"), (to_geo, b"\n!series_matrix_table_end"), (to_arff, b"@data\n")],
)
def test_no_row_is_lost_to_a_broken_marker(tmp_path, write, marker):
    write(path := tmp_path / "a.txt")
    assert outcome(path, path.read_bytes().replace(marker, marker.replace(b"\n", b" "))) is None


def test_rival_sheets_need_an_option(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        pd.DataFrame({"note": ["Read me"]}).to_excel(book, sheet_name="notes")
        FULL.to_excel(book, sheet_name="train")
        FULL[:6].to_excel(book, sheet_name="test")
    with pytest.raises(ValueError, match="--sheet from 'train', 'test'"):
        read(path)
    assert len(read(path, sheet="test").X) == 6


SORTED = FULL.rename(columns={"=SUM(A1)": "SUMO1"}).sort_values("class", kind="stable")
NAMES, IDS = list(SORTED.columns[:-1]), list(SORTED.index)
BY_ROW = SORTED.reset_index().to_numpy().tolist()
BY_COLUMN = SORTED[NAMES].T.reset_index().to_numpy().tolist()
CLASSES = list(SORTED["class"])
MERGED = {  # rows, and the ranges to merge
    "title": ([["Study 4"], ["sample", *NAMES, "class"], *BY_ROW], "A1:J1"),
    "band": ([["", "Genes"], ["sample", *NAMES, "class"], *BY_ROW], "B1:I1"),
    "bands and tall headings": (
        [["sample", "Panel A", "", "", "Panel B", *[""] * 4, "class"], ["", *NAMES], *BY_ROW],
        "A1:A2 B1:D1 E1:I1 J1:J2",
    ),
    "units": ([["sample", *NAMES, "class"], ["", *["mg"] * 8], *BY_ROW], "A1:A2 B2:I2 J1:J2"),
    "tall header": (
        [["sample", *NAMES, "class"], [], *BY_ROW],
        " ".join(f"{c}1:{c}2" for c in "ABCDEFGHIJ"),
    ),
    "labels down": ([["sample", *NAMES, "class"], *BY_ROW], "J2:J9 J10:J13"),
    "labels as header": ([["gene", *CLASSES], *BY_COLUMN], "B1:I1 J1:M1"),
    "labels over ids": ([["gene", *CLASSES], ["", *IDS], *BY_COLUMN], "A1:A2 B1:I1 J1:M1"),
    "labels under ids": ([["gene", *IDS], ["class", *CLASSES], *BY_COLUMN], "B2:I2 J2:M2"),
    "labels over numbers": (
        [["", *CLASSES], ["gene", *range(700, 820, 10)], *BY_COLUMN],
        "B1:I1 J1:M1",
    ),
    "labels over replicates": (
        [["gene", *CLASSES], ["", *range(1, 9), *range(1, 5)], *BY_COLUMN],
        "A1:A2 B1:I1 J1:M1",
    ),
}


@pytest.mark.parametrize("name", MERGED)
def test_merged_cells_apply_to_all_that_they_span(tmp_path, name):
    rows, ranges = MERGED[name]
    sheet = (book := openpyxl.Workbook()).active
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            sheet.cell(i + 3, j + 2, None if value == "" else value)  # the table starts at B3
    for cells in map(openpyxl.worksheet.cell_range.CellRange, ranges.split()):
        cells.shift(1, 2)
        sheet.merge_cells(cells.coord)
    book.save(tmp_path / "a.xlsx")
    table = read(tmp_path / "a.xlsx")
    np.testing.assert_array_equal(table.X, SORTED[NAMES])
    assert (list(table.X.columns), list(table.y)) == (NAMES, CLASSES)


def test_libsvm_features_that_a_later_file_never_mentions_are_zero(tmp_path):
    (path := tmp_path / "a.txt").write_text("1 2:0.5\n-1 1:3 2:1\n")
    assert read_features(path, ["V1", "V9"]).to_numpy().tolist() == [[0, 0], [3, 0]]


@pytest.mark.parametrize("separator", ",;\t")
def test_splitting_agrees_with_the_csv_module(separator, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 50)
    random = np.random.default_rng(3)
    pieces = ["a", "é", '"', ",", ";", "\t", "\n", " ", "'", "7", "-"]

    def word():
        return "x" + "".join(random.choice(pieces, random.integers(5))) + "y"

    for quoting in [csv.QUOTE_MINIMAL, csv.QUOTE_ALL] * 10:
        numbers = random.normal(size=(9, 3)) * 10.0 ** random.integers(-20, 20, (9, 3))
        rows = [[word(), *row, word()] for row in numbers.tolist()]
        csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
        grid = delimited.read_delimited(text.getvalue())
        np.testing.assert_array_equal(grid.numbers[:, 1:4], numbers)
        assert [list(grid.column(j)) for j in (0, 4)] == [[r[j] for r in rows] for j in (0, 4)]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_runs_of_spaces_split_as_in_python(ending, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 20)
    random = np.random.default_rng(4)
    gaps = partial(random.choice, [" ", "   ", " \t"])
    lines = [f"{gaps()[1:]}é{i}{gaps()}{i}.5{gaps()}-{i}x{gaps()[1:]}" for i in range(30)]
    lines[7], lines[20] = "", "  "
    grid = delimited.read_delimited(ending.join(lines), separator=" ")
    assert [list(grid.row(i)) for i in range(30)] == [line.split() or [""] * 3 for line in lines]


@pytest.mark.parametrize("mark", ".,")
def test_numerals_round_as_in_python(mark):
    random = np.random.default_rng(5)
    values = random.normal(size=6000) * 10.0 ** random.integers(-25, 25, 6000)
    styles = zip(
        random.choice(["", "+"], 6000), random.integers(20, size=6000), "efgE" * 1500, strict=True
    )
    cells = [format(x, "{}.{}{}".format(*style)) for x, style in zip(values, styles, strict=True)]
    cells[-9:] = [
        "9007199254740993",
        "1e23",
        "5e-324",
        "1e-00007",
        ".5",
        "5.",
        "007",
        "-0",
        "1e400",
    ]
    text = "\n".join(";".join(line) for line in np.reshape(cells, (-1, 10))).replace(".", mark)
    numbers = delimited.read_delimited(text, mark).numbers
    assert numbers.tobytes() == np.array([float(cell) for cell in cells]).tobytes()


def test_input_past_a_limit_is_refused(tmp_path):
    assert limits.MAX_SAMPLES >= 12_000 and limits.MAX_FEATURES >= 1_000_000
    path = tmp_path / "a.csv"
    path.write_text("class,g\n" + "a,0.5\nb,1.5\n" * (limits.MAX_SAMPLES // 2 + 1))
    with pytest.raises(ValueError, match="samples are more than the limit"):
        read(path)
    path.write_text("1," * (limits.MAX_FEATURES + 2000) + "1\n")
    with pytest.raises(ValueError, match="past the limit"):
        read(path)


def test_a_file_too_large_for_memory_is_refused(path, monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 1000)
    monkeypatch.setattr(limits, "_FEW_CELLS", 0)
    with pytest.raises(ValueError, match="GB of memory"):
        read(path)


def test_a_small_gzip_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 10**6)
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(b"0," * 10**6))
    with pytest.raises(ValueError, match="Unpacking"):
        read(path)


def test_written_text_is_no_formula_and_reads_back(tmp_path):
    frame = X.assign(note=["=1+1", " @x", "-1", "+", "-a", "b"] * 2).rename_axis("sample")
    write_csv(frame, path := tmp_path / "a.csv", index=True)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    assert header[1:6] == ["<script>", "'=SUM(A1)", "$a_b$", "NA", "β-actin"]
    assert [row[-1] for row in rows[:6]] == ["'=1+1", "' @x", "-1", "'+", "'-a", "b"]
    np.testing.assert_array_equal(read_features(path, GENES), X)


@pytest.mark.parametrize("suffix", ["dta", "sav", "feather", "rds", "RData", "h5ad", "memory"])
def test_formats_of_statistics_packages(tmp_path, suffix):
    """R and anndata wrote the stored files, the .RData as a matrix and a reversed data frame."""
    import anndata
    import pyreadstat

    genes = pd.DataFrame(np.arange(96).reshape(12, 8) ** 2 % 97 / 4, X.index).add_prefix("g")
    frame = genes.assign(dx=pd.Categorical(Y), batch=[1.0, 2] * 6).rename_axis("sample")
    source = tmp_path / f"a.{suffix}"
    stored = Path(__file__).parent / "data" / f"twelve.{suffix.replace('memory', 'h5ad')}"
    writers = {
        "dta": frame.to_stata,
        "sav": partial(pyreadstat.write_sav, frame.reset_index()),
        "feather": frame.to_feather,
    }
    writers.get(suffix, partial(shutil.copy, stored))(source)
    table = read(anndata.read_h5ad(stored) if suffix == "memory" else source)
    assert table.X.to_dict() == genes.to_dict() and table.y.to_dict() == Y.to_dict()
    assert list(table.metadata.batch) == [1, 2] * 6
    assert outcome(source, source.read_bytes()[:300]) is None


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\x89HDF\r\n\x1a\n" + bytes(99), "HDF5"),
        (gzip.compress(b"%%MatrixMarket matrix coordinate\n3 3 1\n1 1 5\n"), "Matrix Market"),
        (b"##fileformat=VCFv4.2\n#CHROM\tPOS\n", "VCF"),
        (b"^DATABASE = Geo\n", "SOFT"),
        (bz2.compress(b"a,b\n"), "compressed"),
        (b"MATLAB 7.3 MAT-file", "MATLAB 7.3"),
    ],
)
def test_a_known_format_that_is_not_read_is_named(tmp_path, content, name):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(ValueError, match=f"This is an? .*{name}.* not read\\. \\w") as caught:
        read(tmp_path / "a")
    assert "damaged" not in str(caught.value)


def test_a_named_encoding_is_obeyed_or_fails(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(FULL.to_csv().replace("β", "ж").encode("cp1251"))
    assert "ж-actin" in read(path, encoding="cp1251").X
    for encoding in "utf-8", "ascii", "hex", "none":
        with pytest.raises(ValueError, match=f"--encoding: .* as {encoding}"):
            read(path, encoding=encoding)


def test_no_level_of_a_pandas_index_is_a_feature(tmp_path):
    frame = FULL.assign(aliquot=[1.5, 2.5, 7] * 4).set_index("aliquot", append=True)
    frame.to_parquet(tmp_path / "a.parquet")
    for table in read(frame), read(tmp_path / "a.parquet"):
        assert table.X.to_dict() == X.to_dict() and list(table.metadata) == ["aliquot"]
