"""Start-up, the demo, and each report and call on an input and on ten times as much."""

import shutil
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd
from harness import measured, show, timed

import pricing_nb as pn

COMMAND = Path(sys.executable).with_name("pricing-nb")


def start_up(home):
    items = pn.simulate_catalogue(1500, seed=7).items
    pn.PriceModel().fit(items, "price").save(home / "model.pnb")
    items[:1].drop(columns="price").to_csv(home / "one.csv", index=False)
    commands = {
        "import pricing_nb": [sys.executable, "-c", "import pricing_nb"],
        "--help": [COMMAND, "--help"],
        "reprice --help": [COMMAND, "reprice", "--help"],
        "quote, one row": [COMMAND, "quote", "model.pnb", "one.csv"],
    }
    for name, words in commands.items():
        seconds = median(measured(*words, folder=home)["seconds"] for _ in range(7))
        yield {"command": name, "seconds": seconds}
    shutil.copy(Path(__file__).parents[1] / "settings.ini", home)
    yield {"command": "run (the demo)", "seconds": measured(COMMAND, "run", folder=home)["seconds"]}


def reports(home, scale):
    pn.simulate_catalogue(3000 * scale, seed=7).items.to_csv(home / "items.csv", index=False)
    pn.simulate_listings(10_000 * scale, seed=7).items.to_csv(home / "listings.csv", index=False)
    sales = pn.simulate_shop(150 * scale, categories=8 * scale, seed=7).sales
    sales.to_csv(home / "sales.csv", index=False)
    arguments = {
        "price": ["items.csv", "--target", "price"],
        "demand": ["sales.csv"],
        "reprice": ["sales.csv", "--max-change", "10%"],
        "discounts": ["sales.csv", "--max-per-week", "10"],
        "listings": ["listings.csv", "--fee", "12", "--margin", "0.3"],
    }
    for report, words in arguments.items():
        yield {"report": report, **measured(COMMAND, report, *words, folder=home)}


def calls(scale):
    """Shapes that strain something else than the usual table does."""
    items = pn.simulate_catalogue(1000 * scale, seed=7).items
    noise = {f"x{k}": items.price.sample(frac=1, random_state=k).to_numpy() for k in range(100)}
    essays = items.title.sample(40 * len(items), replace=True, random_state=0).to_numpy()
    tables = {
        "wide": pd.concat([items, pd.DataFrame(noise)], axis=1),
        "text-heavy": items.assign(story=[" ".join(row) for row in essays.reshape(-1, 40)]),
        "many categories": items.assign(seller=[f"s{row // 4}" for row in range(len(items))]),
    }
    for shape, table in tables.items():
        model, seconds = timed(pn.PriceModel().fit, table, "price")
        yield "PriceModel.fit", shape, seconds
        yield "quote", shape, timed(model.quote, table)[1]
    shops = {
        "many categories": {"products": 200 * scale, "categories": 50 * scale},
        "many short series": {"products": 200 * scale, "stores": 10, "weeks": 16},
    }
    for shape, size in shops.items():
        sales, seconds = timed(pn.read_sales, pn.simulate_shop(**size, seed=7).sales)
        yield "read_sales", shape, seconds
        demand, seconds = timed(pn.DemandModel().fit, sales)
        yield "DemandModel.fit", shape, seconds
        for call in (pn.reprice, pn.plan_discounts):
            yield call.__name__, shape, timed(lambda c=call, d=demand: c(d).table)[1]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        show("Start-up and the demo", list(start_up(Path(folder))))
        small, large = (pd.DataFrame(reports(Path(folder), scale)) for scale in (1, 10))
    both = small.merge(large, on="report", suffixes=("", " ×10"))
    show("Reports", both.filter(regex="report|seconds|all GB"))
    small, large = (pd.DataFrame(calls(scale), columns=["call", "shape", "s"]) for scale in (1, 10))
    show("Calls", small.assign(**{"s ×10": large.s, "ratio": large.s / small.s}))
