"""Calls AutoPilot's sandbox API, over connections that are kept alive. It follows no redirect."""

import contextlib
import email.utils
import encodings.idna  # noqa: F401 (a socket imports it on first use, and a fork during an import can deadlock the child)
import functools
import http.client
import io
import json
import socket
import ssl
import time
from collections import deque
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ._connection import Connection

REQUEST_TIMEOUT = 5.0
_MAX_ANSWER_BYTES = 8 << 20
_MAX_IDLE_CONNECTIONS = 16
# A firewall may forget a connection that has been idle for long, and a call on it would then hang.
_MAX_IDLE_SECONDS = 30

Json = dict[str, Any]


@dataclass(frozen=True)
class Failure:
    problem: str
    status: int = 0  # 0 if there was no answer
    from_autopilot: bool = False
    retry_after: float = 0

    @property
    def retryable(self) -> bool:
        """Only AutoPilot's own refusal is final. A proxy may answer with any status while the server is away."""
        return not self.from_autopilot or self.status in (408, 429) or not 400 <= self.status < 500


def objects(data: Json, name: str) -> list[Json]:
    """The objects in a list of an answer, which may have any shape."""
    items = data.get(name)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def text(data: Json, name: str) -> str:
    value = data.get(name)
    return value if isinstance(value, str) else ""


class Api:
    def __init__(self, connection: Connection) -> None:
        self._key = connection.api_key
        self._url = urlsplit(f"{connection.base_url}/api/v1/tenant/sandboxes/")
        self._headers = {"Content-Type": "application/json", "User-Agent": "costgraph-autopilot", "X-API-Key": self._key}
        if connection.tenant_id:
            self._headers["X-CostGraph-Tenant-ID"] = connection.tenant_id
        self._idle: deque[tuple[http.client.HTTPConnection, float]] = deque()
        self._tls: ssl.SSLContext | None = None

    def call(self, path: str, body: bytes | None = None, timeout: float = REQUEST_TIMEOUT) -> Json | Failure:
        """Posts the body, or gets the path if there is none. It never raises."""
        url = self._url.geturl() + path
        try:
            response, content = self._exchange(path, body, time.monotonic() + timeout)
        except Exception as error:
            return Failure(self._redact(f"{url} could not be reached: {type(error).__name__}: {error}"))

        envelope = _parse(content)
        data = envelope.get("data")
        if response.status == 200 and envelope.get("status") == "success" and isinstance(data, dict):
            return data
        from_autopilot = envelope.get("status") == "error" and bool(text(envelope, "code"))
        guess = "is base_url the address of AutoPilot?" if response.status < 500 else "server error"
        problem = self._redact(f"{url} answered {response.status}: {text(envelope, 'message') or guess}")
        return Failure(problem, response.status, from_autopilot, _retry_after(response.getheader("Retry-After", "")))

    def close(self) -> None:
        while connection := self._take_idle():
            connection.close()

    def _redact(self, message: str) -> str:
        return message.replace(self._key, "[key]")[:500]

    def _exchange(self, path: str, body: bytes | None, deadline: float) -> tuple[http.client.HTTPResponse, bytes]:
        if connection := self._take_idle():
            # The server may have closed it in the meantime.
            with contextlib.suppress(ConnectionError, ssl.SSLError):
                return self._send(connection, path, body, deadline)
        return self._send(self._connect(), path, body, deadline)

    def _take_idle(self) -> http.client.HTTPConnection | None:
        with contextlib.suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if time.monotonic() - since < _MAX_IDLE_SECONDS:
                    return connection
                connection.close()
        return None

    def _connect(self) -> http.client.HTTPConnection:
        if self._url.scheme == "http":
            return http.client.HTTPConnection(self._url.netloc)
        self._tls = self._tls or ssl.create_default_context()
        return http.client.HTTPSConnection(self._url.netloc, context=self._tls)

    def _send(
        self, connection: http.client.HTTPConnection, path: str, body: bytes | None, deadline: float
    ) -> tuple[http.client.HTTPResponse, bytes]:
        try:
            connection.timeout = _time_left(deadline)
            if connection.sock:
                connection.sock.settimeout(connection.timeout)
            connection.response_class = functools.partial(_Response, deadline=deadline)  # type: ignore[assignment]
            connection.request("GET" if body is None else "POST", self._url.path + path, body, self._headers)
            with connection.getresponse() as response:
                content = response.read(_MAX_ANSWER_BYTES)
                is_reusable = response.isclosed() and not response.will_close
        except BaseException:
            connection.close()
            raise
        if is_reusable and len(self._idle) < _MAX_IDLE_CONNECTIONS:
            self._idle.append((connection, time.monotonic()))
        else:
            connection.close()
        return response, content


class _Response(http.client.HTTPResponse):
    """A socket's timeout applies to each read, so an answer that drips would otherwise never time out."""

    def __init__(self, sock: socket.socket, *, method: str, deadline: float) -> None:
        super().__init__(sock, method=method)
        self.fp = io.BufferedReader(_DeadlineReader(self.fp.detach(), sock, deadline))


class _DeadlineReader(io.RawIOBase):
    def __init__(self, stream: Any, sock: socket.socket, deadline: float) -> None:
        self._stream: io.RawIOBase = stream
        self._sock = sock
        self._deadline = deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._sock.settimeout(_time_left(self._deadline))
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


def _time_left(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError("timed out")
    return seconds


def _parse(content: bytes) -> Json:
    try:
        envelope = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return envelope if isinstance(envelope, dict) else {}


def _retry_after(header: str) -> float:
    if header.strip().isdecimal():
        return float(header)
    try:
        return email.utils.parsedate_to_datetime(header).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
