import hashlib
import json
import os
import threading
import time
from types import SimpleNamespace

import pytest
from servers import error, eventually, routed, success

from costgraph import _backoff, _outbox, _recovery, _spool


def report_stops(pilot, count):
    for n in range(count):
        pilot.attach("e2b", f"sb-{n}").stopped()


def sent(stand_in):
    return sorted({int(event["sandbox_id"].removeprefix("sb-")) for event in stand_in.events})


@pytest.fixture
def spool(tmp_path):
    return tmp_path / "spool"


def files(spool):
    return list(spool.glob("*/*"))


@pytest.mark.parametrize("has_spool", [False, True])
def test_an_outage_under_load_loses_nothing(server, connect, errors, spool, has_spool):
    pilot = connect(server, **{"spool": spool, "queue_size": 100} if has_spool else {})
    is_over = threading.Event()
    made = []

    def work(worker):
        while not is_over.wait(0.08):
            with pilot.track(["modal", "daytona"], size="md") as run:
                run.started(f"{worker}-{time.monotonic_ns()}")
            made.append(run.sandbox_id)

    workers = [threading.Thread(target=work, args=[n]) for n in range(5)]
    for worker in workers:
        worker.start()
    try:
        eventually(lambda: server.totals()["runs"])
        server.kill()
        time.sleep(float(os.environ.get("AUTOPILOT_TEST_OUTAGE_SECONDS", 2)))
        eventually(lambda: errors)
        server.start()
    finally:
        is_over.set()
        for worker in workers:
            worker.join()

    assert pilot.flush(60)
    totals = server.totals()
    print(f"{len(made)} sandboxes made, {totals['runs']} recorded")
    assert (totals["runs"], totals["running"]) == (len(made), 0)
    assert errors.codes() == ["reports_delayed"]
    assert files(spool) == []


def test_a_killed_client_loses_nothing_with_a_spool(server, connect, run_app, spool):
    server.kill()
    script = """
        import os, signal
        from costgraph import AutoPilot

        pilot = AutoPilot(spool="spool")
        for n in range(250):
            with pilot.track("e2b") as run:
                run.started(f"sb-{n}")
        os.kill(os.getpid(), signal.SIGKILL)
    """
    run_app(server, script, status=-9)
    assert len(files(spool)) == 500
    server.start()
    heirs = [connect(server, spool=spool, queue_size=120) for _ in range(2)]
    assert all(heir.flush(60) for heir in heirs)
    assert [row["state"] for row in server.history()] == ["stopped"] * 250
    assert files(spool) == []


def test_reports_go_in_batches_without_a_flush(stand_in, connect, monkeypatch):
    monkeypatch.setattr(_outbox, "SEND_INTERVAL", 0.05)
    report_stops(connect(stand_in), 250)
    eventually(lambda: len(stand_in.events) == 250)
    assert max(len(body["events"]) for body in stand_in.bodies("events")) <= 100


def test_reports_wait_unless_there_is_a_budget(stand_in, connect, monkeypatch):
    monkeypatch.setattr(_outbox, "SEND_INTERVAL", 3600)
    pilot = connect(stand_in)
    report_stops(pilot, 1)
    stand_in.on_route = lambda body: routed(body, enforced_budget=True)
    pilot.choose("e2b")
    assert stand_in.events == []
    report_stops(pilot, 1)
    eventually(lambda: len(stand_in.events) == 2)


@pytest.mark.parametrize(
    "answer", [error(408), error(429), error(503), (404, b"nginx"), (302, b"", {"Location": "/"}), (200, b"<html>"), (200, {})]
)
def test_passing_trouble_is_retried_and_told_once(stand_in, connect, errors, monkeypatch, answer):
    monkeypatch.setattr(_backoff, "_FIRST_DELAY", 0.001)
    stand_in.on_events = lambda body: answer if len(stand_in.requests) < 6 else stand_in.accept(body)
    pilot = connect(stand_in)
    report_stops(pilot, 3)
    assert pilot.flush()
    assert sent(stand_in) == [0, 1, 2]
    assert errors.codes() == ["reports_delayed"]


@pytest.mark.parametrize("status", [400, 401, 403, 404, 413])
def test_a_refused_batch_is_dropped(stand_in, connect, errors, status):
    stand_in.on_events = lambda _: error(status)
    pilot = connect(stand_in)
    report_stops(pilot, 1)
    assert pilot.flush()
    assert (len(stand_in.requests), errors.codes()) == (1, ["reports_dropped"])


def test_retry_after_is_obeyed_until_a_flush(stand_in, connect, errors, monkeypatch):
    monkeypatch.setattr(_backoff, "_FIRST_DELAY", 0.001)
    stand_in.on_events = lambda _: error(429, headers={"Retry-After": "600"})
    pilot = connect(stand_in)
    report_stops(pilot, 100)
    eventually(lambda: errors)
    time.sleep(0.1)
    assert len(stand_in.requests) == 1
    stand_in.on_events = stand_in.accept
    assert pilot.flush()
    assert len(stand_in.events) == 100


def test_a_full_queue_drops_the_oldest(stand_in, connect, errors):
    pilot = connect(stand_in, queue_size=5)
    report_stops(pilot, 8)
    assert pilot.flush()
    assert sent(stand_in) == [3, 4, 5, 6, 7]
    eventually(lambda: errors)
    assert "Dropped 3 reports" in str(errors[0])


def test_rejections_and_warnings_name_the_sandbox(stand_in, connect, errors):
    stand_in.on_events = lambda _: success(
        rejected=[{"index": 1, "message": "too old"}, None], warnings=[{"index": 0, "field": "gpu", "message": "odd"}]
    )
    pilot = connect(stand_in)
    report_stops(pilot, 2)
    assert pilot.flush()
    assert [str(error) for error in errors] == [
        'The server rejected the "stopped" report for e2b sb-1: too old',
        'In the "stopped" report for e2b sb-0, gpu: odd',
    ]


@pytest.mark.parametrize(("tenant_id", "owner"), [(None, b"ap_secret"), (" org ", b"org")])
def test_the_spools_layout(stand_in, connect, spool, clock, tenant_id, owner):
    stand_in.on_events = lambda _: error(503)
    report_stops(connect(stand_in, spool=spool, api_key=" ap_secret\n", tenant_id=tenant_id), 1)
    [file] = files(spool)
    assert file.parent.name == hashlib.sha256(owner).hexdigest()[:16]
    assert file.match(f"{clock.start}000-*.json")
    assert [path.stat().st_mode & 0o777 for path in (spool, file.parent, file)] == [0o700, 0o700, 0o600]
    assert json.loads(file.read_text())["sandbox_id"] == "sb-0"


def test_spooled_reports_outlast_a_refused_key(stand_in, connect, spool, errors):
    stand_in.on_events = lambda _: error(401)
    pilot = connect(stand_in, spool=spool)
    report_stops(pilot, 150)
    assert not pilot.flush()
    assert len(files(spool)) == 150
    stand_in.on_events = stand_in.accept
    assert pilot.flush()
    assert (len(sent(stand_in)), files(spool), errors.codes()) == (150, [], ["reports_delayed"])


def test_files_of_others_are_picked_up_and_only_old_broken_ones_removed(stand_in, connect, spool, errors, monkeypatch):
    monkeypatch.setattr(_recovery, "SCAN_INTERVAL", 0.02)
    assert connect(stand_in, spool=spool).flush()
    folder = spool / hashlib.sha256(b"ap_secret").hexdigest()[:16]
    folder.mkdir(parents=True)
    now = int(time.time() * 1000)
    (folder / "notes.txt").write_text("not ours")
    (folder / f"{now}-young.json").write_text('{"sandbox_id"')
    (folder / f"{now - 61_000}-old.json").write_text("")
    eventually(lambda: errors)
    assert sorted(file.name for file in files(spool)) == [f"{now}-young.json", "notes.txt"]
    (folder / f"{now}-young.json").write_text('{"sandbox_id": "sb-7"}')
    eventually(lambda: sent(stand_in) == [7])


def test_a_spool_that_cannot_be_written_degrades_to_memory(stand_in, connect, spool, errors):
    spool.write_text("a file is in the way")
    pilot = connect(stand_in, spool=spool)
    report_stops(pilot, 3)
    assert pilot.flush()
    assert (sent(stand_in), set(errors.codes())) == ([0, 1, 2], {"spool_failed"})


def test_a_full_spool_takes_no_more(stand_in, connect, spool, errors, monkeypatch):
    monkeypatch.setattr(_spool, "MAX_FILES", 5)
    monkeypatch.setattr(_outbox, "SEND_INTERVAL", 3600)
    pilot = connect(stand_in, spool=spool)
    assert pilot.flush()
    report_stops(pilot, 8)
    assert (len(files(spool)), errors.codes()) == (5, ["spool_failed"])
    assert pilot.flush()
    assert len(sent(stand_in)) == 8


@pytest.mark.parametrize("status", [400, 403, 405, 410, 413])
def test_a_proxys_refusal_loses_nothing(stand_in, connect, spool, errors, status):
    stand_in.on_events = lambda _: (status, b"<html>nginx</html>")
    pilot = connect(stand_in, spool=spool)
    report_stops(pilot, 100)
    eventually(lambda: errors)
    assert len(files(spool)) == 100
    stand_in.on_events = stand_in.accept
    assert pilot.flush()
    assert (len(sent(stand_in)), errors.codes()) == (100, ["reports_delayed"])


def test_retry_after_is_capped_at_a_minute(monkeypatch):
    monkeypatch.setattr(_backoff, "time", SimpleNamespace(monotonic=lambda: 0))
    backoff = _backoff.Backoff()
    backoff.failed(retry_after=3600)
    assert backoff.retry_at == 60
