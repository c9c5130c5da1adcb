"""Fetching a dataset from the UCI repository through its own client, `ucimlrepo`."""

import hashlib
import io
import socket
import ssl
import urllib.error
import urllib.request
import urllib.response
from http.client import HTTPException
from typing import Any

import certifi
import tenacity
import ucimlrepo.fetch

from pcashrink.data import limits
from pcashrink.errors import InputError

FORMAT_VERSION = 1
TIMEOUT_SECONDS = 30.0
ATTEMPTS = 4
FIRST_WAIT_SECONDS = 1.0


class PassingFault(Exception):
    """A failure that another attempt may not meet."""


class Recorder(urllib.request.BaseHandler):
    """Keeps the CSV as it is served. The client returns only its own, lossy, reading of it."""

    content = b""

    def http_response(self, request: Any, response: Any) -> Any:
        limits.check_size(response.length or 0, limits.TEXT_BYTES, "bytes of text")
        self.content = response.read()
        body = io.BytesIO(self.content)
        replay = urllib.response.addinfourl(body, response.headers, response.url, response.status)
        vars(replay)["msg"] = response.msg
        return replay

    https_response = http_response


def download(uci_id: int, base_url: str) -> tuple[bytes, dict[str, Any]]:
    """The served CSV, and a record of what it is."""
    attempts = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PassingFault),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_WAIT_SECONDS),
        reraise=True,
    )
    try:
        content, fetched = attempts(_fetch, uci_id, base_url)
    except PassingFault as fault:
        raise InputError(
            f"the UCI service at {base_url} is unreachable or faulty ({fault}; {ATTEMPTS} "
            "attempts); try again later, or set `uci_url` to a mirror"
        ) from None
    metadata = fetched.metadata
    return content, {
        "format_version": FORMAT_VERSION,
        "uci_id": uci_id,
        "title": metadata.name,
        "creators": metadata.creators or [],
        "year": metadata.year_of_dataset_creation,
        "doi": metadata.dataset_doi,
        "url": metadata.data_url,
        "sha256": hashlib.sha256(content).hexdigest(),
        "variables": fetched.variables[["name", "role"]].to_dict("records"),
    }


def _fetch(uci_id: int, base_url: str) -> tuple[bytes, Any]:
    recorder, timeout = Recorder(), socket.getdefaulttimeout()
    # The client takes no settings. Its second request uses the default opener, without certifi.
    tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certifi.where()))
    urllib.request.install_opener(urllib.request.build_opener(tls, recorder))
    socket.setdefaulttimeout(TIMEOUT_SECONDS)
    ucimlrepo.fetch.API_BASE_URL = f"{base_url.rstrip('/')}/api/dataset"
    try:
        fetched = ucimlrepo.fetch.fetch_ucirepo(id=uci_id)
    except InputError:
        raise
    except (ucimlrepo.fetch.DatasetNotFoundError, OSError, HTTPException) as error:
        raise _diagnose(error, uci_id) from None
    except (ValueError, KeyError, TypeError) as error:
        raise PassingFault(f"its answer is not the expected data: {type(error).__name__}") from None
    finally:
        socket.setdefaulttimeout(timeout)
        urllib.request.install_opener(None)
    if not recorder.content:
        raise InputError(f"the service names no web address for dataset {uci_id}; check `uci_url`")
    return recorder.content, fetched


def _diagnose(error: Exception, uci_id: int) -> Exception:
    """The client raises the same two errors for lasting and for passing faults."""
    cause, text = error.__context__, str(error)
    if "not available for import" in text:
        return InputError(
            f"UCI dataset {uci_id} exists but is not importable; download it by hand and use `path`"
        )
    if "Error reading data csv" in text:
        return PassingFault(f"the data file did not arrive: {cause or 'it is empty'}")
    if isinstance(error, ucimlrepo.fetch.DatasetNotFoundError):
        return InputError(f"no such dataset: UCI has no id {uci_id} ({text[:100]!r}); check `uci`")
    if isinstance(cause, urllib.error.HTTPError) and cause.code == 404:
        return InputError(
            f"no such dataset: UCI id {uci_id} is not found (HTTP 404); check `uci` and `uci_url`"
        )
    return PassingFault(str(cause if isinstance(cause, urllib.error.URLError) else repr(error)))
