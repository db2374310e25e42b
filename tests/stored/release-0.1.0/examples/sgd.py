from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from widesvm import SGDSVC, datasets

X, y = datasets.load("heart")
model = make_pipeline(StandardScaler(), SGDSVC(C=1.0, kernel="rbf", random_state=0)).fit(X, y)
print(model[-1].objective_, model[-1].duality_gap_, model[-1].n_iter_)
