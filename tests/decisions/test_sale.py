"""A clearance or a promotion, from the shop's exports into the shop and out again."""

import copy

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.decisions.uploads.sale import Sale, running_sales
from pricing_nb.decisions.uploads.was_price import was_prices
from pricing_nb.simulation.exports import simulate_export
from pricing_nb.tables.log import append_decisions
from pricing_nb.tables.uploads import read_export

RULES = pn.Rules(vat=0.2)
PRICE, WAS = "Variant Price", "Variant Compare At Price"
MONDAY, WEEK = pd.Timestamp("2036-01-07"), pd.Timedelta(weeks=1)


def learn(shop, log=None):
    sales = pn.read_sales(shop.orders(), export=shop.products(), log=log)
    return sales, pn.DemandModel().fit(sales)


@pytest.fixture(scope="module")
def start():
    shop = pn.SimulatedShopify(products=24, weeks=60, rate=2, seed=1)
    shop.shelf["is_last_stock"], shop.sale[60:] = shop.shelf.type == "Throws", 0
    return shop, *learn(shop)


def test_a_clearance_goes_in_deepens_and_ends(start, tmp_path):
    shop, log = copy.deepcopy(start[0]), tmp_path / "decisions.db"
    shop.shelf.loc[shop.shelf.is_last_stock, "stock"] = 90
    full, ours, (sales, demand) = shop.shelf.price.copy(), shop.shelf.is_last_stock, start[1:]
    charged = [full]
    for weeks, depths in [(12, [0.2]), (1, [0.2, 0.5])]:
        export = shop.products()
        plan = pn.plan_clearance(
            demand, None, weeks, depths, products="Throws", rules=RULES, export=export, log=log
        )
        assert plan.items.full_price.tolist() == full[ours].tolist()
        assert (
            plan.table.groupby(["date", plan.table["product"].str[:4]]).discount.nunique().max()
            == 1
        )
        upload = pn.prepare_upload(plan, export, vat="included", log=log)
        assert upload.table.sent.all() and upload.log(log, sales) == upload.log(log, sales)
        shop.load(upload.imports["upload"])
        moved = shop.shelf.price < charged[-1]
        assert moved.any() and not moved[~ours].any()
        assert shop.shelf.compare_at[moved].astype(float).equals(charged[-1][moved])
        charged.append(shop.shelf.price.copy())
        if weeks > 1:
            for _ in range(5):  # after which the sales alone would show a new regular price
                shop.sell()
            shop.shelf.loc[shop.shelf["item"] == shop.shelf["item"][ours].min(), "stock"] = 0
            sales, demand = learn(shop, log)
            last = (
                sales[sales.date == sales.date.max()]
                .set_index("product")
                .loc[shop.shelf.sku[moved]]
            )
            assert last.regular_price.tolist() == full[moved].tolist()
            assert last.discount.to_numpy() == pytest.approx(
                1 - (charged[1] / full)[moved], abs=0.02
            )
    assert (charged[2] < charged[1])[charged[1] < full].any()
    kept = pn.prepare_upload(plan, export, vat="included", log=log, progressive=True)
    assert kept.table.was.equals(kept.table.regular_price)

    strict = pn.Rules(vat=0.2, min_margin=0.5)
    proposal = pn.reprice(demand, strict, export=shop.products(), log=log)
    changes = proposal.table.change.groupby(proposal.table["product"].isin(shop.shelf.sku[ours]))
    assert changes.any().to_dict() == {False: True, True: False}
    assert "clearance has ended" in repr(proposal)

    back = copy.deepcopy(shop)
    pn.prepare_rollback(log, back.products()).save(tmp_path / "back")
    back.load(pd.read_csv(tmp_path / "back/rollback.csv", dtype=str))
    pd.testing.assert_frame_equal(back.products(), export)
    shop.load(upload.imports["end-sale"])
    assert shop.shelf.price.equals(full) and not shop.shelf.compare_at.any()


def test_a_sale_that_was_never_imported_locks_nothing_for_long(start, tmp_path):
    (shop, sales, demand), log = copy.deepcopy(start), tmp_path / "decisions.db"
    plan = pn.plan_clearance(
        demand, None, 2, products="Throws", rules=RULES, export=shop.products()
    )
    pn.prepare_upload(plan, shop.products(), vat="included").log(log, sales)
    assert pn.reprice(demand, RULES, export=shop.products(), log=log).problem.in_sale
    shop.sell()
    assert not pn.reprice(
        learn(shop, log)[1], RULES, export=shop.products(), log=log
    ).problem.in_sale


def test_products_go_by_name_category_tag_or_column(start):
    shop, _, demand = start
    shelf = shop.shelf[shop.shelf.stock > 0]
    chosen = {
        "Hats": shelf.type == "Hats",
        "GIFT": shelf.tags.str.contains("gift"),
        f"{shelf.title.iloc[0]}; Vendor is Tin Roof": (shelf.title == shelf.title.iloc[0])
        | (shelf.vendor == "Tin Roof"),
    }
    for products, rows in chosen.items():
        plan = pn.plan_clearance(demand, products=products, rules=RULES, export=shop.products())
        assert set(plan.table["product"]) == set(shelf.sku[rows])
        assert not plan.slow.in_plan.all() and plan.slow.eval("left_over <= stock").all()


def test_what_never_sold_is_cleared_too(start):
    shop, _, demand = start
    export = shop.products()
    new = export[:1].assign(
        Handle="fez", Title="Fez", **{"Variant SKU": "FEZ", "Variant Inventory Qty": "30"}
    )
    plan = pn.plan_clearance(
        demand, products="Fez", rules=RULES, export=pd.concat([export, new], ignore_index=True)
    )
    assert plan.totals.expected.left_over > 29 and "Never sold" in repr(plan.evidence())


def test_a_discount_plan_uploads_its_first_week(start):
    shop, _, demand = start
    a, b, c, d = shop.shelf.sku[shop.shelf["item"] == shop.shelf["item"].mode()[0]][:4]
    fixed = [(a, 1, "20% off"), (b, 1, "10% off, 2 weeks"), (c, 2, "30% off"), (d, 1, "3 for 2")]
    plan = pn.plan_discounts(demand, 3, fixed=fixed, max_in_all=5, rules=RULES)
    files = pn.prepare_upload(plan, shop.products(), vat="included").imports
    shop, full = copy.deepcopy(shop), shop.shelf.price
    second_end = plan.table.date.max() + pd.Timedelta(days=6)
    for name, reduced in {
        "upload": [a, b],
        "end-sale": [b],
        f"end-sale-{second_end:%Y-%m-%d}": [],
    }.items():
        shop.load(files[name])
        assert shop.shelf.sku[shop.shelf.price < full].tolist() == reduced
        assert shop.shelf.sku[shop.shelf.compare_at != ""].tolist() == reduced


def parka(shop="Shopify", paid=(), price=72.0, now=90.0, rules=None, log=None, day=MONDAY, **cells):
    """`paid` has the discounts of the last weeks, the latest last."""
    depths = [0.0] * 6 + [*paid]
    history = pd.DataFrame(
        {"date": day - WEEK * pd.Series(range(len(depths), 0, -1)), "discount": depths}
    ).assign(product="Parka", regular_price=90.0, price_from="stated", units=3)
    history["price"] = 90 * (1 - history.discount)
    table = pd.DataFrame(
        {"product": ["Parka"], "category": "Coats", "regular_price": 90.0, "cost": 80.0}
    )
    export = simulate_export(table.assign(price=now), shop).assign(**cells)
    table = table.assign(
        current_price=now, price=price, until=day + 2 * WEEK - pd.Timedelta(days=1)
    )
    sale = Sale("clearance", table, day, history, rules or pn.Rules())
    return sale.upload(read_export(export), None, "none", None, log, False), history


@pytest.mark.parametrize(
    ("given", "was"),
    [
        ({}, "90.00"),
        ({WAS: "150.00"}, "90.00"),  # it was only for show
        ({"paid": [0.1, 0, 0, 0, 0]}, "81.00"),
        ({"paid": [0.1, 0, 0, 0, 0, 0]}, "90.00"),
        ({"paid": [0.3, 0]}, ""),
        ({"paid": [0.0777, 0]}, ""),  # the mean of two prices
        ({"now": 95.0}, "90.00"),  # raised yesterday
    ],
)
def test_the_was_price(given, was):
    assert parka(**given)[0].imports["upload"].loc[0, [PRICE, WAS]].tolist() == ["72.00", was]


def test_the_log_knows_prices_at_which_nothing_sold(tmp_path):
    log = tmp_path / "decisions.db"
    earlier, history = parka(now=84.0, price=84.0, day=MONDAY - 2 * WEEK)
    earlier.log(log, history)
    assert parka(log=log)[0].table.was.item() == 84
    earlier, history = parka(price=80.0, day=MONDAY - 3 * WEEK)
    earlier.log(log, history)  # no export shows whether it was imported
    assert parka(log=log)[0].table.was.isna().all()


def test_woocommerce_gets_a_sale_price_and_dates(tmp_path):
    columns = ["Regular price", "Sale price", "Date sale price starts", "Date sale price ends"]
    upload, history = parka("WooCommerce")
    files = {name: each.loc[0, columns].tolist() for name, each in upload.imports.items()}
    assert files["upload"] == ["90.00", "72.00", "2036-01-07 00:00:00", "2036-01-20 23:59:59"]
    assert files["end-sale"] == files["rollback"] == ["90.00", "", "", ""]
    assert (
        parka("WooCommerce", paid=[0.1, 0])[0].imports["upload"].loc[0, "Regular price"] == "81.00"
    )

    upload.log(tmp_path / "decisions.db", history)
    today = upload.export.cells.assign(**dict(zip(columns, files["upload"], strict=True)))
    pn.prepare_rollback(tmp_path / "decisions.db", today).save(tmp_path)
    back = pd.read_csv(tmp_path / "rollback.csv", dtype=str, keep_default_na=False)
    assert back.loc[0, columns].tolist() == files["rollback"]


def test_woocommerce_gets_a_new_last_day_and_a_warning():
    on_sale = {"Sale price": "72.00", "Date sale price ends": "2036-01-13 23:59:59"}
    upload = parka("WooCommerce", **on_sale)[0]
    assert upload.imports["upload"].iloc[0, 2:4].tolist() == ["90.00", "72.00"]
    assert upload.imports["upload"]["Date sale price ends"].item() == "2036-01-20 23:59:59"
    assert "lowered the regular price" in repr(parka("WooCommerce", paid=[0.3, 0])[0].at_a_glance())


def test_a_lapsed_sale_that_left_a_lower_regular_price_still_counts(tmp_path):
    upload, history = parka("WooCommerce", paid=[0.1, 0])
    upload.log(log := tmp_path / "decisions.db", history)
    for regular, is_running in {"81.00": True, "90.00": False}.items():
        export = read_export(upload.export.cells.assign(**{"Regular price": regular}))
        assert len(running_sales(log, MONDAY + 9 * WEEK, history, export)) == is_running
    repriced = pd.DataFrame({"product": ["Parka"], "current_price": 90.0, "price": 81.0})
    append_decisions(log, repriced)
    export = read_export(upload.export.cells.assign(**{"Regular price": "81.00"}))
    assert running_sales(log, MONDAY + 9 * WEEK, history, export).empty


@pytest.mark.parametrize("has_discounts", [True, False])
def test_a_weekend_code_has_its_own_depth(has_discounts):
    """Some exports have the price after the code, and no column for what it took off."""
    random = np.random.default_rng(0)
    day = np.sort(random.integers(140, size=1500))
    is_coded, product = (day >= 123) & (day <= 126), random.integers(6, size=1500)
    lines = pd.DataFrame(
        {
            "order": range(1500),
            "date": MONDAY + pd.to_timedelta(day - 140, "D"),
            "product": [f"P{each}" for each in product],
            "quantity": 1,
            "coupon code": np.where(is_coded, "WEEKEND", None),
            "price": 40.0 + 10 * product,
        }
    )
    off = lines.price * 0.2 * is_coded
    lines = (
        lines.assign(line_discount=off) if has_discounts else lines.assign(price=lines.price - off)
    )
    demand = pn.DemandModel().fit(pn.read_sales(lines))
    assert pn.review_promotions(demand).table.depth.tolist() == pytest.approx([0.2])
    today = pd.Series({"P0": 40.0, "P5": 90.0})
    assert was_prices(today, demand.history_, None, MONDAY, 0.01).tolist() == [32, 72]


def test_sizes_are_promoted_together(start):
    shop, _, demand = start
    more = {"goal": "units", "min_profit": 0, "extrapolate": True, "max_per_week": 9}
    table = pn.plan_discounts(demand, 1, [0.2], rules=RULES, **more).table
    chosen = shop.shelf[shop.shelf.sku.isin(table["product"])]
    assert len(table) and len(chosen) == shop.shelf["item"].isin(chosen["item"]).sum()


def test_the_checker_has_the_last_word():
    assert parka(price=20.0)[0].table.sent.all()  # deep, and under the cost
    for upload, said in [
        (parka(rules=pn.Rules(floor=75))[0], "Breaks floor"),
        (parka(rules=pn.Rules(min_margin=0))[0], "Breaks min_margin"),
        (parka(**{"Gift Card": "true"})[0], "gift card"),
        (parka(**{PRICE: "120.00"})[0], "away from the list price"),
    ]:
        assert said in upload.table.note.item()
        assert not any(map(len, upload.imports.values()))
