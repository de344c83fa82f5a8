import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
from servers import RealServer, StandIn

from costgraph import AutoPilot

PACKAGE = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    monkeypatch.delenv("COSTGRAPH_API_KEY", raising=False)
    monkeypatch.delenv("COSTGRAPH_BASE_URL", raising=False)


@pytest.fixture(scope="session")
def binary(tmp_path_factory):
    if path := os.environ.get("AUTOPILOT_BIN"):
        return path
    path = tmp_path_factory.mktemp("bin") / "autopilot"
    subprocess.run(["go", "build", "-o", path, "./cmd/autopilot"], cwd=PACKAGE.parent.parent, check=True)
    return path


@pytest.fixture
def server(binary, tmp_path):
    server = RealServer(binary, tmp_path)
    yield server
    server.kill()


@pytest.fixture
def stand_in():
    with StandIn() as server:
        yield server
        server.shutdown()


class Errors(list):
    def codes(self):
        return [error.code for error in self]


@pytest.fixture
def errors():
    return Errors()


@pytest.fixture
def connect(errors):
    """Makes a client of a server. A busy machine must not decide a test, so its wait for routing is long."""
    pilots = []

    def connect(server, **options):
        defaults = {"api_key": server.key, "base_url": server.url, "on_error": errors.append, "route_timeout": 30}
        pilots.append(AutoPilot(**defaults | options))
        return pilots[-1]

    yield connect
    for pilot in pilots:
        pilot.close(0)


@pytest.fixture
def clock(monkeypatch):
    """Stops the wall clock two days ago. Add to `seconds` to move it."""

    class Clock:
        start = int(time.time()) - 2 * 86400
        seconds = 0

    monkeypatch.setattr(time, "time_ns", lambda: int((Clock.start + Clock.seconds) * 1000) * 1_000_000)
    return Clock


@pytest.fixture
def run_app(tmp_path):
    """Runs a script in a Python of its own."""

    def run_app(server, script, status=0):
        path = tmp_path / "app.py"
        path.write_text(textwrap.dedent(script))
        env = os.environ | {"COSTGRAPH_API_KEY": server.key, "COSTGRAPH_BASE_URL": server.url, "PYTHONPATH": str(PACKAGE / "src")}
        result = subprocess.run([sys.executable, path], env=env, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run_app
