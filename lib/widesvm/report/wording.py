"""What a summary means, in plain sentences: for the terminal, summary.json and the report."""

from collections.abc import Iterator
from math import ceil
from typing import Any

from widesvm.assessment.design.sample_level import PREDICTS
from widesvm.assessment.shuffling import ALPHA
from widesvm.evaluation.methods import LABELS

Summary = dict[str, Any]
PROPERTIES = {
    "depth": "sequencing depth",
    "level": "overall level",
    "missing": "share of missing values",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def interval(low: float, high: float) -> str:
    return f"{low:.0%} to {high:.0%}"


def p_value(s: Summary) -> str:
    """Rounded up, so that a p just above α never reads as α."""
    p = s["shuffled_labels"]["p_value"]
    return f"p = {ceil(round(p * 1000, 6)) / 1000:g}"


def method_name(s: Summary) -> str:
    return LABELS.get(s["method"]) or s["method"]


def confounded(s: Summary) -> bool:
    return bool(s.get("design", {}).get("confounded"))


def within_batches(s: Summary) -> bool:
    return bool(s.get("design", {}).get("batch")) and not confounded(s)


def verdict(s: Summary) -> str:
    if confounded(s):
        return (
            f"The panel cannot be told from the batch: no batch of {batch_name(s['design'])} holds "
            "two classes. Nothing counts as found."
        )
    if s["found"]:
        panel = f"A panel of {count(s['n_features'], 'feature')} predicts better than chance"
        return " ".join([f"{panel}{' within batches' * within_batches(s)}.", *_reservations(s)])
    if _unconfirmed(s):
        return (
            "Not confirmed: the accuracy is above chance, but the full shuffled-label test was "
            "not run. Use --shuffles 19 or more."
        )
    design = s.get("design", {})
    causes = [PROPERTIES[name] for name in _predicting(s)] if design.get("normalisation") else []
    if within_batches(s) and design["batch_p_value"] <= ALPHA:
        causes.insert(0, f"batch ({batch_name(design)})")
    beyond = f"the classes differ in {' and '.join(causes)}, and beyond that " if causes else ""
    return f"Nothing was found: {beyond}the panel cannot be told from chance."


def batch_name(design: Summary) -> str:
    return " × ".join(f"“{name}”" for name in design["batch"])


def _predicting(s: Summary) -> dict[str, float]:
    """The AUC of each property of the samples that predicts their class."""
    checks = s.get("design", {}).get("checks", {})
    return {name: check["auc"] for name, check in checks.items() if check["p_value"] <= PREDICTS}


def _reservations(s: Summary) -> Iterator[str]:
    # The level of a few clinical variables is a risk score, and no artefact.
    if s["data"]["features"] >= 20 and not s.get("design", {}).get("normalisation"):
        for name, auc in _predicting(s).items():
            if auc >= s["heldout_auc"] - 0.02:
                yield f"The {PROPERTIES[name]} alone does as well (AUC {auc:.2f})."
                yield "That may explain the panel."
    if better := s.get("trails"):
        yield (
            f"It clearly trails a baseline: {LABELS[better]} reaches "
            f"{s['baselines'][better]['balanced_accuracy']:.1%}, against "
            f"{s['heldout_balanced_accuracy']:.1%}."
        )
    if added := s.get("added_value"):
        verb = "adds" if added["gain"]["low"] > 0 else "is not shown to add"
        yield f"It {verb} to the covariates."


def gain(s: Summary) -> str:
    added = s["added_value"]["gain"]
    return "{:+.1f} points (95% interval {:+.0f} to {:+.0f})".format(
        *(100 * added[key] for key in ("value", "low", "high"))
    )


def detection(s: Summary) -> str:
    """Sensitivity and specificity, which mean nothing without the name of the class."""
    both = [
        f"{name} {row['value']:.0%} ({interval(row['low'], row['high'])})"
        for name in ("sensitivity", "specificity")
        if (row := s[f"heldout_{name}"])
    ]
    return f"{', '.join(both)} for “{s['positive']}”"


def _unconfirmed(s: Summary) -> bool:
    """Only the test without refitting speaks against the panel, and it misses much."""
    refitted = s["shuffled_labels"]["refitted"]
    return not (s["found"] or refitted) and s["heldout_interval"][0] > s["chance"]


def figures(s: Summary) -> dict[str, str]:
    """The terminal's summary, held-out accuracy first."""
    held_out = f"{s['heldout_balanced_accuracy']:.1%}"
    bounds = f"95% interval {interval(*s['heldout_interval'])}; chance {s['chance']:.0%}"
    scope = (
        ", of class and batch together" if confounded(s) else " within batches" * within_batches(s)
    )
    lines = {"Held-out balanced accuracy": f"{held_out}{scope} ({bounds})"}
    lines["Held-out AUC"] = f"{s['heldout_auc']:.2f}"
    if s["positive"] is not None:
        lines["Held-out detection"] = detection(s)
    lines["The search's own score"] = f"{s['search_accuracy']:.1%} (not held out: do not report it)"
    lines["Held-out accuracy"] = f"{s['heldout_accuracy']:.1%} (plain share of samples)"
    for name, row in s["baselines"].items():
        features = count(round(row["n_features"]), "feature")
        lines[f"Baseline: {LABELS[name]}"] = (
            f"{row['balanced_accuracy']:.1%} (balanced; {features})"
        )
    lines["Linear formula"] = (
        f"{s['formula']['balanced_accuracy']:.1%} (balanced; the same features)"
    )
    if added := s.get("added_value"):
        lines["Covariates alone"] = f"{added['clinical']['balanced_accuracy']:.1%} (balanced)"
        lines["Covariates and panel"] = f"{added['combined']['balanced_accuracy']:.1%}: {gain(s)}"
    return lines | {"Shuffled labels": f"{p_value(s)} ({_test_in_brief(s)})"}


def _test_in_brief(s: Summary) -> str:
    test = s["shuffled_labels"]
    if confounded(s):
        return "no shuffle within a batch is possible"
    if not test["refitted"]:
        return "held-out labels shuffled; no refitting"
    shortened = f", searches of {test['iterations']} iterations" if test["iterations"] else ""
    return f"{test['as_good']} of {test['shuffles']} shuffles did as well{shortened}"


def evidence(s: Summary) -> str:
    low, high = s["heldout_interval"]
    text = (
        f"Held-out balanced accuracy is {s['heldout_balanced_accuracy']:.1%} (95% interval "
        f"{interval(low, high)}), where guessing gives {s['chance']:.0%}. "
    )
    if confounded(s):
        return text + (
            "A batch effect alone could give that, and no analysis of these samples can rule it "
            "out. Do not report these features. Measure both classes in the same batches."
        )
    text += "Classes were compared only within a batch. " * within_batches(s)
    if s["found"]:
        return text + f"Shuffled labels rarely do as well ({p_value(s)})."
    if _unconfirmed(s):
        return text + (
            f"The quick test, which shuffles one fold's labels at a time, did not rule out luck "
            f"({p_value(s)}), but it can miss a real signal, above all in small folds. Run the "
            "full test before you report these features or use this model."
        )
    if s["shuffled_labels"]["p_value"] <= ALPHA:
        text += (
            f"It passes the shuffled-label test ({p_value(s)}), but the interval takes in chance."
        )
    elif not s["shuffled_labels"]["refitted"]:
        text += "The interval takes in chance."
    else:
        text += f"Shuffled labels do as well too often to rule out luck ({p_value(s)})."
    return (
        f"{text} Do not report these features or use this model. That does not show the classes "
        f"to be alike: with this many samples, the accuracy could be as high as {high:.0%}."
    )


def against_baselines(s: Summary) -> str:
    parts = [
        f"{LABELS[name]} reaches {row['balanced_accuracy']:.1%} with "
        f"{count(round(row['n_features']), 'feature')}"
        for name, row in s["baselines"].items()
    ]
    text = f"On the same splits, {' and '.join(parts)}."
    return (
        f"{text} The search's own score is {s['search_accuracy']:.1%}. The panel was chosen on "
        "the samples that it scores, so do not report it as accuracy."
    )


def data(s: Summary) -> str:
    about = s["data"]
    classes = ", ".join(f"“{label}” {size:,}" for label, size in about["classes"])
    groups = f" from {count(about['groups'], 'group')}" if about["groups"] else ""
    source = f"{about['name']}: " if "name" in about else ""
    features = count(about["features"], "feature")
    return f"{source}{count(about['samples'], 'sample')}{groups} ({classes}) and {features}."
