import asyncio
import contextlib
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers import error, eventually, routed, success

from costgraph import BudgetExceededError, _api, _router

BOTH = ["modal", "daytona"]


def held(stand_in, **fields):
    """Makes routing answers wait until the returned event is set."""
    gate = threading.Event()

    def answer(body):
        gate.wait(30)
        return routed(body, **fields)

    stand_in.on_route = answer
    return gate


def test_answers_are_cached_by_providers_size_and_gpu(stand_in, connect):
    pilot = connect(stand_in)
    for customer in ("a", "b"):
        for options in ({}, {"size": "md"}, {"size": " MD "}, {"size": "md", "gpu": "H100"}):
            assert pilot.choose(BOTH, tags={"customer": customer}, **options).provider == "daytona"
        assert pilot.choose("e2b").provider == "e2b"
    assert len(stand_in.requests) == 4


def test_the_cache_expires_and_is_bounded(stand_in, connect, monkeypatch):
    uncached = connect(stand_in, cache_ttl=0)
    uncached.choose(BOTH)
    uncached.choose(BOTH)
    assert len(stand_in.requests) == 2

    monkeypatch.setattr(_router, "MAX_CACHED", 2)
    pilot = connect(stand_in)
    for name in "abcca":
        pilot.choose(name)
    assert [body["providers"] for body in stand_in.bodies("route")[2:]] == [["a"], ["b"], ["c"], ["a"]]


def test_concurrent_creates_share_a_call_and_leave_the_loop_free(stand_in, connect):
    pilot = connect(stand_in)
    gate = held(stand_in)

    async def main():
        tasks = [asyncio.create_task(pilot.achoose(BOTH)) for _ in range(20)]
        await asyncio.sleep(0.01)
        assert not any(task.done() for task in tasks)
        tasks.pop(0).cancel()
        gate.set()
        return await asyncio.gather(*tasks)

    assert {choice.provider for choice in asyncio.run(main())} == {"daytona"}
    assert len(stand_in.requests) == 1


def test_an_answer_under_a_budget_is_not_shared(stand_in, connect):
    pilot = connect(stand_in)
    gate = held(stand_in, enforced_budget=True)
    with ThreadPoolExecutor(8) as pool:
        for n in range(8):
            pool.submit(pilot.choose, BOTH, tags={"n": n})
        eventually(lambda: stand_in.requests)
        gate.set()
    assert sorted(body["metadata"]["n"] for body in stand_in.bodies("route")) == list("01234567")


def test_a_budget_clears_the_cache_until_it_is_gone(stand_in, connect):
    pilot = connect(stand_in)
    pilot.choose("a")
    stand_in.on_route = lambda body: routed(body, enforced_budget=True)
    for name in "baa":
        pilot.choose(name)
    assert len(stand_in.requests) == 4
    stand_in.on_route = routed
    for name in "aaa":
        pilot.choose(name)
    assert len(stand_in.requests) == 5


def test_a_provider_with_no_room_is_no_fallback(stand_in, connect):
    stand_in.on_route = lambda body: routed(body, candidates=[{"provider": "b", "budget_name": "cap"}])
    choice = connect(stand_in).choose(["a", "b", "c"])
    assert (choice.provider, choice.fallbacks) == ("c", ("a",))


@pytest.mark.parametrize(
    "answer",
    [error(500), error(401, "bad key ap_secret"), (200, b"<html>"), (200, []), success(order=["other"]), success(order=7)],
)
def test_a_failed_call_keeps_the_first_provider_and_pauses_calls(stand_in, connect, errors, answer):
    stand_in.on_route = lambda _: answer
    pilot = connect(stand_in)
    assert [pilot.choose(BOTH, size=size).provider for size in ("sm", "md")] == ["modal", "modal"]
    assert len(stand_in.requests) == 1
    assert errors.codes() == ["route_failed"]
    assert stand_in.key not in repr([errors, pilot, vars(pilot)])


def test_one_creates_bad_input_leaves_the_others_checked(stand_in, connect):
    stand_in.on_route = lambda body: error(400) if "gpu" in body else routed(body, reason="budget_exceeded", budget_name="cap")
    pilot = connect(stand_in)
    assert pilot.choose(BOTH, gpu="odd").reason == "no_answer"
    with pytest.raises(BudgetExceededError, match="cap"):
        pilot.choose(BOTH)


def test_a_redirect_is_not_followed(stand_in, connect):
    stand_in.on_route = lambda _: (307, b"", {"Location": "/elsewhere"})
    assert connect(stand_in).choose(BOTH).provider == "modal"
    assert len(stand_in.requests) == 1


def test_slow_name_resolution_does_not_hold_a_create(stand_in, connect, errors, monkeypatch):
    gate = threading.Event()
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args: gate.wait(30) and resolve(*args))
    pilot = connect(stand_in, route_timeout=0.02)
    assert pilot.choose(BOTH).provider == "modal"
    assert errors.codes() == ["route_slow"]
    gate.set()
    eventually(lambda: pilot.choose(BOTH).provider == "daytona")
    assert len(stand_in.requests) == 1


def test_an_answer_that_drips_is_given_up(stand_in, connect, errors, monkeypatch):
    def drip(stream):
        stream.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while True:
            stream.write(b"x")
            time.sleep(0.01)

    monkeypatch.setattr(_router, "REQUEST_TIMEOUT", 0.2)
    stand_in.on_route = lambda _: drip
    assert connect(stand_in, route_timeout=0.02).choose(BOTH).provider == "modal"
    eventually(lambda: "route_failed" in errors.codes(), timeout=_api.REQUEST_TIMEOUT * 4)


def test_a_connection_that_the_server_closed_is_replaced(stand_in, connect, errors):
    def answer_and_hang_up(stream):
        body = b'{"status":"success","data":{"order":["daytona"]}}'
        stream.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        raise ConnectionError

    stand_in.on_route = lambda _: answer_and_hang_up
    pilot = connect(stand_in, cache_ttl=0)
    assert [pilot.choose(BOTH).provider for _ in range(3)] == ["daytona"] * 3
    assert errors == []


def test_a_late_reservation_goes_with_the_start(stand_in, connect):
    gate = held(stand_in, enforced_budget=True, reservation_id="res_1")
    pilot = connect(stand_in, route_timeout=0.01)
    choice = pilot.choose(BOTH)
    with pilot.track(choice) as run:
        gate.set()
        eventually(lambda: choice._reservation._id)
        run.started("sb")
    assert pilot.flush()
    assert [(event["provider"], event.get("reservation_id")) for event in stand_in.events] == [
        ("modal", "res_1"),
        ("modal", None),
    ]


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_a_reservation_that_comes_too_late_is_released(stand_in, connect, caplog, is_cancelled):
    gate = held(stand_in, enforced_budget=True, reservation_id="res_1")
    pilot = connect(stand_in, route_timeout=30 if is_cancelled else 0.01)

    async def create():
        async with pilot.track(BOTH) as run:
            run.started("sb")

    async def main():
        await asyncio.wait([asyncio.create_task(create())], timeout=0.01 if is_cancelled else None)

    asyncio.run(main())
    gate.set()
    eventually(lambda: "failed" in stand_in.types())
    assert (stand_in.events[-1]["failure_class"], stand_in.events[-1]["reservation_id"]) == ("aborted", "res_1")
    assert pilot.flush()
    assert caplog.messages == []


def test_a_refusal_is_asked_again_once_our_own_stop_has_arrived(stand_in, connect):
    pilot = connect(stand_in, cache_ttl=0)
    with pilot.track("e2b") as run:
        run.started("sb")
    stand_in.on_route = lambda body: routed(body, reason="disabled" if "stopped" in stand_in.types() else "budget_exceeded")
    assert pilot.choose("e2b").reason == "disabled"


@pytest.mark.parametrize(("busy_asks", "room_at", "asks"), [(0, None, 1), (2, None, 3), (9, None, 5), (9, 4, 4)])
def test_a_refusal_is_asked_again_while_other_workers_report(stand_in, connect, busy_asks, room_at, asks):
    pilot = connect(stand_in)

    def answer(body):
        count = len(stand_in.bodies("route"))
        if count <= busy_asks:
            pilot.attach("e2b", f"sb-{count}").stopped()
        return routed(body, reason="disabled" if count == room_at else "budget_exceeded")

    stand_in.on_route = answer
    with contextlib.nullcontext() if room_at else pytest.raises(BudgetExceededError):
        pilot.choose("e2b")
    assert len(stand_in.bodies("route")) == asks


def test_a_shared_refusal_holds_for_the_same_tags_when_their_own_calls_get_no_answer(stand_in, connect):
    pilot = connect(stand_in)
    gate = threading.Event()

    def answer(body):
        if len(stand_in.requests) > 1:
            return error(503)
        gate.wait(30)
        return routed(body, reason="budget_exceeded")

    async def main():
        tasks = [asyncio.create_task(pilot.achoose("e2b", tags={"customer": name})) for name in "aaab"]
        await asyncio.sleep(0)
        gate.set()
        return await asyncio.gather(*tasks, return_exceptions=True)

    stand_in.on_route = answer
    assert [isinstance(outcome, BudgetExceededError) for outcome in asyncio.run(main())] == [True, True, True, False]
