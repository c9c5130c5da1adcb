import os
from pathlib import Path

import pytest
from uci_server import serving


@pytest.fixture(scope="session")
def test_data():
    """The folder with real `tables/` and the `uci/` copy, which are no part of this project."""
    if not (folder := os.environ.get("PCASHRINK_TEST_DATA")):
        pytest.skip("PCASHRINK_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def uci():
    with serving() as server:
        yield server
