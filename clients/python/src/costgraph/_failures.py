"""Reports creates that came to nothing, and gives their room in the budgets back."""

import re
from collections.abc import Callable

from ._api import Json
from ._concurrency import state_lock
from ._errors import BudgetExceededError
from ._fields import now_ms, timestamp

ABORTED = "aborted"
_MAX_DRIFT_MS = 10_000

# SDKs share no error types, so the name and the message are the main clues. The first match wins.
_PATTERNS = [
    ("quota", ("402", "429"), r"quota|rate.?limit|limit (exceeded|reached)|too many|credit|billing"),
    ("auth", ("401", "403"), r"unauthori[sz]ed|authenticat|autherror|forbidden|credential|api.?key|(missing|invalid).*token"),
    ("timeout", ("408", "504"), r"time.?out|timed.?out|deadline"),
    ("capacity", ("503", "529"), r"capacity|unavailable|overloaded|no available|insufficient|exhausted"),
]


def classify(error: BaseException | None) -> str:
    """Why a create ended with no sandbox. A cancellation, an interrupt or a change of mind is not the provider's fault."""
    if not isinstance(error, Exception) or isinstance(error, BudgetExceededError):
        return ABORTED
    try:
        words = f"{type(error).__name__} {error}"[:1000]
        status = str(getattr(error, "status_code", None) or getattr(error, "status", None) or words)
    except Exception:
        return "other"
    by_words = [name for name, _, pattern in _PATTERNS if re.search(pattern, words, re.IGNORECASE)]
    by_status = [name for name, statuses, _ in _PATTERNS if set(statuses) & set(re.findall(r"\b\d{3}\b", status))]
    return [*by_words, *by_status, "other"][0]


class FailureReporter:
    def __init__(self, report: Callable[[Json], None]) -> None:
        self._report = report
        self._last_at = 0

    def report(self, provider: str, failure_class: str, decision_id: str | None, reservation_id: str | None) -> None:
        if failure_class == ABORTED and not reservation_id:
            return
        ids = {"decision_id": decision_id, "reservation_id": reservation_id}
        self._report({"type": "failed", "provider": provider, "at": self._next_time(), "failure_class": failure_class, **ids})

    def _next_time(self) -> str:
        """The server takes failures with the same time for duplicates, so those of a burst are a millisecond apart."""
        with state_lock.get():
            now = now_ms()
            self._last_at = self._last_at + 1 if 0 <= self._last_at - now < _MAX_DRIFT_MS else now
            return timestamp(self._last_at)


class Reservation:
    """The room that one routing call holds in the budgets. Its id can arrive after the create has gone ahead."""

    def __init__(self, failures: FailureReporter | None = None, provider: str = "") -> None:
        self._failures = failures
        self._provider = provider
        self._id: str | None = None
        self._is_taken = False

    def fill(self, reservation_id: str | None) -> None:
        with state_lock.get():
            self._id = reservation_id
            is_too_late = self._is_taken
        if is_too_late:
            self.release()

    def take(self) -> str | None:
        """Returns the id, for the create's report. One that arrives after this is released, so that nothing counts twice."""
        with state_lock.get():
            reservation_id = self._id
            self._id = None
            self._is_taken = True
        return reservation_id

    def release(self) -> None:
        reservation_id = self.take()
        if self._failures:
            self._failures.report(self._provider, ABORTED, None, reservation_id)
