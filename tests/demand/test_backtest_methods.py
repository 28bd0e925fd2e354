"""The methods that DemandModel is compared with, one at a time."""

import numpy as np
import pandas as pd
import pytest

from pricing_nb import PricingError
from pricing_nb.demand.baselines import LastWeeks, LogLog
from pricing_nb.demand.boosted import chosen_factors
from pricing_nb.demand.days import daily_history
from pricing_nb.demand.factors import factors_of, origins_of
from pricing_nb.demand.history import history_of
from pricing_nb.demand.lstm import WindowedLSTM, network
from pricing_nb.demand.panel import Panel
from pricing_nb.demand.ridge import RidgeDemand
from pricing_nb.simulation.days import simulate_days
from pricing_nb.simulation.shop import simulate_shop


@pytest.fixture(scope="module")
def shop():
    return simulate_shop(6, weeks=80, stores=2, categories=2, never_repriced=0)


@pytest.mark.parametrize("by_day", [False, True])
@pytest.mark.parametrize("horizon", [1, 12, 60])
def test_no_factor_knows_a_sale_after_its_origin(shop, by_day, horizon):
    days = simulate_days(2, 12).assign(in_stock=True)
    panel = Panel.of(daily_history(days, ["rain"]) if by_day else history_of(shop.sales))
    cells = panel.known
    before, origins = factors_of(panel, cells, horizon), origins_of(panel, cells, horizon)
    assert (origins < cells[1]).all()
    for column in (0, 20, 70):
        panel["units"][:, column] += 50
        after = factors_of(panel, cells, horizon)
        assert after[origins < column].equals(before[origins < column])
        assert not after.equals(before)
        before = after


def test_selection_keeps_the_signal_and_the_price():
    random = np.random.default_rng(0)
    factors = pd.DataFrame(random.normal(size=(1500, 20))).add_prefix("x").assign(level=9, price=0)
    units = random.poisson(9 * np.exp(0.4 * factors.x3))
    fate = chosen_factors(factors, units, np.arange(1500))
    assert fate["x3"] == fate["price"] == "kept"
    assert (fate == "screened out").sum() >= 7
    assert (fate == "eliminated").any()


def test_the_ridge_volumes_are_its_forecast(shop):
    model = RidgeDemand().fit(shop.sales)
    week, depths = model.coming(2), np.linspace(0, 0.3, 12)
    prices = week.shelf.current_price
    plan = week.shelf.assign(price=prices * (1 - depths), regular_price=prices)
    forecast = model.forecast(plan.assign(date=shop.sales.date.max() + pd.Timedelta(weeks=2)))
    assert np.allclose(week.volumes(depths), forecast.units)
    steps = [week.volumes(depths + 1e-6 * each) - week.volumes(depths) for each in np.eye(12)]
    slopes = np.array(steps) / 1e-6
    assert np.allclose([week.gradient(depths, each) for each in np.eye(12)], slopes.T, atol=1e-4)
    assert np.allclose(week.gradient(depths, prices.to_numpy()), slopes @ prices, atol=1e-3)


def test_the_windowed_lstm_learns_what_an_earlier_price_does():
    random = np.random.default_rng(0)
    prices = random.choice([2.0, 3.0], 112)
    units = 60 - 10 * prices + 20 * np.roll(prices, 2)
    dates = pd.date_range("2024-01-01", periods=112, freq="7D")
    sales = pd.DataFrame({"date": dates, "product": "Tea", "units": units, "price": prices})
    sales["regular_price"] = prices
    errors = [
        (model.fit(sales[:100]).forecast(sales[100:]).units - units[100:]).abs().mean()
        for model in (WindowedLSTM(), LogLog())
    ]
    assert errors[0] < errors[1] / 2
    assert [layer.units for layer in network(8, 7, False).layers] == [25, 20, 1]


def test_weeks_out_of_stock_are_not_sales():
    dates = pd.date_range("2024-01-01", periods=6, freq="7D")
    sales = pd.DataFrame({"date": dates, "product": "Tea", "units": [20, 22, 0, 0, 21, 0]})
    sales = sales.assign(price=2.0, in_stock=sales.units > 0)
    assert LastWeeks().fit(sales[:5]).forecast(sales[5:]).units.item() == 21


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda plan: plan.assign(product="New"), "no history"),
        (lambda plan: plan.drop(columns="store"), "must be a table"),
        (lambda plan: plan.assign(price=np.nan), "price is missing"),
        (lambda plan: plan.assign(date="2024-02-05"), "out of reach"),
        (lambda plan: pd.concat([plan, plan]), "planned twice"),
    ],
)
def test_bad_plans(shop, change, message):
    with pytest.raises(PricingError, match=message):
        LastWeeks().fit(shop.sales).forecast(change(shop.after().sales.tail(1)))


def test_an_unfitted_method_says_so(shop):
    with pytest.raises(PricingError, match=r"Call fit"):
        LogLog().forecast(shop.sales)
