import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn

HEADERS = ["date", "sku", "product name", "quantity", "unit price", "customer", "country"]
LINES = [
    ("2025-01-01", "007", "Red mug", 1, 5.0, "a", "UK"),
    ("2025-02-10", "007", "Red mug", 2, 5.0, "b", "uk "),
    ("2025-02-20", "007", "Red mug", 4, 5.0, "c", "France"),
    ("2025-02-21", "B1", "Lamp", 9, 20.0, "d", "UK"),
    ("2025-02-22", "B1", "Lamp", -9, 20.0, "d", "UK"),  # cancelled before the cut-off
    ("2025-02-28", "B1", "Lamp", 3, 20.0, "e", "UK"),
    ("2025-02-28", "POST", "Postage", 1, 4.0, "e", "UK"),
    ("2025-03-01", "007", "Big red mug", 6, 6.0, "c", "France"),
    ("2025-03-02", "B1", "Lamp", -3, 20.0, "e", "UK"),  # and after it
    ("2025-03-05", "B1", "Lamp", 1, 20.0, "f", "Spain"),
    ("2025-03-06", "NEW", "Vase", 1, 9.0, "f", "Spain"),
    ("2025-03-10", "007", "Big red mug", 1, 6.0, "a", "UK"),
    ("2025-03-11", "007", "Big red mug", 50, 6.0, "c", "France"),  # past the horizon
]


def table_of(lines=LINES, cutoff="2025-03-01", **options):
    frame = pd.DataFrame(lines, columns=HEADERS)
    return pn.listing_table(frame, cutoff, **({"history": 59, "horizon": 10} | options)).set_index(
        "listing"
    )


def test_by_hand():
    columns = [
        "title",
        "price",
        "domestic_sales",
        "international_sales",
        "domestic_sales_28d",
        "countries",
        "days_since_sale",
        "gmv",
    ]
    assert table_of()[columns].T.to_dict("list") == {
        "007": ["Red mug", 5, 15, 20, 10, 2, 8, 36],
        "B1": ["Lamp", 20, 60, 0, 60, 1, 0, 20],
    }


@pytest.mark.parametrize(
    ("options", "gmv"),
    [({"into": "all"}, [42, 20]), ({"into": "spain"}, [0, 20]), ({"home": "France"}, [6, 20])],
)
def test_markets(options, gmv):
    assert table_of(**options)["gmv"].tolist() == gmv


def test_an_unfinished_horizon_is_blank_and_not_zero():
    assert table_of(horizon=11)["gmv"].notna().all() and table_of(horizon=12)["gmv"].isna().all()


def test_the_future_changes_no_feature():
    orders = pn.simulate_listing_orders(80, days=500)
    later = orders["date"] >= "2025-09-01"
    returns = orders[orders["date"].between("2025-08-15", "2025-08-31")]
    returns = returns.assign(date=pd.Timestamp("2025-09-01"), quantity=-returns["quantity"])
    changed = orders[later].assign(
        **{"country": "Spain", "product name": "Other", "unit price": 1.0}
    )
    other = pd.concat([orders[~later], returns, *[changed] * 9], ignore_index=True)
    one, two = (
        pn.listing_table(each, "2025-09-01", stack=2, every=100) for each in (orders, other)
    )
    pd.testing.assert_frame_equal(one.drop(columns="gmv"), two.drop(columns="gmv"))
    assert not np.allclose(one["gmv"], two["gmv"])
    assert one["domestic_sales_last_year"].max() > 0


def test_a_shopify_export(tmp_path):
    export = pd.DataFrame(
        {
            "Name": ["#1", "#2", "#2", "#3", "#4"],
            "Email": ["a@example.com", "b@example.com", "", "a@example.com", "b@example.com"],
            "Created at": [
                f"2025-{day} 10:00:00 +0100"
                for day in ("01-01", "02-01", "02-01", "02-05", "03-05")
            ],
            "Lineitem quantity": [1, 2, 3, 1, 4],
            "Lineitem name": ["Mug", "Mug", "Lamp", "Mug", "Lamp"],
            "Lineitem price": [5, 5, 20, 5, 20],
            "Shipping Country": ["GB", "DE", "", "GB", "DE"],
        }
    )
    export.to_csv(tmp_path / "orders.csv", index=False)
    table = pn.listing_table(tmp_path / "orders.csv", "2025-03-01", history=59, horizon=5)
    assert table[["listing", "international_sales", "gmv"]].to_numpy().tolist() == [
        ["Lamp", 60, 80],
        ["Mug", 10, 0],
    ]
    assert "example.com" not in table.to_csv() + str(table.attrs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoff": "01/03/2025"}, "like 2025-06-01"),
        ({"cutoff": ""}, "like 2025-06-01"),
        ({"cutoff": "2025-01-05"}, "from 2025-02-12 to 2025-03-12"),
        ({"cutoff": "2026-01-05"}, "from 2025-02-12 to 2025-03-12"),
        ({"cutoff": None, "horizon": 91}, "shorter horizon"),
        ({"home": "Frnace"}, "nearest is 'France'"),
        ({"stack": 0}, "stack must be"),
        ({"lines": [(*line[:-1], "UK") for line in LINES]}, "set into to 'all'"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(pn.PricingError, match=message):
        table_of(**options)


def test_public_lines_give_the_public_table(data_dir):
    ours = pn.listing_table(pd.read_parquet(data_dir / "sales/invoice_lines.parquet"), "2011-06-01")
    theirs = pd.read_csv(data_dir / "listings/listings_june.csv")
    both = ours.merge(theirs, on="listing")
    assert len(both) > 0.99 * len(theirs)
    # They differ where an order was cancelled, which the public table still counts.
    for name in ("gmv", "international_sales", "international_sales_28d"):
        assert np.isclose(both[f"{name}_x"], both[f"{name}_y"]).mean() > 0.9
        assert (both[f"{name}_x"] < both[f"{name}_y"] + 0.02).all()


def test_a_second_name_for_home_is_not_abroad():
    renamed = [*LINES[:-2], (*LINES[-2][:-1], "United Kingdom"), LINES[-1]]
    pd.testing.assert_frame_equal(table_of(renamed, home="GB"), table_of())


def test_a_missing_stretch_or_a_mistyped_year_is_refused():
    orders = pn.simulate_listing_orders(80, days=250)
    with pytest.raises(pn.PricingError, match="between 2025-06-30 and 2025-09-01"):
        pn.listing_table(orders[~orders["date"].dt.month.isin([7, 8])])
    orders.loc[0, "date"] = pd.Timestamp("2052-04-01")
    with pytest.raises(pn.PricingError, match="between 2025-11-30 and 2052-04-01"):
        pn.listing_table(orders)
