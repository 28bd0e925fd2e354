import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import r2_score

import pricing_nb as pn
from pricing_nb.listings.comparison import holdout
from pricing_nb.workbook.cli import main


@pytest.fixture
def report_on(tmp_path, run_cells):
    def report(frame, **settings):
        frame.to_csv(source := tmp_path / "source.csv", index=False)
        return run_cells("listings", source=str(source), **{"methods": "quick"} | settings)

    return report


def test_from_a_continental_file_to_the_report(items, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    hostile = items.assign(title="=1+1 <script>alert(1)</script> " + items["title"])
    hostile.loc[hostile["cutoff"] == hostile["cutoff"].max(), "gmv"] = np.nan
    hostile.to_csv("shop.csv", sep=";", decimal=",", index=False)
    words = "listings shop.csv --fee 10 --margin 30% --budget 200 --methods Polynomial --quiet"
    assert main(words.split()) == 0
    assert "List 20 of 150 listings" in capfd.readouterr().out
    sheet, scorer = pd.read_csv("out/listings.csv"), pn.load("out/model.pnb")
    assert sheet["list"].tolist() == [True] * 20 + [False] * 130
    assert sheet["title"].str.startswith("'=").all()
    expected = scorer.predict(hostile.set_index("listing").loc[sheet["listing"]])
    assert sheet["expected_gain"].to_numpy() == pytest.approx(0.3 * expected - 10, abs=0.01)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert (
        "<script>alert" not in page
        and "Warning" not in page
        and "Set aside" not in page.split("What to list")[0]
    )
    assert json.loads((tmp_path / "out/run.json").read_text("utf-8"))["scores"]["fees"] == 200


def test_overlapping_cutoffs_are_kept_out_of_the_test(items):
    shop = pn.describe_listings(items, horizon=180)
    learned, tested, is_later = holdout(shop.listings, shop.gap)
    assert is_later and tested.days.min() - learned.days.max() >= 180


def test_too_few_rows_to_test_on(items, report_on):
    lines = report_on(items[:70].drop(columns="cutoff")).answer.notes
    assert "nothing to choose from" in lines[0] and "too few" in lines[1]


def test_order_lines_without_a_fee_are_only_ranked():
    shop = pn.describe_listings(pn.simulate_listing_orders(150), stack=1)
    batch = pn.ListingScorer().fit(shop.earlier, shop.target).select(shop.candidates())
    board = pn.compare_listings(shop.earlier, gap=shop.gap, methods="")
    lines = shop.summary(batch, board).notes
    assert (
        "Set fee and margin" in lines[0] and "a year ago" in lines[-3] and "flatters" in lines[-1]
    )
    assert len(batch.table) == len(batch.scored) // 10
    assert "gain" not in repr([batch, batch.every_listing(), list(batch.sheet), batch.totals])


def test_a_test_file_and_fees_of_the_new_listings_only(items, report_on, tmp_path):
    items[300:450].to_csv(test := tmp_path / "test.csv", index=False)
    items[450:].drop(columns="gmv").assign(charge=9).to_csv(
        new := tmp_path / "new.csv", index=False
    )
    run = report_on(items[:300], test=str(test), new=str(new), fee="charge", margin="0.3")
    assert len(run.board.gmv) == 150 and not run.earned
    assert run.batch.fees == 9 * len(run.batch.table) > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fee": "1"}, "Set both fee"),
        ({"fee": "1,250", "margin": "0.3"}, "1,250"),
        ({"budget": 100}, "Set both fee"),
        ({"target": "gvm"}, "nearest is 'gmv'"),
        ({"methods": "Anealing"}, "nearest is 'Annealing'"),
        ({"fee": "fea", "margin": "0.3"}, "no column 'fea'"),
        ({"fee": "-1", "margin": "0.3"}, "fee is -1"),
        ({"level": 90}, "level must be"),
    ],
)
def test_bad_settings_stop_before_the_fit(items, report_on, monkeypatch, settings, message):
    monkeypatch.delattr(pn.ListingScorer, "fit")
    with pytest.raises(pn.PricingError, match=message):
        report_on(items[:70], **settings)


@pytest.mark.parametrize(
    ("fee", "margin", "amount"), [("0,35", "0,3", 0.35), ("£12", "30 %", 12), ("1.250", ".3", 1.25)]
)
def test_terms_as_people_write_them(items, scorer, fee, margin, amount):
    row = scorer.select(items[:1], fee=fee, margin=margin).scored.iloc[0]
    assert (row.fee, row.expected_gain) == pytest.approx((amount, 0.3 * row.expected_gmv - amount))


def test_polars_frames_and_a_score(items, scorer):
    frame = pl.from_pandas(items)
    assert scorer.score(frame, "gmv") == pytest.approx(r2_score(items.gmv, scorer.predict(items)))
    assert len(scorer.select(frame, fee=12, margin=0.3).scored) == len(items)
    assert len(pn.fit_formula(frame, frame["gmv"], ["views"]).predict(frame)) == len(items)
    assert pn.describe_listings(frame).training_rows == len(items)
    assert len(pn.listing_table(pl.from_pandas(pn.simulate_listing_orders(40))))
