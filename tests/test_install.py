"""The wheel, in a clean environment outside the checkout, as a new user would meet it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(
    not os.environ.get("PRICING_NB_TEST_INSTALL"),
    reason="it downloads every dependency: set PRICING_NB_TEST_INSTALL",
)
def test_the_wheel_starts_and_runs_a_workbook(tmp_path):
    source, shop, programs = tmp_path / "source", tmp_path / "shop", tmp_path / "env" / "bin"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "out", "build", "*.egg-info"))
    shop.mkdir()
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*words):
        done = subprocess.run(words, cwd=shop, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    uv = sys.executable, "-m", "uv"
    run(sys.executable, "-m", "venv", "--without-pip", programs.parent)
    run(*uv, "build", "--python", programs.parent, "--wheel", "--out-dir", tmp_path, source)
    shutil.rmtree(source)
    (wheel,) = tmp_path.glob("*.whl")
    run(*uv, "pip", "install", "--python", programs.parent, "-c", ROOT / "constraints.txt", wheel)

    run(programs / "pricing-nb", "init")
    with (shop / "settings.ini").open("a") as settings:
        settings.write("models = PriceModel\nfolds = 2\ntrials = 0\n")
        settings.write("\n[prices]\nreport = start.ipynb\nsource = simulated:sales\nexport =\n")
    assert "Warning" not in run(programs / "pricing-nb", "run").stderr
    assert "simulated-shop/report.html" in (shop / "out" / "index.html").read_text("utf-8")
    assert (shop / "out" / "simulated-shop" / "quotes.csv").read_text("utf-8").count("\n") > 100
    assert (shop / "out" / "prices" / "prices.csv").read_text("utf-8").count("\n") == 61
