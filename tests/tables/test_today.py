"""How things stand at the end of the sales, which is where every decision starts."""

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn

START = pd.Timestamp("2025-01-06")
DAYS = 7 * 30


def day(number):
    return START + pd.Timedelta(days=number)


def till(days=DAYS):
    """Three orders a day for a mug at 10, and three for a jug at 20."""
    lines = pd.DataFrame({"date": pd.date_range(START, periods=days).repeat(6), "units": 1})
    return lines.assign(
        order=lines.index, product=["mug", "jug"] * (3 * days), price=[10.0, 20.0] * (3 * days)
    )


def mugs_since(lines, number):
    return (lines["product"] == "mug") & (lines.date >= day(number))


def last_mug(sales):
    return sales[sales["product"] == "mug"].iloc[-1]


def test_a_rise_in_the_last_days_is_todays_price():
    lines = till(DAYS + 3)
    lines.loc[mugs_since(lines, DAYS), "price"] = 12
    sales = pn.read_sales(lines)
    assert (last_mug(sales).price, last_mug(sales).price_now) == (10, 12)
    assert sales.units.sum() == 6 * DAYS


def test_a_product_that_sold_in_the_last_days_is_not_gone():
    lines = till(DAYS + 3)
    lines = lines[~mugs_since(lines, DAYS - 56) | mugs_since(lines, DAYS)]
    assert last_mug(pn.read_sales(lines)).availability == "out of stock"


def test_a_product_that_dropped_out_of_a_weekly_table_is_gone():
    weeks = till().groupby([pd.Grouper(key="date", freq="W"), "product", "price"]).units.sum()
    weeks = weeks.reset_index()
    assert last_mug(pn.read_sales(weeks[~mugs_since(weeks, 100)])).availability == "gone"


def test_a_sale_that_is_still_on_is_not_the_regular_price():
    lines = till()
    lines.loc[mugs_since(lines, DAYS - 35), ["price", "was"]] = [7, 10]
    mug = last_mug(pn.read_sales(lines, columns="compare_at: was"))
    assert (mug.regular_price, mug.discount) == pytest.approx((10, 0.3))


def test_the_next_cost_holds_and_not_one_that_is_months_away():
    costs = {"product": "MUG", "date": [None, day(DAYS), day(DAYS + 180)], "cost": [5, 6, 9]}
    mug = last_mug(pn.read_sales(till(), join=pd.DataFrame(costs)))
    assert (mug.cost, mug.cost_now) == (5, 6)


def test_sales_overrule_a_price_list_that_was_not_kept_up():
    lines = till()
    lines.loc[mugs_since(lines, 140), "price"] = 12
    prices = pd.DataFrame({"product": ["mug", "jug"], "date": START, "regular_price": [10, 20]})
    assert last_mug(pn.read_sales(lines, join=prices)).regular_price == 12


def test_an_edited_price_is_refused_and_not_ignored():
    lines = till()
    lines = lines[np.random.default_rng(0).random(len(lines)) < 0.1]
    sales = pn.read_sales(lines)
    with pytest.raises(pn.PricingError, match="drop price_from"):
        pn.DemandModel().fit(sales.assign(price=1.2 * sales.price))


@pytest.mark.parametrize(("weeks", "export"), [(20, False), (6, True)])
def test_a_cut_that_the_price_list_missed_counts_once(weeks, export):
    lines = till()
    lines.loc[mugs_since(lines, DAYS - 7 * weeks), "price"] = 8
    stale = pd.DataFrame({"product": ["mug", "jug"], "date": START, "regular_price": [10, 20]})
    today = pd.DataFrame({"product": ["mug"], "regular_price": 8})
    mug = last_mug(pn.read_sales(lines, join=[stale, today] if export else stale))
    assert (mug.regular_price, mug.get("standing_discount", 0), mug.discount) == (8, 0, 0)


def test_a_planned_dip_and_a_far_off_rise_are_not_todays_price():
    dates = [START, day(DAYS + 14), day(DAYS + 35), pd.Timestamp.now() + pd.Timedelta(days=200)]
    for rows in ([0, 1, 2], [0, 3]):
        plan = pd.DataFrame({"product": "mug", "date": dates, "price": [10, 7, 10, 15]}).iloc[rows]
        assert "price_now" not in pn.read_sales(till(), join=plan)


def test_one_odd_line_in_the_last_days_is_not_todays_price():
    lines = till(DAYS + 1)[:-5]
    lines.loc[lines.index[-1], "price"] = 30
    assert "price_now" not in pn.read_sales(lines)


def test_a_product_that_was_in_stock_two_weeks_ago_is_not_gone():
    weeks = till().groupby([pd.Grouper(key="date", freq="W"), "product", "price"]).units.sum()
    weeks = weeks.reset_index()
    weeks.loc[mugs_since(weeks, DAYS - 56), "units"] = 0
    sales = pn.read_sales(weeks.assign(in_stock=~mugs_since(weeks, DAYS - 14)))
    assert last_mug(sales).availability == "out of stock"
