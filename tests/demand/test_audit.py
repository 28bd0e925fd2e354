"""What an analyst can see of the model, tell it, and trust it not to be fooled by."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import pricing_nb as pn


@pytest.fixture(scope="module")
def shop():
    return pn.simulate_shop(24, categories=2, seed=3)


@pytest.fixture(scope="module")
def demand(shop):
    return pn.DemandModel().fit(shop.sales)


@pytest.mark.parametrize("has_costs", [True, False])
def test_a_seller_who_reacts_does_not_flatten_the_elasticities(has_costs):
    shop = pn.simulate_shop(reacts=True, seed=11)
    demand = pn.DemandModel().fit(shop.sales if has_costs else shop.sales.drop(columns="cost"))
    found, true = demand.elasticities(), shop.truth.elasticity
    assert true.between(found.low, found.high).mean() >= 0.85
    assert (found.elasticity - true).mean() == pytest.approx(0, abs=0.3 if has_costs else 0.7)
    assert any("tended to rise" in note for note in demand.notes_)
    assert ("Costs serve" in repr(demand.summary())) == has_costs


def test_a_seller_who_does_not_react_is_not_said_to(demand):
    assert not any("tended to rise" in note for note in demand.notes_)


def test_the_summary_has_the_shops_elasticity(shop, demand):
    regular = demand.summary().table.set_index("term").loc["regular"]
    assert regular.low < shop.truth.elasticity.mean() < regular.high


def test_the_baseline_of_promoted_weeks_is_what_other_weeks_sell(demand):
    past = demand.fitted()
    usual = past[past.discount == 0].groupby("product").units.mean()
    promoted = past[past.discount > 0]
    assert promoted.fitted.sum() == pytest.approx(promoted.units.sum(), rel=0.06)
    assert promoted.baseline.sum() == pytest.approx(usual[promoted["product"]].sum(), rel=0.15)


def test_cross_elasticities_are_what_forecasts_do(shop, demand):
    matrix = demand.cross_elasticities("Candles")
    plan = shop.shelf[["product", "price"]].assign(date=demand.outlook().dates[0])
    dearer = plan.price * np.where(plan["product"] == matrix.columns[1], 1.01, 1)
    before, after = (
        demand.forecast(plan.assign(price=each, regular_price=each)).units.set_axis(plan["product"])
        for each in (plan.price, dearer)
    )
    found = np.log(after / before)[matrix.index] / np.log(1.01)
    np.testing.assert_allclose(matrix.iloc[:, 1], found, rtol=0.05)
    with pytest.raises(pn.PricingError, match="nearest is 'Candles'"):
        demand.cross_elasticities("Candels")


def test_stated_elasticities_set_prices_and_last(shop, demand, tmp_path):
    told = clone(pn.DemandModel(elasticities={"Candles": -0.5, "Candles 02": -9})).fit(shop.sales)
    assert told.outlook().base.sum() == pytest.approx(demand.outlook().base.sum(), rel=0.1)
    told.save(tmp_path / "demand.pnb")
    for model in (told, pn.load(tmp_path / "demand.pnb"), told.updated(shop.sales)):
        found = model.elasticities().set_index("product")
        assert found.elasticity[["Candles 01", "Candles 02"]].tolist() == pytest.approx([-0.5, -9])
        assert ((found.evidence == "stated") == (found.category == "Candles")).all()
    prices = pn.reprice(told).table.set_index("product")
    assert prices.action[["Candles 01", "Candles 02"]].tolist() == ["raise", "lower"]
    assert "your own figure" in prices.reason["Candles 01"]
    assert told.curve("Candles 01").plot() is not None


@pytest.mark.parametrize(
    ("stated", "message"),
    [({"Candle": -2}, "nearest is 'Candles'"), ({"Candles": 2}, "below zero")],
)
def test_a_stated_elasticity_that_cannot_be_meant_is_refused(shop, stated, message):
    with pytest.raises(pn.PricingError, match=message):
        pn.DemandModel(elasticities=stated).fit(shop.sales)


def test_a_forecast_says_that_a_product_is_unknown(demand):
    plan = pd.DataFrame({"product": ["Candles 01", "Candles O1"], "price": 9.0})
    notes = demand.forecast(plan.assign(date=demand.outlook().dates[0])).note
    assert notes[0] == "" and "unknown" in notes[1] and "'Candles 01'" in notes[1]


def test_a_model_of_the_first_format_can_be_looked_into():
    old = pn.load(Path(__file__).parents[1] / "models/format-1-demand.pnb")
    past = old.fitted()
    assert past.fitted.sum() == pytest.approx(past.units.sum(), rel=0.1)
    assert old.summary().table.estimate[0] < 0


def test_prices_do_not_depend_on_what_products_are_called(shop, demand):
    names = {name: f"Z{99 - place}" for place, name in enumerate(shop.shelf["product"])}
    renamed = pn.DemandModel().fit(shop.sales.assign(product=shop.sales["product"].map(names)))
    ours, theirs = (pn.reprice(each).table.set_index("product").price for each in (demand, renamed))
    assert ours.rename(names).to_dict() == theirs.to_dict()
