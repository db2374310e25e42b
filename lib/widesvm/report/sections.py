"""The parts of the report that are words and tables. Only `blocks` turns them into HTML."""

import pandas as pd

from widesvm.assessment.assess import Assessment
from widesvm.evaluation.methods import LABELS
from widesvm.plots.style import PALETTE
from widesvm.report import wording
from widesvm.report.blocks import Block, banner, paragraphs, table


def verdict(assessment: Assessment) -> Block:
    s = assessment.summary
    body = paragraphs(wording.evidence(s), wording.against_baselines(s))
    lead = banner(wording.verdict(s), body, PALETTE[0 if s["found"] else 1])
    return lead + paragraphs(wording.data(s))


def accuracy(assessment: Assessment) -> Block:
    rows = assessment.methods
    columns = {
        "Method": [LABELS.get(name, name) for name in rows["method"]],
        "Balanced accuracy": rows["balanced_accuracy"].map("{:.1%}".format),
        "95% interval": list(map(wording.interval, rows["low"], rows["high"])),
        "Accuracy": rows["accuracy"].map("{:.1%}".format),
        "Mean features": rows["n_features"].map("{:,.0f}".format),
    }
    test = paragraphs(f"Shuffled-label test. {wording.shuffled_labels(assessment.summary)}")
    return table(pd.DataFrame(columns), words=("Method",)) + test


def panel(assessment: Assessment) -> Block:
    s, rows = assessment.summary, assessment.panel[: assessment.values.shape[1]]
    columns = {
        "Feature": rows["gene"],
        "Chosen again": rows["heldout_frequency"].map("{:.0%}".format),
        "Direction": rows["direction"],
        "Effect size": rows["effect_size"].map("{:z.2f}".format),
        "AUC": rows["auc"].map("{:.2f}".format),
    }
    for column, title in (("substitutes", "Substitutes (r)"), ("partner", "Acts jointly with")):
        if column in rows and any(rows[column]):
            columns[title] = rows[column]
    notes = [
        f"“Chosen again” is the share of the {s['repeats'] * s['folds']} held-out fits that also "
        "chose the feature."
    ]
    if s["stability"] is not None:
        notes.append(f"Their stability is {s['stability']:z.2f} (1: always the same; 0: random).")
        if s["stability"] < 0.1:
            notes.append("So other features would do as well: do not read meaning into these.")
    if len(rows) < s["n_features"]:
        notes.append(
            f"These are the first {len(rows)} of {s['n_features']:,}; panel.csv has them all."
        )
    doubt = "" if s["found"] else _NOT_A_FINDING
    words = "Feature", "Direction", "Substitutes (r)", "Acts jointly with"
    return paragraphs(doubt, " ".join(notes)) + table(pd.DataFrame(columns), words)


def recalls(assessment: Assessment) -> Block:
    rows = assessment.predictions
    right = (rows["label"] == rows["predicted"]).groupby(rows["label"]).mean()
    shares = ", ".join(f"{share:.0%} of “{label}”" for label, share in right.items())
    return paragraphs(f"Held out, the method recognises {shares}.")


def sizes(assessment: Assessment) -> Block:
    if hasattr(assessment.model, "staged_predict"):
        return paragraphs("Each fold ranked the features afresh, and fitted the first so many.")
    return paragraphs(
        "This method does not order its features. For this curve, each fold's features were "
        "ranked by their F statistic in its training part, and given to a class-balanced RBF SVM."
    )


def methods(assessment: Assessment) -> Block:
    s = assessment.summary
    notes = s["data"].get("notes")
    return paragraphs(
        *wording.methods(s), f"On reading the file: {' '.join(notes)}" if notes else ""
    )


_NOT_A_FINDING = (
    "These features are not a finding as things stand. Among many features, some separate any "
    "labels by chance, and they look as convincing as these."
)
