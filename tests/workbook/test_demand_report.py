import json
from pathlib import Path

import pandas as pd

import pricing_nb as pn


def test_order_lines_become_a_report_without_their_customers(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    sales = pn.simulate_shop(8, 60, categories=2).sales.query("units > 0")
    lines = sales[["date", "product", "units", "price"]].assign(customer="buyer@example.com")
    lines["product"] = lines["product"].replace({"Candles 1": "<b>$Wick$</b>"})
    lines.to_csv("orders.csv", index=False)
    Path("plan.csv").write_text("date,product,price\n2025-03-03,Coffee 5,9.99\n")

    status, output, _ = command(
        "demand", "orders.csv", "--origins", 1, "--plan", "plan.csv", "--quiet"
    )
    assert status == 0 and "weeks of orders.csv" in output
    page = Path("out/report.html").read_text("utf-8")
    assert "&lt;b&gt;$Wick$" in page and "<b>$Wick" not in page and "Warning" not in page
    assert not any(b"example.com" in path.read_bytes() for path in Path("out").iterdir())
    assert len(pd.read_csv("out/forecast.csv")) == 1
    assert (
        len(pn.load("out/model.pnb").elasticities())
        == len(pd.read_csv("out/elasticities.csv"))
        == 8
    )
    assert "DemandModel" in str(json.loads(Path("out/run.json").read_text("utf-8"))["scores"])
    assert command("quote", "out/model.pnb", "plan.csv")[0] == 2


def test_a_short_still_history_says_that_it_cannot_tell(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    pn.simulate_shop(3, 5, categories=1, never_repriced=1).sales.to_csv("sales.csv", index=False)
    status, output, _ = command("demand", "sales.csv", "--memory", "--by-day", "--quiet")
    assert status == 0 and output.startswith("The data cannot tell")
    assert Path("out/report.html").read_text("utf-8").count("Not run.") == 3
