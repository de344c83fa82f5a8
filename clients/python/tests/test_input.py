import enum
import uuid
from datetime import datetime, timezone
from decimal import Decimal

import pytest

from costgraph import AutoPilot, Size
from costgraph._connection import read_connection


@pytest.mark.parametrize(
    "key", [" ap_secret\r\n", '"ap_secret"', "'ap_secret' ", "\ufeffap_secret", "ap_secret\xa0", b"ap_secret"]
)
def test_untidy_keys(stand_in, connect, key):
    connect(stand_in, api_key=key, tenant_id=" org\n").choose("e2b")
    [(_, headers, _)] = stand_in.requests
    assert (headers["X-API-Key"], headers["X-CostGraph-Tenant-ID"]) == ("ap_secret", "org")


@pytest.mark.parametrize(
    ("given", "read"),
    [
        (' "HTTPS://Pilot.Example/" \n', "https://pilot.example"),
        ("pilot.example:8443/base/api/v1/", "https://pilot.example:8443/base"),
        ("localhost:9/api/v1/tenant/sandboxes", "http://localhost:9"),
        ("[::1]:9?org=1#top", "http://[::1]:9"),
        ("localhost.example", "https://localhost.example"),
        ("", "http://127.0.0.1:8080"),
    ],
)
def test_untidy_addresses(given, read):
    assert read_connection("key", given, None, pytest.fail).base_url == read


@pytest.mark.parametrize(
    "options",
    [
        {"api_key": ""},
        {"api_key": "hunter2\nhunter2"},
        {"tenant_id": "hunter2\u2026"},
        {"base_url": "ftp://127.0.0.1/hunter2"},
        {"base_url": "http://me:hunter2@127.0.0.1"},
        {"base_url": "http://127.0.0.1:hunter2"},
        {"base_url": "http://[hunter2"},
    ],
)
def test_a_malformed_connection_turns_the_client_off_and_is_not_quoted(stand_in, connect, errors, options):
    pilot = connect(stand_in, **options)
    destroyed = []
    with pilot.track(["modal", "daytona"]) as run:
        run.started("sb", destroy=lambda: destroyed.append(run.provider))
    assert pilot.flush()
    assert (destroyed, stand_in.requests, errors.codes()) == (["modal"], [], ["bad_option"])
    assert "hunter2" not in repr(errors)


def test_bad_options_take_their_defaults(stand_in, connect, errors):
    pilot = connect(stand_in, route_timeout="soon", cache_ttl=float("nan"), queue_size=0, spool=7, stop_poll_interval=-1)
    pilot.attach("e2b", "sb").stopped()
    assert pilot.flush()
    assert (stand_in.types(), errors.codes()) == (["stopped"], ["bad_option"] * 5)


def test_problems_are_logged_by_default_and_a_failing_handler_raises_nothing(caplog):
    AutoPilot()
    AutoPilot(on_error=lambda _: 1 / 0)
    assert [("COSTGRAPH_API_KEY" in record.message, record.name) for record in caplog.records] == [(True, "costgraph")] * 2


def test_no_provider_is_a_mistake_in_the_app(stand_in, connect):
    with pytest.raises(ValueError, match="at least one"):
        connect(stand_in).track([" "])


class Plan(enum.Enum):
    PRO = "pro"


def test_odd_values_cost_only_themselves(server, connect, errors):
    pilot = connect(server)
    customer = uuid.UUID(int=1)
    good = {"int": 42, "bool": True, "float": 1.5, "uuid": customer, "enum": Plan.PRO, 7: Decimal("2.50")}
    rough = {"lone": "a\ud800b", "nul": "a\0b", "long": "€" * 100}
    bad = {"nan": float("nan"), "list": [1], "none": None, "": "x", "k" * 65: "x", "object": object(), "huge": 10**5000}
    creates = {
        "a": {"tags": good | rough | bad, "size": " MD\n"},
        "b": {"tags": {f"k{n:02}": n for n in reversed(range(30))}, "size": ("2", 4096.0)},
        "c": {"tags": ["not a dict"], "size": Size(float("nan"), 1)},
        "d": {"size": "md", "gpu": object()},
        "": {},
        "x" * 100_000: {},
    }
    for name, options in creates.items():
        with pilot.track("e2b", **options) as run:
            run.started(name, timeout=float("inf"), idle_timeout="never")
    assert pilot.flush()

    a, b, c, d = server.history()
    assert a["tags"] == {
        "int": "42",
        "bool": "true",
        "float": "1.5",
        "uuid": str(customer),
        "enum": "pro",
        "7": "2.50",
        "lone": "a\ufffdb",
        "nul": "ab",
        "long": "€" * 85,
    }
    assert sorted(b["tags"]) == [f"k{n:02}" for n in range(20)]
    assert (a["size_class"], b["size_class"], c["estimated_cost_usd"], d["estimated_cost_usd"]) == ("md", "md", None, None)
    assert set(errors.codes()) == {"bad_option", "report_rejected", "reports_dropped"}


@pytest.mark.parametrize(
    ("values", "is_on", "codes"),
    [
        ([True, 1, "true", " TRUE\n", "1", "Yes", "on"], True, []),
        ([False, 0, None, "", " ", "false", " False ", "0", "no", "OFF"], False, []),
        (["maybe", 2, [False]], False, ["bad_option"] * 3),
    ],
)
def test_only_a_clear_yes_lets_budgets_destroy(stand_in, connect, errors, values, is_on, codes):
    assert {connect(stand_in, stop_over_budget=value)._backend.get().stops is not None for value in values} == {is_on}
    assert errors.codes() == codes


EXPIRY = datetime(2025, 3, 4, 5, 6, 7, 120_000, timezone.utc)


def test_an_expiry_is_read_as_apps_store_it(stand_in, connect, errors):
    pilot = connect(stand_in)
    texts = ["2025-03-04T05:06:07.12Z", "2025-03-04 06:06:07.120000000+01", " 2025-03-04T01:36:07.120-0330\n"]
    for value in [EXPIRY, EXPIRY.isoformat(), str(EXPIRY), EXPIRY.timestamp(), str(EXPIRY.timestamp()), *texts]:
        assert pilot.attach("e2b", "sb", expires_at=value).expires_at == EXPIRY
    assert pilot.attach("e2b", "sb", expires_at="2025-03-04T05:06:07Z").expires_at == EXPIRY.replace(microsecond=0)
    assert errors == []


@pytest.mark.parametrize(
    "value", [EXPIRY.replace(tzinfo=None), "2025-03-04T05:06:07", "2025-03-04", "soon", 300, 1741064767120, float("nan"), True]
)
def test_an_ambiguous_expiry_is_told(stand_in, connect, errors, value):
    assert connect(stand_in).attach("e2b", "sb", expires_at=value).expires_at is None
    assert errors.codes() == ["bad_option"]


def test_providers_are_split_at_commas_and_an_unknown_size_is_told(stand_in, connect, errors):
    connect(stand_in).choose("modal, daytona,", size="medium")
    assert stand_in.bodies("route")[0]["providers"] == ["modal", "daytona"]
    assert ["'medium'" in str(error) for error in errors] == [True]
