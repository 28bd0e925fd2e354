"""The price of a week without a sale, and whether the product was there at all."""

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.simulation.orders import simulate_order_lines

WEEKS = pd.date_range("2024-01-01", periods=30, freq="7D")


def lines_of(sold, **columns):
    """One order for each (week, price), and one a week for another product."""
    ours = pd.DataFrame(sold, columns=["week", "price"]).assign(**{"product": "tea"} | columns)
    other = pd.DataFrame({"week": range(30), "price": 2.0, "product": "salt"})
    lines = pd.concat([ours, other], ignore_index=True)
    return lines.assign(date=WEEKS[lines.pop("week")], units=1, order=lines.index)


def tea(lines, **options):
    return pn.read_sales(lines, **options).query("product != 'salt'").reset_index(drop=True)


def test_between_two_prices_the_price_is_unknown():
    sales = tea(lines_of([(0, 5), (4, 5), (8, 5), (14, 6), (20, 6), (26, 6)]))
    assert set(sales.price_from[9:14]) == {"unknown"} and sales.price_from[14] == "own sales"
    assert set(sales.price_from[[2, 4, 16, 28]]) == {"nearby weeks"}


def test_other_sizes_show_a_promotion_and_a_rise():
    path = np.where(np.arange(30) < 20, 8, 10) * np.where(np.isin(range(30), [5, 12]), 0.75, 1)
    small = lines_of(list(enumerate(path)), parent="Tea", product="small").query(
        "product != 'salt'"
    )
    large = lines_of([(week, 1.5 * path[week]) for week in (0, 2, 5, 7, 9, 15)], parent="Tea")
    sales = tea(pd.concat([small, large.assign(order=large.order + 100)])).query("product == 'tea'")
    assert sales.price.tolist() == pytest.approx(1.5 * path)
    assert set(sales.price_from[1:]) == {"other variants"}


@pytest.mark.parametrize("local", [False, True])
def test_other_stores_show_the_price_only_if_they_share_their_promotions(local):
    sales = pn.read_sales(simulate_order_lines(10, stores=20, rate=0.2, local=local))
    shared = (sales.price_from == "other stores").mean()
    assert shared < 0.15 if local else shared > 0.85


def test_a_week_in_which_all_that_sold_was_reduced_was_a_sale_of_the_shop():
    lines = simulate_order_lines(60, weeks=30).drop(columns="price")
    on = lines.date.between("2024-03-04", "2024-03-10")
    lines["price"] = lines.pop("regular_price") * np.where(on, 0.7, 1)
    week = pn.read_sales(lines).query("'2024-03-03' < date < '2024-03-05' and units == 0")
    assert len(week) > 20 and np.allclose(week.discount, 0.3)


def test_a_dated_price_list_gives_the_promotions_that_sold_nothing():
    prices = pd.DataFrame({"sku": "TEA", "date": WEEKS[[0, 10, 12]], "price": [5, 4, 5]})
    sales = tea(lines_of([(0, 5), (25, 5)]), join=prices)
    assert sales.discount[9:13].tolist() == pytest.approx([0, 0.2, 0.2, 0])
    assert set(sales.price_from[1:]) == {"price list"}


def export_of(**columns):
    usual = {"Handle": ["tea", "salt"], "Title": ["Green tea", "Salt"], "Type": "Food"}
    usual |= {"Variant SKU": ["TEA", "salt"], "Variant Price": [5.0, 2.0], "Cost per item": 1.0}
    return pd.DataFrame(usual | {name.replace("_", " "): each for name, each in columns.items()})


def test_the_export_has_todays_price_and_the_weeks_since_the_last_sale_are_unknown():
    lines = lines_of([(week, 5) for week in range(0, 26, 5)])
    sales = pn.read_sales(lines, export=export_of(Variant_Price=[6.0, 2.0]))
    assert set(sales.query("product == 'tea'").price_from[-4:]) == {"unknown"}
    shelf = pn.DemandModel().fit(sales).outlook().shelf.set_index("name")
    assert shelf.current_price.to_dict() == {"Green tea": 6, "Salt": 2}


def test_several_sheets_each_fill_their_own_columns_beside_the_export(tmp_path):
    pd.DataFrame({"Artikel": ["Tea"], "Rival": 4.5}).to_csv(tmp_path / "a.csv", index=False)
    pd.DataFrame({"sku": ["SALT"], "cost": 0.5}).to_csv(tmp_path / "b.csv", index=False)
    sales = pn.read_sales(
        lines_of([(0, 5), (29, 5)]),
        join=f"{tmp_path / 'a.csv'}; {tmp_path / 'b.csv'}",
        join_columns="competitor_price: Rival",
        export=export_of(),
    )
    found = sales.groupby("product")[["cost", "competitor_price"]].last().fillna(0)
    assert found.to_numpy().tolist() == [[0.5, 0], [1, 4.5]]


def table(units, **columns):
    rows = pd.MultiIndex.from_product([range(len(units)), WEEKS], names=["product", "date"])
    return rows.to_frame(index=False).assign(**{"units": np.ravel(units), "price": 4.0} | columns)


def steady(count=6):
    return np.random.default_rng(0).poisson(5, (count, 30))


def test_a_product_that_stopped_is_gone():
    units = steady()
    units[0, 20:] = 0
    demand = pn.DemandModel().fit(table(units, cost=2.0))
    plan = pd.DataFrame({"date": "2024-07-29", "product": [0, 1], "price": 4.0})
    assert demand.forecast(plan).units.round().tolist()[0] == 0
    assert sorted(pn.reprice(demand).table["product"]) == [1, 2, 3, 4, 5]
    assert "gone" in " ".join(demand.notes_)


def test_a_product_that_sold_once_or_twice_is_only_slow():
    assert set(tea(lines_of([(0, 5), (3, 5)])).availability) == {"on sale"}


def test_the_export_says_what_is_still_for_sale():
    lines = lines_of([(week, 5) for week in range(15)])
    assert tea(lines).availability.iloc[-1] == "gone"
    export = export_of(Variant_Inventory_Qty=9, Status=["active", "archived"])
    last = pn.read_sales(lines, export=export).groupby("product").availability.last()
    assert last.to_dict() == {"salt": "gone", "tea": "on sale"}


def test_a_shop_that_was_shut_has_not_lost_its_customers():
    units = steady()
    units[:, 27:29] = 0
    assert pn.DemandModel().fit(table(units)).outlook().base.sum() == pytest.approx(30, rel=0.1)


def test_a_quiet_week_of_a_tiny_shop_is_a_zero():
    lines = lines_of([(0, 5), (3, 5), (4, 5), (8, 5)]).query("product == 'tea'")
    assert pn.read_sales(lines).units.tolist() == [1, 0, 0, 1, 1, 0, 0, 0, 1]


def test_a_cost_that_dips_with_promotions_is_funding():
    on = np.arange(30) % 7 == 1
    sales = pn.read_sales(table(steady(1), price=4 - on, cost=2.8 - on))
    assert set(sales.cost) == {2.8} and sales.funding.tolist() == pytest.approx(on * 1.0)


def test_a_price_that_held_for_three_months_is_the_price():
    random, months = np.random.default_rng(0), pd.date_range("2024-01-01", periods=24, freq="MS")
    paid = np.where(random.random((8, 24)) < 0.4, random.uniform(14.5, 15.4, (8, 24)), 15.49)
    paid[0, -3:] = 12.99
    sales = pd.DataFrame({"date": np.tile(months, 8), "product": np.arange(8).repeat(24)})
    demand = pn.DemandModel().fit(sales.assign(units=50, price=paid.ravel().round(2)))
    assert "different prices" in demand.notes_[0]
    assert demand.outlook().shelf.current_price[0] == 12.99


@pytest.mark.parametrize("way", ["merge", "parquet", "csv"])
def test_the_table_alone_gives_the_model(tmp_path, way):
    lines = simulate_order_lines(30, weeks=40, rate=2).drop(columns="regular_price")
    lines["rain"] = lines.date.dt.isocalendar().week % 3
    bulk = lines.sample(frac=0.15, random_state=0).eval("units = 24\nprice = 0.85 * price")
    sales = pn.read_sales(pd.concat([lines, bulk.assign(order=-bulk.order)]), drivers="rain")
    if way == "merge":
        moved = sales.merge(sales[["product"]].drop_duplicates())
    elif way == "parquet":
        sales.pipe(pd.DataFrame).to_parquet(tmp_path / "sales.parquet")
        moved = pd.read_parquet(tmp_path / "sales.parquet")
    else:
        sales.to_csv(tmp_path / "sales.csv", index=False)
        moved = pn.read_sales(tmp_path / "sales.csv")
    moved.attrs = {}
    ours, theirs = (pn.DemandModel().fit(each) for each in (sales, moved))
    assert theirs.learned_.history.drivers == ["rain"]
    pd.testing.assert_frame_equal(ours.elasticities(), theirs.elasticities())


@pytest.mark.parametrize(
    "shop",
    [
        {},
        {"products": 60, "stores": 20, "rate": 0.1},
        {"card": 0.12},
        {"basket": 2, "rate": 0.8},
        {"scatter": 0.3},
    ],
    ids=["slow", "chain", "card price", "baskets that grow", "lumpy"],
)
@pytest.mark.parametrize("truth", [-1.4, -2.8])
def test_selling_or_not_selling_does_not_bias_the_elasticities(shop, truth):
    lines = simulate_order_lines(**{"products": 600, "elasticity": truth} | shop, seed=7)
    found = pn.DemandModel().fit(lines if "card" in shop else lines.drop(columns="regular_price"))
    medians = found.elasticities()[["elasticity", "discount_elasticity"]].median()
    assert medians.tolist() == pytest.approx([truth] * 2, abs=0.45)


@pytest.mark.parametrize(("promotes", "regular"), [(True, 10), (False, 8)])
def test_three_low_prices_in_a_row_are_a_cut_only_where_promotions_are_rare(promotes, regular):
    weeks = pd.date_range("2025-01-06", periods=20, freq="35D")
    lines = pd.DataFrame({"date": weeks.repeat(30), "product": list(range(30)) * 20, "units": 1})
    lines["date"] += pd.to_timedelta(lines["product"] % 5 * 7, "D")
    sale = lines.index // 30
    is_low = np.where(lines["product"] == 0, sale.isin([8, 9, 10]), promotes & (sale % 4 == 2))
    sales = pn.read_sales(lines.assign(order=lines.index, price=np.where(is_low, 8.0, 10.0)))
    assert sales.query("product == '0' and date == @weeks[9]").regular_price.item() == regular
