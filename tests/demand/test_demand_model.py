"""DemandModel's promises: accuracy on a known truth, forecasts, inputs and saving."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import pricing_nb as pn
from pricing_nb.demand import history
from pricing_nb.demand.model.solver import Solver


@pytest.fixture(scope="module")
def shop():
    return pn.simulate_shop(24, 80, stores=3, categories=3, seed=7)


@pytest.fixture(scope="module")
def demand(shop):
    return pn.DemandModel().fit(shop.sales)


@pytest.fixture(scope="module")
def future(shop):
    discount = 0.2 * (np.random.default_rng(0).random((72, 8)) < 0.15)
    later = shop.after(discount=discount).sales
    return later[later.date > shop.sales.date.max()]


@pytest.mark.parametrize("shape", ["constant", "linear"])
def test_intervals_hold_the_truth(shape):
    held = []
    for seed in range(3):
        shop = pn.simulate_shop(shape=shape, seed=seed)
        found = pn.DemandModel().fit(shop.sales).elasticities()
        held.append(shop.truth.elasticity.between(found.low, found.high))
        assert ((found.high - found.low) / -shop.truth.elasticity).median() < 2.2
    assert np.mean(held) >= 0.85


def test_forecasts_are_calibrated(demand, future):
    future = future[future.in_stock]
    forecast = demand.forecast(future.drop(columns="units"))
    assert list(forecast.columns) == ["units", "median", "low", "high", "note"]
    assert forecast.index.equals(future.index)
    assert 0.86 < future.units.between(forecast.low, forecast.high).mean() < 0.97
    assert forecast.units.sum() == pytest.approx(future.units.sum(), rel=0.1)
    half = demand.forecast(future, level=0.5)
    assert (half.high - half.low).mean() < 0.5 * (forecast.high - forecast.low).mean()


def test_a_forecast_ignores_row_order_and_the_units_given(demand, future):
    expected = demand.forecast(future)
    shuffled = future.sample(frac=1, random_state=0).assign(units=-1)
    pd.testing.assert_frame_equal(demand.forecast(shuffled).loc[future.index], expected)


def test_forecast_and_outlook_agree(demand, future):
    outlook, plan = demand.outlook(8), future.drop(columns="competitor_price")
    discount = (1 - plan.price / plan.regular_price).to_numpy().reshape(72, 8)
    assert np.allclose(demand.forecast(plan).units, outlook.units(discount=discount).ravel())


@pytest.mark.parametrize("stated", [True, False])
def test_a_sweep_over_prices_falls_smoothly(demand, future, stated):
    sweep = future.iloc[[0] * 41].assign(
        price=future.regular_price.iloc[0] * np.linspace(0.6, 1.4, 41)
    )
    sweep = (
        sweep.assign(regular_price=sweep.price) if stated else sweep.drop(columns="regular_price")
    )
    steps = np.diff(np.log(demand.forecast(sweep).units))
    assert (steps < 0).all() and steps.min() > -0.2


def test_a_lasting_cut_is_a_regular_price_and_a_short_one_a_promotion(demand, future):
    plan = future.iloc[:8][["date", "product", "store"]].assign(
        price=0.8 * future.regular_price.iloc[0]
    )
    cut = demand.forecast(plan.assign(regular_price=plan.price)).units
    offer = demand.forecast(plan[:1].assign(regular_price=plan.price / 0.8)).units
    assert np.allclose(demand.forecast(plan).units, cut)
    assert np.allclose(demand.forecast(plan[:1]).units, offer) and offer.iloc[0] > cut.iloc[0]


def test_new_products_and_stores_get_ranges_that_hold():
    shop = pn.simulate_shop(120, 60, stores=3, seed=2)
    sales = shop.after(weeks=4).sales.query("in_stock")
    unseen = sales["product"].isin(sales["product"].unique()[::3]) | (sales.store == "Store 003")
    is_past = sales.date <= shop.sales.date.max()
    demand, future = pn.DemandModel().fit(sales[is_past & ~unseen]), sales[~is_past]
    forecast, new = demand.forecast(future), unseen[~is_past]
    assert 0.84 < future.units.between(forecast.low, forecast.high)[new].mean() < 0.98
    width = (forecast.high + 1) / (forecast.low + 1)
    assert width[new].median() > 1.5 * width[~new].median()
    strange = demand.forecast(future[new].assign(category="Never seen"))
    assert np.isfinite(strange.drop(columns="note")).all(axis=None)


def test_a_curve_marks_the_prices_seen(demand, shop):
    product = shop.truth["product"][shop.truth.repriced].iloc[0]
    curve, charged = demand.curve(product), shop.sales.query("product == @product")
    table = curve.table
    assert {table.price[table.seen].min(), table.price[table.seen].max()} == {
        charged.regular_price.min(),
        charged.regular_price.max(),
    }
    assert np.allclose(table.profit, table.units * (table.price - charged.cost.iloc[-1]))
    stores = [
        demand.curve(product, store, table.price).table.units for store in charged.store.unique()
    ]
    assert np.allclose(sum(stores), table.units)


def test_a_score_is_of_unseen_rows_and_higher_is_better(shop):
    sales = shop.sales[shop.sales["product"].isin(shop.shelf["product"][:6])]
    is_late = sales.date > sales.date.max() - pd.Timedelta(weeks=8)
    demand = pn.DemandModel().fit(pl.from_pandas(sales[~is_late]))
    late = sales[is_late & sales.in_stock]
    median = demand.forecast(pl.from_pandas(sales[is_late].drop(columns="units")))["median"]
    missed = (late.units - median.set_axis(sales.index[is_late])).abs().sum()
    score = demand.score(pl.from_pandas(sales))
    assert score == pytest.approx(1 - missed / late.units.sum(), abs=0.005)
    assert score == pytest.approx(demand.score(sales[is_late]), abs=0.005)
    assert demand.score(sales.assign(units=3 * sales.units)) < score < 1
    with pytest.raises(pn.PricingError, match="Nothing sold after the history"):
        demand.score(sales[~is_late])


def test_without_costs_profit_is_unknown(shop):
    curve = pn.DemandModel().fit(shop.sales.drop(columns="cost")).curve(shop.shelf["product"][0])
    assert curve.table.profit.isna().all() and len(curve.plot().axes) == 2


def test_a_saved_model_gives_the_same(demand, future, tmp_path):
    demand.save(tmp_path / "demand.pnb")
    again = pn.load(tmp_path / "demand.pnb")
    pd.testing.assert_frame_equal(again.forecast(future), demand.forecast(future))
    pd.testing.assert_frame_equal(again.elasticities(), demand.elasticities())
    pd.testing.assert_frame_equal(again.history_, demand.history_)


def frozen(number):
    kept = Path(__file__).parents[1] / "models" / f"format-{number}-demand"
    plan = pd.read_csv(kept.with_suffix(".csv"), parse_dates=["date"])
    return kept.with_suffix(".pnb"), plan


@pytest.mark.parametrize("number", [3, 4])
def test_the_current_format_keeps_its_forecasts(number):
    path, plan = frozen(number)
    forecast = pn.load(path).forecast(plan).drop(columns="note")
    assert np.allclose(forecast, plan[forecast.columns], rtol=1e-6)


@pytest.mark.parametrize("number", [1, 2])
def test_an_older_format_keeps_its_sales_and_is_fitted_again(number, tmp_path):
    path, plan = frozen(number)
    with zipfile.ZipFile(path) as archive:
        state = json.loads(archive.read("model.json"))["state"]["dict"]
        columns = state["learned"]["dict"]["rows"]["dict"]
        units = np.load(archive.open(columns["units"]["file"]))
    model = pn.load(path)
    assert list(model.history_) == list(columns)
    assert sorted(model.history_.units) == sorted(units)
    forecast = model.forecast(plan)
    assert (forecast.units - plan.units).abs().sum() < 0.1 * plan.units.sum()
    model.save(tmp_path / "again.pnb")
    pd.testing.assert_frame_equal(pn.load(tmp_path / "again.pnb").forecast(plan), forecast)


@pytest.mark.parametrize(
    "changed",
    [
        lambda sales: sales.assign(product=pd.factorize(sales["product"])[0]),
        lambda sales: sales.astype({"product": "category", "category": "category"}),
        lambda sales: sales.assign(date=sales.date.dt.strftime("%Y-%m-%d")),
        lambda sales: sales.assign(date=sales.date.dt.tz_localize("Europe/Berlin")),
        lambda sales: sales.convert_dtypes(),
        lambda sales: sales.set_axis([0] * len(sales)),
        lambda sales: sales.assign(revenue=sales.units * sales.price),
        lambda sales: sales.rename(columns={"units": "Quantity", "product": "SKU"}),
    ],
)
def test_other_ways_of_holding_the_same_table(changed, tmp_path):
    sales = pn.simulate_shop(6, 40, categories=2).sales
    demand = pn.DemandModel().fit(changed(sales))
    assert np.allclose(demand.outlook().base, pn.DemandModel().fit(sales).outlook().base, rtol=1e-3)
    demand.save(tmp_path / "demand.pnb")
    assert (
        pn.load(tmp_path / "demand.pnb").elasticities()["product"].tolist()
        == demand.elasticities()["product"].tolist()
    )


@pytest.mark.parametrize("frequency", ["MS", "ME", "28D"])
def test_longer_periods(frequency):
    dates = pd.date_range("2021-01-01", periods=42, freq=frequency)
    price = np.repeat([10, 11, 10, 12, 11, 9.5], 7)
    sales = pd.DataFrame(
        {
            "date": dates,
            "product": "A",
            "price": price,
            "units": np.random.default_rng(0).poisson(900 * (price / 10) ** -2.4),
        }
    )
    demand = pn.DemandModel().fit(sales[:40])
    assert demand.outlook(2).dates.equals(dates[40:])
    assert demand.elasticities().elasticity[0] == pytest.approx(-2.4, abs=0.4)
    assert np.allclose(demand.forecast(sales[40:]).units, sales.units[40:], rtol=0.15)


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_the_shortest_histories(rows):
    sales = pn.simulate_shop(1, 4, categories=1).sales[:rows].assign(units=5)
    demand = pn.DemandModel().fit(sales)
    assert demand.elasticities().evidence[0] == "assumed"
    assert 2 < demand.outlook().base[0, 0] < 10


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (lambda sales: sales[:0], "table with rows"),
        (lambda sales: sales.drop(columns=["price", "regular_price"]), "price"),
        (lambda sales: sales.assign(units=-sales.units), "'units' is negative"),
        (lambda sales: sales.assign(price=-1), "'price' is negative"),
        (lambda sales: sales.assign(price=np.inf), "infinite"),
        (lambda sales: sales.assign(units=0), "No row has a sale"),
        (lambda sales: sales.assign(units="many"), "units"),
        (lambda sales: sales.assign(date=sales.date.shift()), "'date' is blank"),
    ],
)
def test_bad_sales_are_refused(shop, changed, message):
    with pytest.raises(pn.PricingError, match=message):
        pn.DemandModel().fit(changed(shop.sales))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda demand, plan: demand.forecast(plan.drop(columns="store")), "lacks store"),
        (lambda demand, plan: demand.forecast(plan.assign(price=0)), "blank or zero"),
        (lambda demand, plan: demand.forecast(demand.history_), "inside the history"),
        (lambda demand, plan: demand.forecast(plan.assign(date="2040-01-02")), "years ahead"),
        (lambda demand, plan: demand.forecast(plan, level=90), "level"),
        (lambda demand, plan: demand.curve("Candles 1"), "nearest is 'Candles"),
        (lambda demand, plan: demand.curve("Candles 01", prices=[0]), "above zero"),
        (lambda demand, plan: demand.outlook(0), "Look from one week"),
        (lambda demand, plan: demand.outlook(2, plan), "none that the model learned"),
        (lambda demand, plan: pn.DemandModel().elasticities(), "Call fit"),
        (lambda demand, plan: pn.DemandModel("units").fit(plan), "cannot be a driver"),
        (lambda demand, plan: pn.DemandModel("rain").fit(plan), "no column 'rain'"),
    ],
)
def test_bad_questions_are_refused(demand, future, call, message):
    with pytest.raises(pn.PricingError, match=message):
        call(demand, future)


def test_too_much_is_refused(shop, monkeypatch):
    monkeypatch.setitem(history.MOST, "categories", 2)
    with pytest.raises(pn.PricingError, match="3 categories"):
        pn.DemandModel().fit(shop.sales)


def test_an_empty_plan_has_an_empty_forecast(demand, future):
    assert demand.forecast(future[:0]).shape == (0, 5)


def test_curves_and_forecasts_follow_a_bend_that_the_sales_show():
    shop = pn.simulate_shop(12, stores=12, categories=2, shape="linear", never_repriced=0)
    demand = pn.DemandModel().fit(shop.sales)
    outlook = demand.outlook(4)
    row = outlook.shelf.iloc[place := outlook.steepening.argmax()]
    prices = row.current_price * np.array([0.8, 1, 1.25])
    curve = demand.curve(row["product"], row.store, prices).table.units.to_numpy()
    plan = pd.DataFrame({"price": prices, "regular_price": prices, "date": outlook.dates[0]})
    forecast = demand.forecast(plan.assign(product=row["product"], store=row.store)).units
    wanted = [outlook.bent_effect(price)[place] for price in prices]
    what = pn.what_if(demand)
    tried = [what.price(row["product"], price, row.store) for price in prices]
    assert curve == pytest.approx([each.of("units", "this product").new for each in tried])
    assert curve[2] * curve[0] < 0.95 * curve[1] ** 2  # with a constant elasticity, they are equal
    assert np.log(forecast / forecast[1]).tolist() == pytest.approx(wanted, abs=1e-6)
    assert wanted[2] < -1.05 * wanted[0]  # a rise loses more than a cut wins


def test_the_fit_takes_one_thread_and_gives_the_others_back(monkeypatch):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    step, seen = Solver.step, set()
    monkeypatch.setattr(Solver, "step", lambda solver: (seen.update(threads()), step(solver)))
    with threadpool_limits(2, "blas"):
        before = threads()
        pn.DemandModel().fit(pn.simulate_shop(3, weeks=20, categories=1).sales)
        assert threads() == before
    assert seen <= {1} and bool(seen) == bool(before)  # Apple's BLAS has no pool to limit
