from sklearn.model_selection import cross_val_score

from widesvm import PanelSVC, datasets

X, y = datasets.load("colon")
model = PanelSVC(max_features=20, random_state=0)
print(cross_val_score(model, X, y, scoring="balanced_accuracy").mean())  # held out

genes = model.fit(X, y).get_feature_names_out()
print(model.panel_, model.predict(X[genes]))  # the panel's genes are all that it needs
