import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

import pricing_nb as pn
from pricing_nb.tables import datasets

CONTENT = b"name,price\nmug,4.50\npan,19.00\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A public data set on a loopback server. Gives its file, and the requests made so far."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    (file := tmp_path / "list.csv").write_bytes(CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    public = datasets.Public("a test", ["shop/list.csv"], f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(datasets, "PUBLIC_SETS", [public])
    monkeypatch.setitem(datasets.CHECKSUMS, "shop/list.csv", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.delenv("PRICING_NB_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield file, requests
    server.shutdown()
    server.server_close()


def test_a_file_is_fetched_once(served):
    for _ in range(2):
        assert pn.read_table("public:shop/list.csv")["price"].sum() == 23.5
    assert served[1] == ["/list.csv"]


def test_a_changed_file_is_refused_and_not_kept(served, tmp_path):
    served[0].write_bytes(CONTENT + b"rug,1\n")
    with pytest.raises(pn.PricingError, match="checksum"):
        datasets.fetch("shop/list.csv")
    assert not list(tmp_path.glob("cache/**/*.csv"))


def test_a_failed_download_names_the_way_round(served):
    served[0].unlink()
    with pytest.raises(pn.PricingError, match="PRICING_NB_DATA"):
        datasets.fetch("shop/list.csv")


def test_a_local_copy_saves_the_download(served, tmp_path, monkeypatch):
    (tmp_path / "data/shop").mkdir(parents=True)
    (tmp_path / "data/shop/list.csv").write_bytes(CONTENT)
    monkeypatch.setenv("PRICING_NB_DATA", str(tmp_path / "data"))
    assert datasets.fetch("shop/list.csv") == tmp_path / "data/shop/list.csv"
    assert served[1] == []


def test_the_checksums_are_those_of_the_public_files(data_dir):
    for public in datasets.PUBLIC_SETS:
        for name in public.files:
            found = hashlib.sha256((data_dir / name).read_bytes()).hexdigest()
            assert datasets.CHECKSUMS.get(name) == (found if public.folder else None)
