"""The parts of the report that are words and tables. Only `blocks` turns them into HTML."""

import pandas as pd

from widesvm.assessment.predictor import Predictor
from widesvm.assessment.result import Assessment
from widesvm.evaluation.methods import LABELS
from widesvm.plots.style import PALETTE
from widesvm.report import methods_wording, wording
from widesvm.report.blocks import Block, banner, paragraphs, table
from widesvm.report.formula import formula_section


def verdict(assessment: Assessment) -> Block:
    s = assessment.summary
    body = paragraphs(wording.evidence(s), wording.against_baselines(s))
    lead = banner(wording.verdict(s), body, PALETTE[0 if s["found"] else 1])
    return lead + paragraphs(wording.data(s))


def accuracy(assessment: Assessment) -> Block:
    rows = assessment.methods.assign(method=lambda t: t["method"].map(lambda m: LABELS.get(m, m)))
    test = f"Shuffled-label test. {methods_wording.shuffled_labels(assessment.summary)}"
    return _accuracies(rows) + paragraphs(test)


def _accuracies(rows: pd.DataFrame) -> Block:
    columns = {
        "Method": rows["method"],
        "Balanced accuracy": rows["balanced_accuracy"].map("{:.1%}".format),
        "95% interval": list(map(wording.interval, rows["low"], rows["high"])),
        "Accuracy": rows["accuracy"].map("{:.1%}".format),
        **({"AUC": rows["auc"].map("{:.2f}".format)} if "auc" in rows else {}),
        "Mean features": rows["n_features"].map("{:,.0f}".format),
    }
    return table(pd.DataFrame(columns), words=("Method",))


def added_value(assessment: Assessment) -> Block | None:
    s = assessment.summary
    if not (added := s.get("added_value")):
        return None
    rows = [added["clinical"], assessment.methods.iloc[0].to_dict(), added["combined"]]
    names = ["Covariates alone", "Panel alone", "Both"]
    text = paragraphs(
        f"To the covariates ({', '.join(s['design']['covariates'])}), the panel adds "
        f"{wording.gain(s)} of balanced accuracy, on the same splits. Both models with covariates "
        "are logistic regressions. The saved model is the panel alone."
    )
    return text + _accuracies(pd.DataFrame(rows).assign(method=names))


def formula(assessment: Assessment) -> Block:
    text = Block()
    if row := assessment.summary.get("formula"):
        text = paragraphs(
            f"Refitted on each training part, the formula has a held-out balanced accuracy of "
            f"{row['balanced_accuracy']:.1%} ({wording.interval(row['low'], row['high'])})."
        )
    return text + formula_section(Predictor.of(assessment.model))


def panel(assessment: Assessment) -> Block:
    s, rows = assessment.summary, assessment.panel[: assessment.values.shape[1]]
    columns = {
        "Feature": rows["gene"],
        "Chosen again": rows["heldout_frequency"].map("{:.0%}".format),
        "Direction": rows["direction"],
        "Effect size": rows["effect_size"].map("{:z.2f}".format),
        "AUC": rows["auc"].map("{:.2f}".format),
    }
    if "observed" in rows and (rows["observed"] != "all").any():
        columns["Observed"] = rows["observed"]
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
    words = "Feature", "Direction", "Observed", "Substitutes (r)", "Acts jointly with"
    return paragraphs(doubt, " ".join(notes)) + table(pd.DataFrame(columns), words)


def recalls(assessment: Assessment) -> Block:
    rows = assessment.predictions
    right = (rows["label"] == rows["predicted"]).groupby(rows["label"]).mean()
    shares = ", ".join(f"{share:.0%} of “{label}”" for label, share in right.items())
    s, texts = assessment.summary, [f"Held out, the method recognises {shares}."]
    if wording.within_batches(s):
        texts[0] += " These shares and the figures below pool the batches, unlike the headline."
    if s.get("positive") is not None:
        texts.append(
            f"It has {wording.detection(s)}{', within batches' * wording.within_batches(s)}."
        )
    for name in ("sensitivity", "specificity"):
        if aim := s.get("choices", {}).get(name):
            texts[-1] += (
                f" Each training part set its own threshold, aiming at a {name} of {aim:.0%}."
            )
    return paragraphs(*texts)


def sizes(assessment: Assessment) -> Block:
    if hasattr(assessment.model, "staged_predict"):
        return paragraphs("Each fold ranked the features afresh, and fitted the first so many.")
    return paragraphs(
        "This method does not order its features. For this curve, each fold's features were "
        "ranked by their F statistic in its training part, and given to a class-balanced RBF SVM."
    )


def methods(assessment: Assessment) -> Block:
    return paragraphs(*methods_wording.methods(assessment.summary))


_NOT_A_FINDING = (
    "These features are not a finding as things stand. Among many features, some separate any "
    "labels by chance, and they look as convincing as these."
)
