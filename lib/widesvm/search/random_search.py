"""Random search: what any optimiser has to beat."""

from widesvm.search.driver import Search, Steps


def random_search(search: Search) -> Steps:
    while True:
        yield search.sample()
