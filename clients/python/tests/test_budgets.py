import asyncio
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers import eventually

from costgraph import BudgetExceededError


def test_parallel_creates_get_exactly_the_room_of_their_customer(server, connect):
    server.set_budget(tag_key="customer", max_running=7)
    pilot = connect(server)

    def create(n):
        try:
            with pilot.track("e2b", tags={"customer": n % 2}) as run:
                run.started(f"sb-{n}")
                run.detach()
        except BudgetExceededError as error:
            return pickle.loads(pickle.dumps(error)).budget_name
        return n % 2

    with ThreadPoolExecutor(20) as pool:
        outcomes = list(pool.map(create, range(40)))
    assert [outcomes.count(outcome) for outcome in (0, 1, "cap")] == [7, 7, 26]


def test_room_comes_back_after_a_stop_a_failure_and_a_change_of_mind(server, connect):
    server.set_budget(max_running=1)
    pilot = connect(server)
    for n in range(10):
        with pilot.track("e2b") as run:
            run.started(f"sb-{n}")
        with pytest.raises(TimeoutError), pilot.track("e2b"):
            raise TimeoutError
        with pilot.track("e2b"):
            pass
    with pilot.track("e2b"), pytest.raises(BudgetExceededError):
        pilot.choose("e2b")


def test_a_choice_admits_one_sandbox(server, connect):
    server.set_budget(max_running=1)
    pilot = connect(server)
    choice = pilot.choose(["modal", "daytona"], size="md")
    with pilot.track(choice) as run:
        run.started("sb")
        with pytest.raises(BudgetExceededError), pilot.track(choice):
            pass


def test_a_resume_needs_room(server, connect):
    server.set_budget(max_running=1)
    pilot = connect(server)
    with pilot.track("e2b") as sleeper:
        sleeper.started("sleeper")
        sleeper.paused()
        with pilot.track("e2b") as other:
            other.started("other")
            with pytest.raises(BudgetExceededError), sleeper.resuming():
                pass
        with pytest.raises(OSError, match="gone"), sleeper.resuming():
            raise OSError("gone")
        with sleeper.resuming():
            pass
    with pilot.track("e2b"):
        assert pilot.flush()
    assert [(row["sandbox_id"], row["run"]) for row in server.history()] == [("other", 1), ("sleeper", 1), ("sleeper", 2)]


def test_an_outage_refuses_nothing(server, connect):
    server.set_budget(max_running=1)
    pilot = connect(server)
    pilot.choose("e2b")
    server.kill()
    assert pilot.choose(["modal", "daytona"]).provider == "modal"


def test_a_stop_budget_destroys_only_our_sandboxes_that_it_lists(server, connect, errors):
    pilot = connect(server, stop_over_budget=True, stop_poll_interval=0.05)
    unwilling = connect(server)
    destroyed = []

    def start(client, name, customer, destroy=None):
        with client.track("Modal", size="2xl", gpu="H100:8", tags={"customer": customer}) as run:
            run.started(name, destroy=destroy or (lambda: destroyed.append(name)))
            run.detach()
        return run

    def fail_once():
        if "stop_failed" not in errors.codes():
            raise OSError
        destroyed.append("stubborn")

    async def main():
        loop = asyncio.get_running_loop()

        async def destroy():
            destroyed.append("async" if asyncio.get_running_loop() is loop else "on the wrong loop")

        async with pilot.track("modal", size="md", tags={"customer": "acme"}) as run:
            run.started("async", destroy=destroy)
            assert await pilot.aflush()
            server.set_budget(tag_key="customer", tag_value="acme", limit_usd=0.0001, action="stop")
            await asyncio.to_thread(eventually, lambda: errors.codes().count("budget_stop") == 3)
        assert run.stopped_by == "cap"

    start(pilot, "plain", "acme")
    start(pilot, "stubborn", "acme", fail_once)
    start(pilot, "within budget", "other")
    start(unwilling, "not opted in", "acme")
    assert unwilling.flush()
    asyncio.run(main())
    assert pilot.flush()
    assert sorted(destroyed) == ["async", "plain", "stubborn"]
    assert [row["sandbox_id"] for row in server.history() if row["state"] == "running"] == ["not opted in", "within budget"]


def test_an_attached_sandbox_with_a_future_expiry_has_its_place_already(server, connect):
    server.set_budget(max_running=1)
    pilot = connect(server)
    with pilot.track("e2b") as run:
        run.started("sb", timeout=600)
        run.detach()
    assert pilot.flush()
    with pilot.attach("e2b", "sb", expires_at=run.expires_at) as attached, attached.resuming():
        pass
    assert pilot.flush()
    assert [row["state"] for row in server.history()] == ["stopped"]
