import os
from pathlib import Path

import pytest
from support import QUICK, Project, missing
from uci_server import serving


def pytest_addoption(parser):
    parser.addoption("--without-real-data", action="store_true", help="skip its tests, even in CI")


@pytest.fixture(scope="session")
def test_data(pytestconfig):
    """The folder with real `tables/` and the `uci/` copy, which are no part of this project."""
    if pytestconfig.getoption("without_real_data"):
        pytest.skip("--without-real-data")
    if not (folder := os.environ.get("PCASHRINK_TEST_DATA")):
        missing("PCASHRINK_TEST_DATA is not set")
    assert Path(folder).is_dir(), f"PCASHRINK_TEST_DATA names no folder: {folder}"
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A study of the datasets a and b, run to the end. Tests change only copies of it."""
    project = Project(tmp_path_factory.mktemp("finished"))
    project.configure(project.add_csv("a"), project.add_csv("b", seed=1), **QUICK)
    project.output = project.run("all", "results/datasets/a/projections/raw/k2.npz")
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "project")


@pytest.fixture
def uci():
    with serving() as server:
        yield server


@pytest.fixture(autouse=True)
def threads_on_small_tables(monkeypatch):
    """Or the tests that compare thread counts would compare one thread with itself."""
    monkeypatch.setattr("pcashrink.api.FEWEST_THREADED_CELLS", 0)
