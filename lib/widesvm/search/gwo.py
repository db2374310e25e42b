"""The grey wolf optimiser (Mirjalili 2014), with Emary's (2016) second binary form."""

import numpy as np

from widesvm.search.driver import Search, Steps
from widesvm.search.space import elite, settle, uniform


def gwo(search: Search) -> Steps:
    rng = search.rng
    wolves = search.sample()
    leaders, leader_scores = elite(wolves, (yield wolves), 3)
    while True:
        a = 2 * (1 - search.progress)
        x = wolves.positions()
        total = np.zeros_like(x)
        for leader in leaders.positions():  # α, β and δ
            A = 2 * a * (uniform(rng, x.shape) - 0.5)
            distance = np.abs(uniform(rng, x.shape) * (2 * leader) - x)  # |C·leader − x|
            total += leader - A * distance
        wolves = settle(total / len(leaders), rng)
        scores = yield wolves
        leaders, leader_scores = elite(leaders + wolves, np.append(leader_scores, scores), 3)
