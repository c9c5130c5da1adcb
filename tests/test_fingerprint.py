"""The digests of code and of users' files."""

import os
import sys
import time

import pytest
from support import ROOT

from pcashrink import digests
from pcashrink.pipeline import fingerprint
from pcashrink.pipeline.fingerprint import LIBRARIES, Code

LAZY = """
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from pcashrink.api import choose_k
def __getattr__(name):
    return import_module(f"pcashrink.{name}")
"""
TARGET = "deep/target.py"


@pytest.fixture
def edits_noticed(tmp_path):
    """The files of a small package whose edit changes the digest of a script."""

    def noticed(script, middle=""):
        files = {"__init__.py": LAZY, "api.py": "", "cli.py": "", "deep/__init__.py": ""}
        files |= {"deep/middle.py": middle, TARGET: "", "deep/templates/page.html": ""}
        for name, text in files.items():
            (tmp_path / "pcashrink" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "pcashrink" / name).write_text(text)
        (tmp_path / "script.py").write_text(script)
        seen = [Code(tmp_path / "pcashrink").digest(tmp_path / "script.py")]
        for name, text in files.items():
            (tmp_path / "pcashrink" / name).write_text(text + "\n# edited")
            seen.append(Code(tmp_path / "pcashrink").digest(tmp_path / "script.py"))
        return {name for i, name in enumerate(files) if seen[i] != seen[i + 1]}

    return noticed


@pytest.mark.parametrize(
    ("middle", "reached"),
    [
        ("", set()),
        ("import pcashrink.deep.target", {TARGET}),
        ("from pcashrink.deep import target", {TARGET}),
        ("from . import target", {TARGET}),
        ("from .target import f", {TARGET}),
        ("from ..deep.target import *", {TARGET}),
        ("from .. import api", {"api.py"}),
        ("from pcashrink import choose_k", {"api.py"}),
        ("import pcashrink", {"api.py"}),
        ("def f():\n    from pcashrink.deep.target import g", {TARGET}),
        ("Model(source='pcashrink.deep.target:lda')", {TARGET}),
        ("import_module('.target', __package__)", {TARGET}),
        ("import_module(f'pcashrink.deep.{name}')", {TARGET}),
        ("if TYPE_CHECKING:\n    from pcashrink.deep.target import T", set()),
        ("from jinja2 import PackageLoader", {"deep/templates/page.html"}),
        ("Path(__file__).parent / 'templates/page.html'", {"deep/templates/page.html"}),
    ],
)
def test_an_edit_counts_exactly_where_the_script_reaches_it(edits_noticed, middle, reached):
    on_the_way = {"__init__.py", "deep/__init__.py", "deep/middle.py"}
    assert edits_noticed("from pcashrink.deep.middle import f", middle) == on_the_way | reached


@pytest.mark.parametrize("use", ["import sklearn.svm", "source = 'sklearn.svm:SVC'"])
def test_a_librarys_version_counts_where_it_is_used(tmp_path, monkeypatch, use):
    (script := tmp_path / "script.py").write_text(use)

    def digest(newer):
        monkeypatch.setattr(fingerprint, "library_version", lambda name: str(name == newer))
        return Code().digest(script)

    assert digest("") == digest("numba") != digest("scikit-learn")


def test_every_library_that_a_script_reaches_counts_unless_it_is_plumbing():
    plumbing = {"annotated_types", "certifi", "joblib", "llvmlite", "markupsafe", "platformdirs"}
    plumbing |= {"filelock", "psutil", "tenacity", "threadpoolctl", "tqdm", "ucimlrepo"}
    code = Code()
    reached = {name for script in ROOT.glob("scripts/*.py") for name in code.reach(script)[1]}
    assert reached - sys.stdlib_module_names - plumbing <= LIBRARIES.keys()


def test_a_large_file_is_read_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(digests, "SMALLEST_REMEMBERED", 0)
    monkeypatch.setattr(digests, "SETTLED_SECONDS", -1)
    monkeypatch.setattr(digests, "sha256", lambda file: reads.append(1) or file.read_text())
    file, reads, digest = tmp_path / "big.npy", [], digests.file_digest
    file.write_text("old")
    assert (digest(file), digest(file), len(reads)) == ("old", "old", 1)
    before = file.stat()
    time.sleep(0.02)  # a tick of the file system's clock
    file.write_text("new")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert digest(file) == "new"
