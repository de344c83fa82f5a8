"""When to try again after the server has failed to take reports."""

import random
import time

_FIRST_DELAY = 0.25
_MAX_DELAY = 30.0
# A proxy's maintenance page may ask for hours, and the reports would wait long after the server is back.
_MAX_RETRY_AFTER = 60.0


class Backoff:
    def __init__(self) -> None:
        self.retry_at = 0.0
        self.is_failing = False
        self._delay = _FIRST_DELAY

    def failed(self, retry_after: float) -> None:
        # The jitter keeps many processes from retrying at the same moment.
        self.retry_at = time.monotonic() + max(self._delay * random.uniform(0.5, 1), min(retry_after, _MAX_RETRY_AFTER))
        self._delay = min(self._delay * 2, _MAX_DELAY)
        self.is_failing = True

    def succeeded(self) -> None:
        self.hurry()
        self.is_failing = False

    def hurry(self) -> None:
        self.retry_at = 0
        self._delay = _FIRST_DELAY
