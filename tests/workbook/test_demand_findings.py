"""What the demand report says, on shops that could mislead its reader."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.core.results import Result
from pricing_nb.demand.labels import whole_percent


def shop(elasticities, step=0.3, freq="7D"):
    """Each product's price steps up for ten periods, at a time of its own."""
    random, dates = np.random.default_rng(0), pd.date_range("2022-01-01", periods=50, freq=freq)
    parts = []
    for place, elasticity in enumerate(elasticities):
        rise = step * np.isin(np.arange(50) - 8 - 3 * place, range(10))
        units, price = random.poisson(200 * np.exp(elasticity * rise)), 9 * np.exp(rise)
        table = {"date": dates, "product": f"Tea; {place}", "units": units, "price": price.round(2)}
        parts.append(pd.DataFrame(table))
    return pd.concat(parts, ignore_index=True).assign(regular_price=lambda rows: rows.price)


def fitted(sales):
    return pn.DemandModel().fit(pn.read_sales(sales))


def test_the_few_that_fell_do_not_speak_for_a_shop_whose_sales_rose():
    glance = fitted(shop([1, 1, 1, 1, -2, -2])).sensitivity().at_a_glance()
    assert glance.notes[0].startswith("The data shows no fall")
    assert "Tea; 0" in glance.notes[-1] and glance.figures[0].value == "Unknown"


def test_each_product_has_its_elasticity_as_a_number(monkeypatch):
    monkeypatch.setattr(Result, "searchable_rows", 100)
    sensitivity = fitted(shop([-2] * 12)).sensitivity()
    last = sensitivity.table.iloc[-1]
    assert f'["{last["product"]}","−{-last.elasticity:.1f}",' in sensitivity._repr_html_()


def test_a_shop_with_nothing_left_on_sale_has_no_products_measured():
    sales = pn.read_sales(shop([-2, -2]))
    sales.loc[sales.date == sales.date.max(), "availability"] = "gone"
    assert "Products measured: 0 of 0" in repr(pn.DemandModel().fit(sales).sensitivity())


def test_an_assumed_curve_says_so_in_its_picture():
    (curve,) = fitted(shop([-2, -2], step=0)).sensitivity().curves("Tea; 1")
    assert curve.plot().get_suptitle() == "Tea; 1 (assumed, not measured)"


def test_a_plan_may_have_the_headers_of_an_export_and_its_unknown_products_are_named(
    run_cells, tmp_path
):
    plan = pd.DataFrame({"Date": "2022-12-24", "SKU": ["Tea; 0", "Tae"], "Unit price": 9})
    plan = pn.write_table(plan, tmp_path / "plan.csv")
    report = run_cells("demand", tmp_path / "out", source=shop([-2, -2]), plan=plan, origins=0)
    assert report.expected.table.units[0] == pytest.approx(200, rel=0.15)
    assert report.findings.headline[-1].endswith("forecast as new: Tae.")


def test_a_plan_is_drawn_against_its_own_stores_and_alternatives_are_not_added_up():
    chain = pd.concat(shop([-2]).assign(store=name) for name in ("North", "South"))
    plan = chain.head(2).assign(date="2022-12-24", price=[9, 9.1]).drop(columns="regular_price")
    sold, expected = fitted(chain).expected_sales(plan).plot().lines
    assert [sold.get_ydata()[-1], *expected.get_ydata()] == pytest.approx([200, 200], rel=0.2)


def test_weeks_are_weeks_in_a_monthly_shop():
    demand = fitted(shop([-2], freq="MS"))
    assert demand.expected_sales(weeks=13).table.date.nunique() == 3
    with pytest.raises(pn.PricingError, match="weeks must be"):
        demand.expected_sales(weeks=0)


def test_a_poor_or_partial_backtest_is_told_at_the_top():
    backtest = pn.backtest_demand(shop([-2, -2]), "DemandModel; log-log", origins=1, series=1)
    assert "for the best sellers" in backtest.verdict[-1]
    scores = {"model": ["log-log", "DemandModel"], "wape": [0.2, 0.4], "bias": 0.3, "coverage": 0.5}
    errors, caution = replace(backtest, table=pd.DataFrame(scores)).at_a_glance().notes
    assert "best method was log-log, at 20%" in errors
    assert "+30%" in caution and "held 50%" in caution


def test_no_change_has_no_sign():
    assert [whole_percent(each) for each in (-0.004, 0.004, -0.12)] == ["0%", "0%", "−12%"]
