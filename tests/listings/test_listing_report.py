import json

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.workbook import listings_sections as sections
from pricing_nb.workbook.cli import main
from pricing_nb.workbook.listings_study import ListingsStudy
from pricing_nb.workbook.parameters import parameters_of


@pytest.fixture
def study_of(tmp_path):
    def study(frame, **settings):
        frame.to_csv(tmp_path / "source.csv", index=False)
        defaults = {name: each.default for name, each in parameters_of("listings").items()}
        return ListingsStudy(
            defaults | {"source": str(tmp_path / "source.csv"), "methods": ""} | settings
        )

    return study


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


def test_overlapping_cutoffs_are_kept_out_of_the_test(items, study_of):
    test = study_of(items, horizon=180).test
    assert (test.later["cutoff"].min() - test.earlier.frame["cutoff"].max()).days >= 180


def test_too_few_rows_to_test_on(items, study_of):
    lines = sections.headline(study_of(items[:70].drop(columns="cutoff")))
    assert "nothing to choose from" in lines[0] and "too few" in lines[1]


def test_a_test_file_and_fees_of_the_new_listings_only(items, study_of, tmp_path):
    items[300:450].to_csv(test := tmp_path / "test.csv", index=False)
    items[450:].drop(columns="gmv").assign(charge=9).to_csv(
        new := tmp_path / "new.csv", index=False
    )
    study = study_of(items[:300], test=str(test), new=str(new), fee="charge", margin="0.3")
    assert len(study.board.gmv) == 150 and study.earnings is None
    assert study.selection.fees == 9 * len(study.selection.table) > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fee": "1"}, "Set both fee"),
        ({"fee": "1,250", "margin": "0.3"}, "1,250"),
        ({"budget": 100}, "Set both fee"),
        ({"target": "gvm"}, "nearest is 'gmv'"),
        ({"methods": "Anealing"}, "nearest is 'Annealing'"),
    ],
)
def test_bad_settings(items, study_of, settings, message):
    with pytest.raises(pn.PricingError, match=message):
        study_of(items, **settings)


@pytest.mark.parametrize(
    ("fee", "margin", "amount"), [("0,35", "0,3", 0.35), ("£12", "30 %", 12), ("1.250", ".3", 1.25)]
)
def test_terms_as_people_write_them(items, study_of, fee, margin, amount):
    terms = study_of(items, fee=fee, margin=margin).terms
    assert (terms.fee, terms.margin) == pytest.approx((amount, 0.3))
