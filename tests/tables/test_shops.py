import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.tables.catalogue import all_variants, shop_of
from pricing_nb.tables.reading import name_rows
from pricing_nb.tables.sales import charges_of, stock_warnings


def test_newer_shopify_headers(read):
    export = read(
        "Title,URL handle,Vendor,SKU,Option1 value,Price,Compare-at price,Price / Canada\n"
        "Mug,mug,Kiln,'007,S,8.00,9.00,11.00\n,mug,,,L,9.00,,\n,mug,,,,,,\nJug,jug,,,S,20.00,,\n"
    )
    catalogue = pn.read_catalogue(export)
    assert catalogue.Vendor.fillna("").tolist() == ["Kiln", "Kiln", ""]
    assert catalogue.SKU.dropna().tolist() == ["007"] and name_rows(catalogue, [3]) == "row 5"
    assert shop_of(catalogue).giveaways == ["Compare-at price", "Price / Canada"]
    assert shop_of(read("name,price\nMug,4\n")) is None


def test_woocommerce_variations_find_their_product(read):
    export = read(
        "ID,Type,SKU,Name,Regular price,Categories,Parent\n1,variable,tee,Tee,,Tops,\n"
        '2,variation,,Tee S,9,,tee\n3,"variation, virtual",,Tee L,10,,id:1\n4,simple,,Cap,5,,\n'
        "5,variation,,Tee XL,,,tee\n"
    )
    catalogue = pn.read_catalogue(export)
    assert catalogue[shop_of(export).group].tolist() == ["tee", "tee", "id:4"]
    assert catalogue.Categories.fillna("").tolist() == ["Tops", "Tops", ""]
    assert all_variants(export).drop(catalogue.index).Name.tolist() == ["Tee XL"]


def order_lines(weeks=12, **columns):
    """Three orders a day for two mugs at 5.00."""
    days = pd.date_range("2024-01-01", periods=7 * weeks).repeat(3)
    usual = {"order": range(len(days)), "date": days, "sku": "mug", "qty": 2, "price": 5.0}
    return pd.DataFrame(usual | columns)


def reconciled(source, **options):
    sales = pn.read_sales(source, **options)
    ledger = pn.reconciliation_of(sales).table.set_index("part")
    np.testing.assert_allclose(ledger.iloc[0], ledger.iloc[1:].sum())
    np.testing.assert_allclose(ledger.iloc[-1, 1:], [sales.units.sum(), sales.units @ sales.price])
    return sales


def test_bulk_and_trade_prices_are_no_price_change():
    lines = order_lines(customer="walk-in")
    lines.loc[[30, 100], ["qty", "price"]] = [200, 3.5]
    lines.loc[1::16, ["customer", "price"]] = ["trade", 4.25]
    assert set(reconciled(lines).price) == {5}


@pytest.mark.parametrize(("first", "last"), [(42, 62), (48, 53), (49, 70)])
def test_a_promotion_is_a_price_change(first, last):
    lines = order_lines()
    lines.loc[first:last, ["qty", "price"]] = [7, 4.0]
    week = lines[42:63]
    assert reconciled(lines).price[2] == pytest.approx(week.qty @ week.price / week.qty.sum())


def test_zeros_follow_a_fatal_rise_until_delisting():
    jugs = order_lines(6, sku="jug")
    jugs.loc[jugs.index[-3:], "price"] = 9.0
    lines = pd.concat([order_lines(), jugs]).drop(columns="order")
    sales = reconciled(lines)
    assert sales[sales.units == 0].price.tolist() == [9] * 6
    assert stock_warnings(sales).table.cause.tolist() == ["delisted?"]
    facts = pd.DataFrame({"sku": ["jug", "pan"], "cost": [3, 4], "delisted": ["2024-02-26", None]})
    sales = reconciled(lines, join=facts)
    assert (sales.units == 0).sum() == 2 and sales.cost.dropna().tolist() == [3] * 8
    assert "Not in the table: mug" in repr(pn.reconciliation_of(sales))
    assert "Only in the table: pan" in repr(pn.reconciliation_of(sales))


def test_a_rise_at_which_nothing_sold_comes_from_a_price_list():
    lines = pd.concat([order_lines(4), order_lines(2, sku="jug")]).drop(columns="order")
    prices = pd.DataFrame(
        {"sku": "jug", "date": ["2024-01-01", "2024-01-15"], "list price": [5, 9]}
    )
    assert reconciled(lines, join=prices).price.tolist() == [5, 5, 9, 9, 5, 5, 5, 5]


def test_closed_weeks_and_gaps_are_unobserved():
    south = order_lines(4, store="south").drop(range(21, 42))
    sales = reconciled(pd.concat([order_lines(4, store="north"), south]).drop(columns="order"))
    assert sales.groupby("store").size().tolist() == [4, 3]
    assert len(reconciled(sales)) == 7


def test_a_daily_table_with_a_mapping_and_a_driver():
    days = pd.date_range("2024-01-03", "2024-01-23")
    daily = pd.DataFrame(
        {"day": days, "item": "mug", "Sold": days.day % 7, "price": 2, "temp": 5, "x": 1}
    )
    with pytest.raises(pn.PricingError, match="'units: …'"):
        pn.read_sales(daily)
    sales = reconciled(daily, columns="units: sold", drivers="Temp")
    assert sales.units.tolist() == [21, 21] and set(sales.drivers) == {"temp"} and "x" not in sales


def test_shopify_orders(saved):
    sales = reconciled(
        saved(
            "Name,Email,Created at,Cancelled at,Lineitem quantity,Lineitem name,Lineitem price,"
            "Lineitem sku,Billing Name\n"
            "#1,buyer@example.com,2024-01-01 23:50:26 -0500,,2,Mug,5.00,007,Private\n"
            "#1,,,,1,Jug,9.00,,\n"
            "#2,buyer@example.com,2024-01-01 23:55:00 -0500,2024-01-02 08:00:00 -0500,"
            "1,Mug,5.00,007,Private\n"
            "#2,,,,4,Jug,9.00,,\n"
        )
    )
    assert dict(zip(sales["product"], sales.units, strict=True)) == {"007": 2, "Jug": 1}
    assert "buyer@" not in str(sales.attrs) and "Private" not in str(sales.attrs)


def test_amazon_prices_are_line_totals(saved):
    rows = [
        "amazon-order-id|purchase-date|sku|item-status|quantity|currency|item-price",
        "1-1|2024-01-01T10:00:00+00:00|mug|Shipped|3|GBP|15.00",
        "1-2|2024-01-01T11:00:00+00:00|mug|Cancelled|0||",
    ]
    text = "\n".join(rows).replace("|", "\t")
    assert reconciled(saved(text))[["units", "price"]].to_numpy().tolist() == [[3, 5]]


def test_real_invoice_lines(data_dir):
    sales = reconciled(data_dir / "sales/invoice_lines.parquet")
    assert list(sales)[:5] == ["date", "product", "units", "price", "name"]
    assert (sales.price > 0).all() and "customer" not in sales
    assert sales.units.max() < 20_000  # the two mistyped orders were cancelled
    assert {"POST", "DOT", "M", "BANK CHARGES"} <= set(charges_of(sales))


def test_a_price_list_for_nameless_buyers_is_no_price_change():
    lines = order_lines(14, customer="account")
    lines.loc[::3, ["customer", "price"]] = [None, 9.0]
    # In the last week only nameless buyers come, and pay a price that was never seen before.
    lines.loc[lines.index[-21:], ["customer", "price"]] = [None, 9.5]
    assert set(reconciled(lines).price) == {5}


def test_a_trade_discount_is_no_price_change_for_a_slow_seller():
    mugs = order_lines(customer=["ann", "bob", "trade"] * 84)
    vases = mugs.iloc[[0, 22, 44, 63, 85, 106]].assign(sku="vase", price=20.0)
    vases.loc[106, "price"] = 30.0  # a real rise
    lines = pd.concat([mugs, vases], ignore_index=True)
    lines.loc[lines.customer == "trade", "price"] *= 0.8
    sold = reconciled(lines).query("units > 0").groupby("product").price.agg(list)
    assert sold["mug"] == [5] * 12
    assert sold["vase"] == [20] * 5 + [30]


def test_a_case_sold_under_the_code_of_a_piece_is_no_price_change():
    cases = order_lines(sku="jug").iloc[::21].copy()
    cases.loc[105, "price"] = 300.0
    assert set(reconciled(pd.concat([order_lines(), cases])).price) == {5}


def test_line_totals_under_the_name_of_a_price():
    lines = order_lines(qty=[1, 2, 4] * 84, price=[5.0, 10.0, 20.0] * 84)
    with pytest.raises(pn.PricingError, match="'revenue: price'"):
        pn.read_sales(lines)
    assert set(reconciled(lines, columns="revenue: price").price) == {5}


def test_charges_are_flagged():
    names = ["Postage stamp album", "Next day delivery", "Manual"]
    sales = reconciled(order_lines(sku=["1", "2", "3"] * 84, description=names * 84))
    assert charges_of(sales) == ["2", "3"]
    assert "2 (Next day delivery)" in repr(pn.reconciliation_of(sales))


def test_spellings_of_a_store_are_one_and_those_of_a_code_are_listed():
    lines = order_lines(store="North")
    lines.loc[[4, 9], "store"] = ["NORTH", "North."]
    lines.loc[5, "sku"] = "MUG"
    sales = reconciled(lines)
    assert set(sales.store) == {"North"} and set(sales["product"]) == {"mug", "MUG"}
    assert "mug and MUG" in repr(pn.reconciliation_of(sales))


def test_an_empty_product_column_is_named():
    with pytest.raises(pn.PricingError, match="Fill in 'sku'"):
        pn.read_sales(order_lines(sku=None))


def weekly(**columns):
    weeks = pd.date_range("2024-01-01", periods=4, freq="7D")
    return pd.DataFrame({"week": weeks, "sku": "mug", "units": 5, "price": "$2"} | columns)


def test_costs_in_another_currency_are_refused():
    with pytest.raises(pn.PricingError, match=r"'cost' .* is in €"):
        pn.read_sales(weekly(cost="€1"))
    with pytest.raises(pn.PricingError, match=r"'cost' .* is in €"):
        pn.read_sales(weekly(), join=pd.DataFrame({"sku": ["mug"], "cost": ["€1"]}))
    assert set(reconciled(weekly(cost="USD 1")).cost) == {1}


def test_a_blank_in_a_dated_table_keeps_the_earlier_value():
    facts = weekly(cost=[1, None, 1.5, None])[["week", "sku", "cost"]]
    assert reconciled(weekly(), join=facts).cost.tolist() == [1, 1, 1.5, 1.5]


def test_overlapping_weekly_exports_count_once():
    assert reconciled(pd.concat([weekly(), weekly().tail(2)])).units.tolist() == [5] * 4
    channels = reconciled(pd.concat([weekly(channel="web"), weekly(channel="till")]))
    assert set(channels.units) == {10} and "added up" in repr(pn.reconciliation_of(channels))


def test_a_price_that_was_not_paid_is_pointed_out():
    sales = reconciled(weekly(revenue=[10, 8, 10, 10], discount=[0, 0.2, 0, 0]))
    shown = repr(pn.reconciliation_of(sales))
    assert "'revenue: revenue'" in shown and "nothing was deducted for: discount" in shown


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ({"sku": ["MUG-1"], "cost": 1}, "It has MUG-1, and the sales have mug"),
        ({"sku": [None], "cost": 1}, "It has none"),
    ],
)
def test_a_second_table_that_would_add_nothing_is_refused(facts, cause):
    with pytest.raises(pn.PricingError, match=cause):
        pn.read_sales(weekly(), join=pd.DataFrame(facts))


def test_a_second_table_of_other_stores_is_refused():
    facts = pd.DataFrame({"sku": ["mug"], "store": "1", "cost": 1})
    with pytest.raises(pn.PricingError, match="It has mug at 1, and the sales have mug at North"):
        pn.read_sales(weekly(store="North"), join=facts)


def test_rows_dated_after_the_sales_apply_to_the_decision():
    facts = pd.DataFrame({"sku": "mug", "date": ["2024-01-01", "2025-01-01"], "cost": [1, 2]})
    sales = reconciled(weekly(), join=facts)
    assert set(sales.cost) == {1} and "to hold now: 1 row" in repr(pn.reconciliation_of(sales))
    assert pn.DemandModel().fit(sales).outlook().shelf.cost.item() == 2
    assert reconciled(weekly(), join=facts[1:]).cost_now.dropna().tolist() == [2]
    assert set(reconciled(weekly(), join=facts[1:], join_columns="date: none").cost) == {2}


def numbered(header, cells):
    return pd.DataFrame({header: cells, "sku": "mug", "units": 5, "price": 2.0})


@pytest.mark.parametrize("spelling", ["2024{:02}", "2024-{:02}", "2024-W{}", "KW {}/2024"])
def test_week_numbers_under_a_header_that_says_so(saved, spelling):
    table = numbered("Week", [spelling.format(week) for week in range(1, 17)])
    mondays = pd.date_range("2024-01-01", periods=16, freq="7D").tolist()
    assert reconciled(saved(table.to_csv(index=False))).date.tolist() == mondays


def test_weeks_and_months_stored_as_numbers():
    assert reconciled(numbered("week", [202401, 202402])).date[1] == pd.Timestamp("2024-01-08")
    assert reconciled(numbered("month", [202401, 202402])).date[1] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize("spelling", ["2024{:02}", "2024-{:02}"])
@pytest.mark.parametrize("weeks", [16, 52])
def test_periods_that_may_be_weeks_are_refused_with_a_remedy_that_works(spelling, weeks):
    table = numbered("Period", [spelling.format(week + 1) for week in range(weeks)])
    with pytest.raises(pn.PricingError, match="'Period: year and week'"):
        pn.read_sales(table)
    sales = reconciled(table, formats="Period: year and week")
    assert sales.date.tolist() == pd.date_range("2024-01-01", periods=weeks, freq="7D").tolist()


def test_a_week_needs_its_year_and_a_place_in_it(read):
    with pytest.raises(pn.PricingError, match="Without its year"):
        pn.read_sales(numbered("week", [1, 2, 3]))
    weeks = read("week,units\n2020-W53,1\n2024-W52,1\n2024-W53,1\n2025-W01,1\n").week
    assert weeks.isna().tolist() == [False, False, True, False]
