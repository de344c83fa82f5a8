"""Sends the reports that are still queued when the process exits."""

import atexit
import multiprocessing.util
import time
import weakref
from typing import Protocol

from ._concurrency import PerProcess

EXIT_TIMEOUT = 5.0


class Flushable(Protocol):
    def flush_at_exit(self, timeout: float) -> None: ...


class _Exit:
    def __init__(self) -> None:
        self._queues: weakref.WeakValueDictionary[int, Flushable] = weakref.WeakValueDictionary()
        self._finalizer: multiprocessing.util.Finalize[None] | None = None
        self._has_begun = False
        self._time_left = EXIT_TIMEOUT

    def watch(self, queue: Flushable) -> None:
        self._queues[id(queue)] = queue
        if self._has_begun:
            # The report comes from an exit handler that runs after ours, or from a thread that outlives it.
            self.flush()
        elif self._finalizer is None or not self._finalizer.still_active():
            # A multiprocessing child runs these and no atexit handlers, and clears them as it starts.
            self._finalizer = multiprocessing.util.Finalize(None, _flush, exitpriority=0)

    def flush(self) -> None:
        self._has_begun = True
        for reference in self._queues.valuerefs():
            queue = reference()
            if queue and self._time_left > 0:
                started = time.monotonic()
                queue.flush_at_exit(self._time_left)
                self._time_left -= time.monotonic() - started


_exit = PerProcess(_Exit)


def flush_on_exit(queue: Flushable) -> None:
    """Call after each report is queued."""
    _exit.get().watch(queue)


@atexit.register
def _flush() -> None:
    _exit.get().flush()
