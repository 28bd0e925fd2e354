"""People see a product's name wherever they see its code."""

import pandas as pd
import pytest

import pricing_nb as pn

SHOP = pn.simulate_shop(products=8, categories=4, weeks=60, seed=3).sales
CODES = {name: f"{number:03}" for number, name in enumerate(SHOP["product"].unique())}
NAMES = {code: f"=<b>{name}" for name, code in CODES.items()}
SALES = SHOP.assign(product=SHOP["product"].map(CODES), name="=<b>" + SHOP["product"])


@pytest.fixture(scope="module")
def demand():
    return pn.DemandModel().fit(SALES)


def test_tables_have_the_name_after_the_code(demand):
    plan, trial = pn.plan_discounts(demand, 4, fixed=[("000", 4, 0.1)]), pn.design_trial(SALES)
    tables = [demand.elasticities(), pn.reprice(demand).table, trial.table]
    for table in [*tables, plan.table, plan.orders, plan.by_store, plan.shown().table]:
        assert list(table).index("name") == list(table).index("product") + 1
        assert table["name"].tolist() == table["product"].map(NAMES).tolist()
    assert "<b>" not in plan._repr_html_() + trial._repr_html_()


def test_names_that_repeat_the_codes_add_nothing():
    demand = pn.DemandModel().fit(SHOP.assign(name=SHOP["product"]))
    assert "name" not in demand.elasticities() and "name" not in pn.reprice(demand).table


def test_titles_and_sentences_say_both(demand):
    label = f"{NAMES['000']} (000)"
    assert label in demand.curve("000").title
    assert label in pn.what_if(demand).price("000", 5).title
    plan = pn.plan_discounts(demand, 4, fixed=[("000", 4, 0.1)], blackout=[1])
    assert label in [each.get_text() for each in plan.plot().get_yticklabels()]
    own = pd.DataFrame({"product": ["000"], "date": 1, "discount": 0.1})
    assert f"{label} is promoted in week 1" in plan.score(own).breaches.problem.tolist()


def test_sheets_with_names_are_read_back(demand, tmp_path):
    plan, proposal = pn.plan_discounts(demand, 4, fixed=[("000", 4, 0.1)]), pn.reprice(demand)
    assert plan.score(plan.write(tmp_path / "plan.xlsx")).figures == plan.calendar.figures
    assert set(pn.read_table(tmp_path / "plan.xlsx")["name"]) <= set(NAMES.values())
    again = proposal.reviewed(proposal.write_review(tmp_path / "review.xlsx"))
    assert again.table.price.equals(proposal.table.price)


def test_a_logged_trial_takes_names_from_later_sales(tmp_path):
    pn.design_trial(SALES.drop(columns="name")).log(tmp_path / "log.db")
    live = pn.measure_trial(tmp_path / "log.db", SALES).live
    assert live["name"].tolist() == live["product"].map(NAMES).tolist()
