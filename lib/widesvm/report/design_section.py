"""The report's account of the study: who is in it, and which artefacts were looked for."""

import pandas as pd

from widesvm.assessment.design.sample_level import FEWEST_FEATURES, PREDICTS
from widesvm.assessment.result import Assessment
from widesvm.report import wording
from widesvm.report.blocks import Block, paragraphs, table
from widesvm.report.wording import PROPERTIES, Summary, count


def decisions(assessment: Assessment) -> Block:
    """All that reading the file and settling the design decided, and then the checks."""
    s = assessment.summary
    notes = [*s["data"].get("notes", ()), *s.get("design", {}).get("notes", ())]
    if getattr(assessment.model, "cohort_scaler_", None):
        notes.append("The batches differ in scale, so each was put on its own normal scores.")
    text = paragraphs(*notes or ["No sample or column was left out."])
    if "design" not in s:
        return text + paragraphs("The release that made this assessment did not check the design.")
    rows = [_units(s), _batches(s), *(_property(s, name) for name in s["design"]["checks"])]
    columns = ["Check", "Result", "Remedy"]
    return text + table(pd.DataFrame(rows, columns=columns), words=tuple(columns))


def _units(s: Summary) -> tuple[str, str, str]:
    if groups := s["data"]["groups"]:
        result = f"{count(s['data']['samples'], 'sample')} from {count(groups, 'group')}"
        return "Repeated individuals", result, "each is kept in one fold"
    looked = s["design"]["sought"]["groups"]
    return "Repeated individuals", "none named or found" if looked else "not checked, as asked", ""


def _batches(s: Summary) -> tuple[str, str, str]:
    design = s["design"]
    if not design["batch"]:
        looked = design["sought"]["batch"]
        return "Batches", "none in use" if looked else "not checked, as asked", ""
    result = f"{design['batches']:,}; against the classes, p = {_p(design['batch_p_value'])}"
    return "Batches", result, "none is possible" if design["confounded"] else "compared within each"


def _property(s: Summary, name: str) -> tuple[str, str, str]:
    check, remedy = s["design"]["checks"][name], ""
    if s["design"]["normalisation"]:
        remedy = "each sample is normalised"
    elif check["p_value"] <= PREDICTS and s["data"]["features"] < FEWEST_FEATURES:
        remedy = "none: too few features to tell it from a signal"
    elif check["p_value"] <= PREDICTS:
        looked = s["design"]["sought"]["normalise"]
        remedy = "none needed: it does not explain the accuracy" if looked else "none, as asked"
    result = f"AUC {check['auc']:.2f} for the class, p = {check['p_value']:.2g}"
    return PROPERTIES[name].capitalize(), result, remedy


def characteristics(assessment: Assessment) -> Block | None:
    if (rows := assessment.characteristics).empty:
        return None
    first = ~rows["variable"].duplicated()
    classes = [f"{label} ({size:,})" for label, size in assessment.summary["data"]["classes"]]
    cells = pd.concat(
        [
            rows["variable"].where(first, ""),
            rows["level"],
            rows.iloc[:, 3:],
            rows["p_value"].map(_p).where(first, ""),
        ],
        axis=1,
    ).set_axis(["Variable", "Level", *classes, "p"], axis=1)
    lead = paragraphs(
        "The metadata by class, with χ² or Kruskal–Wallis tests that count each sample. A panel "
        "may follow any variable that differs here: --batch or --covariates allows for one."
    )
    return lead + table(cells, words=("Variable", "Level"))


def by_batch(assessment: Assessment) -> Block | None:
    if (rows := assessment.by_batch).empty:
        return None
    columns = {
        "Batch left out": rows["batch"],
        "Samples": rows["samples"].map("{:,}".format),
        "Balanced accuracy": rows["balanced_accuracy"].map("{:.1%}".format),
        "95% interval": list(map(wording.interval, rows["low"], rows["high"])),
        "AUC": rows["auc"].map("{:.2f}".format),
    }
    lead = paragraphs(
        "Each large batch, predicted by a model of the others. A batch on another scale was "
        "aligned first, without its labels, as widesvm validate does."
    )
    return lead + table(pd.DataFrame(columns), words=("Batch left out",))


def _p(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.2g}" if value >= 0.001 else f"{value:.0e}"
