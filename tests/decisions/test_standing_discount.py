"""A shop that lists at 125% and always gives 20% off earns what one without either does."""

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.simulation.exports import simulate_export

PLAIN = pn.read_sales(pn.simulate_shop(products=8, categories=4, weeks=70, seed=3).sales)
CARDED = PLAIN.assign(regular_price=PLAIN.regular_price * 1.25, standing_discount=0.2)
RULES = pn.Rules(vat=0.1, fee=0.03, minor_unit=0.0001)


@pytest.fixture(scope="module")
def plain():
    return pn.DemandModel().fit(PLAIN)


@pytest.fixture(scope="module")
def carded():
    return pn.DemandModel().fit(CARDED)


def test_repricing_counts_what_is_paid(plain, carded):
    rules = RULES.updated(pn.Rules(min_margin=0.4, max_change=0.9))
    ours, theirs = pn.reprice(carded, rules), pn.reprice(plain, rules)
    assert ours.totals["profit"] == pytest.approx(theirs.totals["profit"], rel=1e-3)
    assert ours.totals["revenue"] == pytest.approx(theirs.totals["revenue"], rel=1e-3)
    paid = 0.8 * ours.table.price
    assert np.allclose(ours.table.margin, 1 - (ours.table.cost + 0.03 * paid) / (paid / 1.1))
    assert ours.table.margin.min() >= 0.4 - 1e-6
    assert "standing discount of 20%" in " ".join(ours.notes)


def test_curves_and_what_ifs_count_what_is_paid(plain, carded):
    product, price = plain.outlook().shelf[["product", "current_price"]].iloc[0]
    figures = [
        [
            *demand.curve(product, prices=[price * scale]).table[["revenue", "profit"]].iloc[0],
            *pn.what_if(demand, RULES).price(product, 1.1 * price * scale).of("profit"),
            *pn.what_if(demand, RULES).discount(product, 0.2).of("profit"),
        ]
        for demand, scale in [(plain, 1), (carded, 1.25)]
    ]
    assert figures[0] == pytest.approx(figures[1], rel=0.01)


def test_a_plan_gives_away_only_what_would_be_paid(plain, carded):
    fixed = [(PLAIN["product"][0], 4, 0.2)]
    ours, theirs = (
        pn.plan_discounts(each, 4, [], fixed=fixed, min_gap=0, rules=RULES, lowest_30_days=True)
        for each in (carded, plain)
    )
    assert ours.calendar.figures == pytest.approx(theirs.calendar.figures, rel=0.01)
    budget = ours.calendar.figures["markdown"] * 1.1
    pn.plan_discounts(carded, 4, [], fixed=fixed, min_gap=0, lowest_30_days=True, budget=budget)


def test_an_upload_checks_the_margin_that_is_paid():
    shelf = pd.DataFrame({"product": ["Bench"], "category": "Oak", "price": 50.0, "cost": 20.0})
    export, prices = simulate_export(shelf), shelf.assign(price=48.0)
    sent = [
        pn.prepare_upload(each, export, pn.Rules(min_margin=0.5), vat="none").table.sent[0]
        for each in (prices, prices.assign(standing_discount=0.2))
    ]
    assert sent == [True, False]


def weeks_after(trial, **columns):
    dates = pd.DataFrame({"date": pd.date_range(trial.start, periods=2, freq="7D")})
    rows = trial.table[["product", "price"]].merge(dates, how="cross")
    return rows.assign(price=0.8 * rows.price, **columns)


def test_a_trial_sees_the_new_price_and_discounts_it_once(tmp_path):
    trial = pn.design_trial(CARDED, weeks=2)
    trial.log(tmp_path / "log.db")
    later = weeks_after(trial, units=10)
    result = pn.measure_trial(tmp_path / "log.db", pd.concat([CARDED[later.columns], later]))
    assert set(result.live.status) == {"as planned"}
    new = trial.table[trial.table.arm == "new price"]
    reached = result.table.set_index("measure").reached
    assert reached["revenue"] == pytest.approx(20 * 0.8 * new.price.sum())
    assert reached["profit"] == pytest.approx(20 * (0.8 * new.price - new.cost).sum())


@pytest.mark.parametrize(("source", "status"), [("stated", "as planned"), ("unknown", "no sales")])
def test_a_price_without_a_sale_counts_only_if_stated(source, status):
    trial = pn.design_trial(CARDED, weeks=2)
    later = weeks_after(trial, units=0, price_from=source)
    result = pn.measure_trial(trial, pd.concat([CARDED[later.columns], later]))
    assert set(result.live.status) == {status}
