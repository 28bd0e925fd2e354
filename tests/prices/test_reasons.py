import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import r2_score

import pricing_nb as pn
from pricing_nb.learning.explanation import attribute, mixer_of
from pricing_nb.prices.age import AGE
from pricing_nb.simulation.used import simulate_used_bikes


def test_effects_multiply_to_the_quote_under_the_users_headers(model, new):
    why = model.explain(new[:30])
    assert list(why.table.columns) == [name for name in new.columns if name != "sku"]
    np.testing.assert_allclose(why.typical * (1 + why.table).prod(axis=1), model.predict(new[:30]))
    assert why.table["title"].abs().mean() > 5 * why.table["rating"].abs().mean()


def test_effects_are_close_to_those_of_every_walk(model, new):
    pricer = model.fitted_.pricer
    table = pricer.encode(model.fitted_.frame(new[:40]))
    walked = attribute(mixer_of(pricer.centre), table, pricer.references)[1]
    assert (pricer.effects(table)[1] - walked).std() < 0.05 * walked.std()


def test_a_size_between_two_known_ones_gets_its_own_effect():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"grams": random.choice([100, 400, 1600], 200), "tea": list("abcd") * 50})
    model = pn.PriceModel().fit(X, X["grams"] ** 0.5 * np.exp(random.normal(0, 0.02, 200)))
    packs = pd.DataFrame({"grams": [100, 200, 400], "tea": "a"})
    why = model.explain(packs)
    np.testing.assert_allclose(why.predicted, model.predict(packs))
    np.testing.assert_allclose(np.diff(np.log1p(why.table["grams"])), np.log(2) / 2, atol=0.03)


def test_effects_lead_to_the_quotes_of_known_and_new_products(known):
    sizes = pd.DataFrame({"size": ["S", "M", "L"]})
    variants = known[:44].drop(columns="sku").merge(sizes, how="cross")
    model = pn.PriceModel().fit(variants[:120], "price")
    assert model.fitted_.pricer.known_products
    np.testing.assert_allclose(model.explain(variants).predicted, model.predict(variants))


def test_every_row_of_a_long_file_has_its_reason(model, new):
    reasons = model.appraise(pd.concat([new] * 35)).table["reason"]
    assert reasons.tolist() == model.explain(new).sentences.tolist() * 35


def test_sizes_inside_titles_are_in_order():
    random = np.random.default_rng(0)
    size = random.choice([16, 32, 64, 256, 512, 1024], 500)
    colours = random.choice(["red", "blue", "black", "silver"], 500)
    titles = [
        f"Phone {n} {colour} {'1TB' if gb == 1024 else f'{gb}GB'}"
        for n, (gb, colour) in enumerate(zip(size, colours, strict=True))
    ]
    model = pn.PriceModel().fit(
        {"title": titles}, 50 * size**0.4 * np.exp(random.normal(0, 0.05, 500))
    )
    small, unseen, large = model.predict({"title": [f"Phone red {gb} GB" for gb in (64, 128, 256)]})
    assert small < unseen < large


def test_an_item_is_its_own_nearest_comparable(model, known):
    alike = model.comparables(known[10:20], count=3).table
    first = alike.groupby("item").head(1)
    assert list(first["sku"]) == list(known["sku"][10:20])
    assert list(first["price"]) == list(known["price"][10:20])
    assert (alike.groupby("item")["similarity"].diff().dropna() <= 0).all()


def test_the_audit_puts_the_largest_mistakes_first(known):
    known.loc[[5, 50], "price"] *= [1 / 100, 10]
    table = pn.PriceModel().fit(known, "price").audit().table
    assert list(table["sku"][:2]) == list(known["sku"][[5, 50]])
    assert not table["listed"].between(table["low"], table["high"]).any()


def test_users_text_stays_text(known):
    known = known[:50]
    known["brand"] = known["brand"].replace(known["brand"].mode()[0], "<script>$\\x$</script>")
    model = pn.PriceModel().fit(known, "price")
    item = known[known["brand"].str.startswith("<")].head(1)
    for result in (model.explain(item), model.comparables(item)):
        assert "<script>" not in result._repr_html_()
    assert "&lt;script&gt;" in model.comparables(item)._repr_html_()
    model.explain(item).plot().figure.canvas.draw()  # an invalid formula would raise


def test_spare_time_buys_tuned_members(known, monkeypatch):
    from pricing_nb.learning import members as boosters

    search = boosters.search
    monkeypatch.setattr(boosters, "search", lambda loss, space, **_: search(loss, space, trials=1))
    items = known[:150][["kind", "rating", "price"]]
    members = pn.PriceModel(time_budget=3600).fit(items, "price").summary().members
    assert {"X-NGBoost, tuned", "LightGBM, tuned", "CatBoost, tuned"} < set(members["member"])


@pytest.fixture(scope="module")
def bikes():
    return simulate_used_bikes(700).items


@pytest.fixture(scope="module")
def dealer(bikes):
    return pn.PriceModel(age_from="registered", sold_on="sold", falling=["km"]).fit(bikes, "price")


def test_a_quote_never_rises_with_age_or_distance(bikes, dealer):
    sweeps = {
        "km": np.linspace(0, 150_000, 80),
        "registered": pd.date_range("2008", "2024", 80)[::-1],
        "sold": pd.date_range("2026", "2030", 80),
    }
    for column, values in sweeps.items():
        swept = bikes[:25].drop(columns=column).merge(pd.DataFrame({column: values}), how="cross")
        prices = dealer.predict(swept).reshape(25, -1)
        assert (np.diff(prices) <= 1e-9).all()
        assert prices[:, -1].mean() < 0.98 * prices[:, 0].mean()


def test_a_declared_direction_holds_against_the_data(bikes):
    model = pn.PriceModel(rising=["km"]).fit(bikes[["make", "km", "price"]], "price")
    assert (
        np.diff(model.predict({"make": "Dunlin", "km": np.linspace(0, 90_000, 50)})) >= -1e-9
    ).all()


def test_an_age_outside_those_seen_is_noted(bikes, dealer):
    note = dealer.quote(bikes[:1].assign(registered="1995-05-20"))["note"].item()
    assert f"{AGE} is outside the values seen" in note


def test_an_unsold_item_is_as_old_as_it_is_today(bikes, dealer):
    today = dealer.explain(bikes[:1].assign(sold=pd.Timestamp("today").normalize())).values[AGE]
    assert dealer.explain(bikes[:1].drop(columns="sold")).values[AGE].item() == today.item()


def test_the_most_to_pay(bikes, dealer):
    going = dealer.predict(bikes[:5])
    now = dealer.most_to_pay(bikes[:5], 0.2, asking_gap=0.1).table
    np.testing.assert_allclose(now["most to pay"], going * 0.9 * 0.8)
    assert (now["cautious"] < now["most to pay"]).all()

    later = dealer.most_to_pay(bikes[:5], 0.2, asking_gap=0.1, days=365, daily_cost=1).table
    assert (later["most to pay"] < now["most to pay"] - 365).all()  # it ages meanwhile
    hopeless = dealer.most_to_pay(bikes[:1], 0.2, days=100, daily_cost=1000).table.iloc[0]
    assert hopeless["most to pay"] == 0 and "costs more" in hopeless["note"]
    with pytest.raises(pn.PricingError, match="fraction"):
        dealer.most_to_pay(bikes[:1], 20)


def test_reasons_can_be_kept_to_the_first_rows(model, new):
    items = new[:3].assign(listed=["03/04/2024", "04/03/2024", "23/04/2024"])
    whole, some = model.appraise(items), model.appraise(items, reasons=1)
    assert whole.table["reason"].tolist() == model.explain(items).sentences.tolist()
    assert some.table["reason"].tolist() == [whole.table["reason"].iloc[0], "", ""]
    assert "first 1 of the 3" in some.unexplained and not whole.unexplained


def test_polars_frames_and_a_score(known):
    few = known[:50].reset_index(drop=True)
    frame = pl.from_pandas(few)
    model = pn.PriceModel(roles="brand: ignore").fit(frame, frame["price"])
    assert pn.describe_prices(frame.lazy()).target == "price" and model.roles_["brand"] == "ignore"
    assert model.quote(frame).equals(model.quote(few)) and len(model.appraise(frame[:2]).table) == 2
    expected = r2_score(few["price"][1:], model.predict(few[1:]))
    unpriced = few.assign(price=few["price"].mask(few.index == 0))
    assert model.score(pl.from_pandas(unpriced), "price") == pytest.approx(expected)
