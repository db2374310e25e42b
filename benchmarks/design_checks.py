"""What the checks of a study's design cost, beside the fits, at ten times the samples or genes."""

import numpy as np
import pandas as pd
from harness import best_time, one_thread, save

from widesvm import PanelSVC, assess, datasets
from widesvm.assessment.design.cohort import sample_table
from widesvm.assessment.design.settle import designed


def row(name: str, X: object, y: np.ndarray) -> dict:
    def checks() -> None:
        values, labels, _, design = designed(name, X, y)
        sample_table(values, labels, design)

    seconds, fit = best_time(checks), best_time(lambda: PanelSVC(random_state=0).fit(X, y))
    whole = best_time(lambda: assess(X, y, verbose=False), 1)
    return {"data": name, "checks": seconds, "in_fits": seconds / fit, "share": seconds / whole}


def main() -> None:
    rows, rng = [row("colon", *datasets.load("colon"))], np.random.default_rng(0)
    for samples, genes in (62, 2000), (620, 2000), (62, 20_000):
        y = np.arange(samples) % 2
        X = pd.DataFrame(rng.normal(size=(samples, genes)) + y[:, None] * (np.arange(genes) < 10))
        rows.append(row(f"{samples} x {genes}", X.add_prefix("g"), y))
    save("design_checks", rows)


if __name__ == "__main__":
    with one_thread():
        main()
