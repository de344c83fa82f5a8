"""A context manager that asks the server as it is entered, from sync or async code."""

from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager
from types import TracebackType
from typing import Generic, TypeVar, cast

from ._concurrency import Steps, arun, run, state_lock

T = TypeVar("T")


class Block(Generic[T]):
    """Work that the budgets must allow. Enter it with `with` or `async with`."""

    def __init__(self, admit: Callable[[], Steps[AbstractContextManager[T]]]) -> None:
        self._admit = admit
        self._is_entered = False

    def __enter__(self) -> T:
        with self._entering():
            self._inner = run(self._admit())
            return self._inner.__enter__()

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._vacate().__exit__(kind, error, traceback)

    async def __aenter__(self) -> T:
        with self._entering():
            inner = self._inner = await arun(self._admit())
            if isinstance(inner, AbstractAsyncContextManager):
                return cast(T, await inner.__aenter__())
            return inner.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        inner = self._vacate()
        if isinstance(inner, AbstractAsyncContextManager):
            await inner.__aexit__(kind, error, traceback)
        else:
            inner.__exit__(kind, error, traceback)

    @contextmanager
    def _entering(self) -> Iterator[None]:
        """An exit cannot tell which of two entries it belongs to, and would end the other's sandbox."""
        with state_lock.get():
            if self._is_entered:
                raise RuntimeError("This block is already entered. Call track() or resuming() anew for each use.")
            self._is_entered = True
        try:
            yield
        except BaseException:
            self._is_entered = False
            raise

    def _vacate(self) -> AbstractContextManager[T]:
        inner = self._inner
        self._is_entered = False
        return inner
