"""What was sold, what was paid, and what a product is."""

import os

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.tables.sales import charges_of


def orders(weeks=8, a_day=2, **columns):
    """Shopify's orders of one mug at 20."""
    days = pd.date_range("2025-01-06", periods=7 * weeks).repeat(a_day)
    usual = {
        "Name": [f"#{number}" for number in range(len(days))],
        "Financial Status": "paid",
        "Created at": days,
        "Lineitem quantity": 1,
        "Lineitem name": "Mug",
        "Lineitem price": 20.0,
        "Lineitem sku": "MUG",
        "Discount Code": None,
        "Discount Amount": 0.0,
    }
    return pd.DataFrame(usual | {name.replace("_", " "): each for name, each in columns.items()})


def coded(lines, rows, code, amount):
    lines.loc[rows, ["Discount Code", "Discount Amount"]] = [code, amount]
    return lines


def week(lines):
    return (lines["Created at"] - lines["Created at"].min()).dt.days // 7


def parts(sales):
    table = pn.reconciliation_of(sales).table
    assert table.revenue[0] == pytest.approx(table.revenue[1:].sum())
    return table.set_index("part").revenue


@pytest.mark.parametrize("seed", range(5))
def test_a_code_for_all_is_a_promotion_and_a_welcome_code_is_none(seed):
    lines = orders(52, a_day=1)
    coded(lines, np.random.default_rng(seed).random(len(lines)) < 0.25, "WELCOME", 2.0)
    sales = pn.read_sales(coded(lines, week(lines).isin([9, 30]), "SPRING", 5.0))
    assert sales.promotion.dropna().to_dict() == {9: "SPRING", 30: "SPRING"}
    assert sales.price.tolist() == [15 if each in (9, 30) else 20 for each in range(52)]
    assert set(sales.regular_price) == {20}
    assert parts(sales)["discounts"] == lines["Discount Amount"].sum()


def test_a_code_of_a_few_days_reaches_the_products_that_sold_nothing():
    mugs = orders(a_day=4)
    coded(mugs, mugs["Created at"].between("2025-01-31", "2025-02-03"), "BLACK", 7.0)
    vases = mugs.iloc[[0, 200]].assign(**{"Name": ["a", "b"], "Lineitem sku": "VASE"})
    sales = pn.read_sales(pd.concat([mugs, vases.assign(**{"Lineitem name": "Vase"})]))
    vase = sales[sales["product"] == "VASE"]
    assert vase.discount.tolist() == pytest.approx([0, 0, 0, 0.15, 0.05, 0, 0, 0])
    assert set(vase.price_from[vase.discount > 0]) == {"shop-wide promotion"}


def test_a_code_for_one_category_is_that_categorys_promotion():
    lines = orders(a_day=6, Category=["Tea", "Pots", "Pots"] * 112)
    lines["Lineitem sku"] = lines["Lineitem name"] = lines.Category
    sales = pn.read_sales(coded(lines, (week(lines) == 3) & (lines.Category == "Tea"), "TEA", 4.0))
    assert sales.query("discount > 0")[["product", "price"]].to_numpy().tolist() == [["Tea", 16]]


@pytest.mark.parametrize("code", [None, "unique"])
def test_automatic_discounts_and_codes_for_each_buyer_are_known_by_their_use(code):
    lines = orders()
    on = week(lines) == 2
    lines.loc[on, "Discount Amount"] = 5.0
    if code:
        lines.loc[on, "Discount Code"] = "X" + lines.Name[on]
    sales = pn.read_sales(lines)
    assert sales.promotion.dropna().tolist() == ["25% off" if code else "automatic discount"]
    assert sales.price[2] == 15


def test_an_orders_discount_is_spread_by_value_after_those_of_its_lines():
    mugs = coded(orders(2, 1, Lineitem_discount=5.0), slice(None), "ALL", 11.0)
    caps = mugs.assign(**{"Lineitem sku": "CAP", "Lineitem name": "Cap", "Lineitem price": 45.0})
    caps[["Financial Status", "Discount Code", "Discount Amount"]] = None
    sales = pn.read_sales(pd.concat([mugs, caps.assign(**{"Lineitem discount": 0})]))
    assert dict(zip(sales["product"], sales.price, strict=True)) == {"CAP": 40.5, "MUG": 13.5}


def test_free_shipping_is_no_discount_on_the_goods():
    assert set(pn.read_sales(coded(orders(Subtotal=20.0), slice(None), "SHIP", 4.0)).price) == {20}


def test_a_discount_that_is_always_on_is_standing():
    sales = pn.read_sales(orders(Lineitem_discount=4.0, Discount_Amount=4.0))
    assert sales[
        ["price", "regular_price", "standing_discount", "discount"]
    ].drop_duplicates().to_numpy().tolist() == [[16, 20, 0.2, 0]]
    demand = pn.DemandModel().fit(sales)
    plan = pd.DataFrame({"date": ["2025-03-03"], "product": "MUG", "price": 16.0})
    assert demand.outlook().shelf.current_price.item() == 20
    assert demand.forecast(plan).units.item() == pytest.approx(14, rel=0.05)


def test_net_revenue_is_not_reduced_again():
    days = pd.date_range("2024-01-01", periods=14)
    lines = pd.DataFrame({"date": days, "item": "Cola", "qty": 1, "sales_value": 3, "off": 1})
    sales = pn.read_sales(lines, columns="line_discount: off")
    assert parts(sales).tolist() == [42, 42] and set(sales.regular_price) == {4}


def test_a_partial_refund_is_a_line_of_the_reconciliation():
    lines = orders(Refunded_Amount=0.0)
    lines.loc[[3, 4], ["Financial Status", "Refunded Amount"]] = [
        ["partially_refunded", 5],
        ["paid", 20],
    ]
    sales = pn.read_sales(lines)
    assert sales.units.sum() == 111 and set(sales.price) == {20}
    assert parts(sales)[["partial refunds", "refunded orders"]].tolist() == [5, 20]


NO_SALES = (
    "wc-pending wc-checkout-draft trash on-hold Refunded voided Failed Quotation unpaid Storniert "
    "Rückerstattet Annulée Remboursée Cancelado Reembolsado Geannuleerd Terugbetaald Entwurf"
)
SALES = (
    "wc-completed Processing authorized partially_paid Unshipped Abgeschlossen Terminée Afgerond"
)


@pytest.mark.parametrize("status", [*NO_SALES.split(), *SALES.split(), "Not paid", "En attente"])
def test_statuses(status):
    lines = orders(2, Financial_Status=["paid", status] * 14)
    assert pn.read_sales(lines).units.sum() == (28 if status in SALES.split() else 14)


def test_an_unknown_status_never_counts_silently():
    lines = orders(Financial_Status=["paid", "Zurückgelegt"] * 56)
    with pytest.raises(pn.PricingError, match=r"50% .* Zurückgelegt.*statuses"):
        pn.read_sales(lines)
    assert pn.read_sales(lines, statuses="zurückgelegt: sale").units.sum() == 112
    assert pn.read_sales(lines, statuses={"Zurückgelegt": False}).units.sum() == 56
    rare = pn.read_sales(orders(Financial_Status=["paid"] * 111 + ["Zurückgelegt"]))
    assert parts(rare)["of an unknown status"] == 20


@pytest.mark.parametrize(
    "headers",
    [
        "Bestellnummer;Bestelldatum;Artikel;Menge;Einzelpreis;Einkaufspreis;Filiale",
        "Commande;Date;Produit;Quantité;Prix unitaire;Coût;Magasin",
        "Pedido;Fecha;Artículo;Cantidad;Precio;Coste;Tienda",
        "Bestelnummer;Datum;Product;Aantal;Prijs;Inkoopprijs;Winkel",
        "Order;Date;SKU;Qty;Price;Cost;Store Name",
        "Order;Date;SKU;Qty;Price;Cost;Location",
    ],
)
def test_usual_headers(saved, headers):
    rows = "".join(f"\nA{day};2024-01-0{day};Tee;2;4,25;1,5;Nord" for day in range(1, 8))
    sales = pn.read_sales(saved(headers + rows))
    assert sales[["product", "store", "units", "price", "cost"]].to_numpy().tolist() == [
        ["Tee", "Nord", 14, 4.25, 1.5]
    ]


def test_a_timestamp_comes_before_a_week_number():
    days = pd.date_range("2024-01-01 10:00", periods=7)
    lines = {"week": 1, "transaction_timestamp": days, "product_id": 5, "quantity": 1, "price": 2}
    assert pn.read_sales(pd.DataFrame(lines)).date.tolist() == [pd.Timestamp("2024-01-01")]


def test_one_message_lists_all_that_is_missing():
    lines = pd.DataFrame({"When": ["2025-03-03"], "PLU": "7", "Pcs": 2, "Amount paid": 7.5})
    wanted = (
        r"date \(perhaps When.*product \(perhaps PLU.*units \(perhaps Pcs.*price \(perhaps Amount"
    )
    with pytest.raises(pn.PricingError, match=wanted):
        pn.read_sales(lines)


def test_a_basket_that_lists_nothing_is_set_aside_and_counted():
    baskets = ["2× Wrap", "1 x Wrap, 1 x Bag", "(deleted)", None, *["1× Bag"] * 3]
    table = {"Date": pd.date_range("2025-03-03", periods=7), "Order #": range(7), "Items sold": 1}
    table |= {"Product(s)": baskets, "Net Sales": [12, 16, 5, 7, 10, 10, 10]}
    sales = pn.read_sales(pd.DataFrame(table))
    assert sales.price.tolist() == [10, 6] and parts(sales)["no date, product or quantity"] == 12


def test_blank_columns_and_other_spellings_of_a_currency():
    assert "store" not in pn.read_sales(orders(Currency=["usd", "USD."] * 56, Store=None))
    with pytest.raises(pn.PricingError, match="names a product"):
        pn.read_sales(orders(Lineitem_name=None, Lineitem_sku=None))


def test_orders_without_a_number():
    assert pn.read_sales(orders(2, Name=None)).units.sum() == 28


def test_a_sku_that_sizes_share_is_two_products_and_a_renamed_size_is_one():
    lines = orders(Lineitem_name=["Tee - S", "Tee - L"] * 56, Lineitem_price=[10, 14] * 56)
    sales = pn.read_sales(lines)
    assert sales.groupby("product").price.unique().map(list).to_dict() == {
        "Tee - L": [14],
        "Tee - S": [10],
    }
    sales = pn.read_sales(orders(Lineitem_name=["Tee - S"] * 56 + ["Shirt - Small"] * 56))
    assert sales[["product", "name", "parent"]].drop_duplicates().to_numpy().tolist() == [
        ["MUG", "Shirt - Small", "Shirt"]
    ]


def test_lines_from_before_a_sku_was_given_belong_to_it():
    assert set(pn.read_sales(orders(Lineitem_sku=[None] * 56 + ["MUG"] * 56))["product"]) == {"MUG"}


def test_a_customers_name_is_not_taken_for_a_products():
    days = pd.date_range("2024-01-01", periods=14)
    lines = pd.DataFrame({"date": days, "sku": "7", "qty": 1, "price": 2})
    assert "name" not in pn.read_sales(lines.assign(Name=list("abcdefghijklmn")))
    assert set(pn.read_sales(lines.assign(Name="Mug"))["name"]) == {"Mug"}


def test_paid_extras_are_no_price_change():
    days = pd.date_range("2025-03-03", periods=28)
    extras = np.where(days.day % 3 == 0, "Oat milk", None)
    lines = {"Date": days, "Item": "Cocoa", "Qty": 1, "Price Point Name": "Regular"}
    lines |= {"Modifiers Applied": extras, "Gross Sales": np.where(extras, 3.6, 3)}
    sales = pn.read_sales(pd.DataFrame(lines).assign(**{"Transaction ID": range(28)}))
    assert set(sales.price) == {3} and set(sales["product"]) == {"Cocoa"}


def test_of_two_files_the_newer_knows_of_a_refund(tmp_path):
    lines = orders(2)
    lines.to_csv(tmp_path / "orders.csv", index=False)
    lines.loc[5, "Financial Status"] = "refunded"
    lines.to_csv(tmp_path / "orders (1).csv", index=False)
    os.utime(tmp_path / "orders.csv", (0, 0))
    assert pn.read_sales(tmp_path / "*.csv").units.sum() == 27


def test_weekly_files_count_each_week_once_unless_they_are_of_two_channels(tmp_path):
    weeks = pd.date_range("2024-01-01", periods=10, freq="7D")
    table = pd.DataFrame({"week": weeks, "product": "Mug", "units": 20, "price": 9.5})
    table[:7].assign(units=[20] * 6 + [8]).to_csv(tmp_path / "z.csv", index=False)
    table[4:].to_csv(tmp_path / "a.csv", index=False)
    assert set(pn.read_sales(tmp_path / "*.csv").units) == {20}
    table.to_csv(tmp_path / "z.csv", index=False)
    table.assign(units=3).to_csv(tmp_path / "a.csv", index=False)
    assert set(pn.read_sales(tmp_path / "*.csv").units) == {23}


def test_currencies_are_markets_and_are_never_added():
    lines = orders(Currency=["GBP"] * 3 + ["EUR"] * 0 + ["GBP"] * 109)
    lines.loc[::4, ["Currency", "Lineitem price"]] = ["EUR", 24.0]
    sales = pn.read_sales(lines, join=pd.DataFrame({"sku": ["MUG"], "cost": 8}))
    markets = sales.groupby("store")[["price", "cost"]].max()
    assert markets.price.to_dict() == {"EUR": 24, "GBP": 20}
    assert markets.cost.dropna().to_dict() == {"GBP": 8}
    totals = pn.reconciliation_of(sales).table.groupby("currency").revenue.first()
    assert totals.to_dict() == {"EUR": 28 * 24, "GBP": 84 * 20}


@pytest.mark.parametrize("in_kilos", [False, True])
def test_goods_sold_by_weight_have_one_price(in_kilos):
    weights = np.random.default_rng(0).lognormal(-0.5, 0.5, 700).round(3)
    lines = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=140).repeat(5)})
    lines = lines.assign(product="Pears", revenue=(1.99 * weights).round(2), order=lines.index)
    sales = pn.read_sales(lines.assign(quantity=weights if in_kilos else 1))
    assert sales.price.nunique() == 1 and not sales.discount.any()
    assert sales.units @ sales.price == pytest.approx(lines.revenue.sum(), rel=0.005)
    assert pn.DemandModel().fit(sales).elasticities().evidence.item() == "assumed"


@pytest.mark.parametrize("status", ["Not completed", "Refund declined", "Test order complete"])
def test_a_word_in_a_status_does_not_decide_against_the_rest(status):
    with pytest.raises(pn.PricingError, match="statuses"):
        pn.read_sales(orders(Financial_Status=["paid", status] * 56))


@pytest.mark.parametrize("share", [0.3, 0.7, 0.95])
def test_a_card_that_only_some_buyers_have_is_no_promotion(share):
    random = np.random.default_rng(0)
    days = pd.Timestamp("2025-01-06") + pd.to_timedelta(random.integers(364, size=6000), "D")
    lines = pd.DataFrame({"date": days, "product": random.integers(60, size=6000).astype(str)})
    lines = lines.assign(order=lines.index, units=1, regular_price=20.0)
    sales = pn.read_sales(lines.assign(price=np.where(random.random(6000) < share, 18.0, 20.0)))
    assert not sales.discount.any()


def test_a_product_that_a_code_left_out_had_no_promotion():
    lines = orders(a_day=12, Lineitem_sku=["A", "B", "C", "D"] * 168)
    lines["Lineitem name"] = lines["Lineitem sku"]
    coded(lines, (week(lines) == 3) & (lines["Lineitem sku"] != "D"), "SALE", 4.0)
    sales = pn.read_sales(lines)
    assert sales.query("discount > 0")["product"].tolist() == ["A", "B", "C"]
    notes = pn.reconciliation_of(sales).notes
    assert "Promotions, as most orders used them for a time: SALE." in notes


def test_goods_with_a_charges_word_in_their_name_are_goods():
    names = ["Doll carriage", "Quick charge", "Special delivery", "Next day delivery"] * 28
    sales = pn.read_sales(orders(Lineitem_sku=names, Lineitem_name=names))
    assert list(charges_of(sales)) == ["Next day delivery"]


@pytest.mark.parametrize(("share", "card"), [(0.2, 0.1), (0.5, 0.1), (0.2, 0.05)])
def test_a_sale_shows_through_a_card_that_comes_on_top(share, card):
    lines = orders(30, a_day=6)
    has_card = np.random.default_rng(0).random(len(lines)) < share
    lines["Lineitem price"] *= (1 - 0.1 * week(lines).isin([9, 20])) * (1 - card * has_card)
    discounts = pn.read_sales(lines).discount
    assert discounts[discounts > 0].to_dict() == pytest.approx({9: 0.1, 20: 0.1})


@pytest.mark.parametrize("nothing", ["NULL", "\\N", "N/A"])
def test_a_word_for_nothing_is_no_cancellation_code_or_customer(nothing):
    lines = orders(Cancelled_at=nothing, Discount_Code=nothing, Email=nothing)
    lines.loc[0, "Email"] = "a@example.com"
    lines.loc[30, "Lineitem quantity"] = -1  # a return that cancels no stranger's order
    sales = pn.read_sales(lines)
    assert sales.units.sum() == len(lines) - 1 and "promotion" not in sales


def test_products_without_a_sku_are_not_one_product():
    mugs = orders(Lineitem_sku="N/A")
    jugs = orders(Lineitem_sku="N/A", Lineitem_name="Jug", Lineitem_price=35.0)
    salt = orders(Lineitem_sku="NA", Lineitem_name="Salt", Lineitem_price=2.0)
    sales = pn.read_sales(pd.concat([mugs, jugs, salt]))
    assert sales.groupby("product").price.mean().to_dict() == {"Jug": 35, "Mug": 20, "NA": 2}
