"""PriceModel and the zoo on the X-NGBoost paper's catalogue. Fold = row number mod 5."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import show, timed

import pricing_nb as pn
from pricing_nb.learning.folds import Rows, splits_of
from pricing_nb.learning.leaderboard import leaderboard
from pricing_nb.learning.roles import roles_of
from pricing_nb.learning.scores import coverage, rmse
from pricing_nb.learning.zoo import ZOO
from pricing_nb.tables.datasets import fetch

LEVELS = np.arange(1, 100, 2) / 100
PEERS = [
    "Group median",
    "XGBoost",
    "LightGBM",
    "CatBoost",
    "NGBoost",
    "Literal X-NGBoost",
    "X-NGBoost",
]


def crps_of_ranges(model, X, y):
    """Twice the mean pinball loss, over the 100 evenly spaced quantiles that end the 50 ranges."""
    losses = []
    for level in LEVELS:
        quotes = model.quote(X, level)
        for share, end in (((1 - level) / 2, "low"), ((1 + level) / 2, "high")):
            miss = y - np.log1p(quotes[end].to_numpy())
            losses.append(np.maximum(share * miss, (share - 1) * miss))
    return 2 * np.mean(losses, axis=0)


def price_model(X, prices, splits):
    y, seconds = np.log1p(prices), []
    quoted, crps = np.empty((len(y), 3)), np.empty(len(y))
    for learn, held in splits:
        model, took = timed(pn.PriceModel().fit, X.iloc[learn], prices[learn])
        quoted[held] = np.log1p(model.quote(X.iloc[held])[["price", "low", "high"]])
        crps[held] = crps_of_ranges(model, X.iloc[held], y[held])
        seconds.append(took)
    return {
        "model": "PriceModel",
        "test RMSE": rmse(y, quoted[:, 0]),
        "CRPS": crps.mean(),
        "coverage": coverage(y, quoted[:, 1], quoted[:, 2]),
        "seconds": max(seconds),
    }


def whole_command():
    with TemporaryDirectory() as out:
        program = Path(sys.executable).with_name("pricing-nb")
        options = ["--target", "Selling_Price", "--new", fetch("ecommerce/Test.csv"), "--out", out]
        subprocess.run(
            [program, "price", fetch("ecommerce/Train.csv"), *options],
            check=True,
            capture_output=True,
        )


if __name__ == "__main__":
    X = pn.read_table(fetch("ecommerce/Train.csv"))
    prices = X.pop("Selling_Price").to_numpy()
    splits = splits_of(np.arange(len(X)) % 5)
    ours = price_model(X, prices, splits)
    board = leaderboard(
        Rows(X, np.log1p(prices), roles_of(X)),
        {name: ZOO[name] for name in PEERS},
        splits,
        progress=False,
    )
    show(
        "Errors in log(1 + price); seconds a fold",
        [ours, *board.table[list(ours)].to_dict("records")],
    )
    print(f"\nThe whole report: {timed(whole_command)[1]:.0f} s")
