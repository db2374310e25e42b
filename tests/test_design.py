"""Artefacts are no findings, and findings survive the checks."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB

from widesvm import assess, load_model, run_study, save_model
from widesvm.assessment import shuffling
from widesvm.assessment.design.columns import names_a_batch, names_a_unit
from widesvm.assessment.design.settle import designed
from widesvm.assessment.design.units import replicates
from widesvm.evaluation.balanced_accuracy import chance, class_auc, shares
from widesvm.evaluation.splits import batch_splits, outer_splits
from widesvm.report import design_section, sections, wording

N = 60
CODES = np.arange(N) % 2
LABELS = np.array(["control", "case"])[CODES]
PLATE = np.arange(N) // 20
SKEWED = (np.arange(N) % 20 < np.array([17, 10, 3])[PLATE]).astype(int)
QUICK = {"repeats": 2, "shuffles": 19}


def noise(seed=0, n=N, genes=120):
    return np.random.default_rng(seed).normal(size=(n, genes))


def design(X, y=LABELS, metadata=None, **given):
    return designed("", X, y, metadata=metadata, **given)[3]


def same_partition(a, b):
    return np.array_equal(pd.factorize(np.asarray(a))[0], pd.factorize(np.asarray(b))[0])


@pytest.mark.parametrize(
    "name, kind",
    [
        *((n, "unit") for n in ("patient_id", "Subject No.", "DonorID", "host_subject_id")),
        *((n, "unit") for n in ("USUBJID", "mouse", "case id", "bcr_patient_barcode")),
        *((n, "batch") for n in ("plate", "RNA batch", "study_site", "Centre", "scan date")),
        *((n, "batch") for n in ("SequencingRun", "PlateID", "tissue_source_site", "study_name")),
        *((n, None) for n in ("patient age", "tumor site", "plate well", "study group", "case")),
        *((n, None) for n in ("subject_sex", "body_site", "age", "ratio", "hostility", 3)),
    ],
)
def test_what_a_name_says(name, kind):
    assert (names_a_unit(name), names_a_batch(name)) == (kind == "unit", kind == "batch")


def test_a_named_column_becomes_the_groups_unless_turned_off():
    people = pd.Series([f"P{row % 20}" for row in range(N)])
    metadata = {"Subject": people.where(people.index < 20, people.str.lower())}
    found = design(noise(), metadata=metadata)
    assert same_partition(found.groups, people)
    assert "'Subject' names 20" in found.notes[0]
    assert design(noise(), metadata=metadata, groups="none").groups is None
    assert design(noise(), metadata={"subject": np.arange(N)}).groups is None


@pytest.mark.parametrize("values", [np.arange(N) % 20 + 100, [f"k{r % 30}" for r in range(N)]])
def test_a_column_that_only_looks_like_patients_is_asked_about(values):
    metadata = {"code": values}
    with pytest.raises(ValueError, match=r"'code'.*--groups none"):
        design(noise(), metadata=metadata)
    assert design(noise(), metadata=metadata, groups="none").groups is None
    assert same_partition(design(noise(), metadata=metadata, groups="CODE").groups, values)


@pytest.mark.parametrize("seed", range(10))
def test_ordinary_metadata_raises_no_question(seed):
    rng = np.random.default_rng(seed)
    metadata = {
        "age": rng.normal(55 + 8 * CODES, 9).round(),
        "stage": CODES * rng.integers(1, 5, N),
        "months": CODES * rng.integers(1, 40, N),
        "sex": rng.choice(["f", "m"], N),
        "cohort": LABELS,
        "Run": [f"SRR{row}" for row in range(N)],
    }
    found = design(noise(seed), metadata=metadata)
    assert (found.groups, found.batches) == (None, None)


@pytest.mark.parametrize("seed", range(8))
def test_replicates_are_found_from_the_data(seed):
    rng = np.random.default_rng(seed)
    person = rng.permutation(np.repeat(np.arange(24), rng.integers(2, 5, 24)))
    X = noise(seed, 24, 300)[person] + rng.uniform(0, 0.7) * noise(99, len(person), 300)
    assert same_partition(replicates(X, person % 2), person)
    assert replicates(noise(seed, genes=rng.integers(5, 300)), CODES).max() == N - 1


def test_one_duplicate_is_found_and_tight_classes_are_no_replicates():
    X = noise()
    X[40] = X[2]
    assert np.flatnonzero((sets := replicates(X, CODES)) == sets[2]).tolist() == [2, 40]
    classes = np.arange(N) % 12
    assert replicates(noise(1, 12)[classes] + 0.2 * noise(), classes).max() == N - 1


def test_within_batches_any_rule_of_the_batch_scores_as_chance():
    rng = np.random.default_rng(0)
    for _ in range(30):
        codes, batches = rng.integers(2, size=N), rng.integers(6, size=N)
        guess = rng.integers(2, size=6)[batches]
        assert (guess == codes) @ shares(codes, batches) == pytest.approx(0.5)
        assert chance(codes, batches) == 0.5
    assert chance(np.array([0, 1, 1, 2]), np.array([0, 0, 1, 1])) == 0.5  # each lacks a class
    assert chance(np.arange(9) % 3) == pytest.approx(1 / 3)


def test_scores_within_batches_are_weighted_means_of_those_of_scikit_learn():
    scores = noise()[:, 0].round(1) + SKEWED
    parts = [PLATE == plate for plate in range(3)]
    weights = [SKEWED[part].sum() * (1 - SKEWED[part]).sum() for part in parts]
    aucs = [roc_auc_score(SKEWED[part], scores[part]) for part in parts]
    assert class_auc(SKEWED == 1, scores, PLATE) == pytest.approx(np.average(aucs, weights=weights))
    each = [balanced_accuracy_score(SKEWED[part], scores[part] > 0.5) for part in parts]
    right = (scores > 0.5) == SKEWED
    assert right @ shares(SKEWED, PLATE) == pytest.approx(np.average(each, weights=weights))


def test_shuffles_and_folds_keep_each_batch_s_class_shares():
    groups, rng = np.arange(N) // 2 * 2 + SKEWED * N, np.random.default_rng(0)
    shuffled = shuffling.shuffler(SKEWED, None, PLATE)(rng)
    assert (shuffled != SKEWED).any()
    assert np.array_equal(np.bincount(PLATE, shuffled), np.bincount(PLATE, SKEWED))
    assert (
        pd.Series(shuffling.shuffler(SKEWED, groups, PLATE)(rng)).groupby(groups).std().max() == 0
    )
    cells = [
        np.bincount((2 * PLATE + SKEWED)[s.test], minlength=6)
        for s in outer_splits(SKEWED, 5, batches=PLATE)
    ]
    assert np.ptp(cells, axis=0).max() == 1
    for split in batch_splits(SKEWED, people := np.arange(N) % 50, PLATE, 0):
        assert len({*PLATE[split.test]}) == 1
        assert not {*people[split.test]} & {*people[split.train]}


def test_a_batch_effect_is_no_finding_and_a_signal_beside_it_is():
    X = noise() + 1.5 * noise(1, 3)[PLATE]
    metadata = {"site": np.array(list("ABC"))[PLATE]}
    assert assess(X, SKEWED, metadata=metadata, batch="none", **QUICK).summary["found"]
    summary = assess(X, SKEWED, metadata=metadata, **QUICK).summary
    assert not summary["found"]
    assert "differ in batch (“site”)" in wording.verdict(summary)
    X[:, :4] += 2.5 * SKEWED[:, None]
    result = assess(X, SKEWED, groups=pd.Series(metadata["site"], name="site"), **QUICK)
    assert result.summary["found"] and result.summary["data"]["groups"] is None
    assert result.by_batch["batch"].tolist() == list("ABC")
    assert result.by_batch["auc"].min() > 0.9
    assert "Batch left out" in design_section.by_batch(result).text


def test_a_batch_that_is_the_class_is_never_a_finding():
    X, metadata = noise() + 3 * noise(1, 2)[CODES], {"plate": np.arange(N) % 4}
    summary = assess(X, LABELS, metadata=metadata, repeats=1).summary
    assert (summary["heldout_balanced_accuracy"], summary["found"]) == (1, False)
    assert "cannot be told from the batch" in wording.verdict(summary)
    with pytest.raises(ValueError, match="--batch none"):
        run_study({"d": (X, LABELS)}, ["linear"], 1, design={"batch": metadata["plate"]})


def artefact(kind):
    rng = np.random.default_rng(5)
    X = noise() + rng.normal(8, 2, 120)
    if kind == "depth":
        return rng.poisson(2 ** (X[:1] - 3 + noise() / 3) * (1 + CODES[:, None])).astype(float)
    if kind == "level":
        return 2 ** (X + CODES[:, None])
    if kind == "missing":
        return np.where(rng.random(X.shape) < 0.03 + 0.3 * CODES[:, None], np.nan, X)
    if kind == "undetected":  # likelier for faint proteins, and in one class
        return np.where(X + 2 * noise(2) < 4 + 3 * CODES[:, None], 0, 2**X)
    return noise(1, 20)[np.arange(N) % 20] + 0.3 * X


@pytest.mark.parametrize("kind", ["depth", "level", "missing", "undetected", "replicates"])
def test_no_method_profits_from_an_artefact(kind):
    X = artefact(kind)
    assert not assess(X, LABELS, **QUICK).summary["found"]
    methods = (
        {"linear": "linear", "bayes": GaussianNB(var_smoothing=1e-3)}
        if kind != "missing"
        else ["panel"]
    )
    checked, naive = (
        run_study({"d": (X, LABELS)}, methods, 5, progress=False, design=on).summary()
        for on in (True, False)
    )
    assert checked["balanced_accuracy"].max() < 0.66 < naive["balanced_accuracy"].max()


@pytest.mark.parametrize("kind", ["depth", "level", "undetected"])
def test_a_signal_beside_it_is_found_and_the_saved_model_takes_one_sample(kind, tmp_path):
    X = pd.DataFrame(artefact(kind)).add_prefix("g")
    telling = X.mean().sort_values().index[-30:-24]
    X.loc[CODES == 1, telling] //= 8
    result = assess(X, LABELS, normalise="auto" if kind == "depth" else "level", **QUICK)
    assert result.summary["found"]
    assert result.panel["gene"][0] in telling
    save_model(result.model, tmp_path)
    alone = [load_model(tmp_path).decision_function(X[row : row + 1])[0] for row in range(3)]
    np.testing.assert_allclose(alone, result.model.decision_function(X)[:3])


def test_a_protein_seen_only_in_cases_is_found():
    X = pd.DataFrame(noise() + 20).add_prefix("p").mask(noise(3) > 1.6)
    X["p7"] = np.where(CODES, 20 + noise(4)[:, 0], np.nan)
    result = assess(X, LABELS, **QUICK)
    assert result.summary["found"] and result.summary["heldout_balanced_accuracy"] > 0.97
    assert [*result.panel.loc[0, ["gene", "observed"]]] == ["p7", "case 30/30; control 0/30"]


@pytest.mark.parametrize("adds", [False, True])
def test_added_value_over_covariates(adds):
    n = 120
    codes, X = np.arange(n) % 2, noise(n=n, genes=60)
    age = 60 + 8 * (noise(1, n)[:, 0] + 1.4 * codes)
    X[:, :10] += (age[:, None] - 60) / 3  # genes that only echo the age
    X[:, 20:23] += 1.8 * adds * codes[:, None]
    metadata = {"Age": np.where(np.arange(n) == 3, np.nan, age), "sex": np.arange(n) % 3 == 0}
    result = assess(X, codes, metadata=metadata, covariates=["age", "sex"], repeats=2, shuffles=0)
    added = result.summary["added_value"]
    assert (added["gain"]["low"] > 0) == adds
    difference = added["combined"]["balanced_accuracy"] - added["clinical"]["balanced_accuracy"]
    assert added["gain"]["value"] == pytest.approx(difference)
    assert "Covariates alone" in sections.added_value(result).text
    assert not adds or {*result.panel["gene"][:3]} == {"x20", "x21", "x22"}


def test_labels_carry_their_metadata_through_a_subset():
    y = pd.Series(LABELS, [f"s{row}" for row in range(N)])
    y.attrs["metadata"] = json.dumps(
        pd.DataFrame({"donor": np.arange(N) % 20}, y.index).to_dict("split")
    )
    order = np.random.default_rng(0).permutation(N)[:50]
    assert same_partition(design(noise()[order], y.iloc[order]).groups, order % 20)
    with pytest.raises(ValueError, match="'donor' cannot be matched"):
        design(noise()[order], y.iloc[order].reset_index(drop=True))


def test_groups_go_by_sample_id_and_else_by_place():
    order, people = np.random.default_rng(0).permutation(N), np.arange(N) % 20
    X = pd.DataFrame(noise(), order)
    for groups in (pd.Series(people, order), pd.Series(people)):
        assert same_partition(design(X, groups=groups).groups, people)
    X = X.rename("s{}".format)
    assert same_partition(design(X, groups=pd.Series(people, X.index)[::-1]).groups, people)


def test_a_rare_class_hides_no_replicates():
    person = np.append(np.arange(N) % 20, [20, 21, 22])
    X = noise(1, 23)[person] + 0.2 * noise(n=N + 3)
    assert same_partition(replicates(X, np.append(CODES, [2, 2, 2])), person)


@pytest.mark.parametrize("shuffles", [19, 39, 99, 100, 150, 199, 999])
def test_stopping_early_never_changes_the_decision(shuffles):
    for as_good in range(min(60, shuffles)):
        scores = [0.0] * (shuffles - as_good) + [1.0] * as_good
        early = shuffling.sequential_test(0.5, scores, shuffles).p_value
        assert (early <= 0.05) == ((as_good + 1) / (shuffles + 1) <= 0.05)
