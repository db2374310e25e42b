import numpy as np
from widesvm import MDSHSVC, datasets


def hill_climb(search, flip=0.01):
    yield search.sample()
    while True:
        batch = search.best[np.zeros(search.population, int)]  # copies of the best so far
        batch.params += search.rng.normal(0, 0.5, batch.params.shape)  # log₂ C, log₂ γ
        batch.masks ^= search.rng.random(batch.masks.shape) < flip
        scores = yield batch
        search.notes["spread"] = scores.std()  # becomes a column of history_


model = MDSHSVC(hill_climb, iterations=20, random_state=0, optimizer_params={"flip": 0.02})
model.fit(*datasets.load("colon"))
