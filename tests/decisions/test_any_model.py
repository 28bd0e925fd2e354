"""Decisions from a model that only forecasts."""

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.demand.backtest import METHODS
from pricing_nb.demand.protocol import for_decisions
from pricing_nb.simulation.orders import simulate_order_lines

SHOP = pn.simulate_shop(12, categories=2, never_repriced=0)


class OnlyForecasts:
    def __init__(self, model):
        self.history_, self.forecast = model.history_, model.forecast


class Constant:
    def __init__(self, sales, elasticity):
        self.history_, self.elasticity = sales, elasticity

    def forecast(self, future):
        return pd.DataFrame({"units": 100 * (future.price / 10) ** self.elasticity})


def test_the_answers_are_read_back_from_forecasts():
    model = pn.DemandModel().fit(SHOP.sales.assign(category="One"))
    ours, read = model.outlook(4), for_decisions(OnlyForecasts(model)).outlook(4)
    random = np.random.default_rng(0)
    price = ours.shelf.current_price.to_numpy() * random.uniform(0.9, 1.1, 12)
    discount = np.outer(random.choice([0, 0.25], 12), [1, 0, 0, 0])
    assert np.allclose(read.units(price), ours.units(price), rtol=0.02)
    assert np.allclose(read.units(discount=discount), ours.units(discount=discount), rtol=0.08)


def test_prices_follow_the_given_model_and_not_ours():
    rules = pn.Rules(max_change=0.1)
    sales = SHOP.sales.assign(cost=SHOP.sales.regular_price / 2)
    assert (pn.reprice(Constant(sales, -0.5), rules).table.change > 0).all()
    assert (pn.reprice(Constant(sales, -6), rules).table.change < 0).all()
    assert (pn.reprice(Constant(sales, 0), rules).table.change == 0).all()


@pytest.mark.parametrize("name", ["log-log", "fixed-effects Poisson", "ridge", "LightGBM"])
def test_the_backtests_methods_make_every_decision(name):
    method = METHODS[name]().fit(SHOP.sales)
    proposal = pn.reprice(method)
    assert proposal.totals["profit_change"] >= 0 and len(proposal.table) == 12
    assert pn.plan_discounts(method, 3).gain >= 0
    assert pn.what_if(method).discount("Candles 01", 0.3).of("units").change > 0
    assert len(pn.design_trial(method, by="product").table) == 12


def test_a_standing_discount_is_in_the_prices_asked_about():
    sales = pn.read_sales(simulate_order_lines(products=10, rate=5, card=0.12))
    outlook = for_decisions(Constant(sales, -2)).outlook()
    paid = outlook.shelf.current_price * 0.88
    assert np.allclose(outlook.base[:, 0], 100 * (paid / 10) ** -2, rtol=0.02)


def test_what_is_no_model_is_refused():
    with pytest.raises(pn.PricingError, match="history_, and forecast"):
        pn.reprice(METHODS["log-log"]())
    broken = Constant(SHOP.sales, np.nan)
    with pytest.raises(pn.PricingError, match="units for each row"):
        pn.reprice(broken)
