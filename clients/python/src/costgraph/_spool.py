"""Keeps each report in a file until the server has answered for it.

The server ignores repeats, so any process may send any file, and none needs a lock. The ComputeSDK wrapper uses the same layout.
"""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Collection, Iterable

from ._connection import Connection
from ._errors import Notifier
from ._fields import now_ms

MAX_FILES = 100_000
# A batch of 100 then stays under the server's limit for a request.
MAX_REPORT_BYTES = 64 << 10
_WRITE_GRACE_MS = 60_000
_NAME = re.compile(r"\d{13}-.+\.json")


def spool_folder(root: str | os.PathLike[str], connection: Connection) -> str:
    """Each organization or key has its own folder, so that no report is sent to another's account."""
    owner = connection.tenant_id or connection.api_key
    return os.path.join(os.path.abspath(os.path.expanduser(root)), hashlib.sha256(owner.encode()).hexdigest()[:16])


def encode(event: object) -> bytes:
    return json.dumps(event, separators=(",", ":"), allow_nan=False).encode()


class Spool:
    def __init__(self, folder: str, notify: Notifier) -> None:
        self._folder = folder
        self._notify = notify
        self._count = 0  # An estimate, since other processes write here too. Each listing corrects it.

    def write(self, body: bytes) -> str | None:
        """Returns the file's name, or None if the report is in memory only."""
        if self._count >= MAX_FILES:
            self._complain(f"holds {MAX_FILES} reports already, so new ones are kept in memory only")
            return None
        name = f"{now_ms():013d}-{os.urandom(8).hex()}.json"
        try:
            try:
                self._create(name, body)
            except FileNotFoundError:
                os.makedirs(os.path.dirname(self._folder), 0o700, exist_ok=True)
                os.makedirs(self._folder, 0o700, exist_ok=True)
                self._create(name, body)
        except (OSError, ValueError) as error:
            self._complain("cannot be written, so reports are kept in memory only", error)
            with contextlib.suppress(OSError, ValueError):
                os.unlink(self._path(name))
            return None
        self._count += 1
        return name

    def load(self, limit: int, skip: Collection[str | None]) -> tuple[list[tuple[str, bytes]], bool]:
        """Returns the names and contents of the oldest files, and whether there are more."""
        try:
            names = sorted(filter(_NAME.fullmatch, os.listdir(self._folder)))
        except FileNotFoundError:
            names = []
        except (OSError, ValueError) as error:
            self._complain("cannot be read", error)
            names = []
        self._count = len(names)

        found: list[tuple[str, bytes]] = []
        for name in names:
            if name in skip:
                continue
            if len(found) >= limit:
                return found, True
            if body := self._read(name):
                found.append((name, body))
        return found, False

    def remove(self, names: Iterable[str]) -> bool:
        """Returns False if a file could not be removed."""
        removed_all = True
        for name in names:
            try:
                os.unlink(self._path(name))
            except FileNotFoundError:
                pass  # Another process has sent it.
            except OSError as error:
                self._complain("holds files that cannot be removed, and will be sent again", error)
                removed_all = False
                continue
            self._count -= 1
        return removed_all

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)

    def _create(self, name: str, body: bytes) -> None:
        with open(self._path(name), "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(body)

    def _read(self, name: str) -> bytes | None:
        try:
            with open(self._path(name), "rb") as file:
                event = json.loads(file.read(MAX_REPORT_BYTES))
            if isinstance(event, dict):
                return encode(event)
        except FileNotFoundError:
            return None
        except OSError as error:
            # The report may be sound, as when this process is out of file descriptors.
            self._complain("holds a file that cannot be opened", error)
            return None
        except (ValueError, RecursionError):
            pass

        # A young file may be one that another process is still writing.
        if now_ms() - int(name[:13]) > _WRITE_GRACE_MS and self.remove([name]):
            self._notify("reports_dropped", f"Removed {self._path(name)}, which holds no readable report.")
        return None

    def _complain(self, problem: str, error: Exception | None = None) -> None:
        cause = f": {getattr(error, 'strerror', None) or error}" if error else ""
        self._notify.sparingly("spool_failed", f"The spool {self._folder} {problem}{cause}.")
