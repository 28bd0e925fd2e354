"""Bad input gets one clear error, or a count of the rows set aside."""

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn


def test_unusable_prices_are_counted(known):
    known = known[:50]
    prices = known["price"].astype(object)
    prices[:6] = [0, 0, -5, None, "on request", np.inf]
    with pytest.warns(UserWarning) as warned:
        model = pn.PriceModel().fit(known.drop(columns="price"), prices)
    messages = " ".join(str(warning.message) for warning in warned)
    for count in (
        "2 rows whose price is zero",
        "1 row whose price is negative",
        "3 rows whose price is blank or not a number",
    ):
        assert count in messages
        assert count in repr(model.summary())
    assert len(model.audit().checked) == len(known) - 6


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda items: pn.PriceModel().fit(items, "prise"), "nearest is 'price'"),
        (lambda items: pn.PriceModel().fit(items, "brand"), "does not hold numbers"),
        (
            lambda items: pn.PriceModel().fit(items[:9], "price"),
            "9 different priced items.*at least 10",
        ),
        (lambda items: pn.PriceModel().fit(items[:0], "price"), "0 different priced items"),
        (
            lambda items: pn.PriceModel().fit(items.assign(price=0), "price"),
            "600 rows whose price is zero",
        ),
        (lambda items: pn.PriceModel().fit(items, [1, 2]), "one price for each"),
        (lambda items: pn.PriceModel().fit(items, items["price"][::-1]), "different orders"),
        (lambda items: pn.PriceModel().fit("items.csv", "price"), "read_table"),
        (
            lambda items: pn.PriceModel().fit(items.assign(w=["1,299", "2,499"] * 300), "price"),
            "'w'.*decimal",
        ),
        (
            lambda items: pn.PriceModel().fit(
                items.assign(d=["1/2/2020", "3/4/2020"] * 300), "price"
            ),
            "'d'.*dayfirst",
        ),
        (
            lambda items: pn.PriceModel().fit(items.assign(price=["$5", "€6"] * 300), "price"),
            "currencies",
        ),
        (
            lambda items: pn.PriceModel().fit(items.iloc[:, [0, 1, 1, -1]], "price"),
            "More than one column",
        ),
        (lambda items: pn.PriceModel().fit(np.zeros((20, 501)), np.ones(20)), "takes up to"),
        (
            lambda items: pn.PriceModel(roles={"brnad": "text"}).fit(items, "price"),
            "nearest is 'brand'",
        ),
        (
            lambda items: pn.PriceModel(roles={"brand": "txt"}).fit(items, "price"),
            "nearest is 'text'",
        ),
        (
            lambda items: pn.PriceModel(roles={"brand": "number"}).fit(items, "price"),
            "does not hold numbers",
        ),
        (
            lambda items: pn.PriceModel(falling=["brand"]).fit(items, "price"),
            "only rise or fall with a number",
        ),
        (lambda items: pn.PriceModel(order_by="rating").fit(items, "price"), "is blank in"),
        (lambda items: pn.PriceModel(group_by="g").fit(items.assign(g="a"), "price"), "one group"),
        (lambda items: pn.PriceModel(age_from="listed").fit(items, "price"), "sold_on"),
        (lambda items: pn.PriceModel(time_budget=-1).fit(items, "price"), "time_budget"),
        (lambda items: pn.PriceModel().quote(items), "Call fit"),
        (
            lambda items: pn.PriceModel().fit(
                items.assign(**{"Email": "a", "Lineitem quantity": 1}), "price"
            ),
            "order export",
        ),
        (lambda items: pn.compare(items[:20], "price"), "at least 30"),
    ],
)
def test_refusals(known, fit, message):
    with pytest.raises(pn.PricingError, match=message):
        fit(known)


def test_a_missing_column_is_named(model, new):
    with pytest.raises(pn.PricingError, match="lacks 'brand'"):
        model.quote(new.drop(columns="brand"))


@pytest.mark.parametrize("level", [0, 1, 90, "0.9", np.nan])
def test_a_level_is_a_fraction(model, new, level):
    with pytest.raises(pn.PricingError, match="between 0 and 1"):
        model.quote(new, level)


def test_an_unreadable_cell_is_noted(model, new):
    quotes = model.quote(new[:3].assign(rating=["4.5", "great", None]))
    assert list(quotes["note"].str.contains("rating could not be read")) == [False, True, False]


def test_any_index_and_no_rows(model, new):
    for index in (["a"] * 3, pd.MultiIndex.from_arrays([[1, 1, 2], list("abc")])):
        items = new[:3].set_axis(index)
        assert model.quote(items).index.equals(items.index)
        assert model.explain(items).table.index.equals(items.index)
        assert len(model.comparables(items, 2).table) == 6
    assert model.quote(new[:0]).shape == (0, 4)
    assert model.explain(new[:0]).table.empty
    assert model.comparables(new[:0]).table.empty


@pytest.mark.usefixtures("shared_fits")
def test_the_price_column_left_in_x_is_not_learned_from(model, known, new):
    assert pn.PriceModel().fit(known, known["price"]).quote(new).equals(model.quote(new))


def test_a_leak_is_warned_of_until_it_is_ignored(known, recwarn):
    leaky = known[:50].assign(incl_tax=known["price"] * 1.19)
    pn.PriceModel(roles={"Incl Tax": "ignore"}).fit(leaky, "price")
    assert not [warning for warning in recwarn if warning.category is UserWarning]
    with pytest.warns(UserWarning, match="'incl_tax' seems to give the price away"):
        pn.PriceModel().fit(leaky, "price")


def test_a_shop_export_keeps_its_leaks_out_and_its_variants_together(data_dir):
    from pricing_nb.prices.items import items_of

    shop = pn.read_catalogue(data_dir / "files/shopify_bicycles.csv")
    items = items_of(shop.drop(columns="Variant Price"), shop["Variant Price"])
    assert "Variant Compare At Price" not in items.frame
    handles = shop["Handle"][items.rows.X.index].to_numpy()
    assert all(not set(handles[learn]) & set(handles[held]) for learn, held in items.splits(5, 0))

    asked = {"Variant Compare At Price": "number"}
    assert "Variant Compare At Price" in items_of(shop, "Variant Price", roles=asked).frame
