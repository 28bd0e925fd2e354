import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets; tests that need it are skipped without it."""
    folder = os.environ.get("PRICING_NB_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PRICING_NB_DATA does not name the folder of public data sets")
    return Path(folder)
