import asyncio
import threading

import pytest

from costgraph import _ending


@pytest.fixture
def someone_waits(monkeypatch):
    """Is set once a block's exit has found another's destroy under way."""
    event = threading.Event()
    wait_for_turn = _ending.Ending._wait_for_turn

    def spy(*args):
        for step in (steps := Relay(wait_for_turn(*args))):
            event.set()
            yield step
        return steps.result

    monkeypatch.setattr(_ending.Ending, "_wait_for_turn", spy)
    return event


class Relay:
    def __init__(self, steps):
        self._steps = steps

    def __iter__(self):
        self.result = yield from self._steps


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("style", ["with", "async with", "with in a coroutine"])
def test_an_exit_waits_for_a_budgets_destroy_and_takes_over_if_it_fails(stand_in, connect, someone_waits, style, fails):
    pilot = connect(stand_in)
    calls = []

    def destroy():
        calls.append(someone_waits.wait(30))
        if fails and len(calls) == 1:
            raise OSError

    def work(run):
        run.started("sb", destroy=(lambda: asyncio.to_thread(destroy)) if style == "async with" else destroy)
        run._stop_for_budget("cap")
        return run

    def plain():
        with pilot.track("e2b") as run:
            return work(run)

    async def main():
        if style != "async with":
            return plain()
        async with pilot.track("e2b") as run:
            return work(run)

    run = plain() if style == "with" else asyncio.run(main())
    assert pilot.flush()
    assert stand_in.types() == ["started", "stopped"]
    assert (calls, run.stopped_by) == (([True, True], None) if fails else ([True], "cap"))


def test_an_exit_does_not_wait_for_a_destroy_whose_loop_has_stopped(stand_in, connect):
    pilot = connect(stand_in)
    loop = asyncio.new_event_loop()
    began, may_end = asyncio.Event(), asyncio.Event()

    async def destroy():
        if not began.is_set():
            began.set()
            await may_end.wait()

    async def work(run):
        run.started("sb", destroy=destroy)
        run._stop_for_budget("cap")
        await began.wait()

    with pilot.track("e2b") as run:
        loop.run_until_complete(work(run))
    assert pilot.flush()
    assert stand_in.types() == ["started", "stopped"]
    may_end.set()
    loop.run_until_complete(asyncio.wait(asyncio.all_tasks(loop)))
    loop.close()


@pytest.mark.parametrize("is_always_cancelled", [False, True])
def test_a_plain_block_at_the_end_of_a_coroutine_leaks_nothing_in_silence(stand_in, connect, errors, is_always_cancelled):
    pilot = connect(stand_in)

    async def destroy():
        for _ in range(10):
            await asyncio.sleep(0)
        if is_always_cancelled:
            raise asyncio.CancelledError

    async def main():
        with pilot.track("e2b") as run:
            run.started("sb", destroy=destroy)
            assert "async with" in str(errors[0])

    asyncio.run(main())
    assert pilot.flush()
    if is_always_cancelled:
        assert (stand_in.types(), errors.codes()) == (["started"], ["bad_option", "stop_failed"])
    else:
        assert (stand_in.types(), errors.codes()) == (["started", "stopped"], ["bad_option"])


@pytest.mark.parametrize("is_async", [False, True])
def test_a_failing_destroy_does_not_hide_the_blocks_error(stand_in, connect, errors, is_async):
    pilot = connect(stand_in)

    def plain():
        with pilot.track("e2b") as run:
            run.started("sb", destroy=lambda: 1 / 0)
            raise KeyError

    async def main():
        async with pilot.track("e2b") as run:
            run.started("sb", destroy=lambda: asyncio.to_thread(lambda: 1 / 0))
            raise KeyError

    with pytest.raises(KeyError):
        asyncio.run(main()) if is_async else plain()
    assert pilot.flush()
    assert (stand_in.types(), errors.codes()) == (["started"], ["stop_failed"])
