"""Any table, in any form that people save, reads back equal or is refused with the cause."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.tables.columns import require_date, require_number

NAMES = [
    "Mug, blue",
    'Pan 12"',
    "Größe; XL",
    "two\nlines",
    "=1+1",
    "-5 off",
    "'@home",
    "<b>$5$",
    "Café",
]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]
MARKS = [("", "."), (",", "."), (".", ","), ("", ","), ("\xa0", ","), ("'", ".")]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_table(rng, names=NAMES):
    rows, places = pick(rng, [1, 2, 7, 40, 300]), pick(rng, [0, 2, 3])
    table = {
        "sku": rng.choice(["00123", "123", "NA", "1E5", "A-7"], rows),
        "name": rng.choice(names, rows),
        "price": (10 ** rng.uniform(0, pick(rng, [2, 4, 7]), rows)).round(places),
        "listed": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
    }
    return pd.DataFrame(table), places


@pytest.mark.parametrize("seed", range(250))
def test_any_text_file(read, seed):
    rng = np.random.default_rng(seed)
    table, places = random_table(rng, [name for name in NAMES if name[0] != "'"])
    (group, decimal), spelling = pick(rng, MARKS), pick(rng, DATES)
    sign = pick(rng, ["{}", "{} €", "EUR {}", " {} "])

    def amount(value):
        return sign.format(f"{value:,.{places}f}".translate({44: group, 46: decimal}))

    rows = [[*table]] + [
        [sku, name, amount(price), f"{day:{spelling}}"]
        for sku, name, price, day in table.to_numpy()
    ]
    if rng.random() < 0.3:
        rows.append(["Total", "", amount(table.price.sum()), ""])
    if rng.random() < 0.3:
        rows.insert(rng.integers(1, len(rows)), [])
    if rng.random() < 0.3:
        rows[:0] = [["Spring list", "", "", ""], []]
    if rng.random() < 0.3:
        rows = [[*row, ""] for row in rows]
    text = io.StringIO()
    quoting = pick(rng, [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=pick(rng, ",;\t|"), quoting=quoting).writerows(rows)
    data = text.getvalue().encode(pick(rng, ["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    data = gzip.compress(data) if rng.random() < 0.2 else data
    frame, encoding = read(data), None
    # A few accents alone can pass for Cyrillic. The reading then says so, and names the option.
    if "read as Windows-1251. If letters look wrong, set encoding" in repr(pn.reading_of(frame)):
        frame = read(data, encoding=(encoding := "cp1252"))
    try:
        require_number(frame, "price"), require_date(frame, "listed")
    except pn.PricingError as error:
        assert "Set decimal" in str(error) or "Set dayfirst" in str(error)
        frame = read(data, encoding=encoding, decimal=decimal, dayfirst=spelling.startswith("%d"))
    assert frame.to_dict("list") == table.to_dict("list")


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
def test_what_is_written_reads_back(tmp_path, seed, suffix):
    table, _ = random_table(np.random.default_rng(seed))
    path = tmp_path / f"table.{suffix}"
    if suffix == "parquet":
        table.to_parquet(path)
    elif suffix == "jsonl":
        table.to_json(path, orient="records", lines=True, date_format="iso", double_precision=3)
    else:
        pn.write_table(table, path)
    assert pn.read_table(path).to_dict("list") == table.to_dict("list")
