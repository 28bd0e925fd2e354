"""PriceModel beside CatBoost's defaults and MAPIE's ranges, on every fifth distinct row."""

import warnings

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from harness import every_fifth, public, show, timed
from lightgbm import LGBMRegressor
from mapie.regression import SplitConformalRegressor

import pricing_nb as pn
from pricing_nb.learning.features import LabelCodes
from pricing_nb.learning.roles import names_a_brand
from pricing_nb.learning.scores import coverage, interval_score, rmse

SETS = {
    "bikes": ("bikes/Used_Bikes.csv", "price"),
    "cars": ("cars/*.csv", "price"),
    "diamonds": ("diamonds/diamonds.csv", "price"),
    "ames": ("ames/ames.csv", "Sale_Price"),
}


def catboost(X, y, X_test):
    labels = list(X.select_dtypes(exclude="number"))
    X, X_test = (part.fillna(dict.fromkeys(labels, "")) for part in (X, X_test))
    model = CatBoostRegressor(cat_features=labels, verbose=False, allow_writing_files=False)
    _, seconds = timed(model.fit, X, y)
    return model.predict(X_test), seconds


def mapie(X, y, X_test):
    """Split conformal ranges over LightGBM, calibrated on a fifth of the training rows."""
    labels = list(X.select_dtypes(exclude="number"))
    codes = LabelCodes(labels).fit(X)
    X, X_test = (part.assign(**codes.transform(part)) for part in (X, X_test))
    held = np.random.default_rng(0).random(len(y)) < 0.2
    booster = LGBMRegressor(n_estimators=500, learning_rate=0.05, verbosity=-1)
    booster.fit(X[~held], y[~held], categorical_feature=labels)
    warnings.filterwarnings("ignore", "X does not have valid feature names")  # MAPIE's own probe
    ranges = SplitConformalRegressor(booster, 0.9).conformalize(X[held], y[held])
    return ranges.predict_interval(X_test)[1][:, :, 0].T


def unseen_brands(train, test, target):
    """Coverage when whole brands are withheld from training, each half of them in turn."""
    brand = next(filter(names_a_brand, train), None)
    if brand is None:
        return np.nan
    brands, inside = train[brand].value_counts().index, []
    for withheld in (brands[::2], brands[1::2]):
        rest = train[~train[brand].isin(withheld)]
        new = test[test[brand].isin(withheld)]
        quotes = (
            pn.PriceModel()
            .fit(rest.sample(min(len(rest), 10_000), random_state=0), target)
            .quote(new)
        )
        inside.append(new[target].between(quotes["low"], quotes["high"]))
    return pd.concat(inside).mean()


def one_set(name, pattern, target):
    train, test = every_fifth(public(pattern))
    X, X_test = (part.drop(columns=target) for part in (train, test))
    y, y_test = (np.log1p(part[target].to_numpy()) for part in (train, test))
    model, seconds = timed(pn.PriceModel().fit, X, train[target])
    price, low, high = np.log1p(model.quote(X_test)[["price", "low", "high"]].to_numpy().T)
    theirs, their_seconds = catboost(X, y, X_test)
    fifths = pd.Series((low <= y_test) & (y_test <= high)).groupby(pd.qcut(price, 5, labels=False))
    return {
        "set": name,
        "RMSLE": rmse(y_test, price),
        "CatBoost": rmse(y_test, theirs),
        "fit s": seconds,
        "CatBoost s": their_seconds,
        "covers": coverage(y_test, low, high),
        "worst fifth": fifths.mean().min(),
        "unseen brands": unseen_brands(train, test, target),
        "interval score / MAPIE": interval_score(y_test, low, high, 0.9)
        / interval_score(y_test, *mapie(X, y, X_test), 0.9),
    }


if __name__ == "__main__":
    lines = pd.DataFrame(one_set(name, *where) for name, where in SETS.items())
    show("Errors in log(1 + price), and 90% ranges", lines)
    print(f"\nFit time over CatBoost's: {lines['fit s'].sum() / lines['CatBoost s'].sum():.2f}")
