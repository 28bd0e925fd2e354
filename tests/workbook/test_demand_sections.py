"""What the demand report says, on shops that could mislead its reader."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pricing_nb import PricingError
from pricing_nb.demand.eda import plot_totals, whole_percent
from pricing_nb.workbook.demand_sections import curves, headline
from pricing_nb.workbook.demand_study import DemandStudy
from pricing_nb.workbook.parameters import parameters_of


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


@pytest.fixture
def study_of(tmp_path):
    def make(sales, plan=None, **settings):
        for name, table in {"source": sales, "plan": plan}.items():
            if table is not None:
                settings[name] = str(tmp_path / f"{name}.csv")
                table.to_csv(settings[name], index=False)
        defaults = {name: each.default for name, each in parameters_of("demand").items()}
        return DemandStudy(defaults | {"origins": 0} | settings)

    return make


def test_the_few_that_fell_do_not_speak_for_a_shop_whose_sales_rose(study_of):
    lines = headline(study_of(shop([1, 1, 1, 1, -2, -2])))
    assert lines[0].startswith("The data shows no fall")
    assert "Tea; 0" in lines[-1]


def test_an_assumed_curve_says_so_in_its_picture(study_of):
    picture, _ = curves(study_of(shop([-2, -2], step=0), products="Tea; 1"))
    assert picture.get_suptitle() == "Tea; 1 (assumed, not measured)"


def test_a_plan_may_have_the_headers_of_an_export_and_its_unknown_products_are_named(study_of):
    plan = pd.DataFrame({"Date": "2022-12-24", "SKU": ["Tea; 0", "Tae"], "Unit price": 9})
    study = study_of(shop([-2, -2]), plan)
    assert study.forecast.units[0] == pytest.approx(200, rel=0.15)
    assert headline(study)[-1].endswith("forecast as new: Tae.")


def test_a_plan_is_drawn_against_its_own_stores_and_alternatives_are_not_added_up(study_of):
    chain = pd.concat(shop([-2]).assign(store=name) for name in ("North", "South"))
    plan = chain.head(2).assign(date="2022-12-24", price=[9, 9.1]).drop(columns="regular_price")
    study = study_of(chain, plan)
    sold, expected = plot_totals(study.demand.learned_, study.forecast).lines
    assert [sold.get_ydata()[-1], *expected.get_ydata()] == pytest.approx([200, 200], rel=0.2)


def test_weeks_are_weeks_in_a_monthly_shop(study_of):
    assert study_of(shop([-2], freq="MS"), weeks=13).forecast.date.nunique() == 3
    with pytest.raises(PricingError, match="weeks must be"):
        study_of(shop([-2]), weeks=0)


def test_a_poor_or_partial_backtest_is_told_at_the_top(study_of):
    study = study_of(shop([-2, -2]), origins=1, series=1, models="DemandModel; log-log")
    assert "for the best sellers" in headline(study)[-1]
    scores = {"model": ["log-log", "DemandModel"], "wape": [0.2, 0.4], "bias": 0.3, "coverage": 0.5}
    study.backtest = replace(study.backtest, table=pd.DataFrame(scores))
    *_, errors, caution = headline(study)
    assert "best method was log-log, at 20%" in errors
    assert "+30%" in caution and "held 50%" in caution


def test_no_change_has_no_sign():
    assert [whole_percent(each) for each in (-0.004, 0.004, -0.12)] == ["0%", "0%", "−12%"]
