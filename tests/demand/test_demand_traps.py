"""Histories that lead other tools to a confident wrong elasticity."""

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn


def weeks(count, start="2022-01-03"):
    return pd.date_range(start, periods=count, freq="7D")


def table(dates, price, mean, seed=0, **columns):
    """Poisson sales for arrays of product × week."""
    price, mean = np.broadcast_arrays(np.atleast_2d(price), np.atleast_2d(mean))
    return pd.DataFrame(
        {
            "date": np.tile(dates, len(mean)),
            "product": np.repeat([f"P{each}" for each in range(len(mean))], len(dates)),
            "units": np.random.default_rng(seed).poisson(mean).ravel(),
            "price": price.ravel(),
            **{name: np.broadcast_to(each, mean.shape).ravel() for name, each in columns.items()},
        }
    )


def fitted(sales, **options):
    return pn.DemandModel(**options).fit(sales)


def ahead(demand, price, count=1, product="P0", **columns):
    dates = weeks(count + 1, demand.history_.date.max())[1:]
    return demand.forecast(
        pd.DataFrame({"date": dates, "product": product, "price": price, **columns})
    )


def stepped_prices(products, count, seed=0):
    steps = np.random.default_rng(seed).choice([9.0, 10, 11], (products, -(-count // 10)))
    return steps.repeat(10, axis=1)[:, :count]


@pytest.mark.parametrize("products", [1, 8])
def test_price_and_units_both_rise_each_december(products):
    dates = weeks(156)
    december = (dates.month == 12) * 1.0
    price = stepped_prices(products, 156) * (1 + 0.2 * december)
    sales = table(dates, price, 80 * (price / 10) ** -1.5 * (1 + 2.5 * december))
    assert np.polyfit(np.log(sales.price), np.log(sales.units), 1)[0] > 0
    found = fitted(sales).elasticities()
    assert found.elasticity.between(-2.2, -0.8).all() and not found.rising.any()


def test_a_december_rise_and_nothing_else_is_not_sold_as_known():
    dates = weeks(156)
    december = (dates.month == 12) * 1.0
    price = 10 * (1 + 0.2 * december)
    (found,) = (
        fitted(table(dates, price, 80 * (price / 10) ** -1.5 * (1 + 1.5 * december)))
        .elasticities()
        .itertuples()
    )
    assert found.evidence == "assumed" and found.high > -1.5 > found.low


@pytest.mark.parametrize("products", [1, 10])
def test_a_discount_only_ever_in_november(products):
    dates = weeks(156)
    november = (dates.month == 11) * np.ones((products, 1))
    sales = table(
        dates,
        10 - 2 * november,
        50 * 0.8 ** (-1 * november) * (1 + 1.5 * november),
        regular_price=10,
    )
    found = fitted(sales).elasticities()
    assert set(found.discount_evidence) == {"assumed"}
    assert (found.discount_high > -1).all()
    in_november = ahead(fitted(sales), [10.0] * 45 + [8.0], 46, regular_price=10.0).units[45]
    assert in_november == pytest.approx(sales.units[sales.price < 10].mean(), rel=0.2)
    in_january = ahead(fitted(sales), 8.0, regular_price=10.0).units[0]
    assert in_january < 0.7 * sales.units[sales.price < 10].mean()


def test_weeks_without_stock_are_not_demand():
    sales = table(weeks(5), 4.0, np.ones(5)).assign(units=[20, 22, 0, 0, 21])
    demand = fitted(sales.assign(in_stock=sales.units > 0))
    assert 19 < ahead(demand, 4.0).units[0] < 23.5
    assert ahead(fitted(sales), 4.0).units[0] < 19


def test_an_unrecorded_stock_out_is_found():
    sales = table(weeks(60), 4.0, np.full(60, 20.0))
    sales.loc[54:57, "units"] = 0
    demand = fitted(sales)
    assert 17 < ahead(demand, 4.0).units[0] < 23
    assert "out of stock" in demand.notes_[0]


def test_a_tiny_price_with_few_sales():
    demand = fitted(table(weeks(5), 0.10, np.ones(5)).assign(units=[0, 0, 1, 0, 3]))
    (found,) = demand.elasticities().itertuples()
    assert found.evidence == "assumed" and "cannot tell" in found.note
    forecast = ahead(demand, 0.10).iloc[0]
    assert 0.4 < forecast.units < 2 and forecast.low == 0 and 2 <= forecast.high < 12


def test_fifty_products_with_thirty_weeks():
    shop = pn.simulate_shop(50, 30, seed=3)
    found = fitted(shop.sales).elasticities()
    assert shop.truth.elasticity.between(found.low, found.high).mean() >= 0.85
    assert (found.elasticity < 0).all() and (found.evidence == "own").mean() < 0.2


def test_shuffled_rows_and_another_currency_change_nothing():
    sales = pn.simulate_shop(12, 60, stores=2, categories=2).sales
    expected = fitted(sales).elasticities()
    pd.testing.assert_frame_equal(
        fitted(sales.sample(frac=1, random_state=0)).elasticities(), expected
    )
    money = ["price", "regular_price", "cost", "competitor_price"]
    pd.testing.assert_frame_equal(
        fitted(sales.assign(**sales[money] * 1000)).elasticities(), expected, rtol=0.01
    )


def test_the_level_follows_a_change_without_absorbing_a_price_step():
    week = np.arange(104)
    price = np.where(week < 40, 10, 12.0)
    sales = table(weeks(104), price, 400 * (price / 10) ** -2.5 * np.where(week < 85, 1, 1.6))
    demand = fitted(sales)
    assert demand.elasticities().elasticity[0] == pytest.approx(-2.5, abs=0.5)
    assert ahead(demand, 12.0).units[0] == pytest.approx(400 * 1.2**-2.5 * 1.6, rel=0.12)


def test_prices_that_move_every_week_are_regular_prices():
    price = 10 * np.random.default_rng(0).lognormal(0, 0.1, (5, 80))
    found = fitted(table(weeks(80), price.round(2), 60 * (price / 10) ** -2.8)).elasticities()
    assert found.elasticity.between(-3.2, -2.4).all() and set(found.evidence) == {"own"}


def test_sales_that_rise_with_price_are_flagged_and_not_acted_on():
    price = stepped_prices(8, 100)
    elasticity = np.array([1.5] + [-2] * 7)[:, None]
    demand = fitted(table(weeks(100), price, 200 * (price / 10) ** elasticity))
    found = demand.elasticities()
    assert found.rising.tolist() == [True] + [False] * 7 and found.elasticity[0] > 0
    assert "rose" in found.note[0] and "rose" in demand.curve("P0").notes[0]
    assert demand.curve("P0").table.units.is_monotonic_decreasing


def test_promotions_that_only_a_sale_reveals_do_not_look_like_successes():
    random = np.random.default_rng(0)
    discount = 0.2 * (random.random((150, 80)) < 0.1)
    sales = table(weeks(80), 10 * (1 - discount), 0.4 * (1 - discount) ** -1.5)
    lines = sales.loc[sales.index.repeat(sales.units)].assign(units=1).reset_index(drop=True)
    weekly = pn.read_sales(lines.rename_axis("order").reset_index())
    seen = weekly.units.groupby(weekly.price < 10).mean()
    assert np.log(seen[True] / seen[False]) / np.log(0.8) < -4
    found = fitted(weekly).elasticities()
    assert (found.discount_elasticity > -2.2).all() and (found.discount_low < -1.5).all()
    assert set(found.evidence) == {"assumed"} and not found.rising.any()


def test_a_rise_that_only_a_sale_reveals_is_not_flattened():
    rises = np.arange(80) >= np.random.default_rng(0).integers(20, 60, (400, 1))
    sales = table(weeks(80), 10 + 2.5 * rises, 0.4 * 1.25 ** (-2.5 * rises))
    lines = sales.loc[sales.index.repeat(sales.units)].assign(units=1).reset_index(drop=True)
    found = fitted(lines.rename_axis("order").reset_index()).elasticities()
    assert found.elasticity.mean() == pytest.approx(-2.5, abs=0.7)


def test_a_giveaway_price_does_not_sell_without_limit():
    discount = 0.2 * (np.random.default_rng(0).random(80) < 0.15)
    demand = fitted(table(weeks(80), 10 * (1 - discount), 50 * (1 - discount) ** -2.5))
    half, penny = (ahead(demand, price, regular_price=10.0).units[0] for price in (5.0, 0.01))
    assert half < penny < 3 * half


def bulk_orders():
    """Lines of a shop that never changed a price, and gives 15% off twelve or more."""
    random = np.random.default_rng(0)
    count = 6000
    units = np.where(
        random.random(count) < 0.15, random.integers(12, 80, count), random.integers(1, 4, count)
    )
    return pd.DataFrame(
        {
            "order": np.arange(count),
            "date": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(7 * 60, size=count), "D"),
            "product": random.choice([f"P{each}" for each in range(40)], count),
            "units": units,
            "price": np.where(units >= 12, 4.25, 5.0),
        }
    )


def test_bulk_prices_are_not_elasticity():
    lines = bulk_orders()
    weekly = (
        lines.assign(paid=lines.units * lines.price)
        .groupby(["product", pd.Grouper(key="date", freq="W")])[["units", "paid"]]
        .sum()
        .query("units > 0")
        .reset_index()
    )
    averages = weekly.assign(price=(weekly.paid / weekly.units).round(2)).drop(columns="paid")
    assert np.polyfit(np.log(averages.price), np.log(averages.units), 1)[0] < -10
    for sales in (pn.read_sales(lines), lines, averages):
        found = fitted(sales).elasticities()
        assert set(found.evidence) == set(found.discount_evidence) == {"assumed"}


def test_real_orders_with_bulk_prices_and_no_price_change(data_dir):
    lines = pd.read_parquet(data_dir / "sales/invoice_lines.parquet").query(
        "Quantity > 0 and UnitPrice > 0"
    )
    lines = lines[lines.StockCode.isin(lines.StockCode.unique()[::6])]
    by_product = lines.groupby("StockCode")
    is_bulk = lines.Quantity > by_product.Quantity.transform("quantile", 0.85)
    price = by_product.UnitPrice.transform("median") * np.where(is_bulk, 0.85, 1)
    found = fitted(pn.read_sales(lines.assign(UnitPrice=price.round(2)))).elasticities()
    assert set(found.evidence) == set(found.discount_evidence) == {"assumed"}


def test_offers_their_length_drivers_and_holidays_are_learned():
    random = np.random.default_rng(0)
    dates, shape = weeks(110), (12, 110)
    age = (np.arange(110) + random.integers(14, size=(12, 1))) % 14
    on = age < 3
    multibuy = on & (random.random((12, 1)) < 0.5)
    warmth, holiday = random.normal(15, 5, 110), random.random(110) < 0.1
    log_units = (
        on * (0.6 + 0.5 * multibuy) * (1 - 0.6 * age / (age + 1))
        + 0.04 * (warmth - 15)
        + 0.4 * holiday
    )
    sales = table(
        dates,
        10 - 2.0 * on,
        100 * np.exp(log_units + np.zeros(shape)),
        regular_price=10,
        offer=np.where(multibuy, "multi-buy", None),
        warmth=warmth,
        holiday=holiday,
    )
    demand = fitted(sales, drivers="warmth")
    product = sales["product"][sales.offer.notna()].iloc[0]
    usual = {"product": product, "regular_price": 10.0, "warmth": 15.0, "holiday": False}

    def lift(price, count=1, **changes):
        return np.log(
            ahead(demand, [10.0] * 5 + [price] * count, 5 + count, **usual | changes).units
            / ahead(demand, 10.0, 5 + count, **usual).units
        ).to_numpy()[5:]

    assert lift(8.0, 3, offer=[None] * 5 + ["multi-buy"] * 3) == pytest.approx(
        [1.1, 0.77, 0.66], abs=0.15
    )
    assert lift(10.0, warmth=25.0)[0] == pytest.approx(0.4, abs=0.06)
    assert lift(10.0, holiday=True)[0] == pytest.approx(0.4, abs=0.1)
    assert "warmth" in fitted(sales).notes_[0]


@pytest.mark.parametrize("slip", [100, 0.1])
def test_a_mistyped_last_price_is_not_todays_price(slip):
    price = stepped_prices(4, 60)
    sales = table(weeks(60), price, 60 * (price / 10) ** -2)
    sales.loc[59, "price"] *= slip
    demand = fitted(sales)
    assert demand.outlook().shelf.current_price[0] == price[0, -1]
    assert demand.elasticities().elasticity.between(-2.7, -1.3).all()
    assert "P0 on 2023-02-20" in demand.notes_[0]


def test_a_two_month_sale_is_not_a_regular_price():
    on = (np.arange(104) + np.arange(0, 40, 4)[:, None]) % 40 < 8
    on[:, :5] = on[:, -5:] = False
    found = fitted(table(weeks(104), 10 - 2.5 * on, 40 * 0.75 ** (-3.5 * on))).elasticities()
    assert set(found.evidence) == {"assumed"}
    assert found.discount_elasticity.between(-4.2, -2.8).all()


def test_a_response_that_tapers_with_depth():
    random = np.random.default_rng(0)
    discount = random.choice([0, 0.1, 0.2, 0.4], (20, 80), p=[0.85, 0.05, 0.05, 0.05])
    demand = fitted(
        table(weeks(80), 10 * (1 - discount), 80 * (1 + 3 * discount), regular_price=10)
    )
    depths = np.tile(np.linspace(0, 0.95, 20), (20, 1))
    lifts = np.exp(demand.outlook().promotion_effect(depths))
    assert lifts.mean(0)[[2, 8]] == pytest.approx([1.3, 2.2], rel=0.05)
    assert (np.diff(lifts) > 0).all()


def steady_shop(count=104, products=12):
    price = stepped_prices(products, count)
    return table(weeks(count), price, 40 * (price / 10) ** -2.5)


@pytest.mark.parametrize(
    "spoilt",
    [
        lambda sales, week: sales.units.where(week >= sales["product"].str[1:].astype(int) * 6, 0),
        lambda sales, week: sales.units.where(~week.between(70, 84) | (sales["product"] > "P4"), 0),
        lambda sales, week: sales.units.where(week < 102, 0),
        lambda sales, week: sales.units.where(week < 103, sales.units // 4),
    ],
    ids=["before launch", "long gap", "closed", "exported early"],
)
def test_weeks_that_were_not_demand(spoilt):
    sales = steady_shop()
    demand = fitted(sales.assign(units=spoilt(sales, sales.groupby("product").cumcount())))
    assert demand.elasticities().elasticity.between(-3.1, -1.9).all()
    outlook = demand.outlook(4)
    assert outlook.units(np.full(12, 10.0)).mean() == pytest.approx(40, rel=0.08)


def test_a_first_christmas_is_not_the_new_level():
    mean = 30 * np.exp(1.1 * np.clip((np.arange(51) - 44) / 5, 0, 1)) * np.ones((20, 1))
    january = ahead(fitted(table(weeks(51), 10.0, mean)), 10.0, 6)[2:]
    assert (january.units < 50).all() and (january.low < 30).all()
    advent = ahead(fitted(table(weeks(46), 10.0, mean[:, 5:])), 10.0, 3)
    assert (advent.units > 65).all()


def test_prices_that_are_higher_in_season_are_no_evidence():
    season = np.sin(np.arange(104) / 52.18 * 2 * np.pi + np.arange(20)[:, None])
    price = 10 + 1.2 * (season > 0.2)
    found = fitted(
        table(weeks(104), price, 40 * np.exp(0.6 * season) * (price / 10) ** -2)
    ).elasticities()
    assert set(found.evidence) == {"assumed"}


def test_an_introductory_price_is_not_blamed_for_a_slow_start():
    age = np.arange(104) - np.append(-20, np.arange(6, 70, 4))[:, None]
    price = np.where(age < 8, 8.5, 10)
    sales = table(
        weeks(104), price, 40 * (1 - 0.8 * np.exp(-age.clip(0) / 4)) * (price / 10) ** -2, age=age
    )
    sales = sales.query("age >= 0")
    assert not fitted(sales.drop(columns="age")).elasticities().rising.any()


def test_a_wobble_that_buyers_never_saw_is_not_a_price_change():
    wobble = np.random.default_rng(0).lognormal(0, 0.03, (12, 104))
    found = fitted(table(weeks(104), (10 * wobble).round(2), np.full((12, 104), 40))).elasticities()
    assert set(found.evidence) == {"assumed"}
    price = np.where(np.arange(104) < np.arange(25, 85, 5)[:, None], 10, 12)
    found = fitted(
        table(weeks(104), (price * wobble).round(2), 40 * (price / 10) ** -2.5)
    ).elasticities()
    assert found.elasticity.between(-3.1, -1.9).all()


def test_goods_that_are_weighed():
    sales = steady_shop(112).assign(units=lambda sales: sales.units / 1000)
    past, future = sales[sales.date < weeks(112)[104]], sales[sales.date >= weeks(112)[104]]
    forecast = fitted(past).forecast(future.assign(regular_price=future.price))
    assert 0.82 < future.units.between(forecast.low, forecast.high).mean() < 0.99


def test_a_stray_date_or_a_new_currency_is_refused():
    sales = steady_shop()
    with pytest.raises(pn.PricingError, match=r"2032-01-05 is \d+ days after all others"):
        fitted(sales.assign(date=sales.date.mask(sales.index == 5, "2032-01-05")))
    with pytest.raises(pn.PricingError, match="On 2023-01-02 nearly all prices"):
        fitted(sales.assign(price=sales.price * np.where(sales.date < "2023", 7.5, 1)))


def test_plans_match_loosely_typed_names_and_refuse_days():
    demand = fitted(steady_shop(30, 3))
    pd.testing.assert_frame_equal(ahead(demand, 10.0, product=" p0"), ahead(demand, 10.0))
    days = pd.DataFrame(
        {"date": pd.date_range("2022-08-01", periods=7), "product": "P0", "price": 10}
    )
    with pytest.raises(pn.PricingError, match="one row a week"):
        demand.forecast(days)


def test_a_code_that_some_buyers_use_is_not_a_promotion():
    lines = bulk_orders().assign(units=1)
    lines["price"] = np.where(np.random.default_rng(1).random(len(lines)) < 0.15, 4.5, 5.0)
    demand = fitted(lines)
    assert set(demand.elasticities().discount_evidence) == {"assumed"}
    assert "Some buyers got 10% off" in demand.notes_[0]


@pytest.mark.parametrize("growth", [0.3, -0.3])
def test_growth_is_not_the_effect_of_inflation(growth):
    years = np.arange(104) / 52
    price = (10 * 1.04 ** np.round(2 * years)).round(2)
    mean = 40 * np.exp(growth * years) * (price / 10) ** -2.5 * np.ones((30, 1))
    found = fitted(table(weeks(104), price, mean, cost=price / 2)).elasticities()
    assert found.elasticity.between(-3.2, -1.5).all()
    assert ((found.low < -2.5) & (found.high > -2.5)).all()


def following_demand(lag, seed=0):
    """Products take off or flop, and their price follows `lag` weeks later."""
    random = np.random.default_rng(seed)
    fortunes = ((random.random((30, 104)) < 0.02) * random.normal(0.1, 0.4, (30, 104))).cumsum(1)
    price = (10 * np.exp(np.pad(fortunes, [(0, 0), (lag, 0)])[:, :104] / 4)).round(2)
    mean = 40 * np.exp(fortunes) * (price / 10) ** -2.5
    return table(weeks(104), price, mean, regular_price=price)


@pytest.mark.parametrize("lag", [2, 4, 8])
@pytest.mark.parametrize("costs_follow", [False, True])
def test_intervals_hold_whenever_a_seller_or_a_supplier_follows_demand(lag, costs_follow):
    sales = following_demand(lag)
    demand = fitted(sales.assign(cost=sales.price / 2 if costs_follow else 5))
    found = demand.elasticities()
    assert ((found.low < -2.5) & (found.high > -2.5)).mean() > 0.85
    assert -3.3 < found.elasticity.mean() < -1.4
    assert "confirm them with a trial" in " ".join(demand.notes_)


def test_a_product_that_stopped_selling_is_forecast_to_sell_little():
    sales = table(weeks(50), 4.5, np.ones(50)).assign(units=[7, 11, 2, 5, 20, 3] + [0] * 44)
    assert ahead(fitted(pn.read_sales(sales).assign(availability="on sale")), 4.5).units[0] < 0.15


@pytest.mark.parametrize("buyers", [0.4, 2])
def test_goods_by_weight_that_often_sell_nothing(buyers):
    sales = table(weeks(104), stepped_prices(30, 104), np.full((30, 104), buyers))
    kilos = np.random.default_rng(1).gamma(4 * sales.units + 1e-12, 0.1).round(3)
    demand = fitted(sales.assign(units=kilos))
    assert demand.outlook().base.mean() == pytest.approx(0.4 * buyers, rel=0.2)
    assert "converge" not in " ".join(demand.notes_)
    assert buyers > 1 or ahead(demand, 10.0).low[0] == 0


@pytest.mark.parametrize("stores", [1, 3])
def test_mistyped_units_in_a_promotion_do_not_set_its_lift(stores):
    on = np.random.default_rng(0).random((12, 104)) < 0.04
    on[0, 50] = True
    sales = pd.concat(
        table(weeks(104), 10 - 2.0 * on, 15 * 0.8 ** (-2.5 * on), seed=store, store=store)
        for store in range(stores)
    ).reset_index(drop=True)
    clean = fitted(sales).elasticities().discount_elasticity
    sales.loc[50, "units"] *= 100
    assert np.allclose(fitted(sales).elasticities().discount_elasticity, clean, atol=0.4)


def test_black_friday_is_not_credited_to_its_discount_though_other_sales_exist():
    discount, traffic = np.zeros(104), np.ones(104)
    discount[[20, 21, 62, 80, 81]], discount[[46, 99]], traffic[[46, 99]] = 0.25, 0.3, 2.5
    mean = 5 * traffic * (1 - discount) ** -2 * np.ones((24, 1))
    sales = table(weeks(104), 10 * (1 - discount), mean, regular_price=10)
    outlook = fitted(sales).outlook()
    lift = outlook.units(discount=0.3).sum() / outlook.base.sum()
    assert lift == pytest.approx(0.7**-2, rel=0.15)


def test_monthly_averages_that_hide_promotions_do_not_flatten_the_elasticity():
    random = np.random.default_rng(0)
    regular = random.choice([9.0, 10, 11], (30, 4)).repeat(36, axis=1)
    price = regular * np.where(
        random.random(regular.shape) < 0.05, random.uniform(0.7, 0.9, regular.shape), 1
    )
    units = random.poisson(40 * (price / 10) ** -2.5).reshape(30, 36, 4)
    average = (units * price.reshape(units.shape)).sum(2) / units.sum(2)
    sales = table(pd.date_range("2023-01-01", periods=36, freq="MS"), average.round(2), 1)
    found = fitted(sales.assign(units=units.sum(2).ravel())).elasticities()
    assert found.elasticity.mean() == pytest.approx(-2.5, abs=0.3)
