import logging
import threading

import pytest
import tqdm.std

from pcashrink import parallel


def test_time_left_leaves_out_a_slow_first_item(monkeypatch, caplog):
    now = [0]
    monkeypatch.setattr(tqdm.std, "time", lambda: now[0])
    with caplog.at_level(logging.INFO, "pcashrink"):
        for seconds in parallel.with_progress([100, 20, 1, 1], [1] * 4, "pairs"):
            now[0] += seconds
    assert caplog.messages == ["pairs 50% done, 00:40 left"]


def test_quick_work_logs_nothing(caplog):
    with caplog.at_level(logging.INFO, "pcashrink"):
        assert list(parallel.with_progress("abcd", [0.1] * 4, "pairs")) == list("abcd")
    assert not caplog.messages


def test_results_keep_their_order_when_a_later_one_is_ready_first():
    second_is_done = threading.Event()

    def work(item):
        if item == 0:
            second_is_done.wait()
        second_is_done.set()
        return item

    assert list(parallel.ordered_map(work, range(50), 2)) == list(range(50))


def test_work_stays_close_ahead_of_the_reader_and_stops_at_an_error():
    started = []

    def work(item):
        started.append(item)
        return 1 / (3 - item)

    with pytest.raises(ZeroDivisionError):
        list(parallel.ordered_map(work, range(1000), 2))
    assert 4 <= len(started) <= 4 + 2 * parallel.RESULTS_AHEAD
