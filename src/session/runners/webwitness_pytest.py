"""A pytest plugin that tells the run of each test."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Generator
from json import dumps

# Taken now, since a test may replace what is in these modules.
from socket import AF_UNIX, socket
from typing import Any

import pytest

RUN_SOCKET = os.path.normpath(os.path.join(__file__, "../../../inside"))
MAX_ERROR_CHARACTERS = 20_000

# Of the present test.
reports: list[pytest.TestReport] = []
# The shared fixtures that are being set up or torn down, the innermost last.
fixtures: list[str] = []

if "WEBWITNESS_CDP_URL" in os.environ:
    os.environ["WEBWITNESS_CDP_URL"] = f"{os.environ['WEBWITNESS_CDP_URL'].split('?')[0]}?worker={os.getpid()}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None]:
    reports.clear()
    announce("Begin", title=" › ".join(item.nodeid.split("::")[1:]) or item.name, file=str(item.path))
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any]:
    reports.append((yield).get_result())
    if call.when != "teardown":
        return
    failed = next((report for report in reports if report.failed), None)
    if failed:
        crash = getattr(failed.longrepr, "reprcrash", None)
        announce(
            "End", outcome="failed", error=(crash.message if crash else failed.longreprtext)[:MAX_ERROR_CHARACTERS]
        )
    else:
        announce("End", outcome="skipped" if any(report.skipped for report in reports) else "passed")


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: pytest.FixtureDef[object]) -> Generator[None]:
    """A fixture that tests share runs in whichever of them comes first or last."""
    if fixturedef.scope == "function":
        yield
        return
    name = f"fixture {fixturedef.argname}"
    # Finalisers run backwards, so these two enclose the fixture's own.
    fixturedef.addfinalizer(leave_fixture)
    enter_fixture(name)
    yield
    leave_fixture()
    fixturedef.addfinalizer(lambda: enter_fixture(name))


def enter_fixture(name: str) -> None:
    fixtures.append(name)
    announce("Hook", name=name)


def leave_fixture() -> None:
    del fixtures[-1:]
    announce("Hook", name=fixtures[-1] if fixtures else None)


def announce(kind: str, **fields: str | None) -> None:
    """Returns when the run has heard. One that has ended is no reason to fail a test."""
    with contextlib.suppress(OSError), socket(AF_UNIX) as run:
        run.connect(RUN_SOCKET)
        line = dumps({"Test": [os.getpid(), {kind: fields}]}, ensure_ascii=False)
        run.sendall(line.encode(errors="replace") + b"\n")
        run.recv(64)
