import pytest

from pricing_nb.simulation.catalogue import simulate_catalogue
from pricing_nb.workbook.cli import main


@pytest.fixture(autouse=True)
def _shared_fits(shared_fits):
    """Reports run on the same few shops again and again."""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A small price list, saved as shop.csv in the current folder."""
    monkeypatch.chdir(tmp_path)
    items = simulate_catalogue(50).items
    items.to_csv("shop.csv", index=False)
    return items


@pytest.fixture
def command(capfd):
    """Runs the command line, and gives its exit status, its output and its errors."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capfd.readouterr()

    return run
