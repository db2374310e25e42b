"""How release 0.1.0 (commit 1c83624) wrote this folder, from simulated data. Never run it again.

examples/ holds the Python examples of that release's docs, and the code of its notebook 11.
"""

import json
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd

import widesvm
from widesvm import MDSHSVC, SGDSVC, ExactSVC, PanelSVC
from widesvm.io.results import save_results

assert widesvm.__version__ == "0.1.0"
rng = np.random.default_rng(0)


def command(words):
    return subprocess.check_output([sys.executable, "-m", "widesvm", *words.split()], text=True)


def cohort(n):
    kind = np.arange(n) // 2 % 3
    table = pd.DataFrame(rng.normal(8, 1, (n, 12)), columns=[f"g{i}" for i in range(12)])
    table["g0"] += 2.5 * (kind == 0)
    table["g1"] += 2.5 * (kind == 1)
    table["smoker"] = np.where(rng.random(n) < 0.15 + 0.7 * (kind == 0), "yes", "no")
    table = table.round(2).assign(kind=np.array(["A", "B", "C"])[kind])
    return table.rename(index="s{}".format).rename_axis("sample")


train, new = cohort(60), cohort(18).drop(columns="kind")
genes = [f"g{i}" for i in range(12)]
X, y, complete = train[genes].copy(), train["kind"], new[genes].copy()
train.loc["s3", "g0"] = new.loc["s2", "g0"] = np.nan
train.assign(patient=[f"p{i // 2}" for i in range(60)]).to_csv("train.csv")
new.to_csv("new.csv")
complete.to_csv("complete.csv")

expected = {"folders": {}, "models": {}}
common = "train.csv --target kind --groups patient --jobs 1 --quiet"
for name, options in {
    "panel": "--classes A,C --include smoker --repeats 2 --shuffles 19",
    "search": "--method mdsh --population 6 --iterations 4 --repeats 1 --shuffles 0 --no-report",
}.items():
    command(f"select {common} --out {name} {options}")
    result = widesvm.load_assessment(name)
    parts = {field.name: getattr(result, field.name) for field in fields(result)}
    tables = {k: v.to_csv() for k, v in parts.items() if isinstance(v, pd.DataFrame)}
    expected["folders"][name] = {"tables": tables, "predict": command(f"predict {name} new.csv")}

# The pictures would be most of this folder, and a rerun draws them anew.
Path("panel/report.html").unlink()
report = json.loads(Path("panel/report.ipynb").read_bytes())
for cell in report["cells"]:
    if "outputs" in cell:
        cell["outputs"] = [out for out in cell["outputs"] if "image/png" not in out.get("data", {})]
Path("panel/report.ipynb").write_text(json.dumps(report, indent=1) + "\n")

joint = np.where((X["g2"] > 8) == (X["g3"] > 8), 1, -1)
Path("models").mkdir()
for name, model in {
    "panel_three_classes": PanelSVC(5, random_state=0).fit(X, y),
    "panel_pairs": PanelSVC(4, pair_search=True, random_state=0).fit(X, joint),
    "panel_unnamed": PanelSVC(3, random_state=0).fit(X.to_numpy(), y == "A"),
    "gwo": MDSHSVC("gwo", 5, 3, random_state=0).fit(X, y == "B"),
    "exact_hard_poly": ExactSVC(float("inf"), "poly", coef0=1).fit(X, y),
    "exact_linear": ExactSVC(kernel="linear", loss="squared_hinge").fit(X, y),
    "sgd_rbf": SGDSVC(random_state=0).fit(X, y),
    "gd_poly": SGDSVC(kernel="poly", solver="gd", random_state=0).fit(X, y == "A"),
    "sgd_online": SGDSVC(kernel="linear", random_state=0).partial_fit(X, y, ["A", "B", "C"]),
}.items():
    widesvm.save_model(model, f"models/{name}.npz")
    samples = complete if hasattr(model, "feature_names_in_") else complete.to_numpy()
    expected["models"][name] = {
        "predicted": model.predict(samples).tolist(),
        "scores": model.decision_function(samples).tolist(),
        "attributes": [a for a in vars(model) if not a.startswith("_")],
    }

methods = {"panel": "panel", "mdsh": MDSHSVC(population=5, iterations=3), "l1": "l1"}
study = widesvm.run_study({"simulated": (X, y)}, methods, trials=5, progress=False)
save_results(study, "study")
study = widesvm.load_results("study")
expected["study"] = {
    "summary": study.summary().to_csv(),
    "tests": study.tests("mdsh").to_csv(),
    "convergence": study.convergence("simulated", "mdsh").to_csv(),
    "masks": study.masks("simulated", "panel").tolist(),
}
Path("expected.json").write_text(json.dumps(expected) + "\n")
