"""The parts of a client that belong to one process."""

import os
from dataclasses import dataclass

from ._api import Api, Json
from ._concurrency import Steps
from ._connection import Connection
from ._errors import Notifier
from ._failures import FailureReporter, Reservation
from ._outbox import Outbox
from ._router import Choice, Request, Router, unanswered
from ._spool import Spool
from ._stops import StopWatcher


@dataclass(frozen=True)
class Settings:
    connection: Connection
    spool_folder: str | None
    route_timeout: float
    cache_ttl: float
    queue_size: int
    stop_poll_interval: float | None  # None if budgets may not stop sandboxes


class Backend:
    """This one does nothing, for a client with no usable key or address."""

    stops: StopWatcher | None = None

    def __init__(self) -> None:
        self.failures = FailureReporter(self.report)

    def choose(self, request: Request) -> Steps[Choice]:
        yield from ()
        return unanswered(request, Reservation())

    def report(self, event: Json) -> None:
        pass

    def flush(self, deadline: float, *, may_block: bool) -> Steps[bool]:
        yield from ()
        return True

    def start(self) -> None:
        pass

    def close(self) -> None:
        pass


class ConnectedBackend(Backend):
    def __init__(self, settings: Settings, notify: Notifier) -> None:
        super().__init__()
        self._api = Api(settings.connection)
        spool = Spool(settings.spool_folder, notify) if settings.spool_folder else None
        self._outbox = Outbox(self._api, spool, settings.queue_size, notify)
        self._router = Router(
            self._api, self._outbox, self.failures, notify, timeout=settings.route_timeout, cache_ttl=settings.cache_ttl
        )
        if settings.stop_poll_interval is not None:
            self.stops = StopWatcher(self._api, settings.stop_poll_interval, notify)

    def choose(self, request: Request) -> Steps[Choice]:
        choice = yield from self._router.choose(request)
        choice._made_by = os.getpid()
        return choice

    def report(self, event: Json) -> None:
        # Under a budget, a report that waits holds room that another create could have.
        self._outbox.add(event, urgent=self._router.is_enforced)

    def flush(self, deadline: float, *, may_block: bool) -> Steps[bool]:
        return self._outbox.flush(deadline, may_block=may_block)

    def start(self) -> None:
        self._outbox.start()

    def close(self) -> None:
        if self.stops:
            self.stops.close()
        self._outbox.close()
        self._api.close()
