"""Calls a sandbox's `destroy`, which may be async, for the app and for a budget, and never for both at once."""

import asyncio
import contextlib
import inspect
import os
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeAlias

from ._concurrency import Steps, arun, run, running_loop, state_lock

Destroy: TypeAlias = Callable[[], object]

# Nothing says when an event loop stops, so one who waits for work on it has to look.
_LOOK_INTERVAL = 0.25


class Attempt:
    """The right to call `destroy`, until it is closed."""

    def __init__(self) -> None:
        self.closed: Future[None] = Future()
        self.loop: asyncio.AbstractEventLoop | None = None
        self._pid = os.getpid()

    def close(self) -> None:
        self.closed.set_result(None)

    def is_under_way(self) -> bool:
        """One that a parent process began, or whose loop has stopped, may never be closed."""
        return not self.closed.done() and self._pid == os.getpid() and (self.loop is None or self.loop.is_running())


class Ending:
    """If `destroy` raises, `on_destroyed` is not called, since the sandbox may still be running."""

    def __init__(self, on_destroyed: Callable[[], None]) -> None:
        self.destroy: Destroy | None = None
        self.loop: asyncio.AbstractEventLoop | None = None
        self.is_over = False
        self._on_destroyed = on_destroyed
        self._attempt: Attempt | None = None

    def claim(self) -> Attempt | None:
        with state_lock.get():
            if self.is_over or self._under_way():
                return None
            self._attempt = Attempt()
            return self._attempt

    def carry_out(self, attempt: Attempt) -> None:
        """Destroys the sandbox from a thread that runs no event loop. The caller closes the attempt."""
        pending = self._call()
        if pending is None:
            return
        if self.loop and self.loop.is_running():
            # An async SDK's connections belong to the loop that made them.
            attempt.loop = self.loop
            asyncio.run_coroutine_threadsafe(self._finish_despite_shutdown(pending), self.loop).result()
        else:
            asyncio.run(self._finish(pending))

    def leave(self, *, should_destroy: bool) -> asyncio.Task[None] | None:
        """Waits for an attempt that is under way, and makes its own if one is still needed.

        An event loop's thread must not wait, so there it returns a task for whatever is left to do.
        """
        loop = running_loop()
        if loop is None:
            if attempt := run(self._wait_for_turn(should_destroy)):
                with contextlib.closing(attempt):
                    self.carry_out(attempt)
            return None
        with state_lock.get():
            if self._under_way():
                return _hold(loop.create_task(self._take_over(should_destroy)))
            attempt = self.claim() if should_destroy else None
        return self._begin_on(loop, attempt) if attempt else None

    def _under_way(self) -> Attempt | None:
        return self._attempt if self._attempt and self._attempt.is_under_way() else None

    def _wait_for_turn(self, should_destroy: bool) -> Steps[Attempt | None]:
        while True:
            with state_lock.get():
                other = self._under_way()
                if other is None:
                    return self.claim() if should_destroy else None
            yield other.closed, time.monotonic() + _LOOK_INTERVAL

    def _begin_on(self, loop: asyncio.AbstractEventLoop, attempt: Attempt) -> asyncio.Task[None] | None:
        pending = None
        try:
            pending = self._call()
        finally:
            if pending is None:
                attempt.close()
        if pending is None:
            return None
        attempt.loop = loop
        task = loop.create_task(self._finish_despite_shutdown(pending))
        task.add_done_callback(lambda _: attempt.close())
        return _hold(task)

    async def _take_over(self, should_destroy: bool) -> None:
        try:
            attempt = await arun(self._wait_for_turn(should_destroy))
        except asyncio.CancelledError:  # The loop is shutting down, and waits for this task to end.
            attempt = await arun(self._wait_for_turn(should_destroy))
        if attempt:
            attempt.loop = asyncio.get_running_loop()
            with contextlib.closing(attempt):
                if pending := self._call():
                    await self._finish_despite_shutdown(pending)

    def _call(self) -> Awaitable[object] | None:
        """Returns what must still be awaited, if `destroy` is async."""
        result = self.destroy() if self.destroy else None
        if inspect.isawaitable(result):
            return result
        self._on_destroyed()
        return None

    async def _finish(self, pending: Awaitable[object]) -> None:
        await pending
        self._on_destroyed()

    async def _finish_despite_shutdown(self, pending: Awaitable[object]) -> None:
        """As `asyncio.run` ends, it cancels each task once and then waits for it, so a second call gets to finish."""
        try:
            await self._finish(pending)
        except asyncio.CancelledError:
            if again := self._call():
                await self._finish(again)


# A loop holds its tasks only weakly.
_tasks: set[asyncio.Task[None]] = set()


def _hold(task: asyncio.Task[None]) -> asyncio.Task[None]:
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    return task
