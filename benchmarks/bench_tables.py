"""Time and peak memory of read_table beside pandas.read_csv, each read in a process of its own."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

ROWS = 1_450_000  # about 100 MB
READ = """
import resource, sys, time
import pandas as pd
{setup}
start = time.perf_counter()
frame = read(sys.argv[1])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
OURS = "from pricing_nb import read_table as read"
PANDAS = "read = pd.read_csv"
PANDAS_EUROPEAN = "read = lambda path: pd.read_csv(path, sep=';', decimal=',', encoding='cp1252')"
FILES = {
    "clean": (PANDAS, 1.5),
    "european": (PANDAS_EUROPEAN, 3),
    "numeric": (PANDAS, 1.5),
    "text": (PANDAS, 1.5),
    "wide": (PANDAS, 1.5),
}


def write_files(folder):
    rng = np.random.default_rng(0)
    days = pd.date_range("2022-01-01", periods=900)
    day = rng.integers(0, len(days), ROWS)
    table = pd.DataFrame(
        {
            "sku": rng.choice([f"A{n:06}" for n in range(50_000)], ROWS),
            "name": rng.choice([f"Stoneware mug, series {n}" for n in range(5000)], ROWS),
            "category": rng.choice(["Kitchen", "Garden", "Toys"], ROWS),
            "date": days.strftime("%Y-%m-%d")[day],
            "units": rng.poisson(6, ROWS),
            "price": rng.lognormal(4, 1.5, ROWS).round(2),
            "weight": rng.uniform(0, 20, ROWS).round(3),
        }
    )
    table.to_csv(folder / "clean.csv", index=False)
    table.head(ROWS // 10).to_csv(folder / "tenth.csv", index=False)
    prices = [f"{price:,.2f} €".translate({44: ".", 46: ","}) for price in table.price]
    european = table.assign(price=prices, date=days.strftime("%d.%m.%Y")[day])
    european.to_csv(folder / "european.csv", index=False, sep=";", decimal=",", encoding="cp1252")
    pd.DataFrame(rng.normal(0, 1000, (ROWS, 7)).round(4)).add_prefix("x").to_csv(
        folder / "numeric.csv", index=False
    )
    pd.DataFrame(rng.lognormal(2, 1, (ROWS // 25, 300)).round(2)).add_prefix("x").to_csv(
        folder / "wide.csv", index=False
    )
    words = ["soft", "cotton,", "café", '12"', "hand-made", "washable.\n", "gift", "blue", "oak"]
    texts = [" ".join(row) for row in rng.choice(words, (ROWS // 5, 42)).tolist()]
    table.head(len(texts)).assign(description=texts).to_csv(folder / "text.csv", index=False)


def measure(setup, path):
    """The least seconds and peak memory of three runs."""
    command = [sys.executable, "-c", READ.format(setup=setup), path]
    return np.array([subprocess.check_output(command).split() for _ in range(3)], float).min(axis=0)


def main():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # A child inherits its parent's peak memory, so the files are made elsewhere.
        subprocess.run([sys.executable, __file__, folder], check=True)
        seconds = {}
        for name, (peer, target) in FILES.items():
            path = folder / f"{name}.csv"
            ours, theirs = measure(OURS, path), measure(peer, path)
            seconds[name], (time, memory) = ours[0], ours / theirs
            print(
                f"{name}, {path.stat().st_size / 1e6:.0f} MB: {ours[0]:.2f} s, {time:.2f}× pandas "
                f"(target {target}×); peak memory {memory:.2f}× (target 2×)"
            )
        growth = seconds["clean"] / measure(OURS, folder / "tenth.csv")[0]
        print(f"ten times the rows: {growth:.1f}× the time (target about 10×)")


if __name__ == "__main__":
    write_files(Path(sys.argv[1])) if sys.argv[1:] else main()
