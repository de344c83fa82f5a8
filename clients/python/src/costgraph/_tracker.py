"""Follows one sandbox through its life, and turns what the app says of it into reports."""

import asyncio
import contextlib
import inspect
import os
from collections.abc import Iterator
from datetime import datetime
from types import TracebackType

from ._api import Json
from ._backend import Backend
from ._block import Block
from ._concurrency import PerProcess, Steps, running_loop, start_thread, state_lock
from ._ending import Destroy, Ending
from ._errors import Notifier
from ._failures import classify
from ._fields import Duration, Gpu, SizeLike, now_ms, read_gpu, read_lifetime_ms, read_size, timestamp, to_datetime
from ._router import Choice, Request
from ._run import Run

_SIZE_FIELDS = ("size_class", "vcpus", "memory_mib")
_NEEDS_ASYNC_WITH = "A plain `with` in a coroutine cannot wait for a sandbox to be destroyed. Write `async with`."


class Tracker:
    """One sandbox. Tell it of each change after the provider has made it. Leaving its block ends the sandbox.

    Only `resuming` waits for the server, so the other methods suit sync and async code alike.
    """

    provider: str
    """Where the sandbox is, or is to be created."""
    sandbox_id: str | None
    """None until the sandbox has started."""
    stopped_by: str | None
    """The name of the budget that had the sandbox destroyed, if one did."""

    def __init__(self, backend: PerProcess[Backend], notify: Notifier, request: Request, choice: Choice | None) -> None:
        self.provider = choice.provider if choice else request.providers[0]
        self.sandbox_id = None
        self.stopped_by = None
        self._backend = backend
        self._notify = notify
        self._machine = request.machine
        self._tags = request.tags
        self._choice = choice  # until the create is reported
        self._requested_at = now_ms()
        self._owner = os.getpid()

        self._run: Run | None = None
        self._last_event_at = 0
        self._last_edge: tuple[str, int] | None = None  # The type and time of the latest event that opened or closed a run.
        self._timeout: int | None = None
        self._idle_timeout: int | None = None
        self._ending = Ending(self.stopped)
        self._is_detached = False
        self._is_in_async_block = False
        self._has_unentered_resume = False

    def __repr__(self) -> str:
        return f"<Tracker {self.provider} {self.sandbox_id or 'not started'}>"

    @property
    def expires_at(self) -> datetime | None:
        """When the provider will end the running sandbox if nothing more happens. Keep it for `AutoPilot.attach`."""
        current = self._run
        expiry = current.expiry() if current else None
        return None if expiry is None else to_datetime(expiry)

    def started(
        self,
        sandbox_id: str,
        *,
        destroy: Destroy | None = None,
        timeout: Duration | None = None,
        idle_timeout: Duration | None = None,
        size: SizeLike = None,
        gpu: Gpu = None,
    ) -> None:
        """Says that the create has succeeded.

        `destroy` ends the sandbox, and may be async. It is called on leaving the block, or when a budget stops the sandbox.
        `timeout` is how long from now the provider lets it live, and `idle_timeout` how long after the last `used()`.
        `size` and `gpu` replace those that were asked for.
        """
        with state_lock.get():
            choice = self._choice
            self._choice = None
        if choice is None:
            self._notify.sparingly("bad_option", "started() was ignored. Each sandbox needs a track() block of its own.")
            return
        self._adopt(sandbox_id, destroy, timeout, idle_timeout)
        if inspect.iscoroutinefunction(destroy) and running_loop() and not self._is_in_async_block:
            self._notify.sparingly("bad_option", _NEEDS_ASYNC_WITH)
        if size_fields := read_size(size, self._notify):
            self._machine = {name: value for name, value in self._machine.items() if name not in _SIZE_FIELDS} | size_fields
        self._machine = self._machine | read_gpu(gpu, self._notify)
        self._open("started", choice, self._timeout, decision_id=choice.decision_id)

    def describe(self, *, size: SizeLike = None, gpu: Gpu = None) -> None:
        """Adds a size or GPU that was not known at the start. It cannot change one that was."""
        fields = read_size(size, self._notify) | read_gpu(gpu, self._notify)
        has_size = any(name in self._machine for name in _SIZE_FIELDS)
        new = {name: value for name, value in fields.items() if not (has_size if name in _SIZE_FIELDS else name in self._machine)}
        if any(name not in new and self._machine.get(name) != value for name, value in fields.items()):
            self._notify.sparingly("bad_option", "describe() cannot change a size or GPU. Give the real one to started().")
        self._machine = self._machine | new
        if new and (edge := self._last_edge):
            self._backend.get().report(self._event(*edge) | self._machine)

    def used(self) -> None:
        """Says that the sandbox has just done something, which restarts its idle timeout. Few calls cause a report."""
        self._tell_of_unentered_resume()
        with state_lock.get():
            current = self._run
            if current is None:
                return
            current.last_use = max(now_ms(), current.last_use)
            if not current.needs_extending(current.last_use):
                return
            event = self._extension(current, current.padded_expiry())
        self._report_life(event)

    def extended(self, timeout: Duration) -> None:
        """Says that the provider will now end the sandbox `timeout` from now."""
        lifetime = read_lifetime_ms("timeout", timeout, self._notify)
        if lifetime is None:
            self._notify.sparingly("bad_option", "extended() was ignored: it needs a timeout above zero and under a year.")
            return
        with state_lock.get():
            current = self._run
            if current is None:
                return
            current.last_use = max(now_ms(), current.last_use)
            current.deadline = current.last_use + lifetime
            event = self._extension(current, current.expiry())
        self._report_life(event)

    def paused(self, *, active_cpu_ms: float | None = None) -> None:
        """Says that the sandbox is paused, and costs nothing until it resumes."""
        self._close("paused", active_cpu_ms)

    def resuming(self, *, timeout: Duration | None = None) -> Block[None]:
        """A block in which to resume the sandbox. That is new spend, so entering it can raise `BudgetExceededError`.

        The resume is reported if the block succeeds. `timeout` defaults to the one that the sandbox started with.
        """
        self._has_unentered_resume = True
        return Block(lambda: self._admit_resume(timeout))

    def stopped(self, *, active_cpu_ms: float | None = None) -> None:
        """Says that you have ended the sandbox yourself. Leaving the block then does nothing more."""
        if self.sandbox_id is not None:
            self._ending.is_over = True
            self._close("stopped", active_cpu_ms)

    def detach(self) -> None:
        """Leaves the sandbox running or paused after the block. To go on, enter this tracker again, or use `AutoPilot.attach`."""
        with state_lock.get():
            self._is_detached = True
            current = self._run
            expiry = current.expiry() if current else None
            # No stop may follow, so the server needs the expiry without its padding.
            if current is None or expiry is None or current.reported_expiry in (None, expiry):
                return
            event = self._extension(current, expiry)
        self._report_life(event)

    def __enter__(self) -> "Tracker":
        self._owner = os.getpid()
        self._is_detached = False
        self._is_in_async_block = False
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        with self._sparing(error):
            if task := self._leave(error):
                task.add_done_callback(self._tell_if_failed)
                self._notify.sparingly("bad_option", _NEEDS_ASYNC_WITH)

    async def __aenter__(self) -> "Tracker":
        self.__enter__()
        self._ending.loop = asyncio.get_running_loop()
        self._is_in_async_block = True
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        with self._sparing(error):
            if task := self._leave(error):
                try:
                    await asyncio.shield(task)  # A cancellation must not leave the sandbox running.
                except asyncio.CancelledError:
                    task.add_done_callback(self._tell_if_failed)
                    raise

    def _adopt(self, sandbox_id: object, destroy: Destroy | None, timeout: Duration | None, idle: Duration | None) -> None:
        self.sandbox_id = "" if sandbox_id is None else str(sandbox_id)
        self._timeout = read_lifetime_ms("timeout", timeout, self._notify)
        self._idle_timeout = read_lifetime_ms("idle_timeout", idle, self._notify)
        if destroy is None or callable(destroy):
            self._ending.destroy = destroy
        else:
            self._notify.sparingly("bad_option", "destroy was ignored: it must be a function, such as sandbox.kill.")
        self._ending.loop = running_loop() or self._ending.loop

    def _attach(self, expiry: int | None) -> None:
        if self._idle_timeout is None:
            self._run = Run(expiry is not None, last_use=0, deadline=expiry, idle_timeout=None)
        else:
            last_use = now_ms() if expiry is None else min(now_ms(), expiry - self._idle_timeout)
            self._run = Run(expiry is not None, last_use, deadline=None, idle_timeout=self._idle_timeout)
        self._watch()

    def _admit_resume(self, timeout: Duration | None) -> Steps[contextlib.AbstractContextManager[None]]:
        self._has_unentered_resume = False
        current = self._run
        if current and current.is_certain and not current.has_expired(now_ms()):
            return self._reconnect(current, timeout)
        choice = yield from self._backend.get().choose(Request((self.provider,), self._machine, self._tags))
        return self._resume(choice, timeout)

    @contextlib.contextmanager
    def _reconnect(self, current: Run, timeout: Duration | None) -> Iterator[None]:
        """The sandbox is running, so it has its room in the budgets already. Its timeout can only grow."""
        yield
        lifetime = read_lifetime_ms("timeout", timeout, self._notify)
        if lifetime and current.deadline and current.deadline < now_ms() + lifetime:
            self.extended(lifetime / 1000)
        else:
            self.used()

    @contextlib.contextmanager
    def _resume(self, choice: Choice, timeout: Duration | None) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._report_failure(choice, error)
            raise
        lifetime = self._timeout if timeout is None else read_lifetime_ms("timeout", timeout, self._notify)
        if self._run and self._run.has_expired(now_ms()):
            self._close("paused", None)  # The provider paused it by itself.
        self._open("resumed", choice, lifetime)

    def _tell_of_unentered_resume(self) -> None:
        if self._has_unentered_resume:
            self._has_unentered_resume = False
            self._notify.sparingly(
                "bad_option", "resuming() was not entered, so nothing was metered. Write `with run.resuming():`."
            )

    def _open(self, kind: str, choice: Choice, lifetime: int | None, decision_id: str | None = None) -> None:
        with state_lock.get():
            at = self._next_time(now_ms())
            deadline = None if lifetime is None else at + lifetime
            current = self._run = Run(True, at, deadline, self._idle_timeout)
            self._last_edge = kind, at
            self._ending.is_over = False
            event = self._event(kind, at) | self._sign_of_life(current, at, current.expiry())
        event |= self._machine | self._tags | {"decision_id": decision_id, "reservation_id": choice._reservation.take()}
        if kind == "started":
            event["create_requested_at"] = timestamp(min(self._requested_at, at))
        self._report_life(event)

    def _extension(self, current: Run, expiry: int | None) -> Json:
        # It is dated at the use, since a later date would tell the server that the sandbox was alive then.
        at = self._next_time(current.last_use)
        return self._event("extended", at) | self._sign_of_life(current, at, expiry)

    def _sign_of_life(self, current: Run, at: int, expiry: int | None) -> Json:
        current.reported_at = at
        current.reported_expiry = expiry
        return {} if expiry is None else {"expires_at": timestamp(max(expiry, at))}

    def _close(self, kind: str, active_cpu_ms: float | None) -> None:
        self._tell_of_unentered_resume()
        with state_lock.get():
            current = self._run
            self._run = None
            if current is None:
                return
            self._last_event_at = max(current.end(now_ms()), self._last_event_at)
            self._last_edge = kind, self._last_event_at
            event = self._event(kind, self._last_event_at) | self._machine
        if active_cpu_ms is not None:
            event["active_cpu_ms"] = str(active_cpu_ms)[:64]  # The server reads a quoted number, and warns of anything else.
        backend = self._backend.get()
        backend.report(event)
        if backend.stops:
            backend.stops.forget(self.provider, event["sandbox_id"])

    def _next_time(self, at: int) -> int:
        """The server orders a sandbox's events by time, so each must be later than the last, even if the clock steps back."""
        self._last_event_at = max(at, self._last_event_at + 1)
        return self._last_event_at

    def _event(self, kind: str, at: int) -> Json:
        return {"type": kind, "provider": self.provider, "sandbox_id": self.sandbox_id, "at": timestamp(at)}

    def _report_life(self, event: Json) -> None:
        self._backend.get().report(event)
        self._watch()

    def _report_failure(self, choice: Choice, error: BaseException | None) -> None:
        self._backend.get().failures.report(self.provider, classify(error), choice.decision_id, choice._reservation.take())

    def _watch(self) -> None:
        if (stops := self._backend.get().stops) and self.sandbox_id:
            stops.watch(self.provider, self.sandbox_id, self)

    def _is_running(self) -> bool:
        current = self._run
        return current is not None and not current.has_expired(now_ms())

    def _leave(self, error: BaseException | None) -> asyncio.Task[None] | None:
        """On an event loop, it returns a task if the ending is not over yet."""
        if self._owner != os.getpid():
            return None  # A forked child is unwinding its parent's block.
        self._tell_of_unentered_resume()
        with state_lock.get():
            choice = self._choice
            self._choice = None
        if choice:
            self._report_failure(choice, error)
            if error is None:
                self._notify.sparingly("bad_option", "A track() block ended with no call to started(), so nothing was metered.")
            return None
        return self._ending.leave(should_destroy=not self._is_detached)

    @contextlib.contextmanager
    def _sparing(self, error: BaseException | None) -> Iterator[None]:
        """The app's handlers expect the block's own error, so one from `destroy` must not take its place."""
        try:
            yield
        except Exception as failure:
            if error is None:
                raise
            self._tell_not_destroyed(type(failure).__name__)

    def _tell_if_failed(self, task: asyncio.Task[None]) -> None:
        if task.cancelled():
            self._tell_not_destroyed("its task was cancelled")
        elif failure := task.exception():
            self._tell_not_destroyed(type(failure).__name__)

    def _tell_not_destroyed(self, cause: str) -> None:
        self._notify("stop_failed", f"Could not destroy {self.provider} {self.sandbox_id}: {cause}. It may still be running.")

    def _stop_for_budget(self, budget_name: str) -> None:
        subject = f'{self.provider} {self.sandbox_id}, which the budget "{budget_name}" wants stopped'
        if self._ending.destroy is None:
            self._notify.sparingly("stop_failed", f"Cannot destroy {subject}: it was given no destroy function.")
            return
        attempt = self._ending.claim()
        if attempt is None:
            return

        def stop() -> None:
            failure = None
            with contextlib.closing(attempt):
                self.stopped_by = budget_name
                try:
                    self._ending.carry_out(attempt)
                except Exception as error:
                    self.stopped_by = None
                    failure = type(error).__name__
            if failure:
                self._notify.sparingly("stop_failed", f"Could not destroy {subject}: {failure}. It will be retried.")
            else:
                self._notify("budget_stop", f"Destroyed {subject}.")

        # Each has a thread, so that a destroy that hangs holds up no other.
        if not start_thread("destroy", stop):
            attempt.close()
