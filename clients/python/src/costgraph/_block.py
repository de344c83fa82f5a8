"""A context manager that asks the server as it is entered, from sync or async code."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from types import TracebackType
from typing import Generic, TypeVar

from ._concurrency import Steps, arun, run

T = TypeVar("T")


class Block(Generic[T]):
    """Work that the budgets must allow. Enter it with `with` or `async with`."""

    def __init__(self, admit: Callable[[], Steps[AbstractContextManager[T]]]) -> None:
        self._admit = admit

    def __enter__(self) -> T:
        self._inner = run(self._admit())
        return self._inner.__enter__()

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._inner.__exit__(kind, error, traceback)

    async def __aenter__(self) -> T:
        self._inner = await arun(self._admit())
        return self._inner.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if isinstance(self._inner, AbstractAsyncContextManager):
            await self._inner.__aexit__(kind, error, traceback)
        else:
            self._inner.__exit__(kind, error, traceback)
