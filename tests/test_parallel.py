import logging
from types import SimpleNamespace

from pcashrink import parallel


def test_time_left_leaves_out_a_slow_first_item(monkeypatch, caplog):
    clock = iter([100, 120, 121, 160])
    monkeypatch.setattr(parallel, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with caplog.at_level(logging.INFO, "pcashrink"):
        assert list(parallel.with_progress("abcd", [1] * 4, "pairs")) == list("abcd")
    assert caplog.messages == ["pairs 50% done, 0:00:40 left"]
