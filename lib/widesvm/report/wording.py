"""What a summary means, in plain sentences: for the terminal, summary.json and the report."""

from math import ceil
from typing import Any

from widesvm.assessment.shuffling import ALPHA
from widesvm.evaluation.methods import LABELS, SEARCHES

Summary = dict[str, Any]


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


def verdict(s: Summary) -> str:
    if s["found"]:
        return f"A panel of {count(s['n_features'], 'feature')} predicts better than chance."
    if _unconfirmed(s):
        return (
            "Not confirmed: the accuracy is above chance, but the full shuffled-label test was "
            "not run. Use --shuffles 19 or more."
        )
    return "Nothing was found: the panel cannot be told from chance."


def _unconfirmed(s: Summary) -> bool:
    """Only the test without refitting speaks against the panel, and it misses much."""
    refitted = s["shuffled_labels"]["refitted"]
    return not (s["found"] or refitted) and s["heldout_interval"][0] > s["chance"]


def figures(s: Summary) -> dict[str, str]:
    """The terminal's summary, held-out accuracy first."""
    held_out = f"{s['heldout_balanced_accuracy']:.1%}"
    bounds = f"95% interval {interval(*s['heldout_interval'])}; chance {s['chance']:.0%}"
    lines = {"Held-out balanced accuracy": f"{held_out} ({bounds})"}
    lines["The search's own score"] = f"{s['search_accuracy']:.1%} (not held out: do not report it)"
    lines["Held-out accuracy"] = f"{s['heldout_accuracy']:.1%} (plain share of samples)"
    for name, row in s["baselines"].items():
        features = count(round(row["n_features"]), "feature")
        lines[f"Baseline: {LABELS[name]}"] = (
            f"{row['balanced_accuracy']:.1%} (balanced; {features})"
        )
    return lines | {"Shuffled labels": f"{p_value(s)} ({_test_in_brief(s)})"}


def _test_in_brief(s: Summary) -> str:
    test = s["shuffled_labels"]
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
    best = max(row["balanced_accuracy"] for row in s["baselines"].values())
    text = f"On the same splits, {' and '.join(parts)}."
    if best > s["heldout_interval"][1]:
        text += " A simple baseline lies above this panel's interval, and is the better predictor."
    return (
        f"{text} The search's own score is {s['search_accuracy']:.1%}. The panel was chosen on "
        "the samples that it scores, so do not report it as accuracy."
    )


def shuffled_labels(s: Summary) -> str:
    """Exactly what was and was not tested."""
    test, grouped = s["shuffled_labels"], s["data"]["groups"] is not None
    design = (
        " Groups with one label swapped it as wholes; in groups with several, labels moved only "
        "within the group."
        if grouped
        else ""
    )
    if not test["refitted"]:
        return (
            "Selection and fitting were not rerun on shuffled labels (by default, because of the "
            "table's size; --shuffles 19 reruns them). Instead, in each of the first round's "
            f"{s['folds']} folds, the held-out labels were shuffled {test['shuffles']:,} times "
            "against the predictions of the model that had not seen them. The best fold scored "
            f"{test['observed']:.1%}, and {test['as_good']:,} of its shuffles did as well. "
            f"Multiplied by the number of folds, that gives {p_value(s)}. This test is exact, but "
            f"less able to detect a weak signal.{design}"
        )
    text = (
        f"One round of {s['folds']}-fold cross-validation, with scaling, selection and tuning "
        f"redone in every fold, scored {test['observed']:.1%} on the real labels. Rerun on "
        f"{test['shuffles']} shuffles of them, it did as well in {test['as_good'] or 'none'} "
        f"({p_value(s)})."
    )
    if test["shuffles"] < test["most_shuffles"]:
        text += (
            f" The test stopped there, short of {test['most_shuffles']} shuffles, as it could no "
            f"longer reach p ≤ {ALPHA} (Besag and Clifford's rule)."
        )
    elif test["as_good"] == 0:
        text += " That is the least p-value that so many shuffles allow; --shuffles runs more."
    if test["iterations"]:
        text += (
            f" For this test alone, on real and shuffled labels alike, each search ran for "
            f"{test['iterations']} iterations rather than {s['parameters']['iterations']}. The "
            "full search was not run on shuffled labels; --shuffles 19 runs it."
        )
    return text + design


def data(s: Summary) -> str:
    about = s["data"]
    classes = ", ".join(f"“{label}” {size:,}" for label, size in about["classes"])
    groups = f" from {count(about['groups'], 'group')}" if about["groups"] else ""
    source = f"{about['name']}: " if "name" in about else ""
    features = count(about["features"], "feature")
    return f"{source}{count(about['samples'], 'sample')}{groups} ({classes}) and {features}."


def methods(s: Summary) -> list[str]:
    """Paragraphs to adapt for a paper."""
    settings = {key: value for key, value in s["parameters"].items() if key not in _UNSAID}
    listed = ", ".join(f"{key}={value!r}" for key, value in settings.items())
    kind = " search over genes, C and γ of an RBF SVM" if s["method"] in SEARCHES else ""
    unit = "groups, each counted once" if s["data"]["groups"] else "samples"
    rounds = f"{count(s['repeats'], 'round')} of stratified {s['folds']}-fold cross-validation"
    versions = ", ".join(f"{name} {version}" for name, version in s["versions"].items())
    return [
        f"Features were selected with widesvm's {method_name(s)}{kind} ({listed}). Balanced "
        f"accuracy, the mean recall of the classes, was estimated by {rounds}"
        f"{' that kept each group together' if s['data']['groups'] else ''}. Imputation, scaling, "
        "selection and tuning used each training part alone. The 95% interval is Wilson's, at the "
        f"effective number of {unit}, with Nadeau and Bengio's (2003) correction for overlapping "
        "training parts. A result counts as found if that interval lies above chance and the "
        f"shuffled-label test gives p ≤ {ALPHA}. The saved model was fitted on all samples; "
        "held-out figures describe the procedure that made it.",
        f"Seed {s['seed']}. Versions: {versions}. Data hash {s['data']['fingerprint'][:16]}.",
    ]


_UNSAID = ("class", "n_jobs", "random_state", "verbose")
