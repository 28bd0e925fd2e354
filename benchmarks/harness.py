"""What the benchmarks share: the public data, a clock, and a way to print results."""

import time
from statistics import median

import pandas as pd

from pricing_nb.tables.sources import files_of
from pricing_nb.workbook.datasets import fetch


def public(pattern):
    """A public data set as plain pandas reads it, its files in name order."""
    return pd.concat(map(pd.read_csv, files_of(fetch(pattern))), ignore_index=True)


def every_fifth(frame):
    """The distinct rows, as those to learn from and every fifth to test on."""
    distinct = frame.drop_duplicates(ignore_index=True)
    return distinct[distinct.index % 5 != 0], distinct[distinct.index % 5 == 0]


def timed(call, *arguments, repeats=1):
    """The call's result, and its median time in seconds."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = call(*arguments)
        seconds.append(time.perf_counter() - started)
    return result, median(seconds)


def show(title, lines):
    table = pd.DataFrame(lines).to_string(index=False, float_format="{:.4g}".format, na_rep="")
    print(f"\n{title}\n{table}", flush=True)
