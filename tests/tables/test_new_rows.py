"""Whatever happens to the database, the local copy gives the sales that a full read gives."""

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.tables import new_rows
from pricing_nb.tables.sales import reconciliation_of

COUNT = 1400
ADD = "insert into lines values ({}, {}, 'mug', {}, 4.5, 'ann@example.com', '1 Secret Lane')"


class Shop:
    def __init__(self, source, engine, copy):
        self.source, self.engine, self.copy = source, engine, copy

    def do(self, *statements):
        with self.engine.begin() as link:
            for statement in statements:
                link.exec_driver_sql(statement)

    def fetched(self, mark="id", **options):
        """Update the copy, compare it with a full read, and give the number of rows fetched."""
        options = options or {"table": "lines"}
        update = new_rows.update_copy(self.copy, self.source, mark, **options)
        reading = {name: options[name] for name in options.keys() & {"columns", "drivers"}}
        copied, whole = pn.read_sales(self.copy, **reading), pn.read_sales(self.source, **options)
        pd.testing.assert_frame_equal(copied, whole)
        pd.testing.assert_frame_equal(*(reconciliation_of(each).table for each in (copied, whole)))
        return update.fetched


@pytest.fixture
def shop(database, tmp_path):
    random = np.random.default_rng(0)
    lines = pd.DataFrame(
        {
            "id": np.arange(COUNT) * 10,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(COUNT) // 20, "D"),
            "sku": random.choice(["mug", "jug", "007"], COUNT),
            "qty": random.choice([1, 1, 2, 3, -1], COUNT),
            "price": 4.5,
            "email": [f"buyer{n}@example.com" if n else None for n in random.integers(0, 9, COUNT)],
            "address": "1 Secret Lane",
        }
    )
    source, engine = database
    lines.to_sql("lines", engine, index=False, if_exists="replace")
    return Shop(source, engine, tmp_path / "copy.parquet")


@pytest.mark.parametrize("mark", ["id", "day"])
def test_only_what_is_new_or_changed_is_fetched(shop, mark):
    assert shop.fetched(mark) == COUNT
    assert shop.fetched(mark) == 0
    twins = [ADD.format(20_000, "'2024-03-17 00:00:00.000000'", 7)] * 2
    shop.do(*twins)
    assert shop.fetched(mark) == 2
    for change in [
        twins[0],  # shares the last mark, and is the same line once more
        ADD.format(13_905, "'2024-03-09 00:00:00.000000'", 9),  # committed late
        "update lines set qty = qty + 5 where id = 13800",
        "delete from lines where id = 13900",
    ]:
        shop.do(change)
        assert 0 < shop.fetched(mark) < 200
    shop.do("update lines set qty = 50 where id = 10")
    assert shop.fetched(mark) == COUNT + 3


def test_edits_that_keep_every_total_are_seen(shop):
    shop.do("update lines set qty = 8 where id = 500", "update lines set qty = 2 where id = 9000")
    shop.fetched()
    shop.do("update lines set qty = 10 - qty where id in (500, 9000)")
    assert shop.fetched() > 0


def test_rows_without_a_mark_count_once(shop):
    shop.do(ADD.format("null", "'2024-02-01 00:00:00.000000'", 6))
    assert [shop.fetched(), shop.fetched()] == [COUNT + 1, 1]


def test_another_query_or_schema_is_read_afresh(shop):
    query = "select * from lines where sku <> :skip and sku not like '%x' order by id; -- all"
    assert shop.fetched(query=query, params="skip=jug") < COUNT
    assert shop.fetched(query=query, params="skip=jug") == 0
    assert shop.fetched(query=query, params="skip=none") == shop.fetched() == COUNT
    shop.do('alter table lines add column "Heat: °C" integer default 12')
    assert shop.fetched() == shop.fetched(table="lines", drivers="heat: °c") == COUNT


def test_the_copy_names_no_customer(shop):
    shop.fetched()
    copy = pd.read_parquet(shop.copy)
    assert copy.email.nunique() == 8
    assert not any(word in copy.to_csv() for word in ("example.com", "Secret"))


def test_weeks_that_differ_only_in_an_unused_column_are_not_repeats(shop):
    query = "select id, day, sku, 3 as qty, price from lines where id % 1400 < 200"
    shop.fetched(query=query)
    assert pn.read_sales(shop.copy).units.sum() == 3 * 200


def test_a_broken_update_or_a_damaged_copy_loses_nothing(shop, monkeypatch):
    shop.fetched()
    shop.do(ADD.format(20_000, "'2024-03-10 00:00:00.000000'", 7))

    def interrupted(table, path, **options):
        path.write_bytes(b"PAR1")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(new_rows.pq, "write_table", interrupted)
        shop.fetched()
    assert shop.fetched() == 1
    shop.copy.write_bytes(shop.copy.read_bytes()[:-100])
    assert shop.fetched() == COUNT + 1


def test_a_sale_during_the_update_waits_for_the_next(shop, monkeypatch):
    if shop.source.startswith("sqlite"):
        shop.do("pragma journal_mode = wal")
    shop.fetched()
    holding = new_rows._Rows.holding

    def then_a_sale(rows, checkpoints):
        held = holding(rows, checkpoints)
        shop.do("update lines set id = 30000 where id = 0")
        return held

    with monkeypatch.context() as patch:
        patch.setattr(new_rows._Rows, "holding", then_a_sale)
        assert new_rows.update_copy(shop.copy, shop.source, "id", table="lines").rows == COUNT
    assert shop.fetched() == COUNT


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_the_mark_may_change_its_type(shop):
    shop.fetched()
    shop.do("alter table lines alter id type text using 'n' || lpad(id::text, 6, '0')")
    assert [shop.fetched(), shop.fetched()] == [COUNT, 0]
    shop.do("alter table lines alter id type timestamptz using day + interval '1.5 seconds'")
    assert [shop.fetched(), shop.fetched()] == [COUNT, 0]


def test_a_mistyped_mark_is_named(shop):
    with pytest.raises(pn.PricingError, match="nearest is 'day'"):
        shop.fetched("dya")
