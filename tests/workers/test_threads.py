import gc
import threading
import time
from concurrent.futures import Future
from itertools import count, islice

import pytest
from helpers import wait_for

from fwberkeley.workers.threads import map_in_batches, map_in_order


def test_input_is_read_only_a_little_ahead():
    source = count()
    assert list(islice(map_in_order(str, source, 2), 500)) == list(map(str, range(500)))
    assert next(source) < 600


def test_work_does_not_pile_up_behind_a_long_input():
    def slow(batch):
        time.sleep(0.002)
        return batch

    def futures():
        return sum(type(each) is Future for each in gc.get_objects())

    gc.collect()
    before, results = futures(), map_in_batches(slow, count(), 1, 16)
    assert list(islice(results, 3000)) == list(range(3000))
    assert futures() - before < 500
    results.close()


def test_a_batch_is_what_is_waiting_and_no_more():
    batches, has_begun, is_read = [], threading.Event(), threading.Event()

    def items():
        yield 0
        has_begun.wait()
        yield from range(1, 8)
        is_read.set()

    def double(batch):
        batches.append(batch)
        has_begun.set()
        is_read.wait()
        return [2 * item for item in batch]

    assert list(map_in_batches(double, items(), 1, 4)) == list(range(0, 16, 2))
    assert batches == [[0], [1, 2, 3, 4], [5, 6, 7]]


def test_an_error_spares_the_results_before_it_in_its_batch():
    results = []
    with pytest.raises(ZeroDivisionError):
        results.extend(map_in_batches(lambda batch: (1 / item for item in batch), [4, 2, 1, 0, 5], 1, 8))
    assert results == [0.25, 0.5, 1]


def test_a_batch_that_nobody_waits_for_ends_early():
    begun, is_read, is_closed, has_ended = [], threading.Event(), threading.Event(), threading.Event()

    def items():
        yield from range(8)
        is_read.set()

    def slow(batch):
        is_read.wait()
        try:
            for item in batch:
                if batch[0] > 0:
                    begun.append(item)
                    is_closed.wait()
                yield item
        finally:
            if batch[0] > 0:
                has_ended.set()

    results = map_in_batches(slow, items(), 1, 4)
    next(results)
    wait_for(lambda: begun)
    results.close()
    is_closed.set()
    has_ended.wait()
    assert len(begun) == 1
