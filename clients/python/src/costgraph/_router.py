"""Asks AutoPilot where a sandbox should start and whether the budgets have room, and caches what may be reused."""

import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field

from ._api import REQUEST_TIMEOUT, Api, Failure, Json, objects, text
from ._concurrency import Steps, start_thread
from ._errors import BudgetExceededError, Notifier
from ._failures import FailureReporter, Reservation
from ._fields import normalize
from ._outbox import Outbox
from ._spool import encode

PAUSE_AFTER_FAILURE = 30.0
MAX_CACHED = 1000
_MAX_ID_LENGTH = 256
_MAX_ASKS = 5
# A refused create would fail anyway, so it may wait for longer than the routing timeout.
_REFUSAL_TIMEOUT = 1.0


@dataclass(frozen=True)
class Request:
    providers: tuple[str, ...]
    machine: Json  # the size and GPU fields
    tags: Json  # the metadata field

    def cache_key(self) -> object:
        return self.providers, tuple(self.machine.items())


@dataclass(eq=False)
class Choice:
    """Where to create one sandbox. Pass it to `AutoPilot.track`."""

    provider: str
    """One of the names that you gave, as you spelled it."""
    fallbacks: tuple[str, ...]
    """The others, best first, without any that a budget has no room on."""
    reason: str
    """The server's reason for the order, or `no_answer`."""
    decision_id: str | None
    _request: Request = field(repr=False)
    _reservation: Reservation = field(repr=False)
    _made_at: float = field(repr=False, default_factory=time.monotonic)
    _made_by: int | None = field(repr=False, default=None)  # The process that may track it, until it has.


@dataclass(frozen=True)
class _Answer:
    order: tuple[str, ...]
    reason: str
    decision_id: str | None = None
    reservation_id: str | None = None
    is_enforced: bool = False
    refused_by: str | None = None


class _Call:
    def __init__(self, tags: Json, reservation: Reservation) -> None:
        self.tags = tags
        self.started_at = time.monotonic()
        self.reservation = reservation
        self.future: Future[_Answer | None] = Future()

    def answer(self) -> _Answer | None:
        return self.future.result() if self.future.done() else None


def unanswered(request: Request, reservation: Reservation) -> Choice:
    return Choice(request.providers[0], request.providers[1:], "no_answer", None, request, reservation)


class Router:
    def __init__(
        self, api: Api, outbox: Outbox, failures: FailureReporter, notify: Notifier, *, timeout: float, cache_ttl: float
    ) -> None:
        self._api = api
        self._outbox = outbox
        self._failures = failures
        self._notify = notify
        self._timeout = timeout
        self._cache_ttl = cache_ttl

        self._lock = threading.RLock()
        self._cache: dict[object, tuple[_Answer, float]] = {}
        self._shared_calls: dict[object, _Call] = {}
        self._paused_until = 0.0
        self._enforced_at = 0.0
        self.is_enforced = False

    def choose(self, request: Request) -> Steps[Choice]:
        began = time.monotonic()
        oldest_unsent = self._outbox.oldest_unsent()
        answer, reservation = yield from self._ask(request, began + self._timeout)

        # The room may be held by a sandbox that has ended here, which the server had not heard of.
        # One more ask is not enough, since another worker can take the freed place while its own stop is unsent.
        deadline = began + max(self._timeout, _REFUSAL_TIMEOUT)
        for _ in range(_MAX_ASKS - 1):
            if answer is None or answer.refused_by is None or not self._outbox.has_queued(oldest_unsent):
                break
            yield from self._outbox.flush(deadline)
            if time.monotonic() >= deadline:
                break
            oldest_unsent = self._outbox.oldest_unsent()
            next_answer, reservation = yield from self._ask(request, deadline)
            if next_answer is None:
                break
            answer = next_answer

        if answer is None:
            return unanswered(request, reservation)
        if answer.refused_by is not None:
            reservation.release()
            raise BudgetExceededError(answer.refused_by)
        return Choice(answer.order[0], answer.order[1:], answer.reason, answer.decision_id, request, reservation)

    def _ask(self, request: Request, deadline: float) -> Steps[tuple[_Answer | None, Reservation]]:
        key = request.cache_key()
        reservation = Reservation(self._failures, request.providers[0])
        with self._lock:
            now = time.monotonic()
            cached, cached_until = self._cache.get(key, (None, 0))
            if now < cached_until:
                return cached, reservation
            if now < self._paused_until:
                return None, reservation
            call = _Call(request.tags, reservation)
            shared = call if self.is_enforced else self._shared_calls.setdefault(key, call)

        refusal = None
        if shared is not call:
            # Creates that share a call share its deadline too, so a slow server delays only the first few.
            yield shared.future, shared.started_at + self._timeout
            answer = shared.answer()
            if answer is None or not answer.is_enforced:
                return answer, reservation
            if answer.refused_by is not None and shared.tags == request.tags:
                refusal = answer  # It stands unless this create's own call, which may have little time left, says otherwise.

        if not start_thread("route", lambda: self._make(call, request)):
            self._settle(call, request, Failure("Python could not start a thread"))
        try:
            yield call.future, deadline
        except GeneratorExit:  # The create was cancelled or interrupted.
            reservation.release()
            raise
        if not call.future.done() and refusal is None:
            self._notify.sparingly("route_slow", f"No routing answer within {self._timeout * 1000:g} ms, so it was not used.")
        return call.answer() or refusal, reservation

    def _make(self, call: _Call, request: Request) -> None:
        body = encode({"providers": request.providers, **request.machine, **request.tags})
        data = self._api.call("route", body, max(REQUEST_TIMEOUT, self._timeout))
        self._settle(call, request, data if isinstance(data, Failure) else _read_answer(data, request.providers))

    def _settle(self, call: _Call, request: Request, outcome: _Answer | Failure) -> None:
        key = request.cache_key()
        with self._lock:
            if self._shared_calls.get(key) is call:
                del self._shared_calls[key]
            if isinstance(outcome, _Answer):
                self._remember(key, outcome, call)
            elif not _is_about_input(outcome):
                self._paused_until = time.monotonic() + PAUSE_AFTER_FAILURE

        if isinstance(outcome, _Answer):
            call.reservation.fill(outcome.reservation_id)
            call.future.set_result(outcome)
            return
        extent = "A create goes" if _is_about_input(outcome) else f"For {PAUSE_AFTER_FAILURE:g} s, creates go"
        self._notify.sparingly("route_failed", f"{extent} ahead with no routing or budget check: {outcome.problem}")
        call.future.set_result(None)

    def _remember(self, key: object, answer: _Answer, call: _Call) -> None:
        now = time.monotonic()
        if answer.is_enforced:
            self.is_enforced = True
            self._enforced_at = now
            self._cache.clear()
        elif call.started_at >= self._enforced_at:  # An earlier call may have been answered before the budget was set.
            self.is_enforced = False
            self._cache.pop(key, None)
            self._cache[key] = answer, now + self._cache_ttl
            if len(self._cache) > MAX_CACHED:
                del self._cache[next(iter(self._cache))]


def _is_about_input(failure: Failure) -> bool:
    return failure.status in (400, 413) and failure.from_autopilot


def _read_answer(data: Json, providers: tuple[str, ...]) -> _Answer | Failure:
    reason = text(data, "reason")
    if reason == "budget_exceeded":
        return _Answer(providers, reason, is_enforced=True, refused_by=text(data, "budget_name"))

    open_to = {normalize(name): name for name in providers}
    for candidate in objects(data, "candidates"):
        if text(candidate, "budget_name"):
            open_to.pop(normalize(text(candidate, "provider")), None)
    names = data.get("order")
    keys = [normalize(name) for name in names if isinstance(name, str)] if isinstance(names, list) else []
    order = tuple(open_to[key] for key in keys if key in open_to)
    if not order:
        return Failure("the answer names none of the providers")
    is_enforced = data.get("enforced_budget") is True
    return _Answer(order, reason, _read_id(data, "decision_id"), _read_id(data, "reservation_id"), is_enforced)


def _read_id(data: Json, name: str) -> str | None:
    value = text(data, name)
    return value if 0 < len(value) <= _MAX_ID_LENGTH else None
