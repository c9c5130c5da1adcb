import threading

import pytest

from pcashrink import parallel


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


def test_a_map_within_a_map_starts_no_more_threads():
    def threads_used(_):
        inner = parallel.ordered_map(lambda _: threading.get_ident(), range(9), 4)
        return {threading.get_ident(), *inner}

    assert [len(each) for each in parallel.ordered_map(threads_used, range(4), 2)] == [1] * 4
