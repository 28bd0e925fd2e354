from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

import pricing_nb as pn
from pricing_nb.listings.knapsack import best_batch


@pytest.mark.parametrize("seed", range(12))
def test_the_batch_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    gains, fees = random.normal(3, 4, 10), random.integers(0, 9, 10).astype(float)
    budget, count = random.integers(0, 25), random.integers(0, 8)
    batches = np.array(list(product([0, 1], repeat=10)))
    allowed = batches[(batches @ fees <= budget) & (batches.sum(axis=1) <= count)]
    chosen = best_batch(gains, fees, budget, count)
    assert fees[chosen].sum() <= budget and chosen.sum() <= count
    assert gains[chosen].sum() == pytest.approx((allowed @ gains).max())


@pytest.mark.parametrize("count", [400, 700, 5000])
def test_a_large_batch_nears_the_linear_bound(count):
    random = np.random.default_rng(0)
    fees = random.uniform(0.5, 10, 5000)
    gains = fees * random.lognormal(0, 0.7, 5000)
    chosen = best_batch(gains, fees, 2500, count)
    bound = -linprog(-gains, [fees, np.ones(5000)], [2500, count], bounds=(0, 1)).fun
    assert fees[chosen].sum() <= 2500 and chosen.sum() <= count
    assert gains[chosen].sum() > 0.9995 * bound


def test_a_score_without_seasons_says_so(items, scorer):
    timeless = pn.ListingScorer(roles={"cutoff": "ignore"}).fit(items, "gmv")
    with_seasons, without = (
        repr(each.select(items, fee=5, margin=0.3)) for each in (scorer, timeless)
    )
    assert "knows no seasons" in without and "knows no seasons" not in with_seasons


def test_a_budget_in_cents_is_used_up():
    assert best_batch(np.ones(5), np.full(5, 0.1), budget=0.3).sum() == 3


def test_exactly_those_that_beat_their_fee(items, scorer):
    listings = items.assign(Fee=np.where(items["boosted"], 20, 8), kept=0.25).set_index(
        np.zeros(len(items), int)
    )
    batch, expected = scorer.select(listings, fee="fee", margin="kept"), scorer.predict(items)
    worthy = (0.25 * expected > listings["Fee"]).to_numpy()
    assert 0 < worthy.sum() < len(items) and batch.scored["list"].tolist() == worthy.tolist()
    assert batch.gmv == pytest.approx(expected[worthy].sum())
    assert batch.gain == pytest.approx(0.25 * batch.gmv - listings["Fee"][worthy].sum())
    assert batch.low < batch.gmv < batch.high
    assert batch.gain_low == pytest.approx(0.25 * batch.low - batch.fees, rel=0.02)


def test_ranges_follow_level_and_drift(items, scorer):
    usual, half, calm = (
        scorer.select(items, fee=5, margin=0.3, **more)
        for more in ({}, {"level": 0.5}, {"drift": 0})
    )
    assert usual.low < half.low < half.high < usual.high
    assert usual.low < calm.low < calm.high < usual.high


@pytest.mark.parametrize("terms", [{"fee": 1e9}, {"fee": 1, "count": 0}, {"fee": 1, "budget": 0}])
def test_an_empty_batch(items, scorer, terms):
    batch = scorer.select(items, margin=0.3, **terms)
    assert batch.table.empty and batch.gmv == batch.high == batch.gain == 0
    assert "List 0 of 600" in repr(batch)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"margin": 30}, "0.3 for 30%"),
        ({"fee": -1}, "fee is -1"),
        ({"fee": None}, "fee is blank"),
        ({"fee": [1, 2]}, "one number a listing"),
        ({"fee": "charge"}, "no column 'charge'"),
        ({"count": 2.5}, "whole number"),
        ({"budget": float("nan")}, "budget must be"),
        ({"level": 90}, "between 0 and 1"),
    ],
)
def test_bad_terms(items, scorer, terms, message):
    with pytest.raises(pn.PricingError, match=message):
        scorer.select(items, **({"fee": 1, "margin": 0.3} | terms))
