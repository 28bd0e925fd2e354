"""Each currency is a market, and no amount crosses from one to another."""

import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.simulation.exports import simulate_export

SHOP = pn.simulate_shop(products=8, categories=4, weeks=60, seed=3)
HOME = SHOP.sales[["date", "product", "category", "units", "price", "cost"]].assign(currency="GBP")
# The same numbers, so that only the currency can tell the prices apart.
SALES = pn.read_sales(pd.concat([HOME, HOME.assign(currency="EUR", units=HOME.units // 2)]))


@pytest.fixture(scope="module")
def demand():
    return pn.DemandModel().fit(SALES)


@pytest.mark.parametrize(
    ("asked", "market", "sign"),
    [("", "GBP", "GBP"), ("eur", "EUR", "eur"), ("€", "EUR", "€"), ("$", "GBP", "GBP")],
)
def test_a_decision_takes_one_market_and_says_so(demand, asked, market, sign):
    product = SALES["product"][0]
    proposal, plan = (
        pn.reprice(demand, currency=asked),
        pn.plan_discounts(demand, 3, currency=asked),
    )
    what, trial = pn.what_if(demand, currency=asked), pn.design_trial(SALES, currency=asked)
    for table in (proposal.table, plan.calendar.lines, trial.table):
        assert set(table.store) == {market}
    assert what.stores(product) == [market]
    assert proposal.problem.money.currency == plan.money.currency == sign
    for result in (proposal, plan, trial, what.price(product, 5), what.discount(product, 0.1)):
        assert f"the one in {market}. For another, set currency" in repr(result)


def test_one_currency_is_shown_and_cannot_be_relabelled():
    demand = pn.DemandModel().fit(HOME)
    signs = [pn.reprice(demand, currency=each).problem.money.currency for each in ("", "£", "€")]
    assert signs == ["GBP", "£", "GBP"]


def test_an_upload_gets_no_other_currencys_prices(demand, tmp_path):
    export = simulate_export(SHOP.shelf)
    rules = pn.Rules(min_margin=0.8, max_change=0.05)
    home, abroad = (pn.reprice(demand, rules, currency=each) for each in ("GBP", "EUR"))
    assert len(pn.prepare_upload(home, export, vat="none").sent)
    sheet = pn.write_table(abroad.table, tmp_path / "prices.csv")
    for prices in (abroad, sheet, pn.design_trial(demand, abroad)):
        table = pn.prepare_upload(prices, export, vat="none").table
        assert len(table) and not table.sent.any() and table.note.str.contains("currency").all()


def test_a_trial_from_before_the_second_currency_counts_only_its_own():
    trial = pn.design_trial(HOME[HOME.date < HOME.date.max() - pd.Timedelta(weeks=3)], weeks=2)
    both, alone = pn.measure_trial(trial, SALES), pn.measure_trial(trial, pn.read_sales(HOME))
    pd.testing.assert_frame_equal(both.weekly, alone.weekly)


def test_the_demand_report_adds_no_revenue_across_currencies(demand):
    product = SALES["product"][0]
    curves = demand.sensitivity(currency="EUR").curves(product)
    assert {each.money.currency for each in curves} == {"EUR"}
    assert demand.curve(product).table.equals(demand.curve(product, "GBP").table)
    dearer = curves[0].table.iloc[-1]
    tried = pn.what_if(demand, pn.Rules(vat=0), currency="EUR").price(product, dearer.price)
    assert tried.of("units", "this product").new == pytest.approx(dearer.units)
    assert set(demand.expected_sales().table.currency) == {"GBP", "EUR"}


def test_a_market_without_costs_gets_no_estimate_of_profit():
    demand = pn.DemandModel().fit(SALES.assign(cost=SALES.cost.where(SALES.currency == "GBP")))
    proposal = pn.reprice(demand, pn.Rules(floor=100), currency="EUR")
    assert proposal.table.change.any() and "nan" not in " ".join(proposal.notes)
