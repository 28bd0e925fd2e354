"""An analyst's way: get a notebook, change it, run it by hand, and schedule it."""

import json
import re
import shlex
from html import unescape
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

import pricing_nb as pn
from pricing_nb.simulation.exports import simulate_export
from pricing_nb.workbook.parameters import STARTER, cells_of, report_names

SHOP = pn.simulate_shop(products=16, categories=8, weeks=40, seed=3)
EXPORT = ["--export", "export.csv", "--export-vat", "none", "--quiet"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SHOP.sales.to_csv("my sales.csv", index=False)
    simulate_export(SHOP.shelf).to_csv("export.csv", index=False)


def edit(path, *changes):
    notebook = nbformat.read(path, 4)
    for old, new in changes:
        (cell,) = (cell for cell in notebook.cells if old in cell.source)
        cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, path)


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("report", [*report_names(), STARTER])
def test_a_report_uses_only_public_names(report):
    code = "\n".join(cell["source"] for cell in cells_of(report) if cell["cell_type"] == "code")
    assert not re.search(r"from pricing_nb|import pricing_nb\.|globals\(|\._[a-z]", code)
    assert set() < set(re.findall(r"\bpn\.(\w+)", code)) <= set(pn.__all__)


def test_the_starter_is_pointed_at_own_files_changed_and_scheduled(command):
    status, said, _ = command("init")
    assert status == 0 and "jupyter lab start.ipynb" in said
    Path("notes").mkdir()
    Path("start.ipynb").rename("notes/mine.ipynb")
    edit(
        "notes/mine.ipynb",
        ('"simulated:shopify-orders"', '"../my sales.csv"'),
        ('"simulated:shopify-products"', '"../export.csv"'),
        ('vat: str = "20%"', 'vat: str = "0%"'),
        ('"included"  #', '"none"  #'),
        (".fit(sales)", '.fit(sales[sales.category != "Candles"])'),
    )
    Path("settings.ini").write_text(
        "[weekly]\nreport = notes/mine.ipynb\nmax_change = 5%\n[other]\non_request = yes"
    )
    status, _, errors = command("run", "--quiet")
    assert (status, errors) == (0, "")
    prices = pn.read_table("out/weekly/prices.csv")
    assert len(prices) == 14 and 0 < prices.change.abs().max() <= 0.05
    assert set(pn.read_log("notes/decisions.db").kind) == {"reprice", "upload"}
    assert 'href="../index.html"' in Path("out/weekly/report.html").read_text("utf-8")
    assert 'href="weekly/report.html">My prices' in Path("out/index.html").read_text("utf-8")


def test_a_saved_report_is_changed_and_run_again_beside_an_edited_review(command, run_cells):
    assert command("reprice", "my sales.csv", *EXPORT, "--max-change", "8%")[0] == 0
    sheet = pn.read_table("out/review.xlsx")
    sheet.loc[0, "your price"] = mine = round(sheet["current price"][0] + 0.05, 2)
    pn.write_table(sheet, "out/review.xlsx")
    page = Path("out/report.html").read_text("utf-8")
    edit(
        "out/report.ipynb",
        ('max_change: str = "8%"', 'max_change: str = "3%"'),
        ("trial: bool = False", "trial: bool = True"),
    )
    code = [cell["source"] for cell in cells_of("out/report.ipynb")]
    assert sum(bool(re.search(r"(?m)^max_change\b", each)) for each in code) == 1

    before = everything()
    again = run_cells("out/report.ipynb")
    assert 0 < again.proposal.table.change.abs().max() <= 0.03 and again.experiment
    assert everything() == before

    (line,) = (each for each in re.findall("<pre>(.*?)</pre>", page) if "review" in each)
    assert "<span>--review</span> <span>" in line  # it wraps only at spaces
    status, _, errors = command(*shlex.split(unescape(re.sub("</?span>", "", line)))[1:], "--quiet")
    assert status == 0 and "Your changes to report.ipynb are kept" in errors
    assert mine in pn.read_table("out/upload.csv")["Variant Price"].tolist()
    (kept,) = Path("out").glob("report (edited*).ipynb")
    assert kept.read_bytes() == before[Path("out/report.ipynb")]


def test_a_copy_is_never_written_over_and_its_faults_are_the_users(command):
    assert command("copy", "demand")[0] == 0 and command("copy", "demand")[0] == 2
    assert cells_of("my_demand.ipynb") == cells_of("demand")
    nbformat.write(new_notebook(cells=[new_code_cell("margin = 1 / 0")]), "bare.ipynb")
    status, _, errors = command("bare.ipynb", "--quiet")
    assert status == 2 and "'margin = 1 / 0', with ZeroDivisionError" in errors
    Path("settings.ini").write_text("[a]\nreport = bare.ipynb\nsource = x\n[b]\nreport = no.ipynb")
    errors = command("run", "--quiet")[2]
    assert "no cell tagged 'parameters'" in errors and "Cannot read no.ipynb" in errors


def test_a_page_holds_every_row_as_text():
    from pricing_nb.core.results import Result

    result = Result(SHOP.shelf[["product", "price"]].assign(product="</table>' & <b>"), rows=3)
    result.searchable_rows = 10
    html = result._repr_html_()
    rows = json.loads(unescape(re.search("data-rows='([^']*)'", html)[1]))
    assert [row[0] for row in rows["texts"]] == ["</table>' & <b>"] * 10 and "<b>" not in html
    assert rows["total"] == 16 and rows["ranks"] == [None, SHOP.shelf.price[:10].rank().tolist()]
