"""The one error that is raised, and the way that all others reach the app."""

import logging
import time
from collections.abc import Callable
from typing import Literal

ErrorCode = Literal[
    "bad_option",
    "route_slow",
    "route_failed",
    "reports_delayed",
    "reports_dropped",
    "report_rejected",
    "report_warning",
    "spool_failed",
    "budget_stop",
    "stop_failed",
]

_QUIET_SECONDS = 60
_MESSAGES_REMEMBERED = 1000

_log = logging.getLogger("costgraph")


class BudgetExceededError(Exception):
    """A budget has no room for the sandbox, so it must not be created or resumed."""

    def __init__(self, budget_name: str) -> None:
        super().__init__(budget_name)
        self.budget_name = budget_name

    def __str__(self) -> str:
        return f'The budget "{self.budget_name}" has no room for another sandbox.'


class AutoPilotError(Exception):
    """What `on_error` receives. It is never raised."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Notifier:
    """Tells the app of a problem. Call it with no lock held, since `on_error` may call back into the client."""

    def __init__(self, on_error: Callable[[AutoPilotError], object] | None) -> None:
        self._on_error = on_error
        self._said_at: dict[str, float] = {}

    def __call__(self, code: ErrorCode, message: str) -> None:
        if self._on_error is None:
            _log.warning("AutoPilot: %s", message)
            return
        try:
            self._on_error(AutoPilotError(code, message))
        except Exception:
            _log.exception("AutoPilot: on_error failed to handle this: %s", message)

    def sparingly(self, code: ErrorCode, message: str) -> None:
        """For a problem that every create may meet: the same message is given at most once a minute."""
        now = time.monotonic()
        if now < self._said_at.get(message, -_QUIET_SECONDS) + _QUIET_SECONDS:
            return
        if len(self._said_at) >= _MESSAGES_REMEMBERED:
            self._said_at.clear()
        self._said_at[message] = now
        self(code, message)
