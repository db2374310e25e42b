"""The tables and figures that `widesvm compare` writes."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from widesvm.evaluation.methods import LABELS
from widesvm.evaluation.tables import summary_table, tests_table
from widesvm.io.atomic import replacing
from widesvm.io.markup import latex_table, markdown_table
from widesvm.io.results import result_paths, save_results
from widesvm.io.spreadsheet import write_csv
from widesvm.study.results import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FIGURES = ("accuracy", "sizes", "differences", "convergence", "selection_bias")
_DERIVED = [
    *(f"{table}.{suffix}" for table in ("summary", "tests") for suffix in ("csv", "md", "tex")),
    *(f"{figure}.{suffix}" for figure in _FIGURES for suffix in ("png", "pdf")),
    "features.csv",
    "failures.csv",
]
NAMES = [*(path.name for path in result_paths("")), *_DERIVED]


def write(
    study: Study, out: Path, features: pd.Index, baseline: str, metric: str, titles: dict[str, str]
) -> None:
    """Replace every file in NAMES, so that none is left over from another study."""
    for name in _DERIVED:
        (out / name).unlink(missing_ok=True)
    save_results(study, out)
    summary = study.summary()
    tables = {"summary": summary, "features": _frequencies(study, features)}
    texts = {
        "summary": (
            summary_table(summary),
            "Means over held-out splits, and the median CPU time. The search maximised the search "
            "accuracy, so that column overstates the accuracy on new samples.",
        )
    }
    tests = study.tests(baseline, metric) if baseline in summary["method"].array else summary[:0]
    contrast = f"{titles[metric]}, minus that of {LABELS[baseline]}"
    if len(tests):
        tables["tests"] = tests.assign(baseline=baseline, metric=metric)
        texts["tests"] = (
            tests_table(tests, decimals=0 if metric == "n_features" else 3),
            f"{contrast}. Both p-values are Holm-adjusted. The splits overlap, which only the "
            "interval and the corrected t-test allow for.",
        )
    if len(study.failures):
        tables["failures"] = study.failures

    for name, table in tables.items():
        with replacing(out / f"{name}.csv") as draft:
            write_csv(table, draft, float_format="%.6g")
    for name, (table, caption) in texts.items():
        with replacing(out / f"{name}.md") as draft:
            draft.write_bytes(f"{markdown_table(table)}\n\n{caption}\n".encode())
        with replacing(out / f"{name}.tex") as draft:
            # The data's name goes in the comment: pdfLaTeX stops at a letter such as β.
            comment, body = f"% {summary['dataset'][0]}: {caption}", table.droplevel("Data")
            draft.write_bytes(f"{comment}\n{latex_table(body)}\n".encode())
    for name, figure in _figures(study, summary, tests, contrast):
        for suffix in ("png", "pdf"):
            with replacing(out / f"{name}.{suffix}") as draft:
                figure.savefig(draft, format=suffix)


def _frequencies(study: Study, features: pd.Index) -> pd.DataFrame:
    """The share of each method's trials that used each feature, the most used first."""
    cells = study.trials[["dataset", "method"]].drop_duplicates().to_numpy()
    shares = pd.DataFrame({cell[1]: study.masks(*cell).mean(axis=0) for cell in cells})
    # A method has one vote to share out, or those that keep thousands would drown the others.
    votes = (shares / shares.sum().clip(lower=1)).sum(axis=1)
    shares.insert(0, "feature", features)
    return shares.loc[votes.sort_values(ascending=False, kind="stable").index]


def _figures(
    study: Study, summary: pd.DataFrame, tests: pd.DataFrame, contrast: str
) -> Iterator[tuple[str, "Figure"]]:
    import matplotlib.pyplot as plt

    from widesvm.plots import study as plots
    from widesvm.plots.style import use_style

    plt.switch_backend("agg")
    use_style()
    yield "accuracy", plots.plot_accuracy(study)
    yield "sizes", plots.plot_sizes(summary)
    if len(tests):
        yield "differences", plots.plot_differences(tests, contrast)
    if len(study.curves):
        yield "convergence", plots.plot_convergence(study)
    if summary["search_accuracy"].notna().any():
        yield "selection_bias", plots.plot_selection_bias(study.trials)
    plt.close("all")
