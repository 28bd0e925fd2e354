import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn


@pytest.fixture(scope="module")
def gift_shop():
    """Everything doubles before Christmas, and the Christmas goods sell at no other time."""
    random, count = np.random.default_rng(7), 120
    dates = pd.date_range("2024-06-01", "2026-06-30")
    themes = random.choice(["christmas", "garden", "kitchen", "retro", "wooden"], count)
    titles = np.array([f"{theme} gift {number}" for number, theme in enumerate(themes)])
    day = dates.day_of_year.to_numpy()[:, None]
    peak = np.exp(-(((day - 325) / 28) ** 2)) * (day < 356)
    demand = np.where(themes == "christmas", 0.15 + 9 * peak, 1 + 1.2 * peak)
    demand *= random.lognormal(-2, 0.8, count)
    parts = []
    for country, share in [("UK", 1), ("France", 0.3)]:
        sold = random.poisson(share * demand).ravel()
        when, what = np.divmod(np.repeat(np.arange(sold.size), sold), count)
        lines = {"date": dates[when], "product name": titles[what], "country": country}
        parts.append(pd.DataFrame(lines | {"sku": what + 1000, "quantity": 1, "unit price": 10}))
    return pd.concat(parts).sort_values("date", kind="stable", ignore_index=True)


def chosen_on(today, days, orders):
    today = pd.Timestamp(today)
    orders = orders[orders["date"] >= today - pd.Timedelta(days=days)]
    training = pn.listing_table(orders[orders["date"] < today], stack=13, every=28)
    listings = pn.listing_table(orders, today)
    batch = pn.ListingScorer().fit(training, "gmv").select(listings, fee=10, margin=0.3)
    return batch, listings.assign(list=batch.scored["list"])


@pytest.mark.parametrize("days", [250, 370, 440])
def test_no_second_christmas_is_promised(gift_shop, days):
    batch, listings = chosen_on("2025-12-10", days, gift_shop)
    real = listings.loc[listings["list"], "gmv"].sum()
    assert 0.7 < batch.gmv / real < 1.25 and batch.low < real < batch.high
    festive = listings[listings["title"].str.contains("christmas")]
    assert (0.3 * festive["gmv"] - 10)[festive["list"]].sum() > -0.02 * batch.gain
    assert "passing peak" in batch.doubts[0]


def test_a_christmas_in_training_is_not_taken_as_usual(gift_shop):
    batch, listings = chosen_on("2026-03-01", 370, gift_shop)
    assert 0.7 < batch.gmv / listings.loc[listings["list"], "gmv"].sum() < 1.35


@pytest.mark.parametrize("days", [370, 440])
def test_a_coming_peak_is_counted_once(gift_shop, days):
    batch, listings = chosen_on("2025-09-10", days, gift_shop)
    # With no allowance it is a third of the real sales, and counted twice it is three times them.
    assert 0.5 < batch.gmv / listings.loc[listings["list"], "gmv"].sum() < 1.4


def test_a_shrinking_shop_is_not_promised_last_year(gift_shop):
    days = pd.date_range("2025-01-01", periods=365)
    lines = gift_shop[:40_000].assign(
        date=lambda lines: np.random.default_rng(0).choice(
            days, len(lines), p=(halving := 0.5 ** np.linspace(0, 1, 365)) / halving.sum()
        )
    )
    assert pn.listing_table(lines, "now")["season_factor"].mean() < 1.1


def test_the_peak_of_a_learned_season_is_not_flattened():
    scorer = pn.ListingScorer().fit(pn.simulate_listings(3000, seed=21).items, "gmv")
    new = pn.simulate_listings(6000, seed=22, quarters=1)
    boards = new.items["category"] == "Snowboards"
    expected = scorer.predict(new.items[boards]).sum()
    assert expected == pytest.approx(new.truth.loc[boards, "expected_gmv"].sum(), rel=0.2)
