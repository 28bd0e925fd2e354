from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import pricing_nb as pn
from pricing_nb.learning.roles import Cause
from pricing_nb.listings import bulk
from pricing_nb.listings.bulk import score_frame


def test_the_three_failures_of_the_old_formula():
    def quoted(shop):
        return shop.items.assign(quote=shop.truth["fair_price"])

    scorer = pn.ListingScorer().fit(quoted(pn.simulate_listings(3000, seed=11)), "gmv")
    new = pn.simulate_listings(4000, seed=12)
    expected, truth = scorer.predict(quoted(new)), new.truth
    assert 0.8 < expected.sum() / truth["expected_gmv"].sum() < 1.25
    for hopeless in (truth["home_only"], truth["overpriced"]):
        assert expected[hopeless].mean() < 0.25 * expected[~hopeless].mean()
    for goods, good, bad in [
        ("Snowboards", "2026-12-01", "2026-06-01"),
        ("Bicycles", "2026-06-01", "2026-12-01"),
    ]:
        rows = quoted(new)[new.items["category"] == goods]
        high, low = (scorer.predict(rows.assign(cutoff=date)).sum() for date in (good, bad))
        assert high > 3 * low


def test_columns_of_noise_promise_nothing():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.lognormal(size=(2400, 10))).add_prefix("noise")
    gmv = (random.random(400) < 0.3) * random.lognormal(4, 1, 400)
    expected = pn.ListingScorer().fit(X[:400], gmv).predict(X[400:])
    assert np.sort(expected)[-200:].mean() < 1.4 * gmv.mean()


def test_the_unit_of_money_changes_no_choice(items, scorer):
    money = ["price", "domestic_sales", "international_sales", "gmv"]
    cents = items.assign(**(100 * items[money]))
    in_cents = pn.ListingScorer().fit(cents, "gmv").predict(cents)
    assert np.corrcoef(in_cents, scorer.predict(items))[0, 1] > 0.995
    assert in_cents.sum() == pytest.approx(100 * scorer.predict(items).sum(), rel=0.02)


def test_a_row_scores_the_same_however_it_arrives(items, scorer):
    expected = scorer.predict(items)
    assert scorer.predict(items.iloc[7]) == pytest.approx(expected[7])
    assert scorer.predict(items.iloc[::-1, ::-1].rename(columns=str.upper)) == pytest.approx(
        expected[::-1]
    )
    assert scorer.predict(items.astype(str)) == pytest.approx(expected)
    assert scorer.predict(items[:0]).shape == (0,)


def test_strange_listings_get_a_bounded_score_and_a_note(items, scorer):
    strange = items[:3].assign(
        category="Pets", title=None, views=[np.nan, np.inf, -5], domestic_sales=1e15
    )
    assert np.all(
        (scorer.predict(strange) > 0) & (scorer.predict(strange) < 5 * items["gmv"].max())
    )
    notes = " ".join(scorer.select(strange, fee=1, margin=0.3).notes)
    assert "median: views (2)" in notes and "domestic_sales (3)" in notes


@pytest.mark.parametrize(
    "leak",
    [
        lambda items: 0.1 * items["gmv"],
        lambda items: np.where(items["gmv"] > 0, "sold", "unsold"),
        lambda items: items["cutoff"].where(items["gmv"] > 0),
        lambda items: items["gmv"] + items["domestic_sales"],
    ],
)
def test_a_leak_is_left_out_with_a_warning(items, scorer, leak):
    with pytest.warns(UserWarning, match="'later' seems to give the GMV away"):
        guarded = pn.ListingScorer().fit(items.assign(later=leak), "gmv")
    assert guarded.predict(items) == pytest.approx(scorer.predict(items))


def test_one_typo_does_not_lift_every_listing(items, scorer):
    with pytest.warns(UserWarning, match="index 5 is over 20 times"):
        guarded = pn.ListingScorer().fit(
            items.assign(gmv=items["gmv"].mask(items.index == 5, 1e7)), "gmv"
        )
    assert guarded.predict(items).sum() < 1.3 * scorer.predict(items).sum()


def test_a_role_keeps_a_suspected_column(items):
    kept = pn.ListingScorer(roles={"forecast": "number"}).fit(
        items.assign(forecast=items["gmv"]), "gmv"
    )
    assert kept.summary().table["column"][0] == "forecast"


def test_repeated_listings_are_not_recognised(items):
    """Copies of a listing in other folds would make its luck look learnable."""
    random = np.random.default_rng(0)
    once = pd.DataFrame(
        {"sku": np.arange(150) * 7, "noise": random.random(150), "gmv": items["gmv"][:150]}
    )
    scorer = pn.ListingScorer().fit(pd.concat([once] * 8), "gmv")
    assert scorer.roles_["sku"] == "identifier"
    assert scorer.fitted_.checks["correlation"] < 0.2


@pytest.mark.parametrize("columns", [["category"], ["title"], ["views"], ["cutoff"]])
def test_one_column_is_enough(items, columns):
    expected = pn.ListingScorer().fit(items[columns], items["gmv"]).predict(items)
    assert expected.mean() == pytest.approx(items["gmv"].mean(), rel=0.3)


def test_the_smallest_table_and_arrays():
    X, gmv = np.arange(60.0).reshape(30, 2) ** 2, np.where(np.arange(30) % 3, 0, np.arange(30) + 1)
    assert pn.ListingScorer().fit(X, gmv).predict(X).mean() == pytest.approx(gmv.mean(), rel=0.4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda items: items[:20], "at least 30"),
        (lambda items: items[:0], "at least 30"),
        (lambda items: items.assign(gmv=0), "of which 0 sold"),
        (lambda items: items.assign(gmv=items["gmv"].replace(0, np.nan)), "fill in 0"),
        (lambda items: items.assign(gmv="many"), "does not hold numbers"),
        (lambda items: items[["listing", "gmv"]], "no column to learn from"),
        (lambda items: items.assign(cutoff=items["cutoff"].shift()), "is blank in index 0"),
    ],
)
def test_bad_training_rows(items, change, message):
    with pytest.raises(pn.PricingError, match=message):
        pn.ListingScorer().fit(change(items), "gmv")


def test_asking_too_early_or_without_a_column(items, scorer):
    with pytest.raises(pn.PricingError, match="Call fit"):
        clone(scorer).predict(items)
    with pytest.raises(pn.PricingError, match="lacks 'views'"):
        scorer.predict(items.drop(columns="views"))


def test_a_saved_scorer_is_the_same(items, scorer, tmp_path):
    scorer.save(tmp_path / "scorer.pnb")
    loaded = pn.load(tmp_path / "scorer.pnb")
    assert loaded.get_params() == scorer.get_params()
    assert np.array_equal(loaded.predict(items), scorer.predict(items))
    for ask in (
        lambda each: each.select(items, fee=5, margin=0.3),
        lambda each: each.explain(items[:2]),
    ):
        assert repr(ask(loaded)) == repr(ask(scorer))


def test_a_file_is_scored_in_pieces(items, scorer, tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "CHUNK", 170)
    items[:400].to_parquet(tmp_path / "a.parquet")
    items[400:].assign(cutoff=items["cutoff"].dt.date).to_parquet(tmp_path / "b.parquet")
    scores = pd.read_parquet(scorer.score_file(tmp_path / "?.parquet", tmp_path / "out.parquet"))
    assert scores["listing"].tolist() == items["listing"].tolist()
    assert scores["expected_gmv"].to_numpy() == pytest.approx(scorer.predict(items))
    items[:0].to_parquet(tmp_path / "none.parquet")
    assert pd.read_parquet(
        scorer.score_file(tmp_path / "none.parquet", tmp_path / "out.parquet")
    ).empty


def test_a_score_does_not_depend_on_the_rest_of_its_batch(items, scorer):
    rows = items[:12].astype({"price": str, "views": float, "boosted": object})
    rows.loc[0, ["price", "title"]] = ["１２.５", "Cafe\u0301 board"]
    rows.loc[1, ["price", "views", "boosted", "category"]] = ["POA", np.nan, None, None]
    rows.loc[2, ["cutoff", "title", "description"]] = [pd.NaT, None, None]
    rows.loc[3, ["price", "category", "views"]] = ["€1,299.50", "Never seen", 1e9]
    together = score_frame(scorer, rows)
    alone = pd.concat(score_frame(scorer, rows.loc[[row]]) for row in rows.index)
    assert list(together) == ["listing", "expected_gmv"] and together["expected_gmv"].notna().all()
    pd.testing.assert_frame_equal(alone, together, rtol=1e-12, atol=0)


@pytest.mark.parametrize(
    "cells", [{"price": ["1,299", "12,5"]}, {"cutoff": ["2/3/2025", "13/3/2025"]}]
)
def test_a_cell_that_only_its_batch_could_settle_is_refused(items, scorer, cells):
    with pytest.raises(pn.PricingError, match="Store the column as"):
        score_frame(scorer, items[:2].assign(**cells))


def test_a_failed_file_leaves_nothing(items, scorer, tmp_path):
    items.to_parquet(source := tmp_path / "a.parquet")
    items.drop(columns="price").to_parquet(tmp_path / "b.parquet")
    items.to_csv(tmp_path / "c.csv")
    out = tmp_path / "out.parquet"
    for given, message in [
        ((source, source), "overwritten"),
        ((tmp_path / "?.parquet", out), "b.parquet lacks 'price'"),
        ((tmp_path / "c.csv", out), "not a Parquet"),
    ]:
        with pytest.raises(pn.PricingError, match=message):
            scorer.score_file(*given)
    assert len(list(tmp_path.iterdir())) == 3


def test_a_format_4_file_keeps_its_scores_and_what_it_left_out():
    frozen = Path(__file__).parents[1] / "models/format-4-listings.pnb"
    scorer, listings = pn.load(frozen), pn.read_table(frozen.with_suffix(".csv"))
    expected = listings.pop("expected_gmv").to_numpy(float)
    assert scorer.predict(listings) == pytest.approx(expected, rel=1e-5, abs=1e-6)
    assert scorer.fitted_.columns.left_out(Cause.LEAKAGE) == ["commission"]


def test_a_format_1_file_keeps_its_scores():
    """These files, of simulated data, stay as they are for good. Never write them again."""
    frozen = Path(__file__).parents[1] / "models/format-1-listings.pnb"
    scorer, listings = pn.load(frozen), pn.read_table(frozen.with_suffix(".csv"))
    expected = listings.pop("expected_gmv").to_numpy(float)
    assert scorer.predict(listings) == pytest.approx(expected, rel=1e-5, abs=1e-6)
    batch, why = scorer.select(listings, fee=1, margin=0.3), scorer.explain(listings[:2])
    assert (batch.low, batch.high) == pytest.approx((0, 4299), rel=0.1)
    assert (why.typical + why.table.sum(axis=1)).tolist() == pytest.approx(expected[:2], abs=1e-4)
