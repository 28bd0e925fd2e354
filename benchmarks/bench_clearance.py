"""Clearing winter stock in simulated Shopify shops, with a new plan from the exports each week.

The yardstick is the best policy with known demand, which reacts to what sells. It is solved over
every state of a product's stock, size by size. Each week's choice is then charged what it costs
against that policy, so that the luck of the sales does not blur the result.

Run it with a first seed to try other shops, and with `money` or `speed` for one part.
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import show, timed

import pricing_nb as pn
from pricing_nb.simulation.small_shop import CURVES, VAT

WEEKS, DEPTHS = 9, np.arange(6) / 10
WINTER = ["Hoodies", "Hats", "Throws", "Socks"]
RULES = pn.Rules(vat=VAT, endings="any")
FURTHER_UNITS = 0.12


def winter_shop(seed):
    """Its history is two years or half a year, and ends as the winter begins to fade."""
    random, past = np.random.default_rng(seed), 26 if seed % 4 == 3 else 104
    curve, elasticity = list(CURVES)[seed % 3], random.uniform(-3.2, -1.8)
    shop = pn.SimulatedShopify(96, 3, 0.7, curve, elasticity, 0, repriced=False, seed=seed)
    shelf = shop.shelf
    shop.mondays = pd.date_range(shop.mondays[0], periods=past + WEEKS + 1, freq="7D")
    weeks = np.arange(len(shop.mondays))
    usual = np.pad(shop.buyers.usual, [(0, 0), (0, WEEKS)], mode="reflect")[:, weeks]
    object.__setattr__(shop.buyers, "usual", usual)
    shop.sale = np.pad(shop.sale[:past], (0, WEEKS + 1))
    is_winter = shelf.type.isin(WINTER).to_numpy()
    usual[is_winter] *= np.exp(0.7 * np.cos(2 * np.pi * (weeks - past + 6) / 52.18))
    while shop.week < past:
        shop.sell()
    few_sizes = shelf.groupby("item").sku.transform("size") <= 3
    shelf["is_last_stock"] = is_winter & few_sizes & (shelf.stock > 0)
    # The buyer ordered too much, by more for some products than for others.
    too_much = random.lognormal(0.5, 0.5, 96)[shelf["item"]] * random.lognormal(0, 0.3, len(shelf))
    stock = (usual[:, past : past + WEEKS].sum(1) * too_much).round().clip(1, 45).astype(int)
    shelf["stock"] = shelf.stock.mask(shelf.is_last_stock, stock)
    return shop


def selling(mean, stock):
    """From each stock to each smaller one in a week, and the mean units that are sold."""
    angle = np.exp(-2j * np.pi * np.arange(512) / 512)
    line = angle * np.exp(FURTHER_UNITS * (angle - 1))
    chances = np.fft.ifft(np.exp(mean / (1 + FURTHER_UNITS) * (line - 1))).real
    states = np.arange(stock + 1)
    moves = np.tril(chances[(states[:, None] - states).clip(0)])
    moves[:, 0] += 1 - moves.sum(1)
    return moves, states - moves @ states


class Truth:
    """One product. `worth[week][level][stock of each size]` is with the best play afterwards."""

    def __init__(self, shop, rows):
        full, self.stock = shop.shelf.price.to_numpy(), tuple(shop.shelf.stock[rows])
        self.prices = np.floor(full[rows] * (1 - DEPTHS[:, None]) * 100 + 1e-6) / 100
        self.rates = np.array(
            [
                [shop.buyers.units(full * (1 - depth), shop.week + week)[rows] for depth in DEPTHS]
                for week in range(WEEKS)
            ]
        )
        self.worth, later = [], np.zeros((len(DEPTHS), *np.add(self.stock, 1)))
        for week in reversed(range(WEEKS)):
            now = np.array([self.step(week, level, each) for level, each in enumerate(later)])
            self.worth.insert(0, now)
            later = np.maximum.accumulate(now[::-1])[::-1]
        self.best = later[0][self.stock]

    def step(self, week, level, later):
        revenue = 0
        for size, stock in enumerate(self.stock):
            moves, sold = selling(self.rates[week, level, size], stock)
            later = np.moveaxis(np.tensordot(moves, later, (1, size)), 0, size)
            shape = np.where(np.arange(later.ndim) == size, -1, 1)
            revenue = revenue + (sold * self.prices[level, size] / (1 + VAT)).reshape(shape)
        return later + revenue

    def of_path(self, path):
        later = np.zeros(np.add(self.stock, 1))
        for week in reversed(range(WEEKS)):
            later = self.step(week, path[week], later)
        return later[self.stock]

    def regret(self, week, was, level, stock):
        options = self.worth[week][(slice(None), *stock)]
        return options[was:].max() - options[level]


def season(seed, folder):
    shop, log = winter_shop(seed), Path(folder, f"{seed}.db")
    shelf = shop.shelf
    products = shelf[shelf.is_last_stock].groupby("title").groups
    truths = {title: Truth(shop, rows) for title, rows in products.items()}
    best, units = sum(each.best for each in truths.values()), shelf.stock[shelf.is_last_stock].sum()
    flat = max(sum(each.of_path([level] * WEEKS) for each in truths.values()) for level in range(6))
    until = shop.mondays[shop.week + WEEKS] - pd.Timedelta(days=1)
    levels, regret, revenue, first = dict.fromkeys(products, 0), 0, 0, None
    for week in range(WEEKS):
        export = shop.products()
        sales = pn.read_sales(shop.orders(), export=export, log=log)
        plan = pn.plan_clearance(
            pn.DemandModel().fit(sales),
            depths=DEPTHS[1:],
            until=until,
            products=list(products),
            rules=RULES,
            export=export,
            log=log,
        )
        first = first or plan
        upload = pn.prepare_upload(plan, export, vat="included", log=log)
        assert upload.table.sent.all()
        upload.log(log, sales)
        shop.load(upload.imports["upload"])
        for title, rows in products.items():
            truth, paid = truths[title], shelf.price[rows].to_numpy()
            (level,) = np.flatnonzero(np.isclose(truth.prices, paid).all(1))
            assert level >= levels[title]
            regret += truth.regret(week, levels[title], level, shelf.stock[rows])
            levels[title] = level
        before = shelf.stock.copy()
        shop.sell()
        revenue += (before - shelf.stock) @ shelf.price / (1 + VAT)
    paths = first.table.groupby("product").discount.agg(list)
    once = sum(
        truths[title].of_path(np.rint(np.multiply(paths[shelf.sku[rows[0]]], 10)).astype(int))
        for title, rows in products.items()
    )
    return {
        "seed": seed,
        "curve": shop.buyers.curve,
        "history": shop.week - WEEKS,
        "units": units,
        "known demand": best,
        "weekly": 1 - regret / best,
        "planned once": once / best,
        "over flat": (best - regret) / flat - 1,
        "known over flat": best / flat - 1,
        "forecast": first.totals.expected.revenue / once,
        "in range": first.totals.low.revenue <= revenue <= first.totals.high.revenue,
    }


def fixed_paths(seed):
    """With known demand: the best fixed path, chosen again each week, against the best policy."""
    shop, lost, best = winter_shop(seed), 0, 0
    shelf = shop.shelf[shop.shelf.is_last_stock].drop_duplicates("item", keep=False)
    for row in shelf.index:
        truth = Truth(shop, [row])
        (stock,), price = truth.stock, truth.prices[:, 0] / (1 + VAT)
        later = np.zeros((len(DEPTHS), stock + 1))
        steps = [[selling(rate, stock) for rate in week] for week in truth.rates[..., 0]]
        tails = {(): np.zeros(stock + 1)}
        for week in reversed(range(WEEKS)):
            paths = itertools.combinations_with_replacement(range(len(DEPTHS)), WEEKS - week)
            moves, sold = map(np.array, zip(*steps[week], strict=True))
            tails = {p: moves[p[0]] @ tails[p[1:]] + sold[p[0]] * price[p[0]] for p in paths}
            by_first = np.array(
                [np.max([v for p, v in tails.items() if p[0] == d], 0) for d in range(6)]
            )
            now = np.einsum("dst,dt->ds", moves, later) + sold * price[:, None]
            later = np.array([now[d + by_first[d:].argmax(0), range(stock + 1)] for d in range(6)])
        lost, best = lost + truth.best - later[0, stock], best + truth.best
    return {"seed": seed, "share of the best policy": 1 - lost / best}


def speed():
    lines = []
    for products in (50, 5000):
        shop = pn.simulate_shop(products, 60, categories=max(products // 100, 2), seed=1)
        demand = pn.DemandModel().fit(shop.sales)
        outlook = demand.outlook(12)
        stock = dict(zip(outlook.shelf["product"], (2 * outlook.base.sum(1)).round(), strict=True))
        for steps in (None, 3):
            plan, seconds = timed(lambda: pn.plan_clearance(demand, stock, 12, max_steps=steps))  # noqa: B023
            seconds += timed(getattr, plan, "table")[1]
            lines.append({"products": products, "max_steps": steps, "seconds": seconds})
            lines[-1]["with ranges"] = seconds + timed(repr, plan)[1]
    show("A plan of 12 weeks, from a fitted model", lines)


if __name__ == "__main__":
    if "speed" not in sys.argv:
        start = int(sys.argv[1]) if sys.argv[1:] and sys.argv[1].isdigit() else 9000
        with tempfile.TemporaryDirectory() as scratch:
            shops = pd.DataFrame(season(seed, scratch) for seed in range(start, start + 12))
        show("Revenue, as a share of that with known demand", shops)
        show("Their means", [shops.drop(columns=["seed", "curve"]).mean()])
        show("Fixed paths with known demand", map(fixed_paths, range(start, start + 3)))
    if "money" not in sys.argv:
        speed()
