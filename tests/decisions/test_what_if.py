"""The what-if: the planners' own figures, and widgets that show them."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest

import pricing_nb as pn
from pricing_nb.decisions.scenarios.scenario import LATER, OWN, REST
from pricing_nb.decisions.scenarios.sliders import DISCOUNT

CHARGES = {"vat": 0.07, "fee": 0.02}
ODD = "<b>$1 & $2</b>"
FIGURES = ["change", "low", "high"]


@pytest.fixture(scope="module")
def sales():
    sales = pn.simulate_shop(products=12, categories=3, stores=2, weeks=70, seed=4).sales
    dearer = np.where(sales.store == "Store 002", 1.1, 1)
    return sales.assign(
        product=sales["product"].replace({"Candles 01": ODD}),
        price=(sales.price * dearer).round(2),
        regular_price=(sales.regular_price * dearer).round(2),
    )


@pytest.fixture(scope="module")
def demand(sales):
    return pn.DemandModel().fit(sales)


def test_a_price_has_the_figures_of_reprice(demand):
    proposal = pn.reprice(demand, pn.Rules(max_changes=1, **CHARGES))
    best = proposal.table.iloc[0]
    scenario = pn.what_if(demand, pn.Rules(**CHARGES)).price(
        best["product"], best.price, best.store
    )
    assert best.change != 0
    for measure in ("units", "revenue", "profit"):
        expected = [proposal.totals[f"{measure}_{name}"] for name in FIGURES]
        assert scenario.of(measure)[FIGURES].tolist() == pytest.approx(expected)
        assert scenario.of(measure, OWN).today == pytest.approx(best[measure])
    assert scenario.of("units", OWN).new == pytest.approx(best.new_units)


def test_a_discount_has_the_figures_of_the_plan(demand):
    rules = pn.Rules(**CHARGES)
    plan = pn.plan_discounts(demand, 1, [0.1, 0.2], max_in_all=1, rules=rules, caution=0)
    (best,) = plan.table.itertuples()
    scenario = pn.what_if(demand, rules).discount(best.product, best.discount)
    ends = np.array(plan.range) + plan.gain - plan.expected_gain  # nothing comes off for luck
    assert scenario.of("profit")[FIGURES].tolist() == pytest.approx([plan.gain, *ends])
    assert scenario.of("revenue").change == pytest.approx(plan.calendar.change("revenue"))
    own = scenario.of("units", OWN)
    assert [own.today, own.new] == pytest.approx([best.usual_units, best.units])
    parts = [scenario.of("profit", part).change for part in (OWN, LATER, REST)]
    assert sum(parts) == pytest.approx(plan.gain) and max(parts[1:]) < 0


def test_a_discount_in_one_store_is_scored_as_the_owners_calendar(demand):
    line = {"product": ODD, "date": 1, "discount": 0.3, "store": "Store 002"}
    calendar = pn.plan_discounts(demand, 1, []).score([line])
    scenario = pn.what_if(demand).discount(ODD, 0.3, "Store 002")
    assert scenario.of("profit").change == pytest.approx(calendar.change("profit"))


def test_no_move_changes_nothing_though_the_stores_prices_differ(demand):
    what = pn.what_if(demand)
    assert what.today(ODD, "Store 001") < what.today(ODD) < what.today(ODD, "Store 002")
    for scenario in (what.price(ODD, what.today(ODD)), what.discount(ODD, 0)):
        assert np.allclose(scenario.table[FIGURES], 0)
        assert not any("guess" in each for each in scenario.warnings)


def test_a_chains_curve_and_what_if_agree_on_units_and_on_the_prices_seen(sales):
    is_dear = sales.store == "Store 002"
    was_dearer = is_dear & (sales.date == sales.date.min())
    scale = 1 + 0.5 * is_dear + 0.3 * was_dearer
    chain = sales.assign(price=sales.price * scale, regular_price=sales.regular_price * scale)
    demand = pn.DemandModel().fit(chain.round({"price": 2, "regular_price": 2}))
    what = pn.what_if(demand)
    for product in what.products[:3]:
        curve, today = demand.curve(product), what.today(product)
        assert curve.today == today and "mean price" in curve.notes[0]
        assert "mean" in curve.plot().get_supxlabel()
        for row in curve.table[::4].itertuples():
            warnings = what.price(product, row.price).warnings
            assert row.seen == (not any("guess" in each for each in warnings))
        for share in (1, 0.7, 0.9, 1.1, 1.3):  # both move each store by the same share
            scenario = what.price(product, share * today)
            figures = demand.curve(product, prices=[share * today]).table.iloc[0]
            stores = sum(
                demand.curve(product, store, [share * what.today(product, store)]).table.iloc[0]
                for store in what.stores(product)
            )
            for name in ("units", "revenue", "profit"):
                assert figures[name] == pytest.approx(stores[name])
                assert figures[name] == pytest.approx(scenario.of(name, OWN).new, rel=1e-9)
            units = scenario.of("units", OWN)
            assert [figures.low, figures.high] == pytest.approx(
                units.today + units[["low", "high"]]
            )
        assert "mean price" in scenario.title


def test_a_curve_has_the_what_ifs_units_with_variants_memory_and_a_stated_elasticity(sales):
    parents = sales["product"].astype(str).str[:3]
    model = pn.DemandModel(memory=3, elasticities={ODD: -1.8})
    demand = model.fit(sales.assign(parent=parents))
    what = pn.what_if(demand)
    assert demand.outlook().terms.variants
    for product in what.products[:3]:
        price = 1.1 * what.today(product)
        expected = what.price(product, price).of("units", OWN).new
        assert demand.curve(product, prices=[price]).table.units[0] == pytest.approx(expected)


def test_the_table_of_elasticities_has_the_what_ifs_units_at_a_tenth_more(demand):
    what, sensitivity = pn.what_if(demand), demand.sensitivity()
    shown = sensitivity.in_detail().table.set_index("product")["units if 10% dearer"].dropna()
    assert len(shown) > 3
    for product, change in shown.items():
        units = what.price(product, 1.1 * what.today(product)).of("units", OWN)
        assert change == pytest.approx(units.change / units.today)


def test_the_widgets_follow_each_move(demand):
    what = pn.what_if(demand, currency="$")
    assert "application/vnd.jupyter.widget-view+json" in what._repr_mimebundle_()
    sliders, open_before = what.sliders, plt.get_fignums()
    sliders.store.value = "Store 002"
    sliders.product.value = ODD
    assert sliders.price.value == what.today(ODD, "Store 002")
    assert "&lt;b&gt;$1 &amp; $2" in sliders.table.value and ODD not in sliders.table.value
    assert "outside those seen" not in sliders.table.value

    picture, sliders.price.value = bytes(sliders.picture.value), sliders.price.max
    assert sliders.scenario.table.equals(what.price(ODD, sliders.price.max, "Store 002").table)
    assert "outside those seen" in sliders.table.value and sliders.picture.value != picture

    sliders.kind.value, sliders.discount.value = DISCOUNT, 50
    assert sliders.scenario.table.equals(what.discount(ODD, 0.5, "Store 002").table)
    assert "Deeper than any past discount" in sliders.table.value and ODD not in sliders.table.value
    assert plt.get_fignums() == open_before


def test_a_shop_with_no_costs_and_no_price_changes_is_told_so():
    sales = pn.simulate_shop(products=4, categories=1, weeks=30, never_repriced=1).sales
    sales = sales.assign(product=sales["product"].str[-1].astype(int), price=sales.regular_price)
    what = pn.what_if(pn.DemandModel().fit(sales.drop(columns="cost")), product=2)
    for scenario in (what.price(2, what.today(2) * 1.1), what.discount(2, 0.1)):
        assert set(scenario.table.measure) == {"units", "revenue"}
        assert scenario.table.notna().all(axis=None)
        assert "only assumed" in repr(scenario) and "Profit is unknown" in repr(scenario)
    assert what.sliders.scenario.title.startswith("2 at") and what.sliders.picture.value


def test_a_product_with_no_cost_among_others_has_no_profit(sales):
    costs = sales.cost.mask(sales["product"] == ODD)
    what = pn.what_if(pn.DemandModel().fit(sales.assign(cost=costs)))
    for scenario in (what.price(ODD, 5), what.discount(ODD, 0.1)):
        assert "profit" not in set(scenario.table.measure)
    assert "left out of the profit" in repr(what.price("Candles 02", 5))


def test_sales_by_the_month_get_prices_and_a_reason_for_no_discount(sales):
    months = sales.groupby([sales.date.dt.to_period("M").dt.start_time, "product"])
    table = months.agg({"units": "sum", "price": "mean"}).reset_index()
    sliders = pn.what_if(pn.DemandModel().fit(table)).sliders
    assert "a month" in sliders.notes.value
    sliders.kind.value = DISCOUNT
    assert sliders.scenario is None and "planned by week" in sliders.table.value


def test_without_ipywidgets_only_the_sliders_are_refused(demand, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    what = pn.what_if(demand)
    assert what.discount(ODD, 0.2).of("units", OWN).change > 0
    with pytest.raises(pn.PricingError, match=r"pricing_nb\[lab\]"):
        what._repr_mimebundle_()


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda what: what.price("Candles 2", 5), "nearest is 'Candles 02'"),
        (lambda what: what.price(ODD, 5, "Store 2"), "nearest is 'Store 002'"),
        (lambda what: what.price(ODD, 0), "must be more"),
        (lambda what: what.price(ODD, np.nan), "must be an amount"),
        (lambda what: what.discount(ODD, 20), "20% off is 0.2"),
    ],
)
def test_bad_input_is_named(demand, call, said):
    with pytest.raises(pn.PricingError, match=said):
        call(pn.what_if(demand))
