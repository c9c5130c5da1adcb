import hashlib
import json
from pathlib import Path

import pytest
import yaml
from support import ROOT, blob_frame
from uci_server import Server

from pcashrink import InputError
from pcashrink.data import download
from pcashrink.data.options import Options
from pcashrink.data.prepare import prepare
from pcashrink.data.uci import read_uci
from pcashrink.pipeline.downloads import kept_copy

TABLE = blob_frame().to_csv(index=False)
SHA256 = hashlib.sha256(TABLE.encode()).hexdigest()
FAULTS = [("api", fault) for fault in (502, "html", "drop", "stall")]
FAULTS += [("csv", fault) for fault in (404, 503, "cut", "empty", "html", "drop", "stall")]


@pytest.fixture
def fetch(uci, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    uci.add(7, TABLE, kind="Target")
    return lambda uci_id=7, pin=None, url=uci.url: kept_copy(uci_id, url, pin, tmp_path)


def test_the_download_is_kept_as_served_and_needs_no_second_request(uci, fetch):
    table, record = fetch(pin=SHA256.upper())
    assert table.read_text() == TABLE
    assert (record["sha256"], record["doi"]) == (SHA256, "10.0000/test")
    assert record["creators"] == ["The test suite"]
    assert fetch() == (table, record)
    assert len(uci.requests) == 2


def test_a_download_of_format_1_opens(uci, fetch):
    Path("downloads").mkdir()
    Path("downloads/uci-8.csv").write_text(TABLE)
    variables = [{"name": "kind", "role": "Target"}]
    record = {"format_version": 1, "sha256": SHA256, "variables": variables}
    Path("downloads/uci-8.json").write_text(json.dumps(record))
    table, record = fetch(8)
    assert prepare(*read_uci(table, record["variables"], Options())).classes == ["a", "b", "c"]
    assert not uci.requests


@pytest.mark.parametrize(("request_kind", "fault"), FAULTS)
def test_faults_are_retried_and_then_named(uci, fetch, monkeypatch, request_kind, fault):
    if fault == "stall":
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.3)
    uci.faults[request_kind] = [fault] * (download.ATTEMPTS + 1)
    with pytest.raises(InputError, match="unreachable"):
        fetch()
    assert not Path("downloads").exists()
    assert fetch()[0].read_text() == TABLE


def test_lasting_failures_are_told_apart_and_not_retried(uci, fetch):
    uci.add(236, "")
    with pytest.raises(InputError, match="not importable"):
        fetch(236)
    for uci.faults["api"] in [], [404]:
        with pytest.raises(InputError, match="no such dataset"):
            fetch(999)
    assert len(uci.requests) == 3


def test_a_closed_port_is_unreachable(fetch):
    with Server() as server:
        server.socket.close()
        with pytest.raises(InputError, match="unreachable"):
            fetch(url=server.url)


def test_a_failed_pin_never_costs_the_good_copy(uci, fetch):
    table, _ = fetch()
    uci.add(7, TABLE + "1,2,3,4,5,6,a\n", kind="Target")
    with pytest.raises(InputError, match="not the pinned"):
        fetch(pin="0" * 64)
    assert table.read_text() == TABLE


def test_a_damaged_copy_is_fetched_again(fetch):
    fetch()[0].write_text("x0\n1\n")
    assert fetch()[0].read_text() == TABLE


@pytest.mark.parametrize(
    ("uci_id", "rows", "features", "classes"),
    [
        (1, 4177, 10, 28),
        (2, 48842, 108, 2),
        (19, 1728, 21, 4),
        (39, 336, 7, 8),
        (42, 214, 9, 6),
        (73, 8124, 117, 2),
        (80, 5620, 64, 10),
        (148, 58000, 9, 7),
        (149, 845, 18, 4),
        (174, 195, 22, 2),
        (186, 6497, 11, 7),
        (189, 5875, 19, 0),
        (198, 1941, 27, 7),
    ],
)
def test_quirks_of_real_datasets(test_data, uci, fetch, uci_id, rows, features, classes):
    uci.add_copy(test_data / "uci", uci_id)
    table, record = fetch(uci_id)
    dataset = prepare(*read_uci(table, record["variables"], Options()))
    assert (*dataset.X.shape, len(dataset.classes)) == (rows, features, classes)
    if uci_id == 174:  # repeated names must not become repeated columns
        assert len({column.tobytes() for column in dataset.X.T}) == 22


def test_the_uci_study_names_35_served_datasets(test_data):
    study = yaml.safe_load((ROOT / "studies/uci.yaml").read_text())["datasets"]
    ids = {entry["uci"] for entry in study if "uci" in entry}
    assert len(ids) >= 35
    assert ids <= {int(path.name) for path in (test_data / "uci/static/public").iterdir()}
