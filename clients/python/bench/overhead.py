"""Measures what the client costs an app. Run it as: PYTHONPATH=src:tests python bench/overhead.py"""

import gc
import multiprocessing
import socket
import statistics
import tempfile
import threading
import time
import tracemalloc

from servers import StandIn, success

from costgraph import AutoPilot

TAGS = {"customer": "acme", "agent": "researcher", "attempt": 1}


def serve(pipe):
    server = StandIn()

    def forget(_):
        server.requests.clear()
        return success()

    server.on_events = forget
    pipe.send(server.url)
    threading.Event().wait()


def create(pilot, n):
    """Returns the seconds that the client adds to the create, and those that it adds to the whole life of the sandbox."""
    began = time.perf_counter()
    with pilot.track(["modal", "daytona", "northflank"], size="md", tags=TAGS) as run:
        run.started(f"sandbox-{n}", timeout=300)
        started = time.perf_counter()
    return started - began, time.perf_counter() - began


def measure_time(label, url, spool):
    pilot = AutoPilot(api_key="ap_bench", base_url=url, spool=spool, route_timeout=5)
    create(pilot, "first")
    count = 10_000
    cpu = time.process_time()
    times = []
    for n in range(count):
        times.append(create(pilot, n))
        time.sleep(0.0005)  # A real create waits for its provider, which is when the reports are sent.
    pilot.close()
    cpu = (time.process_time() - cpu) / count
    for name, seconds in zip(("create", "create and stop"), zip(*times, strict=True), strict=True):
        percentiles = statistics.quantiles(seconds, n=100)
        print(f"{label}, {name}: {percentiles[49] * 1000:.2f} ms median, {percentiles[98] * 1000:.2f} ms p99")
    print(f"{label}, CPU with the sending: {cpu * 1000:.2f} ms")


def measure_memory():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        pilot = AutoPilot(api_key="ap_bench", base_url=f"127.0.0.1:{unanswered.getsockname()[1]}", on_error=lambda _: None)
        tracemalloc.start()
        samples = []
        for n in range(1, 50_001):
            create(pilot, n)
            if n % 10_000 == 0:
                gc.collect()
                samples.append(f"{tracemalloc.get_traced_memory()[0] / 2**20:.2f}")
        print("MiB held with the server down, at every 10,000 sandboxes:", *samples)
        pilot.close(0)


if __name__ == "__main__":
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=[theirs], daemon=True).start()
    address = ours.recv()
    measure_time("In memory", address, None)
    with tempfile.TemporaryDirectory() as folder:
        measure_time("With a spool", address, folder)
    measure_memory()
