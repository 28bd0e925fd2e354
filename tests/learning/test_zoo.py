import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import pricing_nb as pn
from pricing_nb.learning import features
from pricing_nb.learning.leaderboard import leaderboard
from pricing_nb.learning.zoo import BASELINE, ZOO, Contestant, Fitted
from pricing_nb.prices.items import items_of
from pricing_nb.simulation.catalogue import simulate_catalogue

SHOP = simulate_catalogue(400).items
TRANSFORMERS = [
    "DateParts",
    "DistinctCounts",
    "GroupSpread",
    "LabelCodes",
    "OneHot",
    "PaperFeatures",
]


@pytest.fixture
def few_rounds(monkeypatch):
    """NGBoost would take a thousand rounds, and these tests need no model at its best."""
    monkeypatch.setattr("pricing_nb.learning.benchmarks._ROUNDS", 20)


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_a_rows_features_do_not_depend_on_the_other_new_rows(name):
    X = SHOP.drop(columns="price").set_axis(list("ABCDEFG"), axis=1)
    transformer = clone(getattr(features, name)()).fit(X[:300])
    together = transformer.transform(X[300:])
    assert list(together.columns) == list(transformer.get_feature_names_out()) != []
    pd.testing.assert_frame_equal(transformer.transform(X[310:311]), together[10:11])


def test_the_features_work_in_a_pipeline():
    X, y = SHOP.drop(columns="price"), np.log(SHOP["price"])
    pipeline = make_pipeline(features.PaperFeatures(), pn.XNGBRegressor()).fit(X[:300], y[:300])
    assert pipeline.score(X[300:], y[300:]) > 0.6


def test_polars_frames_give_what_pandas_ones_do():
    X, y = SHOP[["brand", "kind", "rating", "listed"]], np.log(SHOP["price"])
    theirs = pl.from_pandas(X)
    assert (
        features.PaperFeatures()
        .fit_transform(theirs)
        .equals(features.PaperFeatures().fit_transform(X))
    )
    one, other = (pn.XNGBRegressor(20).fit(*each) for each in [(X, y), (theirs, pl.Series(y))])
    np.testing.assert_array_equal(one.pred_dist(X).scale, other.pred_dist(theirs).scale)
    assert one.score(X, y) == other.score(theirs, pl.Series(y))


def test_the_papers_dates_are_read_day_first(data_dir):
    dates = pn.read_table(data_dir / "ecommerce/Train.csv")[["Date"]]
    text = pd.read_csv(data_dir / "ecommerce/Train.csv")["Date"]
    months = features.DateParts().fit_transform(dates)["Date: month"]
    assert (months == text.str.split("/").str[1].astype(int)).all()


def test_every_model_runs_and_beats_the_mean(few_rounds):
    board = pn.compare(SHOP, "price", folds=2, progress=False)
    table = board.table.set_index("model")
    assert set(table.index) == {*ZOO, "PriceModel"}
    assert (table["test RMSE"] < np.log(SHOP["price"]).std()).all()
    distributions = {"NGBoost", "Literal X-NGBoost", "X-NGBoost", "PriceModel"}
    assert set(table.dropna(subset=["NLL", "CRPS", "coverage", "width"]).index) == distributions
    assert np.allclose(board.importance.sum(), 1)
    assert board.held_out["PriceModel"].corr(SHOP["price"]) > 0.7


@pytest.mark.parametrize("options", [{}, {"group_by": "brand"}, {"order_by": "listed"}])
def test_no_model_meets_what_it_is_scored_on(options):
    items = items_of(pd.concat([SHOP, SHOP[:200]], ignore_index=True), "price", **options)
    pairs = []

    def spy(rows, settings, seed):
        def predict(X):
            if X is not rows.X:
                pairs.append((rows.X, X))
            return np.zeros(len(X))

        return Fitted(predict)

    leaderboard(items.rows, {"spy": Contestant(spy)}, items.splits(4, 0), progress=False)
    assert len(pairs) == 4
    for learned, scored in pairs:
        assert learned.merge(scored).empty
        if "group_by" in options:
            assert not set(learned["brand"]) & set(scored["brand"])
        if "order_by" in options:
            assert learned["listed"].max() < scored["listed"].min()


@pytest.mark.parametrize("model", [name for name in ZOO if name != BASELINE])
def test_every_model_can_be_tuned(few_rounds, model):
    tuning = pn.tune(
        SHOP[["kind", "rating", "price"]][:80], "price", model, trials=2, progress=False
    )
    assert len(tuning.trials) == 2
    assert tuning.trials.loc[0, list(tuning.best)].tolist() == tuning.table["default"].tolist()
    assert 0 < tuning.tuned_rmse < 2


def test_tuning_never_sees_the_rows_that_score_it():
    from pricing_nb.learning.tuning import tune_model

    rows = items_of(SHOP, "price").rows
    split = rows.splits(5, 0)[0]
    before = tune_model(rows, "LightGBM", split, 3, None, progress=False)
    rows.y[split[1]] += 5
    after = tune_model(rows, "LightGBM", split, 3, None, progress=False)
    pd.testing.assert_frame_equal(before.trials, after.trials)
    assert after.tuned_rmse > before.tuned_rmse + 3


def test_a_spent_time_budget_ends_the_search():
    assert (
        len(pn.tune(SHOP, "price", "LightGBM", trials=50, seconds=1e-6, progress=False).trials) == 1
    )


@pytest.mark.parametrize(
    ("products", "options", "scored", "said"),
    [
        (300, {}, 300, "in 5 folds"),
        (800, {}, 480, "in 3 of 5 folds"),
        (2500, {}, 1000, "in 2 of 5 folds"),
        (2500, {"group_by": "brand"}, 2500, "in 5 folds that keep each brand whole"),
    ],
)
def test_without_a_number_of_folds_enough_independent_items_are_scored(
    products, options, scored, said
):
    items = simulate_catalogue(products).items
    board = pn.compare(items, "price", BASELINE, folds=None, progress=False, **options)
    assert len(board.held_out) == scored and said in board.notes[0]


def test_an_unknown_model_names_the_nearest():
    with pytest.raises(pn.PricingError, match="nearest is 'LightGBM'"):
        pn.compare(SHOP, "price", ["lightgmb"])
