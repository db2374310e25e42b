"""Run data sets × methods × trials, and resume where an earlier run stopped."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from widesvm.assessment.design.settle import Design, designed
from widesvm.estimators.base import check_choice, check_count
from widesvm.evaluation.balanced_accuracy import shares
from widesvm.evaluation.held_out import seeded
from widesvm.evaluation.methods import make_method
from widesvm.evaluation.provenance import checked_data, describe, describe_data, versions
from widesvm.evaluation.splits import Split, outer_splits
from widesvm.study.fingerprint import fingerprint
from widesvm.study.results import Study
from widesvm.study.store import TrialStore
from widesvm.study.trial import Trial, run_trial
from widesvm.study.workers import run_jobs


def run_study(
    datasets: Mapping[str, Any],
    methods: Mapping[str, Any] | Iterable[str],
    trials: int = 30,
    store: str | Path | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
    progress: bool = True,
    design: bool | Mapping[str, Any] = True,
) -> Study:
    """Measure every method on the same held-out splits of every data set.

    Parameters
    ----------
    datasets : name: (X, y), (X, y, groups) or a `Table`.
    methods : name: unfitted scikit-learn classifier; or a list of the names in `methods.METHODS`.
    trials : splits for each data set; 30 is six rounds of 5-fold.
    store : a folder that keeps each finished trial. One is reused only if its data, split, seed,
        settings, code and library versions are all the same.
    n_jobs : processes on this machine; -1 uses every core.
    scheduler : the address of a Dask scheduler, to run the trials there instead.
    folds, seed : of the splits. `seed` also sets every `random_state` in every estimator.
    progress : show a bar with the time left.
    design : repeated individuals, batches, counts and levels are dealt with as in `assess`, for
        every method alike. A dict gives its `batch`, `normalise` or `groups="none"`. With False,
        the methods get the values and groups as they are.

    A trial that fails is warned of and listed in `failures`, and the next run tries it again.
    """
    estimators = _checked_methods(methods)
    if not isinstance(datasets, Mapping) or not datasets:
        raise ValueError("datasets must be a dict of name: (X, y) or (X, y, groups).")
    check_count("trials", trials)
    data = {name: study_data(name, parts, design) for name, parts in datasets.items()}
    splits = {
        name: outer_splits(y, trials, plan.groups, folds=folds, seed=seed, batches=plan.strata)
        for name, (_, y, plan) in data.items()
    }
    for name, (_, y, plan) in data.items():
        _require_scored_samples(name, y, plan, splits[name])
    settings = study_settings(data, estimators, trials, folds, seed)
    # Without a store, a key need only tell this run's trials apart.
    code = {
        name: name if store is None else fingerprint((seeded(estimator, 0), run_trial))
        for name, estimator in estimators.items()
    }

    keys, jobs = {}, {}
    for trial in range(trials):  # outermost, so that the pace so far predicts the time left
        for dataset, (X, y, plan) in data.items():
            split = splits[dataset][trial]
            context = (
                settings["versions"],
                settings["datasets"][dataset]["fingerprint"],
                split,
                plan.strata,
                plan.normaliser,
            )
            shared = fingerprint(context)
            for method, estimator in estimators.items():
                key = keys[dataset, method, trial] = fingerprint((shared, code[method]))
                jobs[key] = estimator, X, y, split, plan
    done, errors = _finish(jobs, store, n_jobs, scheduler, progress)

    cells = [(d, m, s) for d in data for m in estimators for s in splits[d]]
    finished = [(d, m, s, done[k]) for d, m, s in cells if (k := keys[d, m, s.trial]) in done]
    settings["failures"] = [
        {"dataset": d, "method": m, "trial": s.trial, "error": errors[k]}
        for d, m, s in cells
        if (k := keys[d, m, s.trial]) in errors
    ]
    if errors:
        first = "{method} on {dataset}, trial {trial}: {error}".format(**settings["failures"][0])
        message = f"{len(cells) - len(finished)} of {len(cells)} trials failed; the first: {first}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return Study.from_trials(finished, settings)


def _require_scored_samples(name: str, y: np.ndarray, plan: Design, splits: list[Split]) -> None:
    scored = shares(np.unique(y, return_inverse=True)[1], plan.strata) > 0
    if any(len(set(y[split.test[scored[split.test]]])) < 2 for split in splits):
        raise ValueError(
            f"{name}: only {scored.sum():,} samples share a batch with another class, which is too "
            "few for every fold. Use fewer folds or, if that column is no batch, pass --batch none."
        )


def _finish(
    jobs: dict[str, tuple[Any, Any, np.ndarray, Split, Design]],
    folder: str | Path | None,
    n_jobs: int | None,
    scheduler: str | None,
    progress: bool,
) -> tuple[dict[str, Trial], dict[str, str]]:
    """The trials and the errors, by key. Only this process writes, so workers need no disk."""
    store = None if folder is None else TrialStore(folder)
    done = {key: trial for key in jobs if store and (trial := store.get(key))}
    errors = {}
    pending = {key: job for key, job in jobs.items() if key not in done}
    with tqdm(
        total=len(jobs), initial=len(done), unit=" trials", smoothing=0, disable=not progress
    ) as bar:
        for key, trial, error in run_jobs(run_trial, pending, n_jobs, scheduler):
            if error is None:
                done[key] = trial
                if store:
                    store.put(key, trial)
            else:
                errors[key] = error
                bar.set_postfix(failed=len(errors), refresh=False)
            bar.update()
    return done, errors


def _checked_methods(methods: Mapping[str, Any] | Iterable[str]) -> dict[str, Any]:
    if not isinstance(methods, Mapping):
        names = [methods] if isinstance(methods, str) else list(methods)
        if not all(isinstance(name, str) for name in names):
            raise ValueError("Give each estimator a name: methods={'name': estimator}.")
        methods = {name: name for name in names}
    if not methods:
        raise ValueError("A study needs at least one method.")
    estimators = {name: make_method(m) if isinstance(m, str) else m for name, m in methods.items()}
    for name, estimator in estimators.items():
        usable = all(hasattr(estimator, method) for method in ("fit", "get_params"))
        if not isinstance(name, str) or isinstance(estimator, type) or not usable:
            raise ValueError(f"Method {name!r} needs a text name and a scikit-learn estimator.")
    return estimators


def study_data(
    name: str, parts: Any, design: bool | Mapping[str, Any] = True
) -> tuple[Any, np.ndarray, Design]:
    """X, y and their design, whose decisions it prints. Its own result passes unchanged."""
    if hasattr(parts, "metadata"):
        parts = parts.X, parts.y, parts.groups
    if isinstance(parts, tuple) and parts and isinstance(parts[-1], Design):
        return parts
    X, y, groups = checked_data(name, parts)
    if design is False:
        return X, y, Design(groups)
    for key in () if design is True else design:
        check_choice("A key of design", key, ("batch", "groups", "normalise"))
    given = {"groups": parts[2] if len(parts) > 2 else None}
    given |= {} if design is True else {k: v for k, v in design.items() if v is not None}
    plan = designed(name, X, parts[1], **given)[3]
    if plan.confounded:
        raise ValueError(f"{name}: no method can be measured. {' '.join(plan.notes)}")
    plan.announce(name)
    return X, y, plan


def _described(X: Any, y: np.ndarray, plan: Design) -> dict[str, Any]:
    record = describe_data(X, y, plan.groups)
    return record | {"design": plan.notes} if plan.notes else record


def study_settings(
    data: Mapping[str, tuple], estimators: Mapping[str, Any], trials: int, folds: int, seed: int
) -> dict[str, Any]:
    """The record of how a study is run. `data` holds what `study_data` gives."""
    return {
        "trials": int(trials),
        "folds": int(folds),
        "seed": int(seed),
        "versions": versions(),
        "datasets": {name: _described(*parts) for name, parts in data.items()},
        "methods": {name: describe(estimator) for name, estimator in estimators.items()},
    }
