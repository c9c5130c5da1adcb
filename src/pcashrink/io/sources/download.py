"""Fetching a dataset from the UCI repository through its own client, `ucimlrepo`."""

import gzip
import hashlib
import io
import json
import os
import ssl
import urllib.error
import urllib.parse
import urllib.request
import zlib
from http import HTTPStatus
from http.client import HTTPException
from types import SimpleNamespace
from typing import TypedDict
from unittest.mock import patch

import certifi
import pandas as pd
import tenacity
import ucimlrepo.fetch

from pcashrink.errors import InputError
from pcashrink.io import limits

FORMAT_VERSION = 1
TIMEOUT_SECONDS = 30.0
ATTEMPTS = 4
FIRST_WAIT_SECONDS = 1.0
GZIP_MARK = b"\x1f\x8b"
BY_HAND = "download it by hand and use `path`"


class Record(TypedDict):
    """What is kept beside a download."""

    format_version: int
    uci_id: int
    title: str
    creators: list[str]
    year: int | None
    doi: str | None
    url: str
    sha256: str
    variables: list[dict[str, str]]


class PassingFault(Exception):
    """A failure that another attempt may not meet."""


def download(uci_id: int, base_url: str) -> tuple[bytes, Record]:
    """The served CSV, and a record of what it is."""
    attempts = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PassingFault),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_WAIT_SECONDS),
        reraise=True,
    )
    try:
        return attempts(_fetch, uci_id, base_url)
    except PassingFault as fault:
        raise InputError(
            f"the UCI service at {base_url} is unreachable or faulty ({fault}; {ATTEMPTS} "
            "attempts); try again later, or set `uci_url` to a mirror"
        ) from None


def _fetch(uci_id: int, base_url: str) -> tuple[bytes, Record]:
    # The client takes no settings, sets no timeout, trusts only certifi and keeps only its own,
    # lossy, reading of the file. So its two requests, and nobody else's, go through a Transport.
    transport = Transport(uci_id)
    requests = SimpleNamespace(urlopen=transport.open_description)
    try:
        with patch.multiple(
            ucimlrepo.fetch,
            API_BASE_URL=f"{base_url.rstrip('/')}/api/dataset",
            urllib=SimpleNamespace(request=requests, error=urllib.error, parse=urllib.parse),
            pd=SimpleNamespace(read_csv=transport.read_table, DataFrame=pd.DataFrame),
        ):
            fetched = ucimlrepo.fetch.fetch_ucirepo(id=uci_id)
    except InputError:
        raise
    except ucimlrepo.fetch.DatasetNotFoundError:
        raise InputError(f"UCI dataset {uci_id} exists but is not importable; {BY_HAND}") from None
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"the description of UCI dataset {uci_id} is incomplete or does not fit its data file "
            f"({str(error)[:100]}); {BY_HAND}"
        ) from None
    metadata = fetched.metadata
    return transport.table, Record(
        format_version=FORMAT_VERSION,
        uci_id=uci_id,
        title=metadata.name,
        creators=metadata.creators or [],
        year=metadata.year_of_dataset_creation,
        doi=metadata.dataset_doi,
        url=metadata.data_url,
        sha256=hashlib.sha256(transport.table).hexdigest(),
        variables=fetched.variables.reindex(columns=["name", "role"]).to_dict("records"),
    )


class Transport:
    """Makes the client's requests, and tells lasting faults from passing ones."""

    def __init__(self, uci_id: int) -> None:
        self.uci_id, self.table = uci_id, b""
        self.opener = urllib.request.build_opener(urllib.request.HTTPSHandler(context=_trust()))

    def open_description(self, url: str, context: ssl.SSLContext) -> io.BytesIO:
        try:
            content = self._get(url)
            status = json.loads(content)["status"]
        except urllib.error.HTTPError as error:
            content, status = b"", error.code
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise PassingFault("its answer is not the expected JSON") from None
        if status in (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_FOUND):
            raise InputError(
                f"no such dataset: UCI has no id {self.uci_id} (status {status}); check `uci` "
                "and `uci_url`"
            )
        if status != HTTPStatus.OK:
            raise PassingFault(f"it answers with status {str(status)[:20]}")
        return io.BytesIO(content)

    def read_table(self, url: str) -> pd.DataFrame:
        if urllib.parse.urlsplit(url).scheme not in ("http", "https"):
            raise InputError(
                f"the service names no web address for dataset {self.uci_id}; check `uci_url`"
            )
        try:
            self.table = self._get(url)
        except urllib.error.HTTPError as error:
            raise PassingFault(f"the data file did not arrive: status {error.code}") from None
        if self.table.lstrip()[:5].lower() in (b"", b"<html", b"<!doc"):
            raise PassingFault("the data file is empty, or is a web page")
        try:
            frame = pd.read_csv(io.BytesIO(self.table), dtype=str)
        except ValueError as error:
            cause = " ".join(str(error).rpartition("C error:")[2].split())
            raise InputError(
                f"the data file of UCI dataset {self.uci_id} is malformed ({cause}); {BY_HAND}"
            ) from None
        if frame.empty:
            raise PassingFault("the data file has no rows")
        return frame

    def _get(self, url: str) -> bytes:
        """The body, unpacked if it is gzipped."""
        try:
            with self.opener.open(url, timeout=TIMEOUT_SECONDS) as response:
                _check_size(response.length or 0)
                # Only a plain `read` notices that a body of known length was cut short.
                body: bytes = response.read(None if response.length else limits.TEXT_BYTES + 1)
            if body.startswith(GZIP_MARK):
                body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limits.TEXT_BYTES + 1)
        except urllib.error.HTTPError:
            raise
        except (OSError, HTTPException, EOFError, zlib.error) as error:
            reason = error.reason if isinstance(error, urllib.error.URLError) else error
            if isinstance(reason, ssl.SSLCertVerificationError):
                raise InputError(
                    f"the server's certificate is not trusted ({reason.verify_message}); behind a "
                    "company's proxy, set SSL_CERT_FILE to the file of its certificates"
                ) from None
            raise PassingFault(str(reason) or repr(reason)) from None
        _check_size(len(body))
        return body


def _trust() -> ssl.SSLContext:
    """The system's certificates, which SSL_CERT_FILE replaces. Some Pythons come with none."""
    context = ssl.create_default_context()
    if not os.environ.get("SSL_CERT_FILE"):
        context.load_verify_locations(certifi.where())
    return context


def _check_size(size: int) -> None:
    limits.check_size(size, limits.TEXT_BYTES, "bytes of text")
