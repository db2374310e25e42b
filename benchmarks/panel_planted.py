"""Simulated cohorts in which the genes that matter are known."""

import numpy as np

SCENARIOS = {
    "3 strong genes": (100, [1.5] * 3, []),
    "10 weak genes": (200, [0.6] * 10, []),
    "XOR pair": (150, [], ["xor"]),
    "contrast pair": (100, [], ["contrast"]),
    "3 genes and both pairs": (200, [1.0] * 3, ["xor", "contrast"]),
}
GENES, BLOCK, CORRELATION = 2000, 20, 0.5
TEST_SAMPLES = 1000


def planted(scenario: str, seed: int) -> tuple[np.ndarray, ...]:
    """Training values and labels, fresh test values and labels, and the planted genes.

    Genes are log-normal, and correlated in blocks. Planted ones sit at random among them, and
    take no part in their block. The two genes of a pair barely differ between the classes.
    """
    samples, shifts, pairs = SCENARIOS[scenario]
    rng = np.random.default_rng([seed, list(SCENARIOS).index(scenario)])
    n = samples + TEST_SAMPLES
    y = (np.arange(n) % 5 < 2).astype(int)
    blocks = rng.standard_normal((n, GENES // BLOCK)).repeat(BLOCK, axis=1)
    X = CORRELATION**0.5 * blocks + (1 - CORRELATION) ** 0.5 * rng.standard_normal((n, GENES))
    columns = [rng.standard_normal(n) + shift * y for shift in shifts]
    for kind in pairs:
        a, b = rng.standard_normal((2, n))
        if kind == "xor":  # the signs agree in one class and differ in the other, 95% of the time
            agree = (y == 1) ^ (rng.random(n) < 0.05)
            columns += [a, np.abs(b) * np.sign(a) * np.where(agree, 1, -1)]
        else:  # a shared level hides a difference of two standard deviations
            difference = 0.15 * (b + 2 * y)
            columns += [a + difference, a - difference]
    genes = rng.choice(GENES, len(columns), replace=False)
    X[:, genes] = np.transpose(columns)
    X = np.exp(0.5 * X)
    return X[:samples], y[:samples], X[samples:], y[samples:], genes
