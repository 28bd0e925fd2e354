"""Which demand model a scheduled run uses, week after week."""

import json
import zipfile
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.demand import holdout_comparison
from pricing_nb.workbook.refits import refit
from pricing_nb.workbook.schedule import schedule_in

SALES = pn.simulate_shop(20, 50, categories=2, never_repriced=0).sales
WEEKS = sorted(SALES.date.unique())


def scrambled(sales, before):
    """As if a faulty migration had parted the older units from their prices."""
    old, random = sales.date < WEEKS[before], np.random.default_rng(0)
    mixed = sales.units.groupby([sales["product"], old]).transform(random.permutation)
    return sales.assign(units=mixed.where(old, sales.units))


@pytest.fixture
def run(tmp_path):
    def run(week, days, sales=SALES, later=0, recipe=""):
        today, sales = (
            date(2025, 1, 6) + timedelta(7 * week + later),
            sales[sales.date <= WEEKS[week]],
        )
        return refit(pn.DemandModel(), pn.read_sales(sales), tmp_path, recipe, days, today)

    return run


def test_a_young_model_knows_todays_shelf(run):
    mug, jug = SALES["product"].unique()[:2]
    first = run(40, 70, SALES[SALES["product"] != jug]).model
    sales, recent = SALES.copy(), SALES.date > WEEKS[40]
    sales.loc[recent & (sales["product"] == mug), ["price", "regular_price"]] = (
        1.1 * (first.outlook().shelf.set_index("product").current_price[mug])
    )
    sales.loc[recent, "units"] *= 2
    outcome = run(49, 70, sales)
    assert outcome.record["verdict"] == "young"

    now, then = (each.outlook() for each in (outcome.model, first))
    shelf, old_shelf = (each.shelf.set_index("product") for each in (now, then))
    assert now.dates[0] == WEEKS[49] + pd.Timedelta(weeks=1)
    assert shelf.current_price[mug] == pytest.approx(1.1 * old_shelf.current_price[mug])
    assert shelf.evidence[jug] == "pooled"
    kept = ["discount_elasticity", "discount_sd", "evidence"]
    pd.testing.assert_frame_equal(shelf.drop(jug)[kept], old_shelf[kept])
    assert now.base.sum() == pytest.approx(pn.DemandModel().fit(sales).outlook().base.sum(), 0.05)


@pytest.mark.parametrize("stores", [1, 3])
def test_updating_with_the_same_sales_changes_next_to_nothing(stores):
    sales = pn.simulate_shop(8, 50, stores, categories=2, shape="linear").sales
    model = pn.DemandModel().fit(sales)
    same = model.updated(sales)
    pd.testing.assert_frame_equal(same.elasticities(), model.elasticities())
    assert same.outlook().base == pytest.approx(model.outlook().base, rel=0.03)


def test_a_worse_model_is_turned_down_until_the_data_is_mended(run):
    first, faulty = run(40, 14), scrambled(SALES, 41)
    kept = run(48, 14, faulty)
    scores = kept.record["contest"]
    assert kept.record["verdict"] == "kept" and scores["new_error"] > scores["earlier_error"]
    assert kept.record["fitted"] == first.record["fitted"]
    assert f"{scores['new_error']:.1%}" in kept.sentences[1]

    again = run(48, 14, faulty, later=1)
    assert again.record == kept.record | {"verdict": "waiting"}
    pd.testing.assert_frame_equal(again.model.elasticities(), kept.model.elasticities())
    assert run(49, 14).record["verdict"] == "replaced"


def test_with_weekly_refits_a_bad_model_meets_the_one_before_the_last(run):
    first = run(46, 7)
    replaced, repeated = run(47, 7), run(47, 7)
    assert replaced.record["verdict"] == "replaced"
    assert (repeated.model.outlook().base == replaced.model.outlook().base).all()
    outcome = run(48, 7, scrambled(SALES, 47))
    assert (outcome.record["verdict"], outcome.record["fitted"]) == ("kept", first.record["fitted"])


def test_a_missing_week_keeps_the_model_but_new_product_codes_do_not(run):
    run(20, 0)
    assert run(19, 0, later=14).record["verdict"] == "waiting"
    assert run(21, 70, SALES.assign(product="new " + SALES["product"])).record["verdict"] == "first"


def test_neither_model_sees_the_weeks_that_it_is_tested_on(monkeypatch):
    earlier, new = (pn.DemandModel().fit(SALES[SALES.date <= WEEKS[week]]) for week in (44, 49))
    forecast, seen = pn.DemandModel.forecast, []

    def spy(model, plan):
        seen.append((model.history_.date.max(), plan.date.min()))
        return forecast(model, plan)

    monkeypatch.setattr(pn.DemandModel, "forecast", spy)
    assert holdout_comparison.compare_on_holdout(earlier, new, SALES).periods == 3
    assert seen == [(WEEKS[46], WEEKS[47])] * 2


def test_other_settings_or_a_damaged_file_start_afresh_and_a_newer_file_is_refused(run, tmp_path):
    run(20, 70)
    assert run(20, 70, recipe="other").record["verdict"] == "first"
    (tmp_path / "model.pnb").write_text("half")
    assert run(20, 70, recipe="other").record["verdict"] == "first"
    with zipfile.ZipFile(tmp_path / "model.pnb", "w") as archive:
        archive.writestr("refit.json", json.dumps({"format": 99}))
    with pytest.raises(pn.PricingError, match="newer pricing_nb"):
        run(20, 70)


@pytest.mark.parametrize(
    ("section", "report", "said"),
    [
        ({"refit_after": "soon"}, "demand", "such as 7 days"),
        ({"refit_after": "7", "model": "old.pnb"}, "reprice", "one of the two"),
        ({"refit_after": "7"}, "listings", "demand, discounts, promotions, reprice"),
        ({"new_rows_by": "id", "source": "orders.csv"}, "demand", "needs a database"),
    ],
)
def test_keys_that_cannot_work_are_refused(section, report, said):
    with pytest.raises(pn.PricingError, match=said):
        schedule_in(section, report, "[shop]")
