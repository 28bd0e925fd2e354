import numpy as np
import pandas as pd
import pytest

from pricing_nb.learning.roles import role_of
from pricing_nb.learning.text import quantities_in

RANDOM, ROWS = np.random.default_rng(0), np.arange(200)


@pytest.mark.parametrize(
    ("header", "values", "role"),
    [
        ("x", [f"P-{row}" for row in ROWS], "identifier"),
        ("x", RANDOM.permutation(200) + 5000, "identifier"),
        ("Unnamed: 0", ROWS * 7, "identifier"),
        ("ProductID", ROWS * 977, "identifier"),
        ("x", 4_000_000_000_000 + ROWS * 977, "identifier"),
        ("photo", [f"https://shop.example/{row % 50}.jpg" for row in ROWS], "identifier"),
        ("mileage", RANDOM.choice(200_000, 200, replace=False), "number"),
        ("area", RANDOM.choice(np.arange(40, 85), 35, replace=False), "number"),
        ("size", [f"{60 + row}x{300 - row}" for row in ROWS], "text"),
        ("year", 2000 + ROWS % 20, "number"),
        ("in stock", ROWS % 2 == 0, "number"),
        ("brand_id", ROWS % 9, "category"),
        ("x", [f"B-{row % 90}" for row in ROWS], "category"),
        ("Brand", [f"House of maker {row}" for row in ROWS], "category"),
        ("x", [f"red cotton shirt {row}" for row in ROWS], "text"),
        ("x", [f"纯棉{chr(0x4E00 + row)}衬衫" for row in ROWS], "text"),
        ("x", pd.date_range("2024-01-01", periods=200), "date"),
        ("x", ["same"] * 200, "ignore"),
        ("x", [np.nan] * 200, "ignore"),
    ],
)
def test_roles(header, values, role):
    assert role_of(pd.Series(values, name=header)) == role


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("1,5 l bottle", {"ml": [1500]}),
        ("5,000 mah", {"mah": [5000]}),
        ('55" tv', {"cm": [139.7]}),
        ("golf 2016, 1.6 tdi", {"tdi": [1.6], "year": [2016]}),
        ("model wh1000xm4", {}),
    ],
)
def test_quantities(text, found):
    assert quantities_in(text)[0] == {unit: pytest.approx(each) for unit, each in found.items()}
