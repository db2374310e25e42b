"""The sentences about a validation, from its summary. The console and the report share them."""

from widesvm.evaluation.messages import listed
from widesvm.report.blocks import printable
from widesvm.report.wording import Summary, batch_name

MEASURES = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}


def estimate(measure: str, value: float | None, low: float = 0, high: float = 0) -> str:
    if value is None or value != value:
        return "undefined"
    if measure.endswith("auc"):
        return f"{value:.2f} ({low:.2f}–{high:.2f})"
    return f"{value:.1%} ({100 * low:.0f}–{high:.0%})"


def figure(s: Summary, measure: str) -> str:
    return estimate(measure, s[measure], *s[f"{measure}_interval"] or ())


def figures(s: Summary) -> dict[str, str]:
    rows = {"Balanced accuracy": figure(s, "balanced_accuracy"), "AUC": figure(s, "auc")}
    if s["positive"] is not None:
        rows["Positive class"] = printable(s["positive"])
        rows |= {title: figure(s, measure) for measure, title in MEASURES.items()}
    return rows | other_ways(s)


def other_ways(s: Summary) -> dict[str, str]:
    ways = {"The panel's SVM, aligned": s["panel_aligned"], "Without alignment": s["unaligned"]}
    return {k: f"{v['balanced_accuracy']:.1%}, AUC {v['auc']:.2f}" for k, v in ways.items() if v}


def verdict(s: Summary) -> str:
    accuracy = f"{figure(s, 'balanced_accuracy')} balanced accuracy"
    accuracy += " by the broad score" * bool(s["broad_score"]) + " after alignment" * s["aligned"]
    accuracy += f", where chance is {s['chance']:.0%}"
    if not s["independent"]:
        return (
            f"This is no validation: {s['in_training']:,} of the {s['samples']:,} samples were in "
            "the training data, so the figures flatter the model."
        )
    if s["confirmed"]:
        return f"The model beats chance on this cohort: {accuracy}."
    if s["balanced_accuracy_interval"][0] > s["chance"]:
        return f"Not confirmed: {accuracy}, but a batch effect could give that. {_batches(s)}"
    if s["auc_interval"][0] > 0.5:
        return (
            f"Not confirmed: {accuracy}. The scores do rank the classes better than chance, so "
            "the threshold may not suit this cohort."
        )
    if s["auc_interval"][1] < 0.5:
        return f"The model fails on this cohort: {accuracy}. Check that no labels are swapped."
    if s["balanced_accuracy_interval"][1] > s["chance"] + 0.2:
        return f"Not confirmed: {accuracy}. The cohort is too small to settle it."
    return f"The model fails on this cohort: {accuracy}."


def _batches(s: Summary) -> str:
    within = s["within_batches"]
    name = printable(batch_name(within))
    if within["balanced_accuracy"] is None:
        return f"No batch of {name} holds two classes."
    return f"Within the batches of {name}, it is {figure(within, 'balanced_accuracy')}."


def decisions(s: Summary) -> list[str]:
    """All that was done to the cohort, or left undone, that bears on the figures."""
    told = [" ".join(filter(None, [s["scale_difference"], s["alignment"]])), s["broad_score"]]
    if s["scale_difference"] and not s["aligned"]:
        told[0] += " They were taken as they are, as asked."
    elif s["shift"] is None and not s["aligned"]:
        told[0] = "This model holds nothing by which to check the cohort's scale."
    if s["in_training"] is None:
        told.append("Whether any sample was in the training data could not be checked.")
    left_out = {
        "in the training data": s["in_training"] * s["independent"] if s["in_training"] else 0,
        "far from all training data": s["far"],
        "with no values": s["blank"],
    }
    if parts := [f"{count:,} {why}" for why, count in left_out.items() if count]:
        told.append(f"Of the {s['samples']:,} samples, these are not scored: {', '.join(parts)}.")
    told += s["notes"]
    if s["within_batches"]:
        told.append(
            f"Balanced accuracy pools the batches. {_batches(s)} --batch none ignores them."
        )
    if s["absent"]:
        told.append(f"The cohort lacks {listed(s['absent'])}, which count as missing values.")
    if lacking := [name for name, count in s["classes"] if not count]:
        harm = ", which the alignment does not expect" * s["aligned"]
        told.append(f"The cohort has no sample of {listed(lacking)}{harm}.")
    if s["prevalence"]:
        parts = [f"{100 * share:.3g}% “{name}”" for name, share in s["prevalence"].items()]
        told.append(f"PPV, NPV and the probabilities assume {', '.join(parts)}.")
    if s["threshold"] is not None:
        told.append("The threshold is the one set in training for a sensitivity or specificity.")
    if s["found_in_training"] is False:
        told.append("In training, the held-out test did not show this model to beat chance.")
    return [printable(text) for text in told if text]


def data(s: Summary) -> str:
    classes = ", ".join(f"{count:,} “{name}”" for name, count in s["classes"] if count)
    source = f" of {s['data']['name']}" if "data" in s else ""
    patients = f" They come from {s['groups']:,} patients or groups." if s["groups"] else ""
    return (
        f"The model has a panel of {s['n_features']:,}, and was scored on {s['scored']:,} "
        f"samples{source}: {classes}.{patients} Brackets hold 95% intervals."
    )
