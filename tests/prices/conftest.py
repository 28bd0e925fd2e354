import pytest

import pricing_nb as pn
from pricing_nb.simulation.catalogue import simulate_catalogue


@pytest.fixture(scope="session")
def shop():
    return simulate_catalogue(900).items


@pytest.fixture
def known(shop):
    return shop[:600].copy()


@pytest.fixture
def new(shop):
    return shop[600:].drop(columns="price")


@pytest.fixture(scope="session")
def model(shop, fitting_once):
    with fitting_once():
        return pn.PriceModel().fit(shop[:600].drop(columns="price"), shop["price"][:600])
