"""Polls for the sandboxes that a budget wants stopped, while any of this process's run."""

import threading
import time
from typing import Protocol

from ._api import Api, Failure, objects, text
from ._concurrency import start_thread
from ._errors import Notifier
from ._fields import normalize

_MAX_WATCHED = 10_000


class Stoppable(Protocol):
    def _is_running(self) -> bool: ...

    def _stop_for_budget(self, budget_name: str) -> None: ...


class StopWatcher:
    def __init__(self, api: Api, interval: float, notify: Notifier) -> None:
        self._api = api
        self._interval = interval
        self._notify = notify
        self._lock = threading.RLock()
        self._watched: dict[tuple[str, str], Stoppable] = {}
        self._has_poller = False

    def watch(self, provider: str, sandbox_id: str, sandbox: Stoppable) -> None:
        with self._lock:
            self._watched[normalize(provider), sandbox_id] = sandbox
            if len(self._watched) > _MAX_WATCHED:
                del self._watched[next(iter(self._watched))]
            self._has_poller = self._has_poller or start_thread("stops", self._poll)

    def forget(self, provider: str, sandbox_id: str) -> None:
        with self._lock:
            self._watched.pop((normalize(provider), sandbox_id), None)

    def close(self) -> None:
        with self._lock:
            self._watched.clear()

    def _poll(self) -> None:
        while True:
            time.sleep(self._interval)
            with self._lock:
                self._watched = {key: sandbox for key, sandbox in self._watched.items() if sandbox._is_running()}
                if not self._watched:
                    self._has_poller = False
                    return

            answer = self._api.call("stops")
            if isinstance(answer, Failure):
                self._notify.sparingly("stop_failed", f"Could not ask which sandboxes a budget wants stopped: {answer.problem}")
                continue
            for item in objects(answer, "sandboxes"):
                if sandbox := self._watched.get((normalize(text(item, "provider")), text(item, "sandbox_id"))):
                    sandbox._stop_for_budget(text(item, "budget_name"))
