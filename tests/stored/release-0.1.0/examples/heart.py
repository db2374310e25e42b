from widesvm import datasets, epidemiology as epi

X, y = datasets.load("heart")  # or any DataFrame and its outcome
epi.logistic_regression(X, y).loc["age", ["odds_ratio", "low", "high"]]
