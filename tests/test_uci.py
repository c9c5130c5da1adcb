import gzip
import hashlib
import json
import socket
import ssl
import urllib.request
from pathlib import Path

import pytest
import trustme
import yaml
from support import ROOT, blob_frame
from uci_server import Server, serving

from pcashrink import InputError
from pcashrink.config.reading import ReadOptions
from pcashrink.folder.downloads import kept_copy
from pcashrink.io.clean.prepare import prepare
from pcashrink.io.sources import download
from pcashrink.io.sources.uci import read_uci

TABLE = blob_frame().to_csv(index=False)
SHA256 = hashlib.sha256(TABLE.encode()).hexdigest()
FAULTS = [("api", fault) for fault in (502, "busy", "html", "drop", "stall")]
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
    assert prepare(*read_uci(table, record["variables"], ReadOptions())).classes == ["a", "b", "c"]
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
    assert Path("downloads/uci-7.changed.csv").read_text() == "x0\n1\n"


@pytest.mark.parametrize("name", ["uci-7.csv", "uci-7.json"])
def test_a_users_file_among_the_downloads_is_not_replaced(fetch, name):
    Path("downloads").mkdir()
    Path("downloads", name).write_text("{}")
    with pytest.raises(InputError, match=f"{name}' is in the way"):
        fetch()
    assert Path("downloads", name).read_text() == "{}"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE + "1,2,3,4,5,6,a,8,9\n", r"malformed \(Expected 7 fields in line 122, saw 9"),
        (TABLE.replace("kind", "sort"), "does not fit its data file"),
    ],
    ids=["ragged", "another header"],
)
def test_a_faulty_file_is_named_and_not_fetched_again(uci, fetch, table, message):
    uci.datasets[7] = uci.datasets[7][0], table.encode()
    with pytest.raises(InputError, match=message):
        fetch()
    assert len(uci.requests) == 2


def test_a_dataset_with_no_variables_has_only_features(uci, fetch):
    uci.datasets[7][0]["variables"] = []
    table, record = fetch()
    dataset = prepare(*read_uci(table, record["variables"], ReadOptions(target="kind")))
    assert dataset.X.shape == (120, 6)


def test_a_gzipped_file_is_unpacked(uci, fetch):
    uci.datasets[7] = uci.datasets[7][0], gzip.compress(TABLE.encode())
    uci.faults["csv"] = ["cut"]
    assert fetch(pin=SHA256)[0].read_text() == TABLE


def test_a_callers_opener_and_timeout_survive(fetch):
    class Mine(urllib.request.BaseHandler):
        def mine_open(self, request):
            return "opened"

    urllib.request.install_opener(urllib.request.build_opener(Mine))
    try:
        fetch()
        assert urllib.request.urlopen("mine:") == "opened"
        assert socket.getdefaulttimeout() is None
    finally:
        urllib.request.install_opener(None)


def test_a_companys_certificate_is_trusted_once_ssl_cert_file_names_it(fetch, monkeypatch):
    company, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    company.issue_cert("127.0.0.1").configure_cert(tls)
    with serving(tls) as server, company.cert_pem.tempfile() as certificates:
        server.add(7, TABLE, kind="Target")
        with pytest.raises(InputError, match=r"not trusted.*SSL_CERT_FILE"):
            fetch(url=server.url)
        monkeypatch.setenv("SSL_CERT_FILE", certificates)
        assert fetch(url=server.url)[0].read_text() == TABLE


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
    dataset = prepare(*read_uci(table, record["variables"], ReadOptions()))
    assert (*dataset.X.shape, len(dataset.classes)) == (rows, features, classes)
    if uci_id == 174:  # repeated names must not become repeated columns
        assert len({column.tobytes() for column in dataset.X.T}) == 22


def test_the_uci_study_names_35_served_datasets(test_data):
    study = yaml.safe_load((ROOT / "studies/uci.yaml").read_text())["datasets"]
    ids = {entry["uci"] for entry in study if "uci" in entry}
    assert len(ids) >= 35
    assert ids <= {int(path.name) for path in (test_data / "uci/static/public").iterdir()}
