"""The engine of `select` and `validate`: design, folds, shuffles, verdict, the predictor."""
