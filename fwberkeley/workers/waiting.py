"""Waits that Ctrl-C can end. On Windows, one without a timeout cannot be interrupted."""

import queue
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")
_SECONDS = 0.2


def next_from(items: queue.Queue[Item]) -> Item:
    while True:
        with suppress(queue.Empty):
            return items.get(timeout=_SECONDS)


def first_finished(futures: Collection[Future[Item]]) -> set[Future[Item]]:
    while True:
        if done := wait(futures, _SECONDS, FIRST_COMPLETED).done:
            return done


def result_of(future: Future[Item]) -> Item:
    if not future.done():
        first_finished([future])
    return future.result()
