import asyncio
import random
from datetime import datetime, timedelta

import pytest
from servers import routed

from costgraph import Size


def timeline(stand_in, clock):
    """Each report's type, time and expiry, in whole seconds from the start of the test."""

    def seconds(text):
        return text and round(datetime.fromisoformat(text).timestamp() - clock.start)

    return [(event["type"], seconds(event["at"]), seconds(event.get("expires_at"))) for event in stand_in.events]


def test_a_routed_sandbox_with_a_pause_is_costed(server, connect, clock, errors):
    server.enable_routing()
    pilot = connect(server)
    with pilot.track([" Modal", "DAYTONA", "modal"], size="md", tags={"customer": 42}) as run:
        assert run.provider == "DAYTONA"
        run.started("sb")
        clock.seconds += 1800
        run.paused()
        clock.seconds += 4 * 3600
        with run.resuming():
            pass
        clock.seconds += 1800
    assert pilot.flush()
    rows = [(row["run_seconds"], row["estimated_cost_usd"], row["routed_from"], row["tags"]) for row in server.history()]
    assert rows == [(1800, 0.0828, "modal", {"customer": "42"})] * 2
    assert errors == []


def test_late_stops_and_idle_timeouts_are_costed_to_the_real_end(server, connect, clock, errors):
    pilot = connect(server)
    with pilot.track("e2b") as run:
        run.started("a: expired", timeout=300)
        clock.seconds += 3 * 3600
    with pilot.track("e2b") as run:
        run.started("b: used after its expiry", timeout=300)
        clock.seconds += 400
        run.used()
        clock.seconds += 3600
    with pilot.track("daytona") as run:
        run.started("c: idle, then detached", idle_timeout=timedelta(minutes=15))
        clock.seconds += 100
        run.used()
        run.detach()
    with pilot.track("daytona") as run:
        run.started("d: idle, then resumed", idle_timeout=900)
        clock.seconds += 100
        run.used()
        clock.seconds += 930
        with run.resuming():
            pass
        clock.seconds += 50
    with pilot.track("e2b") as run:
        run.started("e: attached late", timeout=300)
        run.detach()
    clock.seconds += 3600
    pilot.attach("e2b", run.sandbox_id, expires_at=run.expires_at).stopped()
    with pilot.track("e2b") as run:
        run.started("f: resumed by one who knows no expiry", timeout=300)
        run.detach()
    clock.seconds += 3600
    with pilot.attach("e2b", run.sandbox_id) as run, run.resuming():
        pass

    assert pilot.flush()
    assert [round(row["run_seconds"]) for row in server.history()] == [300, 400, 1000, 1000, 50, 300, 300, 0]
    assert errors == []


def test_the_servers_expiry_is_never_early_and_uses_are_throttled(stand_in, connect, clock):
    pilot = connect(stand_in)
    generator = random.Random(1)
    uses = []
    with pilot.track("daytona") as run:
        run.started("sb", idle_timeout=900, timeout=3000)
        for _ in range(1000):
            clock.seconds += generator.randint(1, 4)
            uses.append(clock.seconds)
            run.used()
    assert pilot.flush()
    reports = timeline(stand_in, clock)[:-1]
    for use in uses:
        expiry = [expiry for _, at, expiry in reports if at <= use][-1]
        assert min(use + 900, 3000) <= expiry <= min(use + 960, 3000)
    assert len(reports) < 50


def test_a_long_sandbox_in_use_shows_signs_of_life(stand_in, connect, clock):
    pilot = connect(stand_in)
    with pilot.track("northflank") as run:
        run.started("sb")
        for clock.seconds in (10, 20 * 3600, 20 * 3600 + 10, 40 * 3600):
            run.used()
    assert pilot.flush()
    assert [at // 3600 for kind, at, _ in timeline(stand_in, clock) if kind == "extended"] == [20, 40]


def test_resuming_a_running_sandbox_asks_nothing_and_only_lengthens_its_life(stand_in, connect, clock):
    pilot = connect(stand_in, cache_ttl=0)
    with pilot.track("e2b") as run:
        run.started("sb", timeout=600)
        for timeout in (60, 900):
            with run.resuming(timeout=timeout):
                pass
    assert pilot.flush()
    assert timeline(stand_in, clock) == [("started", 0, 600), ("extended", 0, 900), ("stopped", 0, None)]
    assert len(stand_in.bodies("route")) == 1


def test_describe_adds_to_the_start_and_changes_nothing(stand_in, connect, errors):
    pilot = connect(stand_in)
    with pilot.track("e2b") as run:
        run.started("sb")
        run.describe(size=Size(8, 8192))
        run.describe(size="xs")
    assert pilot.flush()
    first, second, stop = stand_in.events
    assert (second["type"], second["at"], second["vcpus"], stop["vcpus"]) == ("started", first["at"], 8, 8)
    assert errors.codes() == ["bad_option"]


class HttpError(Exception):
    status_code = 503


@pytest.mark.parametrize(
    ("error", "failure_class"),
    [
        (RuntimeError("Rate limit for the secret plan"), "quota"),
        (RuntimeError("secret: HTTP 401"), "auth"),
        (TimeoutError(), "timeout"),
        (HttpError(), "capacity"),
        (ValueError("secret"), "other"),
        (KeyboardInterrupt(), "aborted"),
        (asyncio.CancelledError(), "aborted"),
    ],
)
def test_a_failed_create_is_classified_and_raised_unchanged(stand_in, connect, error, failure_class):
    stand_in.on_route = lambda body: routed(body, enforced_budget=True, reservation_id="res_1")
    pilot = connect(stand_in)
    with pytest.raises(type(error)) as raised, pilot.track("e2b"):
        raise error
    assert raised.value is error
    assert pilot.flush()
    assert [(event["failure_class"], event["reservation_id"]) for event in stand_in.events] == [(failure_class, "res_1")]
    assert "secret" not in str(stand_in.events)


def test_failures_have_distinct_times_and_an_abort_needs_a_reservation(stand_in, connect, clock):
    pilot = connect(stand_in)
    for error in [OSError] * 5 + [KeyboardInterrupt]:
        with pytest.raises(error), pilot.track("e2b"):
            raise error
    assert pilot.flush()
    assert len({event["at"] for event in stand_in.events}) == len(stand_in.events) == 5


def test_destroy_runs_once_even_after_an_error(stand_in, connect):
    pilot = connect(stand_in)
    destroyed = []

    def fail_in_block():
        with pilot.track("e2b") as run:
            run.started("a", destroy=lambda: destroyed.append("a"))
            raise KeyError

    with pytest.raises(KeyError):
        fail_in_block()
    with pilot.track("e2b") as run:
        run.started("b", destroy=lambda: destroyed.append("b"))
        run.stopped()
    with pilot.track("e2b") as run:
        run.started("c", destroy=lambda: destroyed.append("c"))
        run.detach()
    assert destroyed == ["a"]
    for _ in range(2):
        with run:
            pass
    assert pilot.flush()
    assert destroyed == ["a", "c"]
    assert stand_in.types() == ["started", "stopped"] * 3


def test_no_stop_is_reported_if_destroy_fails(stand_in, connect):
    pilot = connect(stand_in)
    with pytest.raises(ZeroDivisionError), pilot.track("e2b") as run:
        run.started("sb", destroy=lambda: 1 / 0)
    assert pilot.flush()
    assert stand_in.types() == ["started"]


def test_an_async_destroy_finishes_although_its_task_is_cancelled(stand_in, connect):
    pilot = connect(stand_in)

    async def main():
        began, may_end, ended = asyncio.Event(), asyncio.Event(), asyncio.Event()

        async def destroy():
            began.set()
            await may_end.wait()
            ended.set()

        async def work():
            async with pilot.track("e2b") as run:
                run.started("sb", destroy=destroy)

        task = asyncio.create_task(work())
        await began.wait()
        task.cancel()
        await asyncio.wait([task])
        may_end.set()
        await asyncio.wait_for(ended.wait(), 30)
        assert await pilot.aflush()

    asyncio.run(main())
    assert stand_in.types() == ["started", "stopped"]


def test_a_plain_block_awaits_an_async_destroy(stand_in, connect):
    pilot = connect(stand_in)
    with pilot.track("e2b") as run:
        run.started("sb", destroy=lambda: asyncio.sleep(0))
    assert pilot.flush()
    assert stand_in.types() == ["started", "stopped"]


def test_describe_reaches_a_sandbox_that_never_resumes(server, connect, errors):
    pilot = connect(server)
    with pilot.track("e2b") as run:
        run.started("sb")
        run.paused()
        assert pilot.flush()
        run.describe(size=Size(8, 8192))
    assert pilot.flush()
    assert ([row["vcpus"] for row in server.history()], errors) == ([8], [])


def test_a_resume_defaults_to_the_timeout_of_the_start(stand_in, connect, clock):
    pilot = connect(stand_in)
    with pilot.track("e2b") as run:
        run.started("sb", timeout=3600)
        for timeout in (60, None):
            run.paused()
            with run.resuming(timeout=timeout):
                pass
    assert pilot.flush()
    assert [expiry for kind, _, expiry in timeline(stand_in, clock) if kind == "resumed"] == [60, 3600]


@pytest.mark.parametrize("is_used", [False, True])
def test_a_resume_that_is_not_entered_is_told(stand_in, connect, errors, is_used):
    with connect(stand_in).track("e2b") as run:
        run.started("sb")
        run.paused()
        run.resuming()
        if is_used:
            run.used()
        assert len(errors) == is_used
    assert errors.codes() == ["bad_option"]


def test_a_block_is_entered_once_at_a_time(stand_in, connect):
    block = connect(stand_in).track("e2b")
    destroyed = []
    for name in "ab":
        with block as run:
            run.started(name, destroy=lambda name=name: destroyed.append(name))
            with pytest.raises(RuntimeError, match="already entered"), block:
                pass
    assert destroyed == ["a", "b"]
