from itertools import count, islice

from fwberkeley.support.threads import map_in_order


def test_input_is_read_only_a_little_ahead():
    source = count()
    assert list(islice(map_in_order(str, source, 2), 500)) == list(map(str, range(500)))
    assert next(source) < 600
