"""`nbdev-test` for all notebooks, without minutes of garbage collection.

A worker keeps the IPython shell of every notebook that it ran. On exit, each shell would search
the memory of all of them for garbage.
"""

import gc

from execnb.shell import CaptureShell
from nbdev.test import nbdev_test

CaptureShell.atexit_operations = lambda shell: None
gc.set_threshold(100_000)

if __name__ == "__main__":
    nbdev_test(n_workers=2, cell_timing_min=10)
