"""The promotions and clearance reports, from a shop's exports to their files."""

from pathlib import Path

import pandas as pd
import pytest

import pricing_nb as pn

FILES = {"source": "orders.csv", "export": "products.csv", "export_vat": "included", "vat": "20%"}


@pytest.fixture(autouse=True)
def exports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop = pn.SimulatedShopify(products=12, weeks=60, rate=2, seed=1)
    shop.orders().to_csv("orders.csv", index=False)
    shop.products().to_csv("products.csv", index=False)


def test_promotions(run_cells):
    ran = run_cells("promotions", "out", **FILES)
    assert "BLACKFRIDAY" in set(pd.read_csv("out/promotions.csv").promotion)
    assert "made-up promotion" in ran.text and not Path("decisions.db").exists()
    assert ran.findings.steps[0]["report"] == "discounts"


def test_a_clearance_is_uploaded_only_once_its_products_are_named(run_cells):
    ran = run_cells("clearance", "out", **FILES)
    assert len(pd.read_csv("out/slow_stock.csv")) and len(pd.read_csv("out/clearance.csv"))
    assert "No products were named" in ran.text and not Path("out/upload.csv").exists()
    run_cells("clearance", "out", **FILES, products="Throws", weeks=2)
    assert pn.read_log("decisions.db").kind.unique().tolist() == ["sale", "upload"]
    kept = Path("uploads/decisions-2")
    for name in ("upload.csv", "end-sale.csv", "rollback.csv"):
        assert (kept / name).read_bytes() == Path("out", name).read_bytes()


def test_a_discount_plan_has_an_upload_or_codes(run_cells, short_search):
    Path("fixed.csv").write_text("product,week,offer\nP001-1,1,20% off\n")
    quick = FILES | {"weeks": 1, "article": False}
    run_cells("discounts", "out", **quick, fixed="fixed.csv", max_in_all="1")
    assert pd.read_csv("out/upload.csv")["Variant Compare At Price"].count() == 1
    more = {"goal": "units", "min_profit": "0", "extrapolate": True}
    run_cells("discounts", "codes", **quick, **more, scope="shop")
    assert pd.read_csv("codes/codes.csv").covers.tolist() == ["the whole shop"]
    assert not Path("codes/upload.csv").exists()
