import sys

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.listings.benchmarks import breed_formula
from pricing_nb.listings.board import OLD, RANDOM
from pricing_nb.listings.comparison import METHODS
from pricing_nb.listings.measures import correlation
from pricing_nb.listings.searches import SEARCHES

FIVE = ["price", "domestic_sales", "international_sales", "views", "trend"]


def test_least_squares_agrees_with_numpy_over_several_chunks():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "sales": random.lognormal(5, 1.5, 45_000),
            "year": random.integers(2015, 2026, 45_000),
            "same": 0.1,
        }
    )
    gmv = random.poisson(X["sales"] / 50 + (X["year"] - 2020) ** 2)
    terms = np.column_stack(
        [np.ones(len(X)), X["sales"], X["sales"] ** 2, X["year"] - 2020, (X["year"] - 2020) ** 2]
    )
    best = correlation(terms @ np.linalg.lstsq(terms, gmv)[0], gmv)
    formula = pn.fit_formula(X, gmv, degree=2)
    assert correlation(formula.predict(X), gmv) == pytest.approx(best, abs=1e-6)
    assert "same" not in repr(formula)


@pytest.mark.parametrize("method", SEARCHES)
def test_each_search_reaches_the_oracle_and_its_sign(items, method):
    items = items.assign(views=-items["views"])
    oracle, found = (
        pn.fit_formula(items, "gmv", FIVE, degree=2, method=each, fixed="views")
        for each in ("least squares", method)
    )
    best, reached = (correlation(each.predict(items), items["gmv"]) for each in (oracle, found))
    assert best - 1e-3 < reached <= best + 1e-9
    assert found.weights[3, 0] == oracle.weights[3, 0] == -1


def test_a_default_formula_leaves_out_a_giveaway(items):
    with pytest.warns(UserWarning, match="'commission' seems to give the GMV away"):
        formula = pn.fit_formula(items.assign(commission=0.1 * items["gmv"]), "gmv")
    assert "commission" not in formula.features and "views" in formula.features


def test_a_bred_formula_prints_what_it_computes(items):
    bred = breed_formula(items, items["gmv"].to_numpy(), FIVE[:4], population=60)
    # `root ** x` binds as tightly as √x does, and groups from the right.
    root = type("Root", (), {"__pow__": lambda _, values: np.sqrt(np.abs(values))})()
    code = repr(bred).replace("×", "*").replace("−", "-").replace("√", "root ** ")
    assert eval(code, dict(items.items(), root=root)).to_numpy() == pytest.approx(
        bred.predict(items), rel=0.01
    )


def test_genetic_programming_names_its_extra(items, monkeypatch):
    monkeypatch.setitem(sys.modules, "gplearn.genetic", None)
    with pytest.raises(pn.PricingError, match=r"pricing_nb\[formulas\]"):
        breed_formula(items, items["gmv"], FIVE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": "top"}, "no slope"),
        ({"method": "anealing"}, "nearest is 'annealing'"),
        ({"degree": 9}, "degree must be"),
        ({"features": ["title"]}, "does not hold numbers"),
        ({"features": ["views"], "fixed": "price"}, "no feature 'price'"),
        ({"top": 10}, "a share"),
    ],
)
def test_bad_options(items, options, message):
    with pytest.raises(pn.PricingError, match=message):
        pn.fit_formula(items, "gmv", **options)


def test_every_method_is_on_the_board_and_beats_chance(items):
    later = pn.simulate_listings(1000, seed=4, quarters=4).items
    board = pn.compare_listings(items, later)
    table = board.table.set_index("method")
    assert set(table.index) == {*METHODS, OLD, RANDOM}
    assert (table["top share low"].drop(RANDOM) > table["top share"][RANDOM]).all()
    assert (table["correlation low"] <= table["correlation high"]).all()


def test_no_score_depends_on_the_later_sales(items):
    earlier, later = items[:450], items[450:]
    one, other = (
        pn.compare_listings(earlier, rows, methods="Polynomial").scores
        for rows in (later, later.assign(gmv=later["gmv"].to_numpy()[::-1]))
    )
    pd.testing.assert_frame_equal(one, other)


def test_the_article_on_public_listings(data_dir):
    june, september = (
        pd.read_csv(data_dir / f"listings/listings_{month}.csv") for month in ("june", "september")
    )
    table = pn.compare_listings(june, september, methods="Least squares").table.set_index("method")
    measures = table[["correlation", "top share"]]
    assert measures.loc[OLD].tolist() == pytest.approx([0.441, 0.505], abs=0.001)
    assert measures.loc["Least squares"].tolist() == pytest.approx([0.734, 0.589], abs=0.001)
    assert table["behind ours low"][OLD] > 0.03
