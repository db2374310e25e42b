"""Exactly what an assessment did and did not test, in sentences to adapt for a paper."""

from widesvm.assessment.shuffling import ALPHA
from widesvm.evaluation.methods import SEARCHES
from widesvm.report.wording import Summary, confounded, count, method_name, p_value, within_batches

_UNSAID = ("class", "n_jobs", "random_state", "verbose")
_NORMALISED = {
    "counts": "Read counts were divided by median-of-ratios size factors (Anders and Huber 2010), "
    "filtered and log-transformed. ",
    "level": "Each sample was quantile-normalised. ",
}


def shuffled_labels(s: Summary) -> str:
    """Exactly what was and was not tested."""
    test, grouped = s["shuffled_labels"], s["data"]["groups"] is not None
    design = (
        " Groups with one label swapped it as wholes; in groups with several, labels moved only "
        "within the group."
        if grouped
        else ""
    )
    if confounded(s):
        return "It was not run: within a batch of one class, every shuffle is the real labelling."
    design += " Labels moved only within a batch." * within_batches(s)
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


def methods(s: Summary) -> list[str]:
    """Paragraphs to adapt for a paper."""
    settings = {key: value for key, value in s["parameters"].items() if key not in _UNSAID}
    listed = ", ".join(f"{key}={value!r}" for key, value in settings.items())
    kind = " search over genes, C and γ of an RBF SVM" if s["method"] in SEARCHES else ""
    unit = "groups, each counted once" if s["data"]["groups"] else "samples"
    rounds = f"{count(s['repeats'], 'round')} of stratified {s['folds']}-fold cross-validation"
    versions = ", ".join(f"{name} {version}" for name, version in s["versions"].items())
    return [
        f"{_NORMALISED.get(s.get('design', {}).get('normalisation'), '')}"
        f"Features were selected with widesvm's {method_name(s)}{kind} ({listed}). Balanced "
        f"accuracy, the mean recall of the classes{' within batches' * within_batches(s)}, was "
        f"estimated by {rounds}{' that kept each group together' * bool(s['data']['groups'])}. "
        "Normalisation, imputation, scaling, selection and tuning used each training part alone. "
        "The 95% interval is Wilson's, at the "
        f"effective number of {unit}, with Nadeau and Bengio's (2003) correction for overlapping "
        "training parts. A result counts as found if that interval lies above chance and the "
        f"shuffled-label test gives p ≤ {ALPHA}. The saved model was fitted on all samples; "
        "held-out figures describe the procedure that made it.",
        f"Seed {s['seed']}. Versions: {versions}. Data hash {s['data']['fingerprint'][:16]}.",
    ]
