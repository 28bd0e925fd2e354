"""A plan of codes for a category or the whole shop."""

import itertools

import numpy as np
import pytest

import pricing_nb as pn

SHOP = pn.simulate_shop(products=6, categories=2, never_repriced=0, seed=3).after(weeks=4)
A, B, *_ = SHOP.shelf["product"]


@pytest.fixture(scope="module")
def demand():
    return pn.DemandModel().fit(SHOP.sales.assign(cost=SHOP.sales.cost / 4))


@pytest.mark.parametrize(("scope", "weeks", "fee"), [("shop", 4, 0), ("category", 2, 3)])
def test_it_equals_brute_force(demand, scope, weeks, fee):
    outlook, groups = demand.outlook(weeks + 3), 1 + (scope == "category")
    regular, cost = outlook.shelf[["current_price", "cost"]].to_numpy().T[..., None]
    found = []
    for cells in itertools.product([0, 0.1, 0.3], repeat=groups * weeks):
        codes = np.pad(np.reshape(cells, (groups, weeks)), [(0, 0), (0, 3)])
        if not (codes[:, 1:] * codes[:, :-1]).any():
            price = np.floor(regular * (1 - codes.repeat(6 // groups, 0)) * 100 + 1e-6) / 100
            units = outlook.units(discount=1 - price / regular)
            profit = ((price - cost) * units).sum() - fee * np.count_nonzero(codes)
            found.append([profit, ((regular - price) * units).sum()])
    profit, markdown = np.transpose(found)
    budget = 0.8 * markdown[profit.argmax()]
    plan = pn.plan_discounts(
        demand,
        weeks,
        [0.1, 0.3],
        scope=scope,
        min_gap=1,
        budget=budget,
        caution=0,
        promotion_cost=fee,
    )
    assert plan.gain == pytest.approx(profit[markdown <= budget].max() - profit[0])
    assert plan.gain > 0 and (plan.codes.products == 6 // groups).all()
    assert f"Run {len(plan.codes)} promotion" in plan.headline[0] and "budget" in plan.binding


def test_a_code_leaves_out_what_must_not_be_reduced(demand):
    usual = demand.outlook(4).base.sum(1)
    plan = pn.plan_discounts(
        demand, 4, scope="shop", rules=pn.Rules(locked=[A]), stock={B: usual[1] + 0.01}
    )
    assert set(plan.codes.left_out) == {f"{A}; {B}"} and plan.calendar.breaches.empty
    assert plan.plot().get_yticklabels()[0].get_text() == "The whole shop"


def test_a_code_runs_beside_a_fixed_promotion(demand):
    plan = pn.plan_discounts(demand, 1, scope="shop", fixed=[(A, 1, "15% off")])
    assert plan.codes.left_out.tolist() == [A] and len(plan.table) == 6
    assert "Run 2 promotions" in plan.headline[0]


def test_an_unknown_scope_is_refused(demand):
    with pytest.raises(pn.PricingError, match="no scope 'store'"):
        pn.plan_discounts(demand, scope="store")
