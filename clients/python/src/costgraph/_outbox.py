"""Queues reports, and sends them in batches from a thread that lives only while there is work."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from ._api import REQUEST_TIMEOUT, Api, Failure, Json, objects, text
from ._backoff import Backoff
from ._concurrency import Steps, run, start_thread
from ._errors import Notifier
from ._exit import flush_on_exit
from ._recovery import Recovery
from ._spool import MAX_REPORT_BYTES, Spool, encode

BATCH_SIZE = 100
SEND_INTERVAL = 2.0


class _Report(NamedTuple):
    number: int  # Counts from 1 in the order of queueing. It is 0 for a report that was read from the spool.
    body: bytes
    file: str | None
    subject: str


class _Flush(NamedTuple):
    number: int  # It waits for the reports up to this one.
    trusts_spool: bool  # It gives up after a failed try, if every report is on disk.


class Outbox:
    def __init__(self, api: Api, spool: Spool | None, capacity: int, notify: Notifier) -> None:
        self._api = api
        self._spool = spool
        self._capacity = capacity
        self._notify = notify

        self._changed = threading.Condition()
        self._queue: deque[_Report] = deque()
        self._sending: list[_Report] = []
        self._flushes: dict[Future[bool], _Flush] = {}
        self._last_number = 0
        self._overflowed = 0
        self._has_sender = False
        self._is_closed = False
        self._send_at = math.inf
        self._backoff = Backoff()
        self._recovery = Recovery(has_spool=spool is not None)

    def start(self) -> None:
        """Starts on the reports that other processes have left."""
        if self._spool:
            with self._changed:
                self._wake_sender()
            flush_on_exit(self)

    def add(self, event: Json, *, urgent: bool) -> None:
        body = encode({name: value for name, value in event.items() if value is not None})
        if len(body) > MAX_REPORT_BYTES:
            self._notify("reports_dropped", f'Dropped a "{event["type"]}" report: its provider or sandbox id is far too long.')
            return
        subject = f'the "{event["type"]}" report for {event["provider"]} {event.get("sandbox_id", "")}'.strip()
        file = self._spool.write(body) if self._spool else None

        with self._changed:
            self._last_number += 1
            self._queue.append(_Report(self._last_number, body, file, subject))
            self._trim()
            send_at = 0 if urgent or len(self._queue) >= BATCH_SIZE else time.monotonic() + SEND_INTERVAL
            if send_at < self._send_at or not self._has_sender:
                self._send_at = min(self._send_at, send_at)
                self._wake_sender()
        flush_on_exit(self)

    def oldest_unsent(self) -> int:
        with self._changed:
            waiting = self._sending or self._queue
            return waiting[0].number if waiting else self._last_number + 1

    def has_queued(self, number: int) -> bool:
        """Given an earlier `oldest_unsent()`, says whether any report was unsent then or has been added since."""
        return self._last_number >= number

    def flush(self, deadline: float, *, may_block: bool = False, trusts_spool: bool = False) -> Steps[bool]:
        """Retries at once, and waits for every report so far. With may_block, it sends them itself if no thread can start."""
        done: Future[bool] = Future()
        with self._changed:
            self._recovery.retry_refused()
            if self._is_settled(self._last_number):
                return True
            self._flushes[done] = _Flush(self._last_number, trusts_spool)
            self._backoff.hurry()
            self._wake_sender()
            sends_here = may_block and not self._has_sender
            self._has_sender = self._has_sender or sends_here
        try:
            if sends_here:
                self._send_until(deadline, done)
            yield done, deadline
        finally:
            with self._changed:
                self._flushes.pop(done, None)
        self._report_overflow()
        return done.done() and done.result() and not self._recovery.is_key_refused

    def flush_at_exit(self, timeout: float) -> None:
        if self._is_closed and not self._queue:
            return
        run(self.flush(time.monotonic() + timeout, may_block=True, trusts_spool=True))
        self._report_abandoned("the process is exiting")

    def close(self) -> None:
        """Gives up on what is queued, and ends the sender. A later report starts another."""
        self._report_abandoned("the client was closed")
        with self._changed:
            self._is_closed = True
            self._queue.clear()
            self._recovery.close()
            self._changed.notify()

    def _wake_sender(self) -> None:
        self._changed.notify()
        if not self._has_sender:
            self._has_sender = start_thread("reports", self._send_until)

    def _trim(self) -> None:
        while len(self._queue) > self._capacity:
            if self._queue.popleft().file:
                self._recovery.overflowed()
            else:
                self._overflowed += 1

    def _is_settled(self, number: int) -> bool:
        return not self._recovery.is_pending and self.oldest_unsent() > number

    def _send_until(self, deadline: float = math.inf, done: Future[bool] | None = None) -> None:
        while self._wait_for_work(deadline, done):
            try:
                if self._spool and time.monotonic() >= self._next_scan():
                    self._scan(self._spool)
                else:
                    self._send_batch(min(REQUEST_TIMEOUT, deadline - time.monotonic()))
                self._report_overflow()
            except BaseException:
                self._has_sender = False
                raise

    def _wait_for_work(self, deadline: float, done: Future[bool] | None) -> bool:
        """Returns False when the sender should end."""
        with self._changed:
            while True:
                self._end_flushes(lambda flush: self._is_settled(flush.number), result=True)
                now = time.monotonic()
                due = min(self._next_scan(), self._next_send())
                if due == math.inf or now >= deadline or (done and done.done()):
                    self._has_sender = False
                    return False
                if due <= now:
                    return True
                self._changed.wait(min(due, deadline) - now)

    def _end_flushes(self, is_over: Callable[[_Flush], bool], *, result: bool) -> None:
        for done, flush in list(self._flushes.items()):
            if is_over(flush):
                del self._flushes[done]
                done.set_result(result)

    def _next_scan(self) -> float:
        return self._recovery.next_scan(has_room=len(self._queue) <= self._capacity // 2)

    def _next_send(self) -> float:
        if not self._queue:
            return math.inf
        return max(self._backoff.retry_at, 0 if self._flushes else self._send_at)

    def _scan(self, spool: Spool) -> None:
        with self._changed:
            queued = {report.file for report in self._queue}
            room = self._capacity - len(self._queue)
            self._recovery.scan_began()
        found, has_more = spool.load(room, skip=queued)
        with self._changed:
            self._queue.extendleft(_Report(0, body, name, f"the spooled report {name}") for name, body in reversed(found))
            self._recovery.scan_ended(has_more=has_more, is_all_sent=not self._queue)
            self._trim()
            if found:
                self._send_at = 0

    def _send_batch(self, timeout: float) -> None:
        with self._changed:
            batch = self._sending = [self._queue.popleft() for _ in range(min(BATCH_SIZE, len(self._queue)))]
            if not self._queue:
                self._send_at = math.inf
        if not batch:
            return
        answer = self._api.call("events", b'{"events":[' + b",".join(report.body for report in batch) + b"]}", timeout)

        if not isinstance(answer, Failure):
            self._report_problems(batch, answer)
            self._finish(batch)
        elif answer.retryable:
            self._retry_later(batch, answer)
        elif answer.status in (401, 403) and any(report.file for report in batch):
            self._leave_on_disk(batch, answer)
        else:
            self._report_drop(len(batch), answer.problem)
            self._finish(batch)

    def _finish(self, batch: list[_Report]) -> None:
        removed_all = self._spool is None or self._spool.remove(report.file for report in batch if report.file)
        with self._changed:
            self._sending = []
            self._backoff.succeeded()
            self._recovery.batch_answered(left_files=not removed_all)

    def _retry_later(self, batch: list[_Report], failure: Failure) -> None:
        if not self._backoff.is_failing:
            self._notify("reports_delayed", f"Reports are delayed, and will be retried: {failure.problem}")
        with self._changed:
            self._sending = []
            self._queue.extendleft(reversed(batch))
            self._trim()
            self._backoff.failed(failure.retry_after)
            self._send_at = 0
            if all(report.file for report in self._queue):
                self._end_flushes(lambda flush: flush.trusts_spool, result=False)

    def _leave_on_disk(self, batch: list[_Report], failure: Failure) -> None:
        if not self._recovery.is_key_refused:
            self._notify("reports_delayed", f"Reports stay in the spool until the key is accepted: {failure.problem}")
        self._report_drop(sum(not report.file for report in batch), failure.problem)
        with self._changed:
            self._sending = []
            self._queue = deque(report for report in self._queue if not report.file)
            self._recovery.key_refused()

    def _report_problems(self, batch: list[_Report], answer: Json) -> None:
        def subject(item: Json) -> str:
            index = item.get("index")
            return batch[index].subject if isinstance(index, int) and 0 <= index < len(batch) else "a report"

        for item in objects(answer, "rejected")[: len(batch)]:
            self._notify("report_rejected", f"The server rejected {subject(item)}: {text(item, 'message')}")
        for item in objects(answer, "warnings")[: len(batch)]:
            self._notify("report_warning", f"In {subject(item)}, {text(item, 'field')}: {text(item, 'message')}")

    def _report_overflow(self) -> None:
        """Overflows are told as one count, so that an outage does not log a line for every sandbox."""
        with self._changed:
            count = self._overflowed
            self._overflowed = 0
        self._report_drop(count, f"more than {self._capacity} were waiting, so the oldest made room")

    def _report_abandoned(self, cause: str) -> None:
        with self._changed:
            count = sum(not report.file for report in [*self._sending, *self._queue])
        self._report_drop(count, f"{cause}, and the server has not taken them")

    def _report_drop(self, count: int, cause: str) -> None:
        if count:
            self._notify("reports_dropped", f"Dropped {count} {'report' if count == 1 else 'reports'}: {cause}")
