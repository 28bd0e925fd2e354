"""The discounts report, from settings to files."""

import json
from pathlib import Path

import pandas as pd
import pytest

import pricing_nb as pn

SALES = pn.simulate_shop(products=8, categories=2, stores=2, seed=5).after(weeks=2).sales


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, short_search):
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


def test_a_week_that_has_begun_gets_no_promotion(run_cells):
    sold = SALES.query("units > 0 and store == 'Store 001'").filter(
        ["date", "product", "category", "price"]
    )
    lines = sold.loc[sold.index.repeat(SALES.units[sold.index])].reset_index(drop=True)
    lines = lines.assign(
        date=lines.date + pd.to_timedelta(lines.index % 7, "D"), quantity=1, cost=0.1
    )
    thursday = SALES.date.max() + pd.Timedelta(days=3)
    lines[lines.date <= thursday].to_csv("orders.csv", index=False)
    run = run_cells("discounts", source="orders.csv", weeks=2, article=False)
    assert run.plan.orders.date.min() < thursday < run.plan.table.date.min()
    assert "had begun" in run.text and [*Path().iterdir()] == [Path("orders.csv")]


def test_a_zero_budget_with_no_costs_still_makes_every_section(run_cells):
    SALES.drop(columns="cost").to_csv("sales.csv", index=False)
    run = run_cells("discounts", "out", source="sales.csv", goal="revenue", budget="0", weeks=2)
    headline = run.findings.headline
    assert "no lift" in run.text and Path("out/plan.xlsx").exists()
    assert headline[0].startswith("Promote nothing") and "Profit is unknown" in headline[1]
