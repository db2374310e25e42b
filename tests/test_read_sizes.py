"""A table reads alike whether it is small, tall or wide, which sends it through other parsers."""

import csv

import numpy as np
import pandas as pd
import pytest

from widesvm.io.table import read_study


@pytest.fixture(autouse=True, params=["by column", "by cell"])
def parser(request, monkeypatch):
    monkeypatch.setattr(
        "widesvm.io.parse.text_rows.WIDE", 1 if request.param == "by cell" else 10**9
    )


@pytest.fixture(params=[(12, 6), (300, 30), (16, 1500)], ids=["small", "tall", "wide"])
def table(request):
    n, p = request.param
    values = np.random.default_rng(0).normal(5, 3, (n, p)).round(3)
    frame = pd.DataFrame(values, [f"S{i}" for i in range(n)]).add_prefix("g")
    return frame.assign(**{"class": ["tumor", "normal"] * (n // 2)}).rename_axis("sample")


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "a.txt").write_bytes(text.encode())
        return read_study(tmp_path / "a.txt", verbose=False, **options)

    return read


def check(found, table):
    np.testing.assert_array_equal(found.X, table.iloc[:, :-1])
    assert (list(found.X), list(found.y)) == (list(table)[:-1], list(table["class"]))


def with_notes(table, first, second, others=""):
    """Two notes that are not escaped: @ stands for a bare quote."""
    notes = [others] * len(table)
    notes[len(table) // 10], notes[len(table) // 3] = first, second
    return table.assign(note=notes).to_csv().replace("@", '"')


@pytest.mark.parametrize("notes", [("@", "@"), ("@big", "2@")])
def test_no_rows_are_lost_between_stray_quotes(table, read, notes):
    with pytest.raises(ValueError, match=f"left open in the line that starts 'S{len(table) // 10}"):
        read(with_notes(table, *notes))


def test_a_file_cut_inside_its_last_quotes_is_refused(table, read):
    with pytest.raises(ValueError, match="left open"):
        read(table.assign(site="north").to_csv(quoting=csv.QUOTE_ALL).rstrip()[:-2])


@pytest.mark.parametrize("block", [2**20, 100])
@pytest.mark.parametrize(
    "notes",
    [
        ("2@ wide", "", "a\nb"),
        ("@big@ one", "a\nb"),
        ("", "redo\na, b, c, d, e, f, g, h, i, j"),
        ("", "ACGT" * 40_000, "x"),
    ],
    ids=["inch", "quoted word", "prose", "long"],
)
def test_free_text_leaves_the_table_whole(table, read, notes, block, monkeypatch):
    monkeypatch.setattr("widesvm.io.parse.delimited._BLOCK", block)
    check(read(with_notes(table, *notes), ignore="note"), table)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("# key: a value, with, commas\n" * 300, ""),
        ("Scanner: model 4, left\n" * 10, ""),
        ("# " + "/data/a.bam " * 12_000 + "\n", ""),
        ("", "\n" * 5000),
    ],
    ids=["comments", "metadata", "command", "blank lines"],
)
def test_lines_around_the_table_do_not_outvote_it(table, read, above, below):
    check(read(above + table.to_csv(sep="\t") + below), table)


def test_doubled_carriage_returns_are_one_line_end(table, read):
    check(read(table.to_csv(index_label=False, lineterminator="\r\r\n")), table)


@pytest.mark.parametrize("spell", ["1.{}".format, lambda i: str(10**17 + i)], ids=["1.10", "long"])
def test_groups_keep_their_spelling(table, read, spell):
    families = [spell(i % 12 + 1) for i in range(len(table))]
    found = read(table.assign(Family=families).to_csv(), groups="family")
    check(found, table)
    assert list(found.groups) == families


def test_ids_in_the_last_column_keep_their_spelling(table, read):
    ids = [str(10**17 + 3 * i) for i in range(len(table))]
    assert list(read(table.assign(barcode=ids).to_csv(index=False)).X.index) == ids


@pytest.mark.parametrize("note", ['"a, b"', "'a, b'", "\"5', 3' and 5'\"", r'"a \"b\", c"'])
def test_arff_takes_the_quote_of_one_rare_cell(table, read, note):
    header = "".join(f"@attribute {gene} numeric\n" for gene in table.columns[:-1])
    header += "@attribute class {tumor,normal}\n@attribute note string\n"
    lines = table.assign(note="x").to_csv(index=False, header=False).splitlines()
    lines[len(lines) // 7] = lines[len(lines) // 7][:-1] + note
    check(read(f"@relation r\n{header}@data\n" + "\n".join(lines), ignore="note"), table)
