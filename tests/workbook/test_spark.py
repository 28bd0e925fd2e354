"""A real Spark master with two executors on loopback, held to the local engine's results."""

import os
import shutil
import socket
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pyspark
import pytest
from pyspark.sql import SparkSession

import pricing_nb as pn
from pricing_nb.tables.parts import parts_of
from pricing_nb.workbook.distributed.engines import Grouping
from pricing_nb.workbook.distributed.named import engine_named

pytestmark = pytest.mark.skipif(
    not shutil.which("java") and not os.environ.get("PRICING_NB_TEST_SPARK"),
    reason="Spark needs Java",
)

CONF = """
spark.executor.cores 1
spark.cores.max 2
spark.scheduler.minRegisteredResourcesRatio 1
spark.master.rest.enabled false
spark.sql.shuffle.partitions 4
spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1
spark.executor.extraJavaOptions -XX:TieredStopAtLevel=1
"""


@pytest.fixture
def shared_fits():
    """None here: both engines fit for themselves, and are compared to the last bit."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    home, spark, port = tmp_path_factory.mktemp("spark"), Path(pyspark.__file__).parent, free_port()
    (home / "spark-defaults.conf").write_text(CONF)
    url, log = f"spark://127.0.0.1:{port}", home / "cluster.log"
    roles = {
        "master.Master": ["--port", str(port)],
        "worker.Worker": ["--cores", "4", "--memory", "4g", "--work-dir", str(home / "work"), url],
    }
    variables = {"SPARK_HOME": spark, "SPARK_CONF_DIR": home, "SPARK_LOCAL_IP": "127.0.0.1"}
    variables |= {"PYSPARK_PYTHON": sys.executable, "SPARK_SCALA_VERSION": "2.13"}
    with pytest.MonkeyPatch.context() as patch, log.open("w") as output:
        for name, value in variables.items():
            patch.setenv(name, str(value))
        start = ["bash", spark / "bin" / "spark-class"]
        loopback = ["--host", "127.0.0.1", "--webui-port", "0"]
        servers = [
            subprocess.Popen(
                [*start, f"org.apache.spark.deploy.{role}", *loopback, *words],
                stdout=output,
                stderr=output,
            )
            for role, words in roles.items()
        ]
        try:
            deadline = time.monotonic() + 180
            while "Successfully registered with master" not in log.read_text():
                alive = all(server.poll() is None for server in servers)
                assert alive and time.monotonic() < deadline, log.read_text()
                time.sleep(0.5)
            yield url
        finally:
            for server in reversed(servers):
                server.terminate()
                server.wait()


@pytest.fixture(scope="module")
def session(master):
    """One session for all tests, as in a cluster's notebook."""
    with engine_named("spark", master):
        yield SparkSession.getActiveSession()


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """Partitioned, with nanoseconds, odd names, a moved product and a category that is broken."""
    sales = pn.simulate_shop(products=12, weeks=52, stores=4, categories=3).sales
    first, last = sales.category.iloc[[0, -1]]
    sales.loc[sales.category == last, "units"] = 0
    moved = (sales["product"] == sales["product"].iloc[0]) & (sales.date < sales.date.median())
    sales.loc[moved, "category"] = last
    sales["category"] = sales.category.replace(first, "Tea's & {cups}").astype("category")
    sales["Sales.`Region`"] = np.where(sales.store.isin(sales.store.unique()[:2]), "007", "N/W")
    folder = tmp_path_factory.mktemp("chain") / "sales [2027]"
    sales.astype({"date": "datetime64[ns]"}).to_parquet(folder, partition_cols=["Sales.`Region`"])
    return folder


def assert_same_tables(one, other):
    names = sorted(path.name for path in one.iterdir() if path.is_dir() and path.name != "models")
    assert names
    for name in [*names, "groups.parquet"]:
        tables = (
            pd.read_parquet(out / name).drop(columns="seconds", errors="ignore")
            for out in (one, other)
        )
        pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_the_setting_runs_a_report_on_the_cluster(master, chain, tmp_path):
    (tmp_path / "settings.ini").write_text(
        f"[chain]\nreport = reprice\nsource = {chain}\nmax_change = 10%\n"
        f"engine = spark\nmaster = {master}\n"
    )
    command = [Path(sys.executable).with_name("pricing-nb"), "run"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 3 and "2 of 3 groups" in done.stdout, done.stderr

    pn.run_groups("reprice", chain, tmp_path / "local", max_change="10%")
    assert_same_tables(tmp_path / "local", tmp_path / "out" / "chain")


def test_the_work_is_done_in_other_processes(session, chain):
    with engine_named("spark") as engine:
        grouping = Grouping("product", "product", "date", ["product", "date"])
        groups = list(engine.split(parts_of(chain), grouping))
        homes = engine.per_group(lambda name, table: str(Path.cwd()), groups)
    # The worker gives each executor a folder of its own, named for its number.
    assert {Path(home).name for home in homes.values()} == {"0", "1"}


@pytest.mark.parametrize(
    ("report", "settings"),
    [
        ("demand", {}),
        ("discounts", {"weeks": 4}),
        ("reprice", {"per": "Sales.`Region`", "category_rules": "Tea's & {cups}: max_change 5%"}),
    ],
)
def test_groups_equal_those_without_spark(session, chain, tmp_path, report, settings):
    for engine in ("local", "spark"):
        pn.run_groups(report, chain, tmp_path / engine, engine=engine, **settings)
    assert_same_tables(tmp_path / "local", tmp_path / "spark")


def test_order_lines_equal_those_without_spark(session, tmp_path):
    """With a slow category, another spelling, a product without a code, and decimal prices."""
    moments = pd.date_range("2026-01-05", "2026-07-01", freq="5h", tz="Europe/Paris", unit="ns")
    tea = pd.DataFrame({"date": moments, "sku": "1", "description": "Green", "category": "Tea"})
    black = tea[::2].assign(sku="2", description="Black", category="TEA")
    pots = tea[:-200:70].assign(sku="", description="Pot", category="Pots")
    lines = pd.concat([tea, black, pots], ignore_index=True)
    lines = lines.assign(store=lines.index % 2, units=1 + lines.index % 3, price=Decimal("4.50"))
    lines.to_parquet(source := tmp_path / "orders.parquet")
    for engine in ("local", "spark"):
        run = pn.run_groups("demand", source, tmp_path / engine, engine=engine)
        assert run.table.group.tolist() == ["Pots", "Tea"] and not run.failed
    assert_same_tables(tmp_path / "local", tmp_path / "spark")


@pytest.mark.parametrize("kind", ["quotes", "scores"])
def test_batches_equal_those_without_spark(session, tmp_path, kind):
    if kind == "quotes":
        items = pn.simulate_catalogue(300).items
        model = pn.PriceModel().fit(items[:100], "price")
    else:
        items = pn.simulate_listings(600).items
        model = pn.ListingScorer().fit(items[:400], "gmv")
    new = items[-200:].reset_index(drop=True)
    new["long.code"] = pd.array([None, *range(2**60 + 1, 2**60 + 200)], "Int64")
    new["seen"] = pd.date_range("2026-03-29", periods=200, freq="h", tz="Europe/Paris", unit="ns")
    new["paid"], new["blank"], new["small"] = Decimal("1.50"), None, np.uint8(200)
    (source := tmp_path / "new").mkdir()
    for part in range(4):
        new[part::4].to_parquet(source / f"{part}.parquet", index=False)

    tables = []
    for engine in ("local", "spark"):
        pn.run_batches(model, source, tmp_path / engine, engine=engine)
        tables.append(pq.read_table(tmp_path / engine / kind).sort_by("seen"))
    local, spark = tables[0], tables[1].cast(tables[0].schema)
    assert spark["long.code"].to_pylist()[:2] == [None, 2**60 + 1]
    pd.testing.assert_frame_equal(spark.to_pandas(), local.to_pandas(), rtol=1e-9)


def test_a_running_session_is_left_as_it_was(session):
    with engine_named("spark"):
        pass
    assert session.range(3).count() == 3
    assert session.conf.get("spark.sql.caseSensitive") == "false"
    with pytest.raises(pn.PricingError, match="already running"), engine_named("spark", "local"):
        pass


def test_a_missing_java_gets_one_sentence(chain, tmp_path):
    code = "import pricing_nb as pn, sys; pn.run_groups('demand', *sys.argv[1:], engine='spark')"
    done = subprocess.run(
        [sys.executable, "-c", code, chain, tmp_path],
        env=os.environ | {"JAVA_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert "needs Java 17" in done.stderr.splitlines()[-1]
