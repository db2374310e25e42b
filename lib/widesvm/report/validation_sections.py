"""The parts of a validation's report that are words and tables."""

import pandas as pd

from widesvm.assessment.validation.validate import Validation
from widesvm.plots.style import PALETTE
from widesvm.report import validation_wording as wording
from widesvm.report.blocks import Block, banner, paragraphs, table

_WORDS = "For class", "Direction", "Feature"


def verdict(validation: Validation) -> Block:
    s = validation.summary
    others = "".join(f" {way}: {text}." for way, text in wording.other_ways(s).items())
    body = paragraphs(f"The AUC is {wording.figure(s, 'auc')}.{others}", wording.data(s))
    return banner(wording.verdict(s), body, PALETTE[0 if s["confirmed"] else 1])


def preparation(validation: Validation) -> Block:
    s = validation.summary
    same = s["shift"] is not None and not (s["scale_difference"] or s["aligned"])
    return paragraphs(
        "The cohort is on the training scale, and was taken as it is." * same,
        *wording.decisions(s),
        "No sample matches one of the training data." * (s["in_training"] == 0),
    )


def accuracy(validation: Validation) -> Block:
    s = validation.summary
    aligned = ", aligned" * s["aligned"]
    names = {
        "result": f"{'Broad score' if s['broad_score'] else 'The model'}{aligned} (the result)",
        "panel": "The panel's SVM, aligned",
        "formula": f"The panel's linear formula{aligned}",
        "unaligned": "The panel's SVM, not aligned",
    }
    titles = {"balanced_accuracy": "Balanced accuracy", "auc": "AUC"}
    ways = _estimates(validation.ways.replace({"way": names}), "way", "Applied as", titles)
    note = "The AUC is the mean over the classes, each against the rest." * (s["positive"] is None)
    if not s["prevalence"]:
        note += " PPV and NPV hold for this cohort's class shares."
    classes = _estimates(validation.classes, "label", "Class to detect", wording.MEASURES)
    return ways + paragraphs(note) + classes


def _estimates(rows: pd.DataFrame, key: str, title: str, measures: dict[str, str]) -> Block:
    parts = (rows[column] for column in ("measure", "value", "low", "high"))
    cells = rows.assign(text=[*map(wording.estimate, *parts)])
    cells = cells.pivot(index=key, columns="measure", values="text").loc[rows[key].unique()]
    cells = cells[list(measures)].rename(columns=measures).rename_axis(title).reset_index()
    return table(cells, (title,))


def calibration(validation: Validation) -> Block:
    s, slope = validation.summary, validation.summary["calibration_slope"]
    if s["brier"] is None:
        return paragraphs("This model gives no probabilities.")
    guess = (1 - 1 / len(s["classes"])) / 2
    text = f"The class-balanced Brier score is {s['brier']:.3f}, where guessing gets {guess:.3f}. "
    if slope is None:
        return paragraphs(f"{text}No calibration slope can be fitted to these samples.")
    return paragraphs(
        f"{text}The calibration slope is {slope:z.2f}. Below 1 the probabilities are too bold for "
        "this cohort, and above 1 too timid."
    )


def genes(validation: Validation) -> Block:
    rows, total = validation.genes, validation.summary["n_features"]
    here = rows["validation_auc"], rows["low"], rows["high"]
    columns = {
        "Feature": rows["gene"],
        "For class": rows["class"],
        "AUC in training": rows["training_auc"].map("{:.2f}".format).replace("nan", "unknown"),
        "AUC here": [wording.estimate("auc", *numbers) for numbers in zip(*here, strict=True)],
    }
    notes = []
    if compared := (known := rows["training_auc"].notna() & here[0].notna()).sum():
        columns["Direction"] = rows["same_direction"].map({True: "same", False: "differs"})
        columns["Direction"] = columns["Direction"].where(known, "")
        notes.append(f"{rows['same_direction'].sum()} of {compared} keep their direction.")
    if len(rows) < total:
        notes.append(f"These are the first {len(rows)} of the model's {total:,} features.")
    if rows["class"].nunique() == 1:
        notes.insert(0, f"The class is “{columns.pop('For class')[0]}”.")
    text = paragraphs(" ".join(notes)) + table(pd.DataFrame(columns), _WORDS)
    broad = pd.Series(validation.summary["broad_genes"], name="Feature")
    if len(rows) < total or not len(broad):
        return text
    used = paragraphs("The broad score used these features.")
    return text + used + table(broad.to_frame(), _WORDS)


def methods(validation: Validation) -> Block:
    s = validation.summary
    notes = s.get("data", {}).get("notes")
    grouped = (
        " A patient counts once in a share, and as a cluster in the AUC (Obuchowski 1997)."
        if s["groups"]
        else ""
    )
    return paragraphs(
        f"The saved model was applied without refitting, by widesvm {s['versions']['widesvm']}. "
        "Shares have Wilson's interval, balanced accuracy at the effective number of samples. The "
        f"AUC has DeLong's, or Newcombe's where that would have no width.{grouped} The intervals "
        "take the model and any alignment as given.",
        f"On reading the file: {' '.join(notes)}" if notes else "",
    )
