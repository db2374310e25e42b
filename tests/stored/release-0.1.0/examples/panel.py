from widesvm import PanelSVC, datasets

X, y = datasets.load("colon")
model = PanelSVC(max_features=10, exclude=["Hsa.549"], random_state=0).fit(X, y)
print(model.panel_, model.size_curve_)
model.predict(X[model.panel_["gene"]])  # no other gene is needed, and no other sample
