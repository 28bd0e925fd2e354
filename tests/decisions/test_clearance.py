"""Markdown paths: their optimum, their limits, and what a rerun starts from."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import pricing_nb as pn
from pricing_nb.decisions.clearance.paths import Markdowns, Stocks

SHOP = pn.simulate_shop(products=6, categories=2, weeks=70, never_repriced=0, seed=2).after(
    weeks=14
)
NAMES = list(SHOP.shelf["product"])
A, B, *_ = NAMES
DEPTHS = [0.1, 0.2, 0.3, 0.4, 0.5]
STOCK = dict(
    zip(NAMES, (SHOP.expected_units(weeks=6).sum(1) * np.linspace(0.5, 3, 6)).round(), strict=True)
)


@pytest.fixture(scope="module")
def demand():
    return pn.DemandModel().fit(SHOP.sales)


@pytest.fixture(scope="module")
def plan(demand):
    return pn.plan_clearance(demand, STOCK, 6, DEPTHS)


def by_week(plan, column):
    return plan.table.pivot(index="product", columns="date", values=column)


def summed_by_hand(wanted, stock, basket, log_variance):
    variance = basket * wanted + np.expm1(log_variance) * wanted**2
    chances = stats.nbinom(wanted**2 / (variance - wanted), wanted / variance)
    return chances.sf(np.arange(stock)[:, None]).sum(0)


@pytest.mark.parametrize("seed", range(12))
def test_the_path_equals_brute_force(seed):
    random, sizes, steps = np.random.default_rng(seed), 1 + seed % 3, [None, 1, 2, None][seed % 4]
    prices = np.outer(random.uniform(20, 30, sizes), 1 - np.array([0, 0.15, 0.3, 0.5])) - seed % 5
    wanted = np.outer(random.uniform(0.5, 3, 5), (1 - np.array([0, 0.15, 0.3, 0.5])) ** -2.5)
    stocks = Stocks(
        random.integers(1, 30 // sizes, sizes) * 1.0, np.full(sizes, 1.2), np.full(sizes, 0.1)
    )
    share, allowed = random.dirichlet(np.full(sizes, 4)), np.array([1, seed % 5, 1, 1], bool)

    def value(path):
        exposure = wanted[range(5), path].cumsum()
        return sum(
            np.diff(summed_by_hand(exposure * share[size], stocks.units[size], 1.2, 0.1), prepend=0)
            @ prices[size, list(path)]
            for size in range(sizes)
        )

    paths = [
        path
        for path in itertools.combinations_with_replacement(np.flatnonzero(allowed), 5)
        if steps is None or len(set(path) - {0}) <= steps
    ]
    limit = None if steps is None else np.array([steps])
    problem = Markdowns(
        stocks, np.zeros(sizes, int), share, prices, wanted[None], allowed[None], limit
    )
    (best,) = problem.best()
    assert tuple(best) in paths
    assert value(best) == pytest.approx(max(map(value, paths)), rel=1e-5)


def test_the_whole_plan_is_close_to_the_best_by_the_whole_model(demand):
    plan = pn.plan_clearance(demand, {A: 6 * STOCK[A]}, 4, [0.2, 0.4])
    season, full = plan.paths.season, plan.items.full_price.item()
    values = []
    for path in itertools.combinations_with_replacement([0, 0.2, 0.4], 4):
        prices = full * (1 - np.array([path]))
        values.append((season.sold(prices) * season.worth(prices)).sum())
    assert plan.comparison.value[0] >= 0.995 * max(values) > values[0]


def test_the_table(plan):
    table = plan.table
    assert list(table) == ["date", "product", "discount", "price", "units", "stock_left"]
    assert table.date.min() == SHOP.sales.date.max() + pd.Timedelta(weeks=1) and len(table) == 36
    assert set(table.discount) <= {0, *DEPTHS}
    assert (by_week(plan, "price").diff(axis=1).iloc[:, 1:] <= 0).all(axis=None)
    left = pd.Series(STOCK) - by_week(plan, "units").sum(axis=1)
    assert left.to_numpy() == pytest.approx(by_week(plan, "stock_left").iloc[:, -1])
    # What sells out by itself keeps its price, and a glut is marked down at once.
    assert by_week(plan, "discount").iloc[[0, -1], 0].gt(0).tolist() == [False, True]
    assert plan.totals.eval("low <= expected <= high").all()
    assert plan.products.eval("left_over_low <= left_over <= left_over_high + 1").all()


def test_it_beats_the_simpler_plans_in_truth(plan):
    def revenue(discount):
        sold = np.minimum(
            SHOP.expected_units(discount=discount, weeks=6).cumsum(1).T, list(STOCK.values())
        )
        return (
            np.diff(sold.T, prepend=0) * SHOP.shelf[["price"]].to_numpy() * (1 - discount)
        ).sum()

    ladder = np.tile([0.2, 0.2, 0.4, 0.4, 0.6, 0.6], (6, 1))
    others = [revenue(each) for each in (ladder, *(depth + 0 * ladder for depth in [0, *DEPTHS]))]
    assert revenue(by_week(plan, "discount").to_numpy()) > 1.03 * max(others)
    assert plan.comparison.value.idxmax() == 0 and len(plan.comparison) == 4


def test_the_cost_is_sunk_and_a_leftover_is_not(demand, plan):
    dear = pn.DemandModel().fit(SHOP.sales.assign(cost=SHOP.sales.price * 0.95))
    assert pn.plan_clearance(dear, STOCK, 6, DEPTHS).table.price.equals(plan.table.price)
    means = [
        pn.plan_clearance(demand, STOCK, 6, DEPTHS, salvage).table.discount.mean()
        for salvage in (-5, "40%", "100%")
    ]
    assert means[0] > plan.table.discount.mean() > means[1] > means[2] == 0


def test_rules_and_steps_hold(demand):
    full = SHOP.shelf.set_index("product").price
    last, before = NAMES[-1], NAMES[-2]
    rules = pn.Rules(endings=[0.95], locked=[before], products={last: {"floor": 0.8 * full[last]}})
    plan = pn.plan_clearance(demand, STOCK, 6, DEPTHS, max_steps=1, rules=rules)
    prices, reduced = by_week(plan, "price"), plan.table.query("discount > 0")
    assert (prices.loc[before] == full[before]).all()
    assert 0.8 * full[last] <= prices.loc[last].min() < full[last]
    assert reduced.groupby("product").price.nunique().max() == 1
    assert (reduced.price % 1).round(2).eq(0.95).all()


@pytest.mark.parametrize("weeks", [1, 5])
@pytest.mark.parametrize("is_stated", [True, False])
def test_a_rerun_starts_from_the_markdown_in_force(weeks, is_stated):
    """After a month, a price that is only inferred looks like a new regular one."""
    later = SHOP.after(discount=[0.2, 0.1, 0, 0, 0, 0], weeks=weeks)
    demand = pn.DemandModel().fit(later.sales.drop(columns=["regular_price"] * (not is_stated)))
    plan = pn.plan_clearance(demand, {A: 1, B: 5000}, 3, DEPTHS)
    assert by_week(plan, "discount").loc[A].tolist() == [0.2] * 3
    assert plan.items.full_price.tolist() == SHOP.shelf.price[:2].tolist()
    assert by_week(plan, "discount").loc[B].min() > 0.1
    spent = pn.plan_clearance(demand, {B: 5000}, 3, DEPTHS, max_steps=1)
    assert set(spent.table.discount) == {0.1}


def test_a_fading_season_and_a_near_date_mean_deeper_cuts(demand, plan):
    day = plan.dates[2] + pd.Timedelta(days=2)
    sooner = pn.plan_clearance(demand, STOCK, depths=DEPTHS, until=f"{day:%Y-%m-%d}")
    fading = pn.plan_clearance(demand, STOCK, 6, DEPTHS, fade="30%")
    first = [by_week(each, "discount").iloc[:, 0].mean() for each in (plan, sooner, fading)]
    assert first[0] < min(first[1:]) and len(sooner.dates) == 3
    units = by_week(sooner, "units").iloc[-1]
    assert units.iloc[2] < 0.6 * units.iloc[1]  # it has three days


def test_a_decline_is_carried_on_where_the_season_is_new():
    dates = pd.date_range("2025-11-03", periods=16, freq="7D")
    sales = pd.DataFrame({"date": dates, "mean": 60 * 0.9 ** np.arange(16)}).merge(
        pd.DataFrame({"product": list("abcdef"), "price": 20.0}), how="cross"
    )
    sales["units"] = np.random.default_rng(0).poisson(sales.pop("mean"))
    plan = pn.plan_clearance(
        pn.DemandModel().fit(sales), {"a": 999}, 8, rules=pn.Rules(locked=True)
    )
    assert plan.table.units.sum() == pytest.approx(60 * (0.9 ** np.arange(16, 24)).sum(), rel=0.25)


def test_a_sheet_gives_what_a_mapping_does(demand, plan, tmp_path):
    sheet = pd.DataFrame({"SKU": [*NAMES, A, "Coat hanger"], "On hand": [*STOCK.values(), 0, 9]})
    pn.write_table(sheet, tmp_path / "stock.xlsx")
    for given in (tmp_path / "stock.xlsx", pl.from_pandas(sheet)):
        same = pn.plan_clearance(demand, given, 6, "10%, 20%, 30%, 40%, 50%")
        pd.testing.assert_frame_equal(same.table, plan.table)
        assert "Coat hanger" in repr(same.at_a_glance())


def test_a_chain_pools_its_stock():
    shop = pn.simulate_shop(products=2, categories=1, stores=3, weeks=40, seed=1).after(weeks=3)
    name, demand = shop.shelf["product"][0], pn.DemandModel().fit(shop.sales)
    plan = pn.plan_clearance(demand, {name: 1e6}, 2, rules=pn.Rules(locked=True))
    assert plan.table.units.to_numpy() == pytest.approx(demand.outlook(2).base[:3].sum(0), rel=0.1)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"stock": None}, "no stock to clear. Give stock"),
        ({"stock": {}}, "no stock to clear"),
        ({"stock": {A: 0}}, "None of those products has a unit left"),
        ({"stock": {"Cofee 9": 4}}, "no product 'Cofee 9'"),
        ({"until": "2020-01-31"}, "2020-01-31, is in the past"),
        ({"until": "soon"}, "until"),
        ({"weeks": 0}, "weeks is 0"),
        ({"weeks": 54}, "at most 53 weeks"),
        ({"depths": [20]}, "Write 20% as 0.2"),
        ({"salvage": "half"}, "salvage is 'half'"),
        ({"fade": 8}, "fade is 8"),
        ({"max_steps": 1.5}, "max_steps is 1.5"),
        ({"products": "Coffe"}, "The nearest is 'Coffee'"),
    ],
)
def test_what_is_refused(demand, given, said):
    with pytest.raises(pn.PricingError, match=said):
        pn.plan_clearance(demand, **{"stock": STOCK} | given)
