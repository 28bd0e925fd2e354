import json
import subprocess
import sys
import zipfile
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.core.archive import RENAMED
from pricing_nb.learning.roles import Cause

MODELS = Path(__file__).parents[1] / "models"


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.pnb")
    return tmp_path / "model.pnb"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_a_new_process_gives_identical_quotes(model, new, saved, tmp_path):
    new.to_parquet(tmp_path / "new.parquet")
    code = (
        "import pandas, pricing_nb; "
        "pricing_nb.load('model.pnb').quote(pandas.read_parquet('new.parquet')).to_parquet('quotes.parquet')"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "quotes.parquet"),
        model.quote(new),
        check_exact=True,
        check_dtype=False,
    )


def test_everything_else_survives_too(model, new, saved):
    loaded = pn.load(saved)
    for answer in (
        lambda m: m.explain(new[:2]),
        lambda m: m.comparables(new[:2]),
        lambda m: m.audit(),
        lambda m: m.summary(),
    ):
        pd.testing.assert_frame_equal(answer(loaded).table, answer(model).table)
    endings = {name.rpartition(".")[2] for name in zipfile.ZipFile(saved).namelist()}
    assert endings <= {"json", "npy", "npz", "ubj", "txt", "cbm"}


def test_the_rows_can_be_left_out(model, known, new, tmp_path):
    def contents(path):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    model.save(tmp_path / "whole.pnb")
    model.save(tmp_path / "bare.pnb", rows=False)
    whole, bare = contents(tmp_path / "whole.pnb"), contents(tmp_path / "bare.pnb")
    for text in [*known["sku"], *known["title"]][::20]:
        assert text.encode() in whole and text.lower().encode() not in bare.lower()
    assert known["price"].to_numpy()[:3].tobytes() in whole
    assert sum(price.tobytes() in bare for price in known["price"].to_numpy()) < 30

    loaded = pn.load(tmp_path / "bare.pnb")
    assert loaded.quote(new).equals(model.quote(new))
    with pytest.raises(pn.PricingError, match="without its priced rows"):
        loaded.comparables(new)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-200]),
        lambda path: path.write_bytes(
            path.read_bytes()[:9000] + b"\xff" * 300 + path.read_bytes()[9300:]
        ),
        lambda path: rewritten(path, lambda members: members.pop("3.npy")),
        lambda path: rewritten(path, lambda members: members.update({"model.json": b"[]"})),
        lambda path: rewritten(
            path,
            lambda members: members.update(
                {"model.json": members["model.json"].replace(b'"Pricer"', b'"Popen"')}
            ),
        ),
    ],
)
def test_a_damaged_file(saved, damage):
    damage(saved)
    with pytest.raises(pn.PricingError, match="damaged"):
        pn.load(saved)


def test_a_newer_file(saved):
    rewritten(saved, lambda members: members.update({"model.json": json.dumps({"format": 99})}))
    with pytest.raises(pn.PricingError, match=r"format 99.*Upgrade"):
        pn.load(saved)


def test_a_missing_file(tmp_path):
    with pytest.raises(pn.PricingError, match="Cannot open"):
        pn.load(tmp_path / "none.pnb")


@pytest.mark.parametrize("name", ["format-1-catalogue", "format-1-bikes", "format-4-variants"])
def test_frozen_files_keep_their_quotes(name):
    """These files, of simulated data, stay as they are for good. Never write them again."""
    model, expected = pn.load(MODELS / f"{name}.pnb"), pn.read_table(MODELS / f"{name}.csv")
    items, amounts = expected.drop(columns=["price", "low", "high"]), ["price", "low", "high"]
    np.testing.assert_allclose(model.quote(items)[amounts], expected[amounts], rtol=1e-5)
    np.testing.assert_allclose(model.explain(items[:2]).predicted, expected["price"][:2], rtol=1e-5)
    assert len(model.comparables(items[:2]).table) == 10
    assert len(model.audit().table)


@pytest.mark.parametrize(
    ("name", "cause"), [("format-1-bikes", Cause.UNRECORDED), ("format-4-variants", Cause.REPLACED)]
)
def test_frozen_files_say_why_a_column_is_left_out(name, cause):
    model = pn.load(MODELS / f"{name}.pnb")
    left_out = model.fitted_.columns.left_out(cause)
    remarks = model.summary().table.set_index("column")["remark"]
    assert set(remarks[left_out]) == {"replaced by age in months"}


@pytest.mark.parametrize(
    ("kind", "module"),
    [
        ("PriceModel", "prices.model"),
        ("ListingScorer", "listings.scorer"),
        ("DemandModel", "demand.model"),
    ],
)
def test_each_old_name_leads_to_a_stored_one_and_is_not_used_again(kind, module):
    classes = import_module(f"pricing_nb.{module}").SCHEMA.classes
    stored = {each.__name__: {field.name for field in fields(each)} for each in classes}
    for old, new in RENAMED[kind].items():
        owner, _, old = old.rpartition(".")
        names = stored[owner] if owner else stored
        assert new in names and old not in names


def test_quoting_imports_nothing_that_only_fitting_or_drawing_needs():
    stem = MODELS / "format-1-catalogue"
    script = (
        "import sys; from pricing_nb.workbook.cli import main; "
        "assert main(['quote', *sys.argv[1:]]) == 0; print(*sys.modules, file=sys.stderr)"
    )
    words = [sys.executable, "-c", script, f"{stem}.pnb", f"{stem}.csv"]
    imported = set(subprocess.run(words, capture_output=True, text=True, check=True).stderr.split())
    assert "catboost" in imported
    assert not imported & {"IPython", "matplotlib", "sklearn.ensemble", "skopt", "papermill"}
