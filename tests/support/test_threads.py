import threading
from itertools import count, islice

from fwberkeley.support.threads import map_in_batches, map_in_order


def test_input_is_read_only_a_little_ahead():
    source = count()
    assert list(islice(map_in_order(str, source, 2), 500)) == list(map(str, range(500)))
    assert next(source) < 600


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
