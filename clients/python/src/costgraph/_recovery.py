"""Decides when the spool must be read for reports that are not in memory."""

import math
import time

SCAN_INTERVAL = 30.0


class Recovery:
    """The outbox tells it what happens, with the outbox's lock held. With no spool, no scan is ever due."""

    def __init__(self, *, has_spool: bool) -> None:
        self.is_key_refused = False
        self._has_backlog = has_spool  # The spool may hold reports that memory does not.
        self._is_scanning = False
        self._is_periodic = has_spool
        self._scan_at = 0.0

    @property
    def is_pending(self) -> bool:
        """A flush must not take the spool for empty while it is being read."""
        return self._has_backlog or self._is_scanning

    def next_scan(self, *, has_room: bool) -> float:
        if self._has_backlog and has_room:
            return 0
        return self._scan_at if self._is_periodic else math.inf

    def scan_began(self) -> None:
        self._has_backlog = False
        self._is_scanning = True

    def scan_ended(self, *, has_more: bool, is_all_sent: bool) -> None:
        self._is_scanning = False
        self._has_backlog = self._has_backlog or has_more
        self._scan_at = time.monotonic() + SCAN_INTERVAL
        if is_all_sent:
            self.is_key_refused = False

    def overflowed(self) -> None:
        self._has_backlog = True

    def key_refused(self) -> None:
        """The key may yet be put right, so the files wait for the next periodic scan or flush."""
        self.is_key_refused = True
        self._has_backlog = False

    def retry_refused(self) -> None:
        self._has_backlog = self._has_backlog or self.is_key_refused

    def batch_answered(self, *, left_files: bool) -> None:
        self.retry_refused()
        self.is_key_refused = False
        if left_files:
            self._has_backlog = False  # Reading on would find the same files, without end.

    def close(self) -> None:
        self._has_backlog = False
        self._is_periodic = False
