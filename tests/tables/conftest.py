import os

import pytest
import sqlalchemy as sa

import pricing_nb as pn
from pricing_nb.tables.sources import PASSWORD_VARIABLE


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path, monkeypatch):
    """A database's address, and an engine that may write to it."""
    source = url = f"sqlite:///{tmp_path}/shop.db"
    if request.param == "postgresql":
        if not (source := os.environ.get("PRICING_NB_TEST_POSTGRES")):
            pytest.skip("no PostgreSQL server: .ci/run starts one")
        monkeypatch.setenv(PASSWORD_VARIABLE, password := os.environ["PRICING_NB_TEST_PASSWORD"])
        url = sa.make_url(source).set(drivername="postgresql+psycopg", password=password)
    engine = sa.create_engine(url)
    yield source, engine
    engine.dispose()


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as a file, and give its path."""

    def save(content, name="list.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda content, **options: pn.read_table(saved(content), **options)
