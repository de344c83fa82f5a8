"""Reads the key and the server's address, as people paste them."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from ._errors import Notifier

_DEFAULT_BASE_URL = "http://127.0.0.1:8080"
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:|/|$)", re.IGNORECASE)
_BAD_ADDRESS = "base_url or COSTGRAPH_BASE_URL must be an http or https address."


@dataclass(frozen=True)
class Connection:
    api_key: str = field(repr=False)
    base_url: str
    tenant_id: str


def read_connection(api_key: object, base_url: object, tenant_id: object, notify: Notifier) -> Connection | None:
    """Returns None if nothing may be sent. A malformed value may be a secret, so no message quotes one."""
    key = _unquote(os.environ.get("COSTGRAPH_API_KEY") if api_key is None else api_key)
    tenant = _unquote(tenant_id)
    try:
        if not key:
            raise ValueError("There is no api_key or COSTGRAPH_API_KEY.")
        for name, value in (("api_key", key), ("tenant_id", tenant)):
            if re.search(r"[^ -~]", value):
                raise ValueError(f"{name} holds a line break or another character that it cannot have. Copy it again.")
        # A malformed address must not fall back to the default, which would send the key to the wrong server.
        address = _unquote(base_url) or _unquote(os.environ.get("COSTGRAPH_BASE_URL")) or _DEFAULT_BASE_URL
        return Connection(key, _read_address(address), tenant)
    except ValueError as problem:
        notify("bad_option", f"{problem} Nothing will be routed, checked or reported.")
        return None


def _unquote(value: object) -> str:
    """Docker's --env-file, among others, leaves the quotes on a value, and Windows editors put a byte order mark first."""
    if value is None:
        return ""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text.lstrip("\ufeff").strip()).strip()


def _read_address(address: str) -> str:
    if "://" not in address:
        # The key travels in clear text only on this machine, unless the address asks for that.
        address = ("http://" if _LOOPBACK.match(address) else "https://") + address
    try:
        url = urlsplit(address)
        is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0 and not re.search(r"\s", address)
        path = quote(re.sub(r"/api/v1(/tenant/sandboxes)?$", "", url.path.rstrip("/")), safe="/%")
    except ValueError:
        raise ValueError(_BAD_ADDRESS) from None
    if not is_valid:
        raise ValueError(_BAD_ADDRESS)
    if "@" in url.netloc:
        raise ValueError("base_url or COSTGRAPH_BASE_URL must not hold a user name or password.")
    return f"{url.scheme}://{url.netloc.lower()}{path}"
