"""Turns the app's values into fields that the server takes. A bad value costs only its own field."""

import contextlib
import json
import math
import numbers
import re
import time
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple, TypeAlias
from uuid import UUID

from ._api import Json
from ._errors import Notifier

_MAX_TAGS = 20
_MAX_NAME_BYTES = 64
_MAX_TAG_VALUE_BYTES = 256
_YEAR_SECONDS = 365 * 24 * 3600
_SIZE_CLASSES = ("xs", "sm", "md", "lg", "xl", "2xl")
_SWITCH = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}
_ZONED_TIME = re.compile(r"(.+[T ]\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))? ?(?:Z|([+-]\d\d):?(\d\d)?)", re.IGNORECASE)
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


class Size(NamedTuple):
    """A machine that is not one of the named sizes."""

    vcpus: float
    memory_mib: float


SizeLike: TypeAlias = str | tuple[float, float] | None
Gpu: TypeAlias = str | int | None
Tags: TypeAlias = Mapping[str, object] | None
Duration: TypeAlias = float | timedelta
Moment: TypeAlias = datetime | str | float


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def to_datetime(ms: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=ms)


def timestamp(ms: int) -> str:
    return to_datetime(ms).isoformat(timespec="milliseconds")


def normalize(name: str) -> str:
    return name.strip().lower()


def read_switch(name: str, value: object, default: bool, notify: Notifier) -> bool:
    """A setting often comes from the environment, and the text "false" is true to Python."""
    word = "" if value is None else normalize(str(value))
    if word and word not in _SWITCH:
        notify("bad_option", f"{name} was ignored: it must be true or false.")
    return _SWITCH.get(word, default)


def read_providers(providers: str | Iterable[str], notify: Notifier) -> tuple[str, ...]:
    names: dict[str, str] = {}
    for entry in [providers] if isinstance(providers, str) else providers:
        if not isinstance(entry, str) or not entry.strip():
            notify.sparingly("bad_option", "A provider was left out: its name is empty or not a string.")
            continue
        # A list that comes from the environment is one string.
        for name in filter(None, map(str.strip, entry.split(","))) if "," in entry else [entry]:
            names.setdefault(normalize(name), name)
    if not names:
        raise ValueError("providers must name at least one provider")
    return tuple(names.values())


def read_seconds(name: str, value: Any, default: float, notify: Notifier) -> float:
    if value is None:
        return default
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        seconds = value.total_seconds() if isinstance(value, timedelta) else float(value)
        if seconds >= 0:
            return min(seconds, _YEAR_SECONDS)
    notify.sparingly("bad_option", f"{name} was ignored: it must be a timedelta or a number of seconds, zero or more.")
    return default


def read_lifetime_ms(name: str, value: Duration | None, notify: Notifier) -> int | None:
    """Returns None for no limit, which providers write as zero or as a huge number."""
    seconds = read_seconds(name, value, 0, notify)
    return math.ceil(seconds * 1000) if 0 < seconds < _YEAR_SECONDS else None


def read_expiry_ms(value: object, notify: Notifier) -> int | None:
    if value is None or value == "":
        return None
    moment = _to_moment(value)
    if moment is None or moment.utcoffset() is None:
        notify.sparingly(
            "bad_option", "expires_at was ignored: it must be a datetime or ISO 8601 text with a time zone, or Unix seconds."
        )
        return None
    ms = (moment - _EPOCH) // timedelta(milliseconds=1)
    return ms if 0 < ms < now_ms() + _YEAR_SECONDS * 1000 else None


def _to_moment(value: Any) -> datetime | None:
    if isinstance(value, datetime):
        return value
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if isinstance(value, str) and (match := _ZONED_TIME.fullmatch(value.strip())):
            # Python 3.10 reads no Z, no short offset, and only fractions of three or six digits.
            time_of_day, fraction, hours, minutes = match.groups()
            whole = datetime.fromisoformat(f"{time_of_day}{hours or '+00'}:{minutes or '00'}")
            return whole + timedelta(seconds=float(f"0.{fraction or 0}"))
        # A number that does not have ten digits is a duration, or is in another unit.
        if 1e9 <= float(value) < 1e10:
            return to_datetime(round(float(value) * 1000))
    return None


def read_size(size: Any, notify: Notifier) -> Json:
    if size is None:
        return {}
    if isinstance(size, str):
        name = _clean(normalize(size), _MAX_NAME_BYTES)
        if name and name not in _SIZE_CLASSES:
            notify.sparingly("bad_option", f"The size {name!r} is none of {', '.join(_SIZE_CLASSES)}. The run is unpriced.")
        return {"size_class": name} if name else {}
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        vcpus, memory_mib = map(float, size)
        if 0 < vcpus < math.inf and memory_mib >= 1:
            return {"vcpus": vcpus, "memory_mib": round(memory_mib)}
    notify.sparingly("bad_option", 'size must be a name such as "md", or Size(vcpus, memory_mib). The run is unpriced.')
    # A name that the server does not know has no price. With no size at all, the run would be priced at a default one.
    return {"size_class": "unreadable"}


def read_gpu(gpu: object, notify: Notifier) -> Json:
    if gpu is None:
        return {}
    name = _scalar_text(gpu)
    if name is None:
        notify.sparingly("bad_option", 'gpu must be a type such as "H100" or "H100:2". The run is unpriced.')
        return {"gpu": "any"}
    return {"gpu": _clean(normalize(name), _MAX_NAME_BYTES)} if name.strip() else {}


def read_tags(tags: object, notify: Notifier) -> Json:
    """Keeps what the server would keep, so that a queued report is small and budgets see the tags that the run will have."""
    if tags is None:
        return {}
    if not isinstance(tags, Mapping):
        notify.sparingly("bad_option", "tags were dropped: they must be a dict.")
        return {}

    kept = {}
    for raw_key, raw_value in list(tags.items()):
        key = _clean(_scalar_text(raw_key) or "", _MAX_TAG_VALUE_BYTES)
        value = _scalar_text(raw_value)
        if not 0 < len(key.encode()) <= _MAX_NAME_BYTES:
            notify.sparingly("bad_option", f"A tag was dropped: its key must be 1 to {_MAX_NAME_BYTES} bytes.")
        elif value is not None:
            kept[key] = _clean(value, _MAX_TAG_VALUE_BYTES)
        elif raw_value is not None:
            notify.sparingly("bad_option", f"The tag {key!r} was dropped: its value must be a string, number, boolean or UUID.")
    if len(kept) > _MAX_TAGS:
        notify.sparingly("bad_option", f"Only the first {_MAX_TAGS} tags, in sorted order, were kept.")
        kept = dict(sorted(kept.items())[:_MAX_TAGS])
    return {"metadata": kept} if kept else {}


def _scalar_text(value: object) -> str | None:
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str):
        return value
    with contextlib.suppress(ValueError):  # NaN, infinity, or an integer too long to print
        if isinstance(value, bool | int | float):
            return json.dumps(value, allow_nan=False)
        if isinstance(value, numbers.Real | Decimal | UUID):
            return str(value)
    return None


def _clean(value: str, max_bytes: int) -> str:
    """Removes NULs, replaces lone surrogates as the server does, and cuts at a character boundary."""
    value = value.replace("\0", "")[:max_bytes]
    if value.isascii():
        return value
    value = value.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return value.encode()[:max_bytes].decode(errors="ignore")
