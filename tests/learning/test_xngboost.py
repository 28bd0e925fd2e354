import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from ngboost.distns import Normal
from ngboost.manifold import manifold
from ngboost.scores import LogScore
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    estimator_checks_generator,
)

from pricing_nb import XNGBRegressor
from pricing_nb.learning.boosting import boost_location, scale_gradient
from pricing_nb.learning.scores import coverage, nll

CHECKS = [
    check
    for _, check in estimator_checks_generator(XNGBRegressor())
    if "array_api" not in check.func.__name__
]


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.func.__name__)
def test_estimator_checks(check):
    check(XNGBRegressor(n_estimators=60))


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("XNGBRegressor", XNGBRegressor(n_estimators=10))


def natural_gradients(y, loc, log_scale):
    return manifold(LogScore, Normal)(np.array([loc, log_scale])).grad(y, natural=True)


def test_the_scale_gradient_is_ngboosts():
    y, loc, log_scale = np.random.default_rng(0).normal(0, 2, (3, 500))
    np.testing.assert_allclose(
        scale_gradient(y - loc, log_scale), natural_gradients(y, loc, log_scale)[:, 1]
    )


def test_the_location_trees_are_those_that_ngboosts_gradient_grows():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 3)).astype(np.float32)
    y, any_log_scale, rows = X[:, 0] ** 2 + X[:, 1], random.normal(size=400), np.arange(400)
    settings = {"learning_rate": 0.1, "max_depth": 3}
    ours, _ = boost_location(X, y, [(rows, rows)], n_estimators=20, **settings)

    def objective(loc, _):
        return natural_gradients(y, y.mean() + loc, any_log_scale)[:, 0], np.ones(400)

    theirs = xgb.train(settings | {"base_score": 0}, xgb.QuantileDMatrix(X), 20, obj=objective)
    np.testing.assert_allclose(ours.predict(X), y.mean() + theirs.inplace_predict(X), atol=1e-4)


@pytest.mark.parametrize("rows", [600, 40_000])
def test_ranges_hold_and_follow_the_noise(rows):
    random = np.random.default_rng(1)
    X = random.uniform(size=(rows + 4000, 4))
    noise = 0.1 + X[:, 1]
    y = 3 * X[:, 0] + random.normal(0, noise)
    predicted = XNGBRegressor().fit(X[:rows], y[:rows]).pred_dist(X[rows:])
    assert 0.86 < coverage(y[rows:], *predicted.interval(0.9)) < 0.94
    assert np.corrcoef(predicted.scale, noise[rows:])[0, 1] > 0.8


def test_the_targets_units_do_not_matter():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = X[:, 0] + np.random.default_rng(1).normal(size=300)
    small, large = (XNGBRegressor().fit(X, y * unit).pred_dist(X) for unit in (1e-6, 1e9))
    assert nll(y * 1e-6, small) - np.log(1e-6) == pytest.approx(
        nll(y * 1e9, large) - np.log(1e9), abs=0.02
    )


def test_frames_with_categories_gaps_and_dates():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "brand": random.choice(["a", "b", "c", None], 400),
            "size": pd.Categorical(random.choice(["S", "L"], 400)),
            "stock": pd.array(random.choice([1, 2, None], 400), dtype="Int64"),
            "listed": pd.date_range("2024-01-01", periods=400, tz="UTC"),
        }
    )
    y = 2.0 * (X["brand"] == "b") + (X["size"] == "L")
    model = XNGBRegressor().fit(X, y)
    assert np.abs(model.predict(X) - y).max() < 0.1

    reordered = X.assign(size=X["size"].cat.reorder_categories(["S", "L"]))
    assert (model.predict(reordered) == model.predict(X)).all()
    assert (model.predict(X.assign(brand="aa")) == model.predict(X.assign(brand="zz"))).all()


def test_a_fit_that_samples_is_the_same_on_any_number_of_cores(monkeypatch):
    X = np.random.default_rng(0).normal(size=(400, 8))
    y = X[:, 0] * X[:, 1] + X[:, 2]
    predicted = []
    for cores in (1, 2, 3):
        monkeypatch.setattr("pricing_nb.learning.folds.cpu_count", lambda cores=cores: cores)
        model = XNGBRegressor(n_estimators=40, subsample=0.7, colsample_bynode=0.4).fit(X, y)
        predicted.append(model.pred_dist(X).interval(0.9))
    assert np.array_equal(predicted[0], predicted[1]) and np.array_equal(predicted[0], predicted[2])
