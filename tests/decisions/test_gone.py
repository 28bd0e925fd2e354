"""A product that is gone is in no decision, whatever still names it."""

import pandas as pd
import pytest

import pricing_nb as pn

SHOP = pn.simulate_shop(products=12, categories=6, weeks=70, seed=3).sales
GONE = SHOP.groupby("product").units.sum().idxmax()
OTHER = next(each for each in SHOP["product"] if each != GONE)
STOPPED = (SHOP["product"] == GONE) & (SHOP.date > SHOP.date.max() - pd.Timedelta(weeks=10))
RAW = SHOP[["date", "product", "category", "price", "cost"]].assign(
    units=SHOP.units.mask(STOPPED, 0)
)
SALES = pn.read_sales(RAW)


@pytest.fixture(scope="module")
def demand():
    return pn.DemandModel().fit(SALES)


def test_rules_and_a_review_may_name_it(demand, tmp_path):
    rules = pn.Rules(locked=[GONE], same_price=[[GONE, OTHER]], not_above={OTHER: GONE})
    proposal = pn.reprice(demand, rules)
    sheet = pn.read_table(proposal.write_review(tmp_path / "review.xlsx"))
    older = pd.concat([sheet, sheet[:1].assign(product=GONE)])
    reviewed = proposal.reviewed(pn.write_table(older, tmp_path / "older.xlsx"))
    assert GONE not in set(reviewed.table["product"])


def test_it_is_neither_promoted_nor_ordered(demand):
    plan = pn.plan_discounts(
        demand,
        4,
        goal="units",
        focus=[GONE, OTHER],
        fixed=[(GONE, 2, 0.2)],
        stock={GONE: 5},
        deliveries=[(GONE, 2, 10)],
        funding=[(GONE, 1.0)],
        rivals=[[GONE, OTHER]],
    )
    assert GONE not in {*plan.table["product"], *plan.orders["product"]}
    assert any(note.startswith("No longer on sale") and GONE in note for note in plan.notes)
    assert plan.score([(GONE, 2, 0.2)]).table.empty
    assert GONE not in pn.ascend_discounts(SALES).products
    with pytest.raises(pn.PricingError, match="Never sold"):
        pn.plan_discounts(demand, 4, stock={"Never sold": 5})


def test_it_is_in_no_trial(demand):
    prices = SALES.groupby("product").regular_price.last().mul(1.05).round(2).to_dict()
    groups = {product: product for product in prices}
    for source in (demand, SALES, RAW):
        for trial in (pn.design_trial(source), pn.design_trial(source, prices, groups=groups)):
            assert GONE not in set(trial.table["product"])


def test_a_trial_starts_from_todays_price_and_cost():
    last = (SALES["product"] == OTHER) & (SALES.date == SALES.date.max())
    now = {"price_now": last.map({True: 99.0}), "cost_now": last.map({True: 44.0})}
    row = pn.design_trial(SALES.assign(**now)).table.set_index("product").loc[OTHER]
    assert (row.current_price, row.cost) == (99, 44)
