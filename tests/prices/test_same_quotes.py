"""Changes to the input that must not change a quote."""

import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import clone

import pricing_nb as pn

AMOUNTS = ["price", "low", "high"]


@pytest.mark.parametrize(
    "change",
    [
        lambda items: items.sort_values("price"),
        lambda items: items[items.columns[::-1]],
        lambda items: items.sort_values("price").assign(position=range(len(items))),
        lambda items: items.assign(
            sku=[f"X{rank:.0f}" for rank in items["price"].rank(method="first")]
        ),
        lambda items: pd.concat([items, items[:300], items[:50]]),
        lambda items: items.assign(brand=" " + items["brand"].str.upper()),
        lambda items: items.astype({"brand": "category", "kind": object, "rating": "Float64"}),
        lambda items: items.assign(price=items["price"].map("£{:,.2f}".format)),
        lambda items: pd.read_csv(io.StringIO(items.to_csv(date_format="%d/%m/%Y"))),
    ],
    ids=[
        "sorted",
        "columns",
        "row number",
        "ids",
        "copies",
        "case",
        "dtypes",
        "money",
        "csv",
    ],
)
@pytest.mark.usefixtures("shared_fits")
def test_the_same_list_gives_the_same_model(model, known, new, change):
    assert_frame_equal(clone(model).fit(change(known), "price").quote(new), model.quote(new))


@pytest.mark.parametrize("factor", [100, 1 / 1000])
@pytest.mark.usefixtures("shared_fits")
def test_the_unit_of_money_does_not_matter(model, known, new, factor):
    other = pn.PriceModel().fit(known.assign(price=known["price"] * factor), "price")
    np.testing.assert_allclose(other.quote(new)[AMOUNTS] / factor, model.quote(new)[AMOUNTS])


def test_an_unseen_brand_is_the_same_however_it_is_spelt(model, new):
    spellings = ["aaa", "ZZZ", "0", new["brand"].mode()[0] + " Deluxe 500ml", "Ünseen"]
    first, *others = (model.quote(new.assign(brand=brand)) for brand in spellings)
    assert first["note"].str.contains("Unseen brand").all()
    for other in others:
        assert_frame_equal(other, first)


def test_every_kind_of_blank_is_the_same(model, new):
    first, *others = (
        model.quote(new.assign(brand=blank)) for blank in (None, np.nan, "", "  ", pd.NA)
    )
    assert first["note"].str.contains("brand is blank").all()
    for other in others:
        assert_frame_equal(other, first)


@pytest.mark.parametrize("header", ["supplier_id", "supplier"])
def test_codes_are_the_same_as_whole_numbers_floats_and_text(known, header):
    codes = known["kind"].factorize()[0]
    training = pd.DataFrame({header: codes, "price": known["price"]})
    model = pn.PriceModel(roles={header: "category"}).fit(training, "price")
    first, *others = (model.quote({header: [code]}) for code in (2, 2.0, "2", "2.0"))
    assert first["note"].item() == ""
    assert first["price"].item() == pytest.approx(known["price"][codes == 2].median(), rel=0.25)
    for other in others:
        assert_frame_equal(other, first)


def test_new_rows_may_differ_in_layout(model, new):
    other = new.drop(columns="sku").assign(shelf="A").rename(columns=str.upper).iloc[:, ::-1]
    assert_frame_equal(model.quote(other), model.quote(new))


def test_a_quote_does_not_depend_on_the_rows_beside_it(model, new):
    together = model.quote(new)
    for one in (new[7:8], new.iloc[7], new.iloc[7].to_dict()):
        np.testing.assert_allclose(model.quote(one)[AMOUNTS], together[AMOUNTS][7:8])
    np.testing.assert_allclose(model.predict(new), together["price"])


@pytest.mark.usefixtures("shared_fits")
def test_odd_headers(model, known, new):
    headers = {"price": "Price [EUR], net", "title": 'title <"b">', "rating": "rating {x}: 1,2"}
    other = pn.PriceModel().fit(known.rename(columns=headers), "price [eur], net")
    assert_frame_equal(other.quote(new.rename(columns=headers))[AMOUNTS], model.quote(new)[AMOUNTS])
    assert "EUR" in other.explain(new.rename(columns=headers)[:1]).sentences.item()


def test_new_rows_use_the_training_formats(known):
    weight = np.round(
        known["price"] * 37 * np.exp(np.random.default_rng(0).normal(0, 0.4, len(known))), 1
    )
    german = weight.map(lambda grams: f"{grams:,.1f} g".translate(str.maketrans(",.", ".,")))
    training = pd.DataFrame({"weight": german, "listed": known["listed"].dt.strftime("%d/%m/%Y")})
    model = pn.PriceModel().fit(training, known["price"])
    as_text = model.quote({"weight": "1.299 g", "listed": "02/03/2024"})
    assert_frame_equal(as_text, model.quote({"weight": 1299, "listed": pd.Timestamp("2024-03-02")}))
    assert "number (g)" in set(model.summary().table["role"])


def test_a_second_fit_is_the_same_and_leaves_its_input_as_it_was(model, known, new):
    before = known.copy(), new.copy()
    assert_frame_equal(clone(model).fit(known, "price").quote(new), model.quote(new))
    assert_frame_equal(known, before[0])
    assert_frame_equal(new, before[1])
    assert known.attrs == new.attrs == {}
