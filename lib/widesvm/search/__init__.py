"""Maximising a function of (log₂ C, log₂ γ, mask) within a budget of evaluations."""

from collections.abc import Callable

from widesvm.search import ga, gwo, hho, mdsh, pso, random_search
from widesvm.search.driver import Search, Steps
from widesvm.search.space import Candidates, Space

OPTIMIZERS: dict[str, Callable[..., Steps]] = {
    "mdsh": mdsh.mdsh,
    "ga": ga.ga,
    "pso": pso.pso,
    "gwo": gwo.gwo,
    "hho": hho.hho,
    "random": random_search.random_search,
}
__all__ = ["OPTIMIZERS", "Candidates", "Search", "Space", "Steps"]
