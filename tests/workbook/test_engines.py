"""Grouped and batched runs on the local engine. test_spark.py holds Spark to the same results."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.workbook.cli import main
from pricing_nb.workbook.distributed.groups import Chain
from pricing_nb.workbook.distributed.report import run_report


@pytest.fixture(scope="module")
def shop():
    return pn.simulate_shop(products=12, weeks=52, stores=2, categories=3, never_repriced=0)


@pytest.fixture
def sales(shop):
    return shop.sales.copy()


@pytest.fixture
def run(tmp_path, short_search):
    def run(report, sales, **settings):
        sales.to_parquet(tmp_path / "sales.parquet")
        return pn.run_groups(report, tmp_path / "sales.parquet", tmp_path / "out", **settings)

    return run


@pytest.fixture
def read(tmp_path):
    return lambda name: pd.read_parquet(tmp_path / "out" / name)


def one_of_each_category(sales):
    return sales.groupby("category")["product"].first().tolist()


def test_groups_come_close_to_one_model_of_the_shop(run, read, sales, tmp_path):
    result = run("demand", sales)
    whole = pn.DemandModel().fit(sales).elasticities().set_index("product")
    found = read("elasticities").set_index("product").loc[whole.index]
    assert (found.elasticity - whole.elasticity).abs().mean() < 0.15
    assert len(read("forecast")) == 12 * 2 * 4

    first = result.table.iloc[0]
    saved = pn.load(tmp_path / "out" / "models" / f"{first.file}.pnb").elasticities()
    assert saved.elasticity.tolist() == found.elasticity[saved["product"]].tolist()


def test_the_order_of_rows_changes_nothing(run, read, sales):
    run("reprice", sales)
    prices = read("prices")
    run("reprice", sales.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(read("prices"), prices, check_exact=True)


def test_rules_reach_their_groups(run, read, sales):
    run("reprice", sales, max_change="10%")
    moving = read("prices").query("price != current_price")
    product, category = moving["product"].iloc[0], moving.category.iloc[-1]
    assert moving.category.iloc[0] != category
    run("reprice", sales, max_change="10%", locked=product, category_rules=f"{category}: locked")
    moved = read("prices").query("price != current_price")
    assert len(moved) and product not in set(moved["product"])
    assert category not in set(moved.category)


def test_a_product_that_changed_category_gets_one_price(run, read, sales):
    product, old = sales["product"].iloc[0], sales.category.iloc[-1]
    sales.loc[(sales["product"] == product) & (sales.date < sales.date.max()), "category"] = old
    run("reprice", sales)
    prices = read("prices")
    assert len(prices) == 24 and old not in set(prices.group[prices["product"] == product])


def test_another_spelling_is_the_same_group(run, read, sales):
    product, category = sales[["product", "category"]].iloc[0]
    sales.loc[sales["product"] == product, "category"] = category.upper()
    assert len(run("reprice", sales).table) == 3
    assert set(read("prices").query("product == @product").group) == {category}


@pytest.mark.parametrize("blank", [None, ""])
def test_products_without_a_code_stay_in_their_categories(run, read, sales, blank):
    sales["description"] = sales["product"]
    sales.loc[sales["product"].isin(one_of_each_category(sales)), "product"] = blank
    run("reprice", sales)
    found = read("prices").groupby("product").group.first()
    assert found.to_dict() == sales.groupby("description").category.first().to_dict()


@pytest.fixture
def orders():
    """Busy tea, and pots that sell every third Saturday until May. The export ends midweek."""
    random, days = np.random.default_rng(0), pd.date_range("2026-01-05", "2026-07-01")
    tea = pd.DataFrame({"date": days.repeat(8), "product": 2**60 + 1, "category": "Tea"})
    pots = pd.DataFrame({"date": days[5:-40:21].repeat(2), "category": "Pots"})
    lines = pd.concat([tea, pots.assign(product=2**60 + 2)], ignore_index=True)
    return lines.assign(
        store=1 + lines.index % 2,
        units=random.integers(1, 4, len(lines)),
        price=4.5,
        rain=lines.date.dt.day % 2 == 0,
    )


def test_a_slow_category_of_orders_has_the_weeks_of_the_shop(run, read, orders, tmp_path):
    result = run("demand", orders, drivers="rain")
    assert not result.failed and read("forecast").groupby("group").date.min().nunique() == 1
    names = ["date", "product", "store", "units"]
    found = pn.load(tmp_path / "out" / "models" / "part-00000.pnb").history_[names]
    whole = pn.read_sales(orders).query("category == 'Pots'")[names]
    assert (whole.units == 0).mean() > 0.5
    assert found.to_numpy().tolist() == whole.to_numpy().tolist()


def test_a_group_with_only_returns_says_so(run, orders):
    orders.loc[orders.category == "Pots", "units"] = -1
    assert "returns and corrections: 14" in run("demand", orders).failed["Pots"]


def test_a_small_group_knows_that_the_shop_has_bulk_prices(run, orders, tmp_path):
    is_large = (orders.category == "Tea") & (orders.index % 5 == 0)
    orders.loc[is_large, ["units", "price"]] = 40, 3.5
    run("demand", orders)
    notes = pn.load(tmp_path / "out" / "models" / "part-00000.pnb").notes_
    assert any("Buyers paid different prices" in note for note in notes)


def test_a_mistyped_year_stays_in_its_group(run, read, orders):
    orders.loc[len(orders) - 1, "date"] = pd.Timestamp("2062-05-01")
    toys = orders[orders.category == "Tea"].assign(category="Toys", product=7)
    run("demand", pd.concat([orders, toys], ignore_index=True))
    assert str(read("forecast").query("group == 'Tea'").date.min()) == "2026-06-29"


def test_the_total_says_what_it_leaves_out(run, sales):
    first = sales.category == sales.category.iloc[0]
    sales["cost"] = sales.cost.mask(first)
    sales["date"] += pd.to_timedelta(7 * first, "D")
    notes = " ".join(run("reprice", sales.assign(currency="EUR")).notes)
    assert f"lack of costs: {sales.category.iloc[0]}." in notes and "EUR" in notes
    assert f"for later dates: {sales.category.iloc[0]}." in notes


def test_gains_in_different_currencies_are_not_added_up(run, sales):
    sales["currency"] = np.where(sales.store == sales.store.iloc[0], "EUR", "HUF")
    notes = " ".join(run("reprice", sales, per="store").notes)
    assert "no total" in notes and "estimated gain" not in notes


def test_a_join_cannot_move_products_between_groups(run, sales, tmp_path):
    facts = sales.groupby("product")[["category", "cost"]].last()
    home, facts.loc[facts.index[0], "category"] = facts.category.iloc[0], facts.category.iloc[-1]
    facts.to_csv(tmp_path / "costs.csv")
    failed = run("reprice", sales.drop(columns="cost"), join=tmp_path / "costs.csv").failed
    assert list(failed) == [home] and "category: none" in failed[home]


def test_regions_stand_in_for_stores(run, read, sales):
    run("reprice", sales.rename(columns={"store": "Sales.Region"}), per="sales.region")
    prices = read("prices")
    assert len(prices) == 24 and (prices.group == prices.store).all()


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        (lambda rows: rows.assign(units=0), "No (row has a sale|sales)"),
        (lambda rows: rows[rows.date < rows.date.max()], "Its sales end"),
    ],
)
def test_a_bad_group_is_reported_and_the_others_are_solved(run, read, sales, fault, why):
    is_bad = sales.category == sales.category.iloc[0]
    result = run("discounts", pd.concat([fault(sales[is_bad]), sales[~is_bad]]), weeks=3)
    assert list(result.failed) == [sales.category.iloc[0]]
    assert read("groups.parquet").problem.str.match(why).sum() == 1
    assert set(read("plan").group) == set(sales.category[~is_bad])


def test_a_fault_of_ours_in_one_group_does_not_end_the_run(run, sales, monkeypatch):
    fit, doomed = pn.DemandModel.fit, sales.category.iloc[0]
    monkeypatch.setattr(
        pn.DemandModel,
        "fit",
        lambda model, rows, prior: (
            1 / 0 if doomed in set(rows.category) else fit(model, rows, prior)
        ),
    )
    assert "ZeroDivisionError" in run("demand", sales).failed[doomed]


def test_a_failed_run_leaves_the_last_results(run, read, sales):
    run("reprice", sales)
    with pytest.raises(pn.PricingError, match="No group could be used"):
        run("reprice", sales.assign(units=0))
    assert len(read("prices")) == 24


@pytest.mark.parametrize(
    ("report", "settings", "why"),
    [
        ("discounts", {"budget": 500}, "whole shop: budget"),
        ("discounts", {"max_per_week": 2, "max_featured": 1}, "max_per_week, max_featured"),
        ("discounts", {"goal": "revenue"}, "the goal revenue must keep"),
        ("discounts", {"per": "store", "max_per_category": 1}, "max_per_category"),
        ("discounts", {"per": "store", "promotion_cost": 5}, "promotion_cost"),
        ("reprice", {"max_changes": 3}, "max_changes"),
        ("reprice", {"goal": "units"}, "the goal units must keep"),
        ("reprice", {"goal": "revenue", "min_profit": 900}, "min_profit"),
        ("reprice", {"per": "store", "same_in_stores": "yes"}, "all stores together"),
        ("reprice", {"header": "2"}, "cannot honour header"),
        ("reprice", {"trial": True}, "cannot honour trial"),
        ("reprice", {"locked": "No such mug"}, "no product 'No such mug'"),
        ("reprice", {"per": "product"}, "per must be"),
        ("reprice", {"master": "local[2]"}, "engine = spark"),
        ("reprice", {"engine": "sprak"}, "nearest is 'spark'"),
        ("reprice", {"max_chnage": 0.1}, "nearest is 'max_change'"),
        ("trial", {}, "no report that runs in groups"),
    ],
)
def test_what_groups_cannot_do_is_refused(run, sales, report, settings, why):
    with pytest.raises(pn.PricingError, match=why):
        run(report, sales, **settings)


@pytest.mark.parametrize(("report", "rule"), [("reprice", "same_price"), ("discounts", "rivals")])
def test_a_tie_between_groups_is_refused(run, sales, report, rule):
    with pytest.raises(pn.PricingError, match=f"{rule} ties"):
        run(report, sales, **{rule: ", ".join(one_of_each_category(sales))})


def test_a_limit_can_be_given_to_each_group_by_name(run, read, sales):
    result = run("discounts", sales, weeks=4, max_in_all=1, limits_per_group=True)
    assert read("plan").groupby("group").size().tolist() == [1, 1, 1]
    assert "Each category was given the whole" in str(result)


def test_each_group_gets_its_rows_of_a_sheet(run, read, sales, tmp_path):
    products = one_of_each_category(sales)[:2]
    fixed = pd.DataFrame({"SKU": products, "week": 2, "offer": "15% off"})
    fixed.to_csv(tmp_path / "fixed.csv", index=False)
    assert not run("discounts", sales, weeks=3, fixed=tmp_path / "fixed.csv").failed
    plan = read("plan")
    assert sorted(plan["product"][np.isclose(plan.discount, 0.15, atol=0.01)]) == sorted(products)


def test_sources_that_groups_could_misread_are_refused(run, sales, tmp_path):
    with pytest.raises(pn.PricingError, match="must hold dates"):
        run("demand", sales.assign(date=sales.date.dt.strftime("%d/%m/%Y")))
    orders = sales.assign(order=sales.index // 2, status=np.resize(["cancelled", None], len(sales)))
    with pytest.raises(pn.PricingError, match="'status' stands on only some lines"):
        run("demand", orders)
    sales.to_csv(tmp_path / "sales.csv")
    with pytest.raises(pn.PricingError, match="must be Parquet"):
        pn.run_groups("demand", tmp_path / "sales.csv", tmp_path / "out")


def test_the_command_writes_a_report_and_says_that_a_group_failed(sales, tmp_path, capsys):
    sales["category"] = sales.category.replace(sales.category.iloc[0], "<b>Tea</b>")
    sales.loc[sales.category == "<b>Tea</b>", "units"] = 0
    sales.to_parquet(tmp_path / "sales", partition_cols=["store"])
    out = tmp_path / "out"
    assert main(["reprice", str(tmp_path / "sales"), "--engine", "local", "--out", str(out)]) == 3

    assert "2 of 3 groups" in capsys.readouterr().out
    page = (out / "report.html").read_text("utf-8")
    assert "&lt;b&gt;Tea" in page and "<b>Tea" not in page
    steps = re.sub("</?span>", "", re.search("(?s)<aside>.*</aside>", page)[0])
    assert 'href="prices"' in steps and re.search("<pre>pricing-nb reprice .*--engine local", steps)
    assert list(json.loads((out / "run.json").read_bytes())["scores"]["failed groups"]) == [
        "<b>Tea</b>"
    ]
    assert len(pd.read_parquet(out / "prices")) == 16


def test_a_group_setting_without_an_engine_is_refused(capsys):
    assert main(["reprice", "simulated:sales", "--per", "store"]) == 2
    assert "goes with an engine" in capsys.readouterr().err


def test_groups_are_refused_where_there_is_one_model():
    with pytest.raises(pn.PricingError, match="Leave out per"):
        run_report("price", {}, Chain(per="store"))


def test_the_price_report_quotes_in_batches(tmp_path):
    items = pn.simulate_catalogue(150).items
    items[:100].to_csv(tmp_path / "known.csv", index=False)
    items[100:].to_parquet(new := tmp_path / "new.parquet", index=False)
    words = [
        "price",
        tmp_path / "known.csv",
        "--new",
        new,
        "--target",
        "price",
        "--engine",
        "local",
    ]
    assert main([*map(str, words), "--out", str(tmp_path / "out")]) == 0

    assert re.search(
        '(?s)<aside>.*href="quotes".*</aside>', (tmp_path / "out/report.html").read_text("utf-8")
    )
    quotes = pd.read_parquet(tmp_path / "out" / "quotes")
    expected = pn.load(model := tmp_path / "out" / "model.pnb").appraise(items[100:]).table
    assert quotes.reason.tolist() == expected.reason.tolist()
    assert np.allclose(quotes.price, expected.price, atol=0.0051)
    assert quotes["price (yours)"].tolist() == items.price[100:].tolist()

    again = ["quote", model, new, "--engine", "local", "--out", tmp_path / "again"]
    assert main(list(map(str, again))) == 0
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "again" / "quotes"), quotes)

    assert main([*map(str, again), "--reasons", "0"]) == 0
    bare = pd.read_parquet(tmp_path / "again" / "quotes")
    pd.testing.assert_frame_equal(bare, quotes.drop(columns="reason"))
