import ast
import gc
import os
import pkgutil
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace

import joblib
import matplotlib.pyplot as plt
import pytest

from pricing_nb.decisions.promotions import discount_plan, plan_discounts
from pricing_nb.decisions.promotions.optimise import search
from pricing_nb.workbook.folder import folder_of_outputs
from pricing_nb.workbook.handover import Run
from pricing_nb.workbook.parameters import cells_of, default_settings

# With so many libraries loaded, the usual search for garbage takes a fifteenth of the time.
gc.set_threshold(100_000)

CORES = [
    "pricing_nb.prices.pricer.fit_blend",
    "pricing_nb.demand.model.fit_demand",
    "pricing_nb.demand.model.fit_prior",
]


def pytest_collection_modifyitems(items):
    """The many quick tests of tables go last, so that no worker is left alone with a slow file."""
    items.sort(key=lambda item: item.path.parent.name == "tables")


@pytest.fixture(scope="session")
def fitting_once():
    """Gives a context in which the slow core of a fit runs once for the same arguments.

    All that leads up to it still runs, and any difference in what arrives gets a fit of its own.
    It is not for tests of the core itself, or of whether a fit can be repeated.
    """
    results = {}

    def remembering(name):
        fit = pkgutil.resolve_name(name)

        def once(*given):
            if (key := joblib.hash((name, given))) not in results:
                results[key] = fit(*given)
            return deepcopy(results[key])

        return once

    @contextmanager
    def context():
        with pytest.MonkeyPatch.context() as patch:
            for name in CORES:
                patch.setattr(name, remembering(name))
            yield

    return context


@pytest.fixture
def shared_fits(fitting_once):
    with fitting_once():
        yield


@pytest.fixture
def short_search(monkeypatch):
    """For tests that need a valid plan of discounts, and not the best one."""
    for module in (plan_discounts, discount_plan):
        monkeypatch.setattr(module, "search", lambda *given, moves=0: search(*given, moves=5))


@pytest.fixture
def run_cells(monkeypatch):
    """Runs a report's cells with no kernel, and gives its variables and the `text` that it showed.

    With `out`, its outputs are published there as by the runner, and it has their `findings`.
    """

    def run(report, out=None, **settings):
        names, shown = {}, []
        given = default_settings(report) | settings
        assert given.keys() == default_settings(report).keys()
        monkeypatch.setattr("IPython.display.display", lambda *parts: shown.extend(parts))
        with ExitStack() as stack, monkeypatch.context() as patch:
            stack.callback(plt.close, "all")
            if out:
                draft = stack.enter_context(
                    folder_of_outputs(Path(out), [], given.get("log", ""), report)
                )
                patch.setattr(Run, "current", Run(str(draft)))
            for cell in (cell for cell in cells_of(report) if cell["cell_type"] == "code"):
                *lines, last = ast.parse(cell["source"]).body
                is_shown = isinstance(last, ast.Expr)
                exec(ast.unparse(ast.Module(lines + [last] * (not is_shown), [])), names)
                shown += [eval(ast.unparse(last), names)] if is_shown else []
                names |= given if "parameters" in cell["tags"] else {}
            findings = Run.current.take_findings() if out else None
        results = [each for each in shown if hasattr(each, "_repr_html_")]
        assert all(isinstance(each._repr_html_(), str | None) for each in results)
        text = "\n".join(map(repr, results))
        return SimpleNamespace(**names | {"text": text, "findings": findings})

    return run


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets; tests that need it are skipped without it."""
    folder = os.environ.get("PRICING_NB_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PRICING_NB_DATA does not name the folder of public data sets")
    return Path(folder)
