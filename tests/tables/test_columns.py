import json
import subprocess
import sys

import pandas as pd
import pytest

from pricing_nb import PricingError
from pricing_nb.tables.columns import (
    find_column,
    formats_of,
    require_date,
    require_number,
    type_columns,
    unreadable_cells,
)


def typed(name, cells, **options):
    return type_columns(pd.DataFrame({name: cells}), **options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.299,50", "1.299"], [1299.5, 1299]),
        (["1'299.50", "CHF 12.-"], [1299.5, 12]),
        (["1\xa0299,5 kr", "7 kr"], [1299.5, 7]),
        (["1,25,000", "Rs. 999/-"], [125000, 999]),
        (["(5.50)", "5.50-", "−$5.50", "$-5.50"], [-5.5] * 4),
        (["£1,299", "£2,499"], [1299, 2499]),
        (["0,125", "1,299"], [0.125, 1.299]),
        (["1.5e3", "2E+02", ".5"], [1500, 200, 0.5]),
        (["１２．５", "3"], [12.5, 3]),
        (["£5k", "£4500", "£1.2m", "£1.5M"], [5000, 4500, 1_200_000, 1_500_000]),
        (["5k", "4.5K"], [5000, 4500]),
        (["99p", "57p", "£1.20"], [0.99, 0.57, 1.2]),
        (["£1.50", "£2.50", "99p"], [1.5, 2.5, 0.99]),
        (["2,50", "1.50", "3,00"], [2.5, 1.5, 3]),
        (["0.30000000000000004", "007"], [0.1 + 0.2, 7]),
    ],
)
def test_amounts(cells, values):
    assert require_number(typed("price", cells), "Price").tolist() == values


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1,299", "2,499"], "Set decimal"),
        (["1.299 €"], "Set decimal"),
        (["$5", "€6"], "mixes currencies"),
        (["Mug", "Jug"], "has 'Mug'"),
    ],
)
def test_a_job_stops_at_an_unusable_column(cells, cause):
    frame = typed("price", cells)
    assert frame.price.tolist() == cells
    with pytest.raises(PricingError, match=f"'price'.*{cause}"):
        require_number(frame, "price")


def test_a_currency_column_can_mix_currencies():
    with pytest.raises(PricingError, match="mixes currencies"):
        require_number(pd.DataFrame({"price": [1, 2], "Currency": ["USD", "EUR"]}), "price")


def test_options_settle_what_is_open():
    frame = type_columns(pd.DataFrame({"price": ["1,299"], "listed": ["2/3/2017"]}))
    with pytest.raises(PricingError, match="dayfirst"):
        require_date(frame, "listed")
    assert type_columns(frame, decimal="comma", dayfirst="false").iloc[0].tolist() == [
        1.299,
        pd.Timestamp("2017-02-03"),
    ]
    assert type_columns(frame, formats="PRICE: decimal point").price[0] == 1299
    with pytest.raises(PricingError, match="nearest is 'price'"):
        type_columns(frame, formats="prize: number")


def test_mixed_conventions_are_never_guessed():
    assert unreadable_cells(typed("price", ["1.50", "2,50", "1,299"]), "price").tolist() == [
        "1,299"
    ]
    assert unreadable_cells(typed("price", ["50p", "75p", "99"]), "price").tolist() == ["99"]
    assert (
        formats_of(typed("date", ["13/1/2020", "1/13/2020", "2/3/2020"]))["date"]["kind"]
        == "ambiguous"
    )


def test_index_labels_and_decisions_survive(tmp_path):
    raw = pd.DataFrame({0: ["1.5", "POA", "2"], "code": ["1", "2", "3"]}, index=["a", "b", "b"])
    frame = type_columns(raw)
    assert raw[0].tolist() == ["1.5", "POA", "2"] and not raw.attrs
    assert frame.index.equals(raw.index) and find_column(frame, "0") == 0
    assert unreadable_cells(frame, 0).to_dict() == {"b": "POA"}
    pd.testing.assert_frame_equal(type_columns(frame), frame)
    pd.concat([frame, frame]).rename(columns=str).to_parquet(tmp_path / "both.parquet")


def test_new_rows_use_the_stored_formats():
    old = pd.DataFrame({"cost": ["1,5 €"], "size": ["M"], "engine": ["998 CC"], "new": ["true"]})
    formats = json.loads(json.dumps(formats_of(old)))
    new = pd.DataFrame({"Cost": ["1.299", "$3"], "size": [38.0, None], "engine": ["1200", "1.4 L"]})
    rows = type_columns(new, formats=formats)
    assert rows.iloc[0].tolist() == [1299, "38", 1200] and rows.engine[1] == 1400
    assert unreadable_cells(rows, "cost").tolist() == ["$3"]
    assert type_columns(new.head(0), formats=formats).empty
    with pytest.raises(PricingError, match="€ is expected"):
        type_columns(typed("cost", ["$3"]), formats=formats)


def test_importing_the_readers_is_light():
    code = "import sys, pricing_nb.tables.sales;"
    code += "print({'sklearn', 'matplotlib', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("distinct", [50, 70_000])
def test_long_columns_whether_or_not_their_cells_repeat(distinct):
    steps = [n % distinct for n in range(70_000)]
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(steps, "h")
    prices = [step / 4 - 5 for step in steps]
    cells = [f"{price:,.2f}" for price in prices]
    raw = pd.DataFrame({"price": [*cells[:-1], "POA"], "sold": times.strftime("%Y-%m-%d %H:%M")})
    frame = type_columns(raw)
    assert frame.price.tolist()[:-1] == prices[:-1] and (frame.sold == times).all()
    assert unreadable_cells(frame, "price").to_dict() == {69_999: "POA"}
