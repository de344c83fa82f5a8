import textwrap

import pytest
from servers import error

APP = """
import atexit, multiprocessing, os, signal, sys, threading
{before}
from costgraph import AutoPilot

pilot = AutoPilot(route_timeout=30)

def create(name):
    with pilot.track("e2b") as run:
        run.started(name)
"""


def app(script, before=""):
    return APP.format(before=before) + textwrap.dedent(script)


def stopped(stand_in):
    return sorted(event["sandbox_id"] for event in stand_in.events if event["type"] == "stopped")


def test_reports_are_sent_at_exit_also_from_exit_handlers(stand_in, run_app):
    script = 'create("main"); atexit.register(create, "before ours")'
    run_app(stand_in, app(script, before='atexit.register(lambda: create("after ours"))'))
    assert stopped(stand_in) == ["after ours", "before ours", "main"]


def test_the_only_report_may_come_from_an_exit_handler(stand_in, run_app):
    run_app(stand_in, app('atexit.register(create, "late")'))
    assert stopped(stand_in) == ["late"]


def test_the_wait_at_exit_ends_and_says_what_was_lost(stand_in, run_app):
    stand_in.on_events = lambda _: error(503)
    result = run_app(stand_in, app('create("lost")', before="import costgraph._exit; costgraph._exit.EXIT_TIMEOUT = 0.2"))
    assert result.stderr.count("Dropped 2 reports") == 1


def test_sigterm_with_the_documented_handler_stops_the_sandbox(stand_in, run_app):
    script = """
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
        with pilot.track("e2b") as run:
            run.started("sb")
            os.kill(os.getpid(), signal.SIGTERM)
            threading.Event().wait()
    """
    run_app(stand_in, app(script), status=143)
    assert stopped(stand_in) == ["sb"]


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_children_send_their_own_reports(stand_in, run_app, method):
    script = f"""
        if __name__ == "__main__":
            create("parent")
            child = multiprocessing.get_context("{method}").Process(target=create, args=["child"])
            child.start()
            child.join()
    """
    run_app(stand_in, app(script))
    assert stopped(stand_in) == ["child", "parent"]


def test_forks_among_busy_threads_neither_hang_nor_lose_reports(stand_in, run_app):
    script = """
        is_over = threading.Event()

        def churn():
            while not is_over.wait(0.0005):
                create("churn")

        threads = [threading.Thread(target=churn) for _ in range(3)]
        for thread in threads:
            thread.start()
        for n in range(20):
            child = multiprocessing.get_context("fork").Process(target=create, args=[f"child-{n:02}"])
            child.start()
            child.join()
        is_over.set()
    """
    run_app(stand_in, app(script))
    assert [name for name in stopped(stand_in) if name != "churn"] == [f"child-{n:02}" for n in range(20)]


def test_a_child_that_leaves_its_parents_block_stops_nothing(stand_in, run_app):
    script = """
        with pilot.track("e2b") as run:
            run.started("sb", destroy=lambda: print("destroyed by", who))
            who = "parent" if os.fork() else "child"
            if who == "child":
                sys.exit()
            os.wait()
    """
    assert run_app(stand_in, app(script)).stdout == "destroyed by parent\n"
    assert stand_in.types() == ["started", "stopped"]


def test_exit_does_not_wait_out_an_outage_for_spooled_reports(stand_in, run_app, tmp_path):
    stand_in.on_events = lambda _: error(503)
    script = 'pilot = AutoPilot(spool="spool"); create("kept")'
    result = run_app(stand_in, app(script, before="import costgraph._exit; costgraph._exit.EXIT_TIMEOUT = 3600"))
    assert stand_in.bodies("events")
    assert len(list(tmp_path.glob("spool/*/*"))) == 2
    assert "Dropped" not in result.stderr
