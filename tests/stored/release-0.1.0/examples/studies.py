from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from widesvm import MDSHSVC, datasets, run_study

bayes = GridSearchCV(make_pipeline(SelectKBest(), GaussianNB()), {"selectkbest__k": [5, 20]})
study = run_study(
    {"colon": datasets.load("colon")},  # (X, y) or (X, y, groups)
    {"mdsh": MDSHSVC(iterations=10), "l1": "l1", "bayes": bayes},
    trials=5,
    store="my_trials",
    n_jobs=1,  # -1 for every core
)
print(study.summary(), study.tests("mdsh"))
