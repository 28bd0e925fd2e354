"""The discounts report, from settings to files."""

import json
from pathlib import Path

import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.workbook import discount_sections as sections
from pricing_nb.workbook.discount_study import DiscountStudy, arguments_of, save_study
from pricing_nb.workbook.display import show
from pricing_nb.workbook.parameters import parameters_of

SALES = pn.simulate_shop(products=8, categories=2, stores=2, seed=5).after(weeks=2).sales
DEFAULTS = {name: each.default for name, each in parameters_of("discounts").items()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_run_leaves_the_plan_and_the_orders(command):
    name = "<b>=Tea</b>"
    SALES.replace({"product": {"Candles 1": name}}).to_csv("sales.csv", index=False)
    Path("fixed.csv").write_text(f"product,week,offer\n{name},2,15% off\n")
    Path("mine.csv").write_text("product,week,offer\nCandles 2,3,3 for 2\n")
    Path("settings.ini").write_text(
        "[shop]\nreport = discounts\nsource = sales.csv\nweeks = 4\ndepths = 10%, 20%\n"
        "fixed = fixed.csv\ncalendar = mine.csv\nblackout = 3\nmax_per_category = 1\n"
    )
    command("run")
    plan, page = pn.read_table("out/shop/plan.xlsx"), Path("out/shop/report.html").read_text()
    scores = json.loads(Path("out/shop/run.json").read_text())["scores"]
    assert name in set(plan["product"]) and name not in page
    assert scores["plan"]["markdown"] == pytest.approx(plan.markdown.sum(), abs=0.1)
    assert "Limits broken by your calendar: blackout" in page and "Warning" not in page
    assert len(pn.read_table("out/shop/orders.csv")) == 8 * 4
    assert len(pn.read_table("out/shop/store_prices.csv")) == 2 * len(plan)


def test_a_week_that_has_begun_gets_no_promotion():
    sold = SALES.query("units > 0 and store == 'Store 001'").filter(
        ["date", "product", "category", "price"]
    )
    lines = sold.loc[sold.index.repeat(SALES.units[sold.index])].reset_index(drop=True)
    lines = lines.assign(
        date=lines.date + pd.to_timedelta(lines.index % 7, "D"), quantity=1, cost=0.1
    )
    thursday = SALES.date.max() + pd.Timedelta(days=3)
    lines[lines.date <= thursday].to_csv("orders.csv", index=False)
    study = DiscountStudy(DEFAULTS | {"source": "orders.csv", "weeks": 2})
    assert study.plan.orders.date.min() < thursday < study.plan.table.date.min()
    assert "had begun" in repr(next(sections.opening(study)))


def test_numbers_in_the_settings_may_have_a_decimal_comma():
    found = arguments_of({"depths": "12,5%; 10%,20%; 0,3", "feature_cost": "2,50"})
    assert found["depths"] == ["12,5%", "10%", "20%", "0,3"] and found["feature_cost"] == 2.5
    for budget in ("1.500", "1,500"):
        with pytest.raises(pn.PricingError, match="Write 1500"):
            arguments_of({"budget": budget})


def test_a_zero_budget_with_no_costs_still_makes_every_section():
    SALES.drop(columns="cost").to_csv("sales.csv", index=False)
    given = {"source": "sales.csv", "out": "out", "goal": "revenue", "budget": "0", "weeks": 2}
    study = DiscountStudy(DEFAULTS | given)
    for name in set(sections.__all__) - {"Section"}:
        show(getattr(sections, name)(study))
    save_study(study)
    headline = json.loads(Path("out/findings.json").read_text())["headline"]
    assert headline[0].startswith("Promote nothing") and "Profit is unknown" in headline[1]
