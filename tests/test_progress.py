import logging
import os
import subprocess
import sys
import threading

import tqdm.std

from pcashrink import progress


def test_time_left_leaves_out_a_slow_first_item(monkeypatch, caplog):
    now = [0]
    monkeypatch.setattr(tqdm.std, "time", lambda: now[0])
    with caplog.at_level(logging.INFO, "pcashrink"):
        for seconds in progress.with_progress([100, 20, 1, 1], [1] * 4, "pairs"):
            now[0] += seconds
    assert caplog.messages == ["pairs 50% done, 00:40 left"]


def test_quick_work_logs_nothing(caplog):
    with caplog.at_level(logging.INFO, "pcashrink"):
        assert list(progress.with_progress("abcd", [0.1] * 4, "pairs")) == list("abcd")
    assert not caplog.messages


def test_silent_work_is_named_by_its_innermost_task(monkeypatch):
    heard, lines = threading.Event(), []
    monkeypatch.setattr(progress, "SECONDS_OF_SILENCE", 0.01)
    monkeypatch.setattr(
        progress, "say", lambda line: "inner" in line and (lines.append(line), heard.set())
    )
    before = threading.active_count()
    with progress.working_on("outer"), progress.working_on("inner"):
        assert heard.wait(60)
    assert lines[0].startswith("inner, after ")
    assert threading.active_count() == before


def test_the_library_says_once_that_it_compiles_unless_it_is_silenced(tmp_path):
    def printed(first_line, cache):
        code = f"""{first_line}
import numpy as np
from pcashrink.models.kernels import count_hits, majority
count_hits(majority(np.zeros((1, 1, 1), int)), np.zeros(1, int), np.zeros(1, int), 1)"""
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        run = subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, check=True
        )
        return run.stderr.decode()

    assert printed("", "a").count("pcashrink: Compiling") == 1
    assert printed("", "a") == ""
    assert printed("import logging; logging.getLogger('pcashrink').setLevel('WARNING')", "b") == ""
