"""Whole runs of the price report, through papermill."""

import json
import re
import sqlite3
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import pricing_nb as pn

BRIEF = ("--models", "PriceModel", "--folds", "2", "--trials", "0", "--quiet")


def test_a_run_leaves_a_readable_offline_report_and_its_files(shop, command, monkeypatch):
    stale = Path("jupyter/kernels/python3")
    stale.mkdir(parents=True)
    (stale / "kernel.json").write_text(
        json.dumps({"argv": ["false"], "display_name": "", "language": "python"})
    )
    monkeypatch.setenv("JUPYTER_PATH", str(Path("jupyter").absolute()))
    shop.loc[:9, ["brand", "title"]] = "<script>$\\x$</script>"
    shop.loc[3, "price"] = 0
    shop.assign(price=shop["price"].map("£{:,.2f}".format)).to_csv("shop.csv", index=False)
    new = shop[:4].drop(columns="price").assign(sku=["00123", "=1+1", "NA", "1E5"])
    new.to_csv("new {items}.csv", index=False, sep=";")

    out = Path("out {a}")
    status, said, progress = command(
        "price", "shop.csv", "--new", "new {items}.csv", "--out", out, "--trials", 2, "--folds", 2
    )
    assert status == 0 and "Priced 4 items" in said and "1 row whose price is zero: row 5" in said
    assert "Learning prices" in progress and "Warning" not in progress

    page = (out / "report.html").read_text("utf-8")
    assert not re.search(r"<script>\$|<script[^>]* src|<link|(src|href)=.https?://|pn\.read", page)
    assert "&lt;script&gt;" in page and re.search(r"£\d+\.\d\d<", page)
    headings = [
        "What to charge",
        "How sure",
        "What drives",
        "How good",
        "The data",
        "Leaderboard",
        "Tuning",
    ]
    places = [re.search(f"<h2[^>]*>{heading}", page).start() for heading in headings]
    assert places == sorted(places) and page.count("<img") >= 10
    assert "not yet the most profitable" in page and "whose prices" in page

    quotes = pn.read_table(out / "quotes.csv")
    assert list(quotes["sku"]) == list(new["sku"]) and "'=1+1" in (out / "quotes.csv").read_text(
        "utf-8"
    )
    assert quotes["price"].tolist() == pytest.approx(
        pn.load(out / "model.pnb").predict(new), abs=0.005
    )
    assert quotes["reason"].str.contains("against a typical £").all()
    assert page.count("against a typical £") > 4 and 'href="quotes.csv"' in page
    record = json.loads((out / "run.json").read_text("utf-8"))
    assert [each["file"] for each in record["inputs"]] == ["shop.csv", "new {items}.csv"]
    assert record["settings"]["trials"] == 2 and "pandas" in record["versions"]
    assert len(record["scores"]["leaderboard"]) == 6
    assert sorted([*record["outputs"], "run.json"]) == sorted(p.name for p in out.glob("[!.]*"))
    nbformat.validate(nbformat.read(out / "report.ipynb", 4))

    status, printed, _ = command("quote", out / "model.pnb", "new {items}.csv")
    assert (
        status == 0
        and printed.splitlines() == (out / "quotes.csv").read_text("utf-8-sig").splitlines()
    )


def test_a_failed_run_keeps_the_last_outputs_and_a_good_one_clears_stale_ones(shop, command):
    shop.assign(price=shop["price"].mask(shop.index < 25)).to_csv("half.csv", index=False)
    said = command("price", "half.csv", *BRIEF)[1]
    assert "Priced 25 items" in said and "Set aside" not in said
    Path("out/mine.txt").write_text("kept")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}

    status, _, error = command("price", "shop.csv", "--target", "prize", *BRIEF)
    assert status == 2 and error.count("\n") == 1 and "nearest is 'price'" in error
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before

    status, _, error = command("price", "shop.csv", "--new", "out/quotes.csv", *BRIEF)
    assert status == 2 and "is an input" in error
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before

    assert command("price", "shop.csv", *BRIEF)[0] == 0
    assert not Path("out/quotes.csv").exists() and Path("out/mine.txt").exists()


def test_one_failing_section_does_not_stop_the_others(shop, command):
    Path("book").mkdir()
    with sqlite3.connect("book/shop.db") as database:
        shop.to_sql("products", database, index=False)
    Path("book/settings.ini").write_text(
        "[DEFAULT]\ntrials = 0\nmodels = PriceModel\nfolds = 2\n[typo]\nsource = "
        "shop.csv\ntraget = price\n[gone]\nsource = none.csv\n[later]\nsource = "
        "none.csv\non_request = yes\n[good]\nsource = sqlite:///shop.db\nquery = select * from "
        "products where sku like 'SIM%' and price > :least\nparams = least=1\n"
    )
    status, said, error = command("run", "--settings", "book/settings.ini", "--quiet")
    assert status == 2 and "[later]" not in said
    assert "nearest is 'target'" in error and "2 of 3 sections failed: typo, gone" in error
    assert Path("book/out/good/report.html").exists()


def test_a_shopify_export_needs_no_flag(data_dir, run_cells, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = str(data_dir / "files/shopify_apparel.csv")
    with pytest.warns(UserWarning, match="price is zero"):
        text = run_cells("price", source=source, models="PriceModel", folds=2, trials=0).text
    assert "your own prices" in text and "keep each Handle whole" in text
    assert re.search("give the price away: .*Variant Compare At Price", text)
    assert not any(tmp_path.iterdir())


def test_a_short_list_is_priced_without_a_test(shop, run_cells):
    shop[:20].assign(price=shop["price"].mask(shop.index < 2)).to_csv("few.csv", index=False)
    run = run_cells("price", source="few.csv")
    assert "Priced 2 items" in run.answer.notes[0] and "at least 30" in run.text


@pytest.mark.parametrize(
    ("setting", "message"),
    [({"models": "quick, CatBost"}, "nearest is 'CatBoost'"), ({"level": 90}, "level must be")],
)
def test_a_wrong_setting_stops_before_the_fit(run_cells, monkeypatch, setting, message):
    monkeypatch.delattr(pn.PriceModel, "fit")
    with pytest.raises(pn.PricingError, match=message):
        run_cells("price", **setting)


def test_the_dealers_report(tmp_path, command):
    dealer = ["--age-from", "registered", "--sold-on", "sold", "--falling", "km", "--margin", 0.15]
    status, _, _ = command(
        "price",
        "simulated:bikes",
        "--new",
        "simulated:trade-ins",
        "--out",
        tmp_path,
        *dealer,
        *BRIEF,
    )
    page, quotes = (
        (tmp_path / "report.html").read_text("utf-8"),
        pd.read_csv(tmp_path / "quotes.csv"),
    )
    assert status == 0 and "This data is simulated" in page and 'alt="Depreciation"' in page
    assert quotes["most to pay"].tolist() == pytest.approx(0.85 * quotes["price"], abs=0.02)
