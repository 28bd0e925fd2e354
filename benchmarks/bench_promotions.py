"""The review of past promotions: against the truth in simulated shops, and on placebo weeks.

Run it with a first seed to try other shops, and with `simulated` or `real` for one part.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from harness import show, timed

import pricing_nb as pn
from pricing_nb.simulation.small_shop import VAT

SHAPES = ["constant", "semilog", "linear", "logit"]


def shop_wide(seed):
    """The codes of a small Shopify shop, from its exports. Odd shops have one Black Friday."""
    curve, weeks = SHAPES[seed % 3], 60 if seed % 2 else 104
    elasticity = np.random.default_rng(seed).uniform(-3.5, -1.2)
    shop = pn.SimulatedShopify(80, weeks, curve=curve, elasticity=elasticity, seed=seed)
    orders = shop.orders()
    sales = pn.read_sales(orders, export=shop.products())
    table = pn.review_promotions(pn.DemandModel().fit(sales), pn.Rules(vat=VAT)).table
    listed = sales.pivot(index="product", columns="date", values="regular_price")
    for week in np.flatnonzero(shop.sale[:weeks]):
        monday = shop.mondays[week]
        price = shop.shelf.sku.map(listed[monday]).fillna(shop.shelf.price).to_numpy()
        truth = shop.profit(price, week, with_sales=True) - shop.profit(price, week)
        found = table[(table.start <= monday) & (table.end >= monday) & table["product"].isna()]
        found = found[found.covers == "the whole shop"].head(1)
        row = found.iloc[0] if len(found) else pd.Series(np.nan, table.columns)
        yield {"seed": seed, "curve": curve, "truth": truth, **row}


def true_changes(shop, table):
    """The shop's expected profit with all its promotions, less that without each of these."""
    weeks, cost = shop.weeks + 3, shop.outside["cost"][:, : shop.weeks + 3]
    past = {name: np.pad(each, [(0, 0), (0, 3)]) for name, each in shop.past.items()}
    past["regular_price"] = np.pad(shop.past["regular_price"], [(0, 0), (0, 3)], mode="edge")
    dates = pd.date_range(shop.sales.date.min(), periods=weeks, freq="7D")

    def profit(plan):
        price = plan["regular_price"] * (1 - plan["discount"])
        return (shop.demand.units(plan, 0) * (price - cost)).sum()

    for each in table.itertuples():
        off = np.outer(
            shop.labels["product"] == each.product, (dates >= each.start) & (dates <= each.end)
        )
        without = {name: past[name] * ~off for name in ("discount", "feature", "display")}
        yield profit(past) - profit(past | without)


def single_cuts(seed):
    """Weekly tables. Odd shops have only price cuts on record."""
    shop = pn.simulate_shop(shape=SHAPES[seed // 2 % 4], seed=seed)
    if seed % 2:
        past = shop.past | {name: 0 * shop.past[name] for name in ("feature", "display")}
        sold = shop._sold(past, shop.demand.units(past, 0), 0, np.random.default_rng(seed))
        shop = replace(shop, past=past, sales=sold.drop(columns="regular_price"))
    table = pn.review_promotions(pn.DemandModel().fit(shop.sales)).table.dropna(subset="product")
    truth = pd.Series(true_changes(shop, table), table.index)
    wrong = ((table.verdict == "paid") & (truth < 0)) | ((table.verdict == "lost") & (truth > 0))
    return {
        "seed": seed,
        "shape": shop.demand.shape,
        "cuts": len(table),
        "correlation": truth.corr(table.profit_change),
        "in range": truth.between(table.low, table.high).mean(),
        "estimated": table.profit_change.sum(),
        "true": truth.sum(),
        "with a verdict": (table.verdict != "cannot tell").mean(),
        "wrong verdict": wrong.mean(),
    }


def simulated(first):
    sales = pd.DataFrame(each for seed in range(first, first + 12) for each in shop_wide(seed))
    # Codes in consecutive weeks are one promotion.
    sales["truth"] = sales.groupby(["seed", "start"], dropna=False).truth.transform("sum")
    sales = sales[sales.start.isna() | ~sales.duplicated(["seed", "start"])]
    sales["kind"] = np.where(sales.promotion == "BLACKFRIDAY", "Black Friday", "others")
    show(
        "Shop-wide sales in Shopify exports",
        [
            {
                "sales": name,
                "count": len(each),
                "found": each.start.notna().mean(),
                "in range": each.truth.between(each.low, each.high).mean(),
                "estimated": each.profit_change.sum(),
                "true": each.truth.sum(),
                "mean width": (each.high - each.low).mean(),
                "with a verdict": (each.verdict != "cannot tell").mean(),
            }
            for name, each in [("all", sales), *sales.groupby("kind")]
        ],
    )
    cuts = pd.DataFrame(map(single_cuts, range(first, first + 8)))
    show("Single products' cuts", cuts)
    show("Their means", [cuts.drop(columns=["seed", "shape"]).mean()])


def real():
    lines = []
    for name, margin in [("orange_juice", None), ("till_lines", 0.3)]:
        demand = pn.DemandModel().fit(pn.read_sales(f"public:sales/{name}.parquet"))
        review, seconds = timed(lambda: pn.review_promotions(demand, margin=margin))  # noqa: B023
        placebo, table = review.placebo().table, review.table
        lines.append(
            {
                "data": name,
                "seconds": seconds,
                "promotions": len(table),
                **table.verdict.value_counts(),
                "lift": table.units.sum() / table.baseline.sum() - 1,
                "placebos": len(placebo),
                "their lift": placebo.sold.sum() / placebo.expected.sum() - 1,
                "above zero": (placebo.low > 0).mean(),
                "below zero": (placebo.high < 0).mean(),
            }
        )
    show("Real sales, and placebo weeks", lines)


if __name__ == "__main__":
    if "real" not in sys.argv:
        simulated(int(sys.argv[1]) if sys.argv[1:] and sys.argv[1].isdigit() else 9000)
    if "simulated" not in sys.argv:
        real()
