"""One shop, as each platform would export it, must read back the same."""

import csv

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.tables.platforms.descriptions import PLATFORMS

SIZES = {"Small": 1, "Large": 1.5}
TITLES = {"Tee": 12, "Mug, blue": 8, "Žlutý hrnek": 20}


def shop_lines(seed):
    """Twelve weeks with a rise, a week of 25% off by code, and orders that came to nothing."""
    random = np.random.default_rng(seed)
    days = np.sort(np.append(np.arange(84), random.integers(84, size=200)))
    rows = []
    for order, day in enumerate(days):
        is_void = order % 11 == 5
        for item in random.choice(6, random.integers(1, 3), replace=False):
            title, size = list(TITLES)[item // 2], list(SIZES)[item % 2]
            price = TITLES[title] * SIZES[size] + 4 * (item == 0 and day >= 49)
            units, depth = int(random.integers(1, 4)), 0.25 * (day // 7 == 4)
            rows.append((order + 100, day, title, size, item, units, price, depth, is_void))
    names = ["order", "day", "title", "size", "item", "units", "price", "depth", "void"]
    lines = pd.DataFrame(rows, columns=names)
    lines["date"] = pd.Timestamp("2025-03-03 10:15") + pd.to_timedelta(lines.day, "D")
    lines["sku"] = ("K-" + lines["item"].astype(str)).where(lines["item"] < 4)
    lines["name"] = lines.title + " - " + lines["size"]
    lines["gross"] = lines.units * lines.price
    lines["off"] = lines.gross * lines.depth
    lines["net"] = lines.gross - lines.off
    lines["code"] = np.where(lines.depth > 0, "SPRING", None)
    return lines


def in_order(lines, name):
    return lines.groupby("order")[name].transform("sum")


def once(lines, values):
    return pd.Series(values, lines.index).mask(lines.order.duplicated())


def either(lines, sale, void):
    return np.where(lines.void, void, sale)


def shopify(lines):
    return {
        "Name": "#" + lines.order.astype(str),
        "Email": once(lines, lines.order.astype(str) + "@example.com"),
        "Financial Status": once(lines, either(lines, "paid", "refunded")),
        "Currency": once(lines, "EUR"),
        "Subtotal": once(lines, in_order(lines, "net")),
        "Discount Code": once(lines, lines.code),
        "Discount Amount": once(lines, in_order(lines, "off")),
        "Created at": lines.date.dt.strftime("%Y-%m-%d %H:%M:%S +0200"),
        "Lineitem quantity": lines.units,
        "Lineitem name": lines["name"],
        "Lineitem price": lines.price,
        "Lineitem sku": lines.sku,
        "Lineitem discount": 0,
        "Location": None,
    }


def shopify_analytics(lines):
    lines = lines.assign(
        sku=lines.sku.fillna(""), kept=lines.units * ~lines.void, back=lines.net * lines.void
    )
    days = lines.groupby(["date", "title", "size", "sku"], as_index=False).sum(numeric_only=True)
    return {
        "Day": days.date.dt.date,
        "Product title at time of sale": days.title,
        "Product variant title": days["size"],
        "Product variant SKU": days.sku,
        "Net items sold": days.kept,
        "Gross sales": days.gross,
        "Discounts": -days.off,
        "Returns": -days.back,
        "Net sales": days.net - days.back,
    }


def woocommerce(lines):
    return {
        "Order Number": lines.order,
        "Order Status": either(lines, "Completed", "Pending payment"),
        "Order Date": lines.date,
        "Coupon Code": lines.code,
        "Order Total Amount": in_order(lines, "net"),
        "SKU": lines.sku,
        "Item #": lines.groupby("order").cumcount() + 1,
        "Item Name": lines.title,
        "Product Variation": "size: " + lines["size"],
        "Quantity (- Refund)": lines.units,
        "Item Cost": lines.net / lines.units,
    }


def woocommerce_analytics(lines):
    lines = lines.assign(items=lines.units.astype(str) + "× " + lines["name"])
    how = {"date": "first", "void": "first", "code": "first", "items": ", ".join}
    orders = lines.groupby("order", as_index=False).agg(how | {"units": "sum", "net": "sum"})
    return {
        "Date": orders.date,
        "Order #": orders.order,
        "Status": either(orders, "completed", "on-hold"),
        "Product(s)": orders["items"],
        "Items sold": orders.units,
        "Coupon(s)": orders.code,
        "N. Revenue": orders.net,
    }


def amazon(lines):
    return {
        "amazon-order-id": "302-" + lines.order.astype(str),
        "purchase-date": lines.date.dt.strftime("%Y-%m-%dT%H:%M:%S+00:00"),
        "order-status": either(lines, "Shipped", "Cancelled"),
        "sales-channel": "Amazon.de",
        "product-name": lines["name"],
        "sku": lines.sku,
        "item-status": either(lines, "Shipped", "Unshipped"),
        "quantity": lines.units,
        "currency": "EUR",
        "item-price": lines.gross,
        "item-promotion-discount": lines.off.where(lines.off > 0),
    }


def etsy(lines):
    lines = lines[~lines.void]
    return {
        "Sale Date": lines.date.dt.strftime("%m/%d/%y"),
        "Item Name": lines.title.where(lines.day > 30, "Handmade " + lines.title),
        "Quantity": lines.units,
        "Price": lines.price,
        "Coupon Code": lines.code,
        "Discount Amount": once(lines, in_order(lines, "off")).fillna(0),
        "Transaction ID": lines.index,
        "Listing ID": 700 + lines["item"] // 2,
        "Order ID": lines.order,
        "Variations": "Size:" + lines["size"] + ",Personalization:For " + lines.order.astype(str),
        "SKU": np.where(lines.title == "Tee", "TEE", None),
    }


def ebay_transactions(lines):
    sold = lines.assign(kind="Order", payout=0.9 * lines.net)
    refunds = (
        sold[sold.void].groupby("order", as_index=False).agg({"date": "first", "payout": "sum"})
    )
    refunds = refunds.assign(kind="Refund", payout=-refunds.payout)
    holds = sold[sold.order % 7 == 0].assign(kind="Hold")
    rows = pd.concat([sold, refunds, holds]).sort_values("date", kind="stable", ignore_index=True)
    table = {
        "Transaction date": rows.date.dt.strftime("%b %d, %Y"),
        "Type": rows.kind,
        "Order number": "11-" + rows.order.astype(str),
        "Net amount": rows.payout.round(2),
        "Item ID": (1000 + rows["item"] // 2).astype("Int64"),
        "Item title": rows.title + "[" + rows["size"] + "]",
        "Custom label": rows.sku,
        "Quantity": rows.units.astype("Int64"),
        "Item subtotal": rows.net,
    }
    return pd.DataFrame(table).astype(object).fillna("--")


def ebay_orders(lines):
    lines = lines[~lines.void].assign(paid=lines.net / lines.units)
    several = lines[lines.order.duplicated()]
    summaries = several[["order", "date"]].assign(units=in_order(lines, "units"), paid=1.0)
    rows = pd.concat([summaries, lines]).sort_values("order", kind="stable", ignore_index=True)
    return {
        "Order Number": "11-" + rows.order.astype(str),
        "Item Number": (1000 + rows["item"] // 2).astype("Int64"),
        "Item Title": rows.title + " [" + rows["size"] + "]",
        "Custom Label": rows.sku,
        "Quantity": rows.units,
        "Sold For": rows.paid.map("${:.2f}".format),
        "Sale Date": rows.date.dt.strftime("%b-%d-%y"),
    }


def square(lines):
    back = lines[lines.void]
    back = back.assign(**-back[["units", "gross", "off", "net"]], order=back.order + 5000)
    rows = pd.concat([lines, back], ignore_index=True)

    def money(amounts):
        return [f"{'-' * (each < 0)}US${abs(each):.2f}" for each in amounts]

    return {
        "Date": rows.date.dt.date,
        "Category": "Gifts",
        "Item": rows.title,
        "Qty": rows.units,
        "Price Point Name": rows["size"],
        "SKU": rows.sku,
        "Modifiers Applied": None,
        "Gross Sales": money(rows.gross),
        "Discounts": money(-rows.off),
        "Net Sales": money(rows.net),
        "Transaction ID": "T" + rows.order.astype(str),
        "Event Type": np.where(rows.units > 0, "Payment", "Refund"),
        "Location": "Stall",
    }


def odoo(lines):
    described = lines.title + " (" + lines["size"] + ")"
    return {
        "Order Reference/Order Reference": "S" + lines.order.astype(str),
        "Order Reference/Date": lines.date,
        "Status": either(lines, "Sales Order", "Quotation Sent"),
        "Description": ("[" + lines.sku + "] " + described).fillna(described),
        "Unit Price": lines.price,
        "Quantity": lines.units,
        "Discount Amount": lines.off / lines.units,
        "Subtotal": lines.net,
    }


LAYOUTS = {
    "Shopify orders": shopify,
    "Shopify Analytics": shopify_analytics,
    "WooCommerce orders": woocommerce,
    "WooCommerce Analytics": woocommerce_analytics,
    "Amazon orders": amazon,
    "Etsy sold order items": etsy,
    "eBay transactions": ebay_transactions,
    "eBay orders": ebay_orders,
    "Square item detail": square,
    "Odoo sale order lines": odoo,
}


def export(platform, lines, path):
    table = pd.DataFrame(LAYOUTS[platform](lines))
    if platform == "Amazon orders":
        text = table.to_csv(index=False, sep="\t", quoting=csv.QUOTE_NONE)
    else:
        text = table.to_csv(index=False)
    if platform == "eBay orders":
        text = f",,,,,,\n{text}\n{len(table)},record(s) downloaded,\nSeller ID : shop\n"
    path.write_text(text, "utf-8")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("platform", [each.name for each in PLATFORMS])
def test_overlapping_exports_read_back_as_the_shop(tmp_path, platform, seed):
    lines, random = shop_lines(seed), np.random.default_rng(seed)
    cuts = [0, *np.sort(random.choice(np.arange(10, 75), 2, replace=False)), 84]
    for name, start, end in zip(random.permutation(["a", "b", "c"]), cuts, cuts[1:], strict=False):
        part = lines[(lines.day >= start - random.integers(1, 20)) & (lines.day < end)]
        export(platform, part, tmp_path / f"{name}.csv")

    sales, sold = pn.read_sales(tmp_path / "*.csv"), lines[~lines.void]
    ledger = pn.reconciliation_of(sales)
    assert f"Read as {platform}" in repr(ledger)
    np.testing.assert_allclose(ledger.table.iloc[0, 1:].tolist(), ledger.table.iloc[1:, 1:].sum())

    sales = sales.assign(revenue=sales.units * sales.price)
    truth = sold.assign(revenue=sold.net)
    for ours, theirs in [(sales.date, truth.day // 7), (sales["product"], truth["item"])]:
        found, expected = (
            sorted(each.groupby(by)[["units", "revenue"]].sum().round(2).to_numpy().tolist())
            for each, by in [(sales, ours), (truth, theirs)]
        )
        assert found == expected
    on_offer = sales.date == "2025-03-31"
    assert np.allclose(sales.discount, 0.25 * on_offer)
    assert sales["name"].str.contains("Small|Large").all() and "For" not in sales.to_csv()
    if platform != "Amazon orders":  # its titles do not say which part is the size
        assert set(sales.parent) == set(TITLES)
