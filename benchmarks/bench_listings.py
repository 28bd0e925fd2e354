"""Listing scores on later data, the ranges of batches, and speed. Name parts to run only those."""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from harness import public, show, timed
from sklearn.linear_model import LinearRegression

import pricing_nb as pn
from pricing_nb.listings.board import OLD, OURS
from pricing_nb.listings.comparison import measured
from pricing_nb.listings.formulas import old_formula
from pricing_nb.listings.measures import correlation, top_share
from pricing_nb.simulation.listings import simulate_listings
from pricing_nb.tables.datasets import fetch

FIVE = ["price", "domestic_sales", "international_sales", "views", "trend"]


def top_tenth(scorer, listings, gmv, **options):
    batch = scorer.select(listings, fee=0, margin=1, count=len(listings) // 10, **options)
    real = np.asarray(gmv)[batch.scored["list"]].sum()
    return {"expected": batch.gmv, "low": batch.low, "high": batch.high, "real": real}


def september():
    june, later = (public(f"listings/listings_{month}.csv") for month in ("june", "september"))
    board = pn.compare_listings(june, later)
    lines = pd.read_parquet(fetch("sales/invoice_lines.parquet"))
    lines = lines[lines["InvoiceDate"] < "2011-09-01"]
    stacked = pn.ListingScorer().fit(pn.listing_table(lines, stack=26), "gmv")
    now = pn.listing_table(lines, "now").set_index("listing")
    # A listing whose every sale was cancelled is not in our table, and is expected to sell nothing.
    expected = pd.Series(stacked.predict(now), now.index).reindex(later["listing"], fill_value=0)
    scores = board.scores.assign(**{f"{OURS}, order lines": expected.to_numpy()})
    rest = board.gmv < board.gmv.max()
    table = measured(scores, board.gmv)
    table["correlation without the bestseller"] = [
        correlation(score[rest], board.gmv[rest]) for _, score in scores.items()
    ]
    show("June to September", table.sort_values("top share"))
    print(*(f"{name}: {formula}" for name, formula in board.formulas.items()), sep="\n")
    gmv = later.set_index("listing")["gmv"].reindex(now.index, fill_value=0)
    batches = [
        {"from": "June's file"} | top_tenth(pn.ListingScorer().fit(june, "gmv"), later, board.gmv),
        {"from": "order lines"} | top_tenth(stacked, now, gmv),
    ]
    show(
        "The GMV of September's top tenth, in thousands",
        pd.DataFrame(batches).set_index("from").div(1000).reset_index(),
    )


def christmas():
    """The lines end on 9 December, so the only yardstick is the same days a year before."""
    lines = pd.read_parquet(fetch("sales/invoice_lines.parquet"))
    now = pn.listing_table(lines, "now")
    scorer = pn.ListingScorer().fit(pn.listing_table(lines, stack=26), "gmv")
    totals = {
        "expected": scorer.predict(now).sum(),
        "without the season factor": scorer.predict(now.assign(season_factor=1)).sum(),
        "a year before": now["international_sales_last_year"].sum(),
    }
    show("All listings from 10 December, in thousands", [pd.Series(totals).div(1000).to_dict()])


def simulated():
    rows = []
    for seed in range(1000, 1020):
        shop = simulate_listings(3600, seed)
        last = shop.items["cutoff"] == shop.items["cutoff"].max()
        later, truth = shop.items[last], shop.truth.loc[last, "expected_gmv"]
        scorer = pn.ListingScorer().fit(shop.items[~last], "gmv")
        batch = top_tenth(scorer, later, later["gmv"])
        scores = {
            OLD: old_formula(later).predict(later),
            OURS: scorer.predict(later),
            "truth": truth,
        }
        rows.append(
            {f"top share, {name}": top_share(score, later["gmv"]) for name, score in scores.items()}
            | {
                "real / expected": batch["real"] / batch["expected"],
                "90% range holds": batch["low"] <= batch["real"] <= batch["high"],
                "width / expected": (batch["high"] - batch["low"]) / batch["expected"],
            }
        )
    show("The last quarter of 20 simulated shops", pd.DataFrame(rows).mean().to_frame().T)


def many(rows):
    """Simulated listings drawn with replacement, with their prices jittered."""
    items = simulate_listings(50_000).items.sample(rows, replace=True, random_state=0)
    return items.assign(price=items["price"] * np.random.default_rng(0).lognormal(0, 0.05, rows))


def formula():
    items = many(3_000_000)[[*FIVE, "gmv"]].reset_index(drop=True)

    def terms():
        return np.column_stack([items[name] ** power for name in FIVE for power in (1, 2)])

    ours, seconds = timed(lambda: pn.fit_formula(items, "gmv", FIVE, degree=2), repeats=3)
    peer, peer_seconds = timed(lambda: LinearRegression(tol=1e-14).fit(terms(), items["gmv"]))
    fits = [
        ("fit_formula", seconds, ours.predict(items)),
        ("scikit-learn", peer_seconds, peer.predict(terms())),
    ]
    show(
        "Five features of degree 2, on 3 million rows",
        [
            {"solver": name, "seconds": took, "correlation": correlation(score, items["gmv"])}
            for name, took, score in fits
        ],
    )


def score_in_pieces(folder):
    scorer = pn.load(folder / "model.pnb")
    out, seconds = timed(scorer.score_file, folder / "listings.parquet", folder / "scores.parquet")
    # Unlike getrusage, this peak leaves out the memory of the process that started this one.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return {
        "rows": pq.read_metadata(out).num_rows,
        "seconds": seconds,
        "peak GB": int(peak) / 2**20,
    }


def bulk():
    with TemporaryDirectory() as name:
        folder, million = Path(name), pa.Table.from_pandas(many(1_000_000), preserve_index=False)
        pn.ListingScorer().fit(simulate_listings().items, "gmv").save(folder / "model.pnb")
        with pq.ParquetWriter(folder / "listings.parquet", million.schema) as writer:
            for _ in range(10):
                writer.write_table(million)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            show("Scoring a Parquet file", [pool.submit(score_in_pieces, folder).result()])


if __name__ == "__main__":
    for part in (september, christmas, simulated, formula, bulk):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
