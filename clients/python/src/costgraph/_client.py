"""The client that an app makes once."""

import dataclasses
import os
import time
from collections.abc import Callable, Iterable

from ._backend import Backend, ConnectedBackend, Settings
from ._block import Block
from ._concurrency import PerProcess, Steps, arun, run, state_lock
from ._connection import Connection, read_connection
from ._ending import Destroy
from ._errors import AutoPilotError, Notifier
from ._fields import (
    Duration,
    Gpu,
    Moment,
    SizeLike,
    Tags,
    read_expiry_ms,
    read_gpu,
    read_providers,
    read_seconds,
    read_size,
    read_switch,
    read_tags,
)
from ._router import Choice, Request
from ._spool import spool_folder
from ._tracker import Tracker

_ROUTE_TIMEOUT = 0.3
_CACHE_TTL = 300
_QUEUE_SIZE = 10_000
_STOP_POLL_INTERVAL = 10
_FLUSH_TIMEOUT = 10
# The server lets a reservation lapse after this long.
_CHOICE_LIFE = 120


class AutoPilot:
    """A client of one AutoPilot server. Make one, and share it among threads, event loops and forked processes.

    Its own problems, bad settings included, go to `on_error` or the `costgraph` logger, and are never raised.
    """

    def __init__(
        self,
        *,
        api_key: str | None = None,
        base_url: str | None = None,
        tenant_id: str | None = None,
        spool: str | os.PathLike[str] | None = None,
        on_error: Callable[[AutoPilotError], object] | None = None,
        stop_over_budget: bool | str = False,
        stop_poll_interval: Duration = _STOP_POLL_INTERVAL,
        route_timeout: Duration = _ROUTE_TIMEOUT,
        cache_ttl: Duration = _CACHE_TTL,
        queue_size: int = _QUEUE_SIZE,
    ) -> None:
        notify = self._notify = Notifier(on_error)
        connection = self._connection = read_connection(api_key, base_url, tenant_id, notify)
        if connection is None:
            self._backend = PerProcess(Backend)
            return

        poll_interval = read_seconds("stop_poll_interval", stop_poll_interval, 0, notify) or _STOP_POLL_INTERVAL
        settings = Settings(
            connection=connection,
            spool_folder=_read_spool(spool, connection, notify),
            route_timeout=read_seconds("route_timeout", route_timeout, _ROUTE_TIMEOUT, notify),
            cache_ttl=read_seconds("cache_ttl", cache_ttl, _CACHE_TTL, notify),
            queue_size=_read_queue_size(queue_size, notify),
            stop_poll_interval=poll_interval if read_switch("stop_over_budget", stop_over_budget, False, notify) else None,
        )
        self._backend = PerProcess(lambda: ConnectedBackend(settings, notify))
        self._backend.get().start()

    def __repr__(self) -> str:
        return f"<AutoPilot {self._connection.base_url if self._connection else 'turned off'}>"

    def track(
        self, providers: str | Iterable[str] | Choice, *, size: SizeLike = None, gpu: Gpu = None, tags: Tags = None
    ) -> Block[Tracker]:
        """A block, for `with` or `async with`, in which to create and use one sandbox.

        Entering it chooses among the providers and checks the budgets, so it can raise `BudgetExceededError`.
        Create the sandbox on the tracker's `provider`, and then call its `started`.
        """
        if isinstance(providers, Choice):
            if (size, gpu, tags) != (None, None, None):
                self._notify.sparingly("bad_option", "A Choice has its own size, gpu and tags, so track() ignored those given.")
            return Block(lambda: self._begin(self._redeem(providers)))
        request = self._read_request(providers, size, gpu, tags)
        return Block(lambda: self._begin(self._backend.get().choose(request)))

    def choose(self, providers: str | Iterable[str], *, size: SizeLike = None, gpu: Gpu = None, tags: Tags = None) -> Choice:
        """Chooses a provider and checks the budgets, ahead of `track`. With one provider, it only checks the budgets.

        List your usual provider first. It raises `BudgetExceededError` if there is no room.
        """
        return run(self._backend.get().choose(self._read_request(providers, size, gpu, tags)))

    async def achoose(
        self, providers: str | Iterable[str], *, size: SizeLike = None, gpu: Gpu = None, tags: Tags = None
    ) -> Choice:
        """`choose`, for async code."""
        return await arun(self._backend.get().choose(self._read_request(providers, size, gpu, tags)))

    def attach(
        self,
        provider: str,
        sandbox_id: str,
        *,
        destroy: Destroy | None = None,
        expires_at: Moment | None = None,
        idle_timeout: Duration | None = None,
        size: SizeLike = None,
        gpu: Gpu = None,
        tags: Tags = None,
    ) -> Tracker:
        """Goes on tracking a sandbox that was detached, in any process. It reports nothing by itself.

        Give the `expires_at` of the tracker that detached it, so that a late stop is not charged. If you will resume it,
        give the `size`, `gpu` and `tags` that it started with, since the budget check goes by them.
        """
        tracker = Tracker(self._backend, self._notify, self._read_request(provider, size, gpu, tags), None)
        tracker._adopt(sandbox_id, destroy, None, idle_timeout)
        tracker._attach(read_expiry_ms(expires_at, self._notify))
        return tracker

    def flush(self, timeout: Duration = _FLUSH_TIMEOUT) -> bool:
        """Sends the reports so far at once. Returns False if some are still waiting after `timeout`."""
        return run(self._flush(timeout, may_block=True))

    async def aflush(self, timeout: Duration = _FLUSH_TIMEOUT) -> bool:
        """`flush`, for async code."""
        return await arun(self._flush(timeout, may_block=False))

    def close(self, timeout: Duration = _FLUSH_TIMEOUT) -> None:
        """Flushes, and ends the client's threads and connections. A client that lasts as long as its process needs no closing."""
        self.flush(timeout)
        self._backend.get().close()

    def _flush(self, timeout: Duration, *, may_block: bool) -> Steps[bool]:
        deadline = time.monotonic() + read_seconds("timeout", timeout, _FLUSH_TIMEOUT, self._notify)
        return self._backend.get().flush(deadline, may_block=may_block)

    def _begin(self, choosing: Steps[Choice]) -> Steps[Tracker]:
        choice = yield from choosing
        return Tracker(self._backend, self._notify, choice._request, choice)

    def _redeem(self, choice: Choice) -> Steps[Choice]:
        """A choice admits one sandbox. One that is used again, or much later, goes back to the budgets for its provider."""
        with state_lock.get():
            is_unused = choice._made_by == os.getpid()
            choice._made_by = None
        if is_unused and time.monotonic() - choice._made_at < _CHOICE_LIFE:
            return choice
        again = yield from self._backend.get().choose(dataclasses.replace(choice._request, providers=(choice.provider,)))
        again.decision_id = choice.decision_id
        return again

    def _read_request(self, providers: str | Iterable[str], size: SizeLike, gpu: Gpu, tags: Tags) -> Request:
        names = read_providers(providers, self._notify)
        machine = read_size(size, self._notify) | read_gpu(gpu, self._notify)
        return Request(names, machine, read_tags(tags, self._notify))


def _read_spool(root: str | os.PathLike[str] | None, connection: Connection, notify: Notifier) -> str | None:
    try:
        return spool_folder(root, connection) if root else None
    except (TypeError, ValueError, OSError):
        notify("bad_option", "spool must be the path of a folder. Reports are kept in memory only.")
        return None


def _read_queue_size(size: object, notify: Notifier) -> int:
    digits = str(size).strip()
    if digits.isdecimal() and int(digits) > 0:
        return int(digits)
    notify("bad_option", "queue_size was ignored: it must be a whole number above zero.")
    return _QUEUE_SIZE
