"""PriceModel's time and memory as tables grow, and the time to quote from a loaded model."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import public, show, timed

import pricing_nb as pn
from pricing_nb.simulation.catalogue import simulate_catalogue


def many_cars(rows):
    """Cars drawn with replacement, with mileage and price jittered so that none is a copy."""
    cars, random = (
        public("cars/*.csv").sample(rows, replace=True, random_state=0),
        np.random.default_rng(0),
    )
    jitter = {
        name: (cars[name] * random.lognormal(0, 0.05, rows)).round()
        for name in ("mileage", "price")
    }
    return cars.assign(**jitter).reset_index(drop=True), "price"


def many_titles(rows):
    """The simulated shop, with a model number that makes nearly every title different."""
    items = simulate_catalogue(rows).items
    numbers = np.random.default_rng(0).integers(5000, size=rows).astype(str)
    return items.assign(title=items["title"] + " no. " + numbers), "price"


def houses(rows):
    return public("ames/ames.csv")[:rows], "Sale_Price"


def measure(make, rows):
    items, target = make(rows)
    model, fit = timed(pn.PriceModel().fit, items, target)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts in kB
    with TemporaryDirectory() as folder:
        model.save(Path(folder, "model.pnb"))
        model = pn.load(Path(folder, "model.pnb"))
    new = items.drop(columns=target)
    many = new.sample(100_000, replace=len(new) < 100_000, random_state=0)
    return {
        "table": make.__name__,
        "rows": len(items),
        "fit s": fit,
        "peak GB": gigabytes,
        "one quote ms": 1000 * timed(model.quote, new[:1], repeats=31)[1],
        "100,000 quotes s": timed(model.quote, many)[1],
    }


if __name__ == "__main__":
    cases = [
        (houses, 2930),
        *(
            (make, rows)
            for make in (many_cars, many_titles)
            for rows in (10_000, 100_000, 1_000_000)
        ),
    ]
    # A new process for each case, so that each has its own peak of memory.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        show("Fitting and quoting", list(pool.map(measure, *zip(*cases, strict=True))))
