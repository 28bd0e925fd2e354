import traceback

import pandas as pd
import pytest
import sqlalchemy as sa

import pricing_nb as pn
from pricing_nb.tables.sources import PASSWORD_VARIABLE

TABLE = 'Price "list"; 1'


@pytest.fixture
def address(database):
    source, engine = database
    rows = pd.DataFrame({"sku": range(25_000), "price": 1.299, "day": pd.Timestamp("2024-03-02")})
    rows.to_sql(TABLE, engine, index=False, if_exists="replace", dtype={"price": sa.Numeric(8, 3)})
    return source


def test_tables_and_queries(address):
    frame = pn.read_table(address, table=TABLE.lower())
    assert len(frame) == 25_000
    assert frame.iloc[7].tolist() == ["7", 1.299, pd.Timestamp("2024-03-02")]
    query = 'select * from "Price ""list""; 1" where sku < :most and day > :since'
    assert len(pn.read_table(address, query=query, params="most=3; since=2024-01-01")) == 3
    assert (
        pn.read_table(address, query="select :a as name", params={"a": "x'; --"}).name[0]
        == "x'; --"
    )
    with pytest.raises(pn.PricingError, match="no table 'prices'"):
        pn.read_table(address, table="prices")


def test_reading_changes_nothing(address):
    with pytest.raises(pn.PricingError, match="Cannot read"):
        pn.read_table(address, query='delete from "Price ""list""; 1" returning *')
    assert len(pn.read_table(address, table=TABLE)) == 25_000


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_wrong_password_is_not_shown(address, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, wrong := "not-the-one")
    with pytest.raises(pn.PricingError, match=PASSWORD_VARIABLE) as refused:
        pn.read_table(address, table=TABLE)
    assert wrong not in "".join(traceback.format_exception(refused.value))


@pytest.mark.parametrize(
    "rest", ["me:hush@127.0.0.1/db", "me:1/hush@?#@127.0.0.1/db", "127.0.0.1/db?password=hush"]
)
def test_a_password_in_the_address_is_refused(rest):
    with pytest.raises(pn.PricingError, match=PASSWORD_VARIABLE) as refused:
        pn.read_table(f"postgresql://{rest}", table="items")
    assert "hush" not in str(refused.value)


def test_a_mistyped_database_is_not_created(tmp_path):
    with pytest.raises(pn.PricingError, match="no database file"):
        pn.read_table(f"sqlite:///{tmp_path}/shpo.db", table="items")
    assert not list(tmp_path.iterdir())
