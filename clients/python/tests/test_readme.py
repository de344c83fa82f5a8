import html
import re
import sys
from pathlib import Path

import fake_sdks

from costgraph import _client

README = (Path(__file__).parent.parent / "README.md").read_text()


def test_the_examples_run_as_written(server, monkeypatch, caplog):
    monkeypatch.setenv("COSTGRAPH_API_KEY", server.key)
    monkeypatch.setenv("COSTGRAPH_BASE_URL", server.url)
    monkeypatch.setitem(_client.AutoPilot.__init__.__kwdefaults__, "route_timeout", 30)
    for name, module in fake_sdks.MODULES.items():
        monkeypatch.setitem(sys.modules, name, module)
    server.enable_routing()

    names = {"create_sandbox": fake_sdks.create_sandbox}
    for example in re.findall(r"^```python\n(.*?)^```", README, re.MULTILINE | re.DOTALL):
        exec(example, names)
        assert names["pilot"].flush()

    rows = server.history()
    assert [(row["sandbox_id"], row["state"], row["vcpus"], row["gpu_count"], row["routed_from"]) for row in rows] == [
        ("day-1", "stopped", 1, 0, None),
        ("e2b-1", "paused", 8, 0, None),
        ("e2b-1", "stopped", 8, 0, None),
        ("modal-1", "stopped", 2, 1, None),
        ("own-daytona", "stopped", 2, 0, "modal"),
        ("own-e2b", "stopped", 2, 0, None),
    ]
    assert all(row["tags"] == {"customer": "acme"} for row in rows)
    assert fake_sdks.destroyed == ["own-daytona", "e2b-1", "day-1", "modal-1", "own-e2b"]
    assert caplog.messages == []


def test_the_program_on_the_setup_page_runs_as_pasted(server, run_app):
    program = re.search(r"<code>(import uuid[^<]+)</code>", server.page("/autopilot/sandboxes"))[1]

    assert run_app(server, html.unescape(program)).stdout == "working on modal\n"
    assert [(row["provider"], row["state"], row["tags"]) for row in server.history()] == [
        ("modal", "stopped", {"customer": "acme"})
    ]
