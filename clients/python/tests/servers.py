"""The real server on a throwaway database, and a stand-in that misbehaves to order."""

import contextlib
import http.cookiejar
import json
import subprocess
import threading
import time
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

EMAIL = "owner@example.com"
PASSWORD = "a long enough password"


def eventually(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


class RealServer:
    def __init__(self, binary, folder):
        self._binary = binary
        self._db = ["--db", str(folder / "autopilot.db")]
        owner = [*self._db, "--email", EMAIL, "--org", "Acme"]
        subprocess.run([binary, "user", "add", *owner, "--role", "owner"], input=PASSWORD, text=True, check=True)
        # The key keeps the newline that the command prints, as it does when an app reads it from a file.
        self.key = subprocess.check_output([binary, "key", "create", *owner, "--scopes", "sandbox:route"], text=True)
        self.url = "http://127.0.0.1:0"
        self.start()
        cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
        self._admin = urllib.request.build_opener(cookies, urllib.request.ProxyHandler({}))
        self._admin.open(f"{self.url}/login", urllib.parse.urlencode({"email": EMAIL, "password": PASSWORD}).encode()).close()

    def start(self):
        command = [self._binary, "serve", *self._db, "--addr", self.url.removeprefix("http://")]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = next(line.split()[2] for line in self._process.stdout if line.startswith("Listening on"))

    def kill(self):
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()

    def call(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with self._admin.open(urllib.request.Request(f"{self.url}/api/v1/tenant/{path}", data, method=method)) as response:
            return json.load(response)["data"]

    def page(self, path):
        with self._admin.open(self.url + path) as response:
            return response.read().decode()

    def enable_routing(self):
        self.call("PUT", "sandboxes/autopilot/settings", {"enabled": True})

    def set_budget(self, **fields):
        self.call("PUT", "budgets", {"name": "cap", "period": "day", "action": "block", **fields})

    def history(self):
        rows = self.call("GET", "sandboxes/autopilot/history?limit=1000")["sandboxes"]
        return sorted(rows, key=lambda row: (row["sandbox_id"], row["run"]))

    def totals(self):
        return self.call("GET", "sandboxes/autopilot/report")["totals"]


def success(**data):
    return 200, {"status": "success", "data": data}


def error(status, message="no", headers=None):
    return status, {"status": "error", "code": "some_code", "message": message}, headers or {}


def routed(body, **fields):
    """Reverses the order, so that a test can tell an answer from none."""
    return success(**{"order": body["providers"][::-1], "decision_id": "d1", "reason": "cheapest", **fields})


class StandIn(ThreadingHTTPServer):
    """Replace `on_route` or `on_events` with a function that returns a status, a body and perhaps headers."""

    key = "ap_secret"
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.events = []
        self.on_route = routed
        self.on_events = self.accept
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def accept(self, body):
        self.events.extend(body["events"])
        return success(accepted=len(body["events"]), rejected=[], warnings=[])

    def bodies(self, name):
        return [body for path, _, body in self.requests if path.endswith(name)]

    def types(self):
        return [event["type"] for event in self.events]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        answer = (self.server.on_route if self.path.endswith("route") else self.server.on_events)(body)
        if callable(answer):
            answer(self.wfile)
            return
        status, content, *headers = answer
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **dict(*headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
