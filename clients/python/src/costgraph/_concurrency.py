"""Threads, forks, and waiting from both sync and async code."""

import asyncio
import concurrent.futures
import contextlib
import os
import threading
import time
from collections.abc import Callable, Generator
from typing import Any, Generic, TypeAlias, TypeVar, cast

T = TypeVar("T")

# Work that has to wait is written once, as a generator. It yields a future and a deadline on the monotonic clock,
# and goes on when either is reached. `run` and `arun` do the waiting.
Steps: TypeAlias = Generator[tuple[concurrent.futures.Future[Any], float], None, T]


def run(steps: Steps[T]) -> T:
    with contextlib.closing(steps):
        while True:
            try:
                future, deadline = next(steps)
            except StopIteration as end:
                return cast(T, end.value)
            with contextlib.suppress(concurrent.futures.TimeoutError):
                future.result(max(0, deadline - time.monotonic()))


async def arun(steps: Steps[T]) -> T:
    with contextlib.closing(steps):
        while True:
            try:
                future, deadline = next(steps)
            except StopIteration as end:
                return cast(T, end.value)
            await _wait(future, deadline)


async def _wait(future: concurrent.futures.Future[Any], deadline: float) -> None:
    """Unlike asyncio.wrap_future, this lets the future outlive the loop, as a late answer does."""
    loop = asyncio.get_running_loop()
    done = loop.create_future()

    def wake(_: object) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(done.set_result, None)

    future.add_done_callback(wake)
    await asyncio.wait([done], timeout=max(0, deadline - time.monotonic()))


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def start_thread(name: str, work: Callable[[], object]) -> bool:
    """Returns False if Python can start no thread, as when it is exiting."""
    try:
        threading.Thread(target=work, name=f"costgraph-{name}", daemon=True).start()
    except RuntimeError:
        return False
    return True


class PerProcess(Generic[T]):
    """A value that a forked child makes anew, so that it inherits no held lock, open connection or dead thread.

    It goes by the process id because some servers, such as uWSGI, fork without running Python's fork hooks.
    """

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._by_pid: dict[int, T] = {}

    def get(self) -> T:
        pid = os.getpid()
        if pid not in self._by_pid:
            # setdefault is atomic, so threads that race here agree on one value.
            self._by_pid.setdefault(pid, self._make())
            for ancestor in self._by_pid.copy().keys() - {pid}:
                self._by_pid.pop(ancestor, None)
        return self._by_pid[pid]


# Guards the state of objects that a child can inherit from the app: trackers and reservations. It is never held across I/O.
state_lock = PerProcess(threading.RLock)
