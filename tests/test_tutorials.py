"""Each tutorial runs on real data when its loading cell is changed."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.workbook.parameters import cells_of

pytestmark = pytest.mark.usefixtures("shared_fits")

TUTORIALS = Path(__file__).parents[1] / "nbs" / "tutorials"


def follow(tutorial, **loaded):
    names = {}
    for cell in cells_of(str(TUTORIALS / f"{tutorial}.ipynb")):
        if "load" in cell["tags"]:
            names |= {"pn": pn} | loaded
        elif cell["cell_type"] == "code" and "simulation" not in cell["tags"]:
            exec(cell["source"], names)
    plt.close("all")
    return names


@pytest.fixture(params=["orange_juice", "invoice_lines"])
def sales(request, data_dir):
    """A weekly table of four brands in two stores, or a wholesaler's lines of six products."""
    rows = pd.read_parquet(data_dir / "sales" / f"{request.param}.parquet")
    kept = {"store": 2, "product": 4} if request.param == "orange_juice" else {"StockCode": 6}
    for by, most in kept.items():
        rows = rows[rows[by].isin(rows[by].value_counts().index[:most])]
    return pn.read_sales(rows)


def test_reprice_a_shop(sales):
    table = follow("reprice_a_shop", sales=sales)["proposal"].table
    assert (table.action != "hold").any() and table.change.abs().max() <= 0.1


def test_learn_demand(sales):
    names = follow("learn_demand", sales=sales)
    first = names["units"].groupby("date")[["usual", "promoted"]].sum().iloc[0]
    assert names["backtest"] and first.promoted > first.usual


@pytest.mark.usefixtures("short_search")
def test_plan_a_quarter(sales):
    names = follow("plan_a_quarter", sales=sales)
    assert names["agreed"] in set(names["limited"].table["product"])


@pytest.mark.filterwarnings("ignore:Set aside")
def test_price_a_catalogue(data_dir):
    items = pn.read_items(data_dir / "files/shopify_apparel.csv")[-60:]
    names = follow("price_a_catalogue", items=items, target="variant price")
    assert names["quotes"].table["reason"].str.contains("against a typical").all()


@pytest.mark.parametrize(
    ("file", "target", "falling"),
    [
        ("BIKEDETAILS", "selling_price", ["km_driven"]),
        ("Used_Bikes", "price", ["age", "kms_driven"]),
    ],
)
def test_used_motorbikes(data_dir, file, target, falling):
    bikes = pn.read_items(data_dir / f"bikes/{file}.csv")[:55]
    assert follow("used_motorbikes", bikes=bikes, target=target)["model"].falling == falling


def test_choose_listings(data_dir):
    lines = pd.read_parquet(data_dir / "sales/invoice_lines.parquet")
    code = lines[next(name for name in lines if "code" in name.lower())]
    rows = lines[code.isin(code.value_counts().index[200:320])]
    assert len(follow("choose_listings", rows=rows, target="gmv")["batch"].table)


def test_reproduce_table_10(data_dir, monkeypatch):
    monkeypatch.setattr("pricing_nb.learning.benchmarks._ROUNDS", 10)
    items = pn.read_items(data_dir / "ecommerce/Train.csv")[:50]
    assert len(follow("reproduce_table_10", items=items, target="Selling_Price")["gaps"]) == 7


def test_promote_and_clear(sales):
    names = follow("promote_and_clear", sales=sales)
    first = names["plan"].table.groupby("product").discount.mean()[list(names["stock"])]
    assert first.iloc[-1] > first.iloc[0] and "verdict" in names["review"].table
