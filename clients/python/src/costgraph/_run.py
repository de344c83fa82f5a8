"""The times of one run: a stretch in which the provider bills a sandbox. All are Unix milliseconds."""

from dataclasses import dataclass

_MAX_SLACK_MS = 60_000
# The server stops costing a run 24 hours after its last sign of life.
_HEARTBEAT_MS = 3_600_000


@dataclass
class Run:
    is_certain: bool  # False for a sandbox that was attached with no expiry, which may be paused.
    last_use: int
    deadline: int | None
    idle_timeout: int | None
    reported_at: int = 0
    reported_expiry: int | None = None

    def expiry(self) -> int | None:
        """When the provider ends the sandbox if nothing more happens. A use proves that it lived at least until then."""
        idle_at = None if self.idle_timeout is None else self.last_use + self.idle_timeout
        limits = [limit for limit in (self.deadline, idle_at) if limit is not None]
        return max(min(limits), self.last_use) if limits else None

    def end(self, now: int) -> int:
        """When a run that is closed now really ended."""
        expiry = self.expiry()
        return now if expiry is None else min(now, expiry)

    def has_expired(self, now: int) -> bool:
        return self.end(now) < now

    def needs_extending(self, now: int) -> bool:
        expiry = self.expiry()
        is_too_early = expiry is not None and (self.reported_expiry is None or self.reported_expiry < expiry)
        return is_too_early or now - self.reported_at >= _HEARTBEAT_MS

    def padded_expiry(self) -> int | None:
        """A little later than the expiry, so that the next uses need no report and the server's expiry is still not early."""
        expiry = self.expiry()
        if expiry is None:
            return None
        padded = expiry + (_MAX_SLACK_MS if self.idle_timeout is None else min(self.idle_timeout // 10, _MAX_SLACK_MS))
        return min(padded, self.deadline) if self.deadline is not None and self.last_use < self.deadline else padded
