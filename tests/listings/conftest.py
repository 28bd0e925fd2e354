import pytest

import pricing_nb as pn


@pytest.fixture(scope="session")
def items():
    return pn.simulate_listings(600, seed=3, quarters=4).items


@pytest.fixture(scope="session")
def scorer(items):
    return pn.ListingScorer(currency="€").fit(items, "gmv")
