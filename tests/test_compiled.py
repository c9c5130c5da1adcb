"""Where compiled kernels are kept."""

import importlib
import sys
from pathlib import Path

import numba
import pytest

from pcashrink import compiled

HEAD = "from pcashrink.compiled import kernel\n"
LANE = """
import numba.extending
@numba.extending.intrinsic
def lane(typing):
    return numba.int64(), lambda context, *_: context.get_constant(numba.int64, {})
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Import `outer` as a new process would, from an install in tmp_path."""
    (tmp_path / "lane.py").write_text(LANE.format(1))
    inner = "from lane import lane\n@kernel\ndef inner(): return lane()\n"
    (tmp_path / "inner.py").write_text(HEAD + inner)
    outer = "from inner import inner\n@kernel\ndef outer(): return inner()\n"
    (tmp_path / "outer.py").write_text(HEAD + outer)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(compiled, "__file__", str(tmp_path / "compiled.py"))
    monkeypatch.setattr(compiled, "user_cache_path", lambda name: tmp_path / "home" / name)

    def forget():
        compiled._cache_folder.cache_clear()
        for name in "lane", "inner", "outer":
            sys.modules.pop(name, None)

    yield lambda: forget() or importlib.import_module("outer").outer
    forget()


def test_a_read_only_install_caches_at_home_or_not_at_all(load, tmp_path):
    (tmp_path / "__pycache__").touch()  # a file in the folder's place stops root too
    (tmp_path / "home").touch()
    assert load()() == 1
    (tmp_path / "home").unlink()
    assert load()() == 1
    again = load()
    assert again() == 1
    assert again.stats.cache_hits
    assert Path(again.stats.cache_path).is_relative_to(tmp_path / "home")
    assert numba.config.CACHE_DIR == ""


def test_processors_share_no_folder(load, monkeypatch):
    here = load().stats.cache_path
    monkeypatch.setattr(compiled.llvm, "get_host_cpu_name", lambda: "another")
    assert load().stats.cache_path != here


def test_an_edit_to_a_kernel_in_another_file_is_noticed(load, tmp_path):
    assert load()() == 1
    (tmp_path / "lane.py").write_text(LANE.format(2))
    assert load()() == 2
