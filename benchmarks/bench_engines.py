"""Both engines at 1 and 10 million rows, and what a category loses by being fitted apart."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from harness import measured, show

import pricing_nb as pn

ROWS = [int(each) for each in sys.argv[1:]] or [1_000_000, 10_000_000]


def write_sales(folder, rows):
    """Categories of 40 products in 24 stores over two years: 99,840 rows each."""
    folder.mkdir()
    for seed in range(rows // 100_000):
        sales = pn.simulate_shop(products=40, stores=24, categories=1, seed=seed).sales
        named = sales.assign(category=f"aisle {seed}", product=f"{seed} " + sales["product"])
        named.to_parquet(folder / f"{seed}.parquet", index=False)


def write_copies(folder, items, rows):
    folder.mkdir()
    for part in range(rows // 100_000):
        drawn = items.sample(100_000, replace=True, random_state=part)
        drawn.to_parquet(folder / f"{part}.parquet", index=False)


def engines(home, rows):
    bikes, listings = pn.simulate_used_bikes(22_000).items, pn.simulate_listings(24_000).items
    pn.PriceModel().fit(bikes[:2000], "price").save(home / "quotes.pnb")
    pn.ListingScorer().fit(listings[:4000], "gmv").save(home / "scores.pnb")
    write_sales(home / "sales", rows)
    write_copies(home / "quotes", bikes[2000:].drop(columns="price"), rows)
    write_copies(home / "scores", listings[4000:].drop(columns="gmv"), rows)
    calls = {"reprice": "run_groups('reprice', 'sales', 'out', max_change=0.1, engine={!r}).failed"}
    for name in ("quotes", "scores"):
        given = f"pn.load('{name}.pnb'), '{name}', 'out', reasons=False"
        calls[name] = f"run_batches({given}, engine={{!r}}) is None"
    for name, call in calls.items():
        for engine in ("local", "spark"):
            code = f"import pricing_nb as pn; assert not pn.{call.format(engine)}"
            cost = measured(sys.executable, "-c", code, folder=home)
            yield {"work": name, "rows": f"{rows:,}", "engine": engine, **cost}


def elasticity_errors(home, seed):
    shop = pn.simulate_shop(products=120, weeks=52, categories=20, seed=seed)
    shop.sales.to_parquet(home / "shop.parquet")
    pn.run_groups("demand", home / "shop.parquet", home / "out")
    apart = (pn.DemandModel().fit(rows) for _, rows in shop.sales.groupby("category"))
    found = {
        "one model": pn.DemandModel().fit(shop.sales).elasticities(),
        "groups under the prior": pd.read_parquet(home / "out" / "elasticities"),
        "groups alone": pd.concat(model.elasticities() for model in apart),
    }
    for name, table in found.items():
        truth = table["product"].map(shop.truth.set_index("product").elasticity)
        yield {
            "fitted as": name,
            "RMSE": ((table.elasticity - truth) ** 2).mean() ** 0.5,
            "coverage": truth.between(table.low, table.high).mean(),
        }


if __name__ == "__main__":
    for rows in ROWS:
        with TemporaryDirectory() as home:
            show("A whole run", list(engines(Path(home), rows)))
    with TemporaryDirectory() as home:
        errors = pd.DataFrame(
            line for seed in range(100, 105) for line in elasticity_errors(Path(home), seed)
        )
    show("Elasticities", errors.groupby("fitted as", as_index=False).mean())
