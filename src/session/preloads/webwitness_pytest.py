"""A pytest plugin that reports each test's start and end to the webwitness run. It uses only documented hooks."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Generator
from json import dumps, loads
from pathlib import Path

# These are bound at start-up, because a test may monkeypatch their modules.
from socket import AF_UNIX, socket
from typing import Any

import pytest

RUN_SOCKET = os.path.normpath(os.path.join(__file__, "../../../inside"))
# If this run confirms the changes of another, this file lists the only tests to run.
ONLY_TESTS_FILE = Path(RUN_SOCKET).with_name("only-tests.json")
MAX_ERROR_CHARACTERS = 20_000

# The reports on the phases of the current test: set-up, call and teardown.
reports: list[pytest.TestReport] = []
# The shared fixtures that are being set up or torn down, the innermost last.
fixtures: list[str] = []

# The pid lets the run tell apart workers that connect to the same browser.
if "WEBWITNESS_CDP_URL" in os.environ:
    endpoint = os.environ["WEBWITNESS_CDP_URL"].split("?")[0]
    os.environ["WEBWITNESS_CDP_URL"] = f"{endpoint}?worker={os.getpid()}"


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # The first run's JUnit report has every test, and must not be overwritten.
    if ONLY_TESTS_FILE.exists():
        config.option.xmlpath = None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if ONLY_TESTS_FILE.exists():
        listed = loads(ONLY_TESTS_FILE.read_bytes())
        wanted = {(os.path.normpath(test["file"] or ""), test["title"]) for test in listed}
        items[:] = [item for item in items if (str(item.path), title_of(item)) in wanted]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None]:
    reports.clear()
    announce("Begin", title=title_of(item), file=str(item.path))
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any]:
    outcome = yield
    reports.append(outcome.get_result())
    if call.when != "teardown":
        return
    failed = next((report for report in reports if report.failed), None)
    if failed:
        crash = getattr(failed.longrepr, "reprcrash", None)
        error = crash.message if crash else failed.longreprtext
        # The traceback's first entry is in the test itself, and its last may be in a library.
        entries = getattr(getattr(failed.longrepr, "reprtraceback", None), "reprentries", None)
        place = getattr(entries[0], "reprfileloc", None) if entries else None
        if place:
            error += f"\n\nat {place.path}:{place.lineno}"
        announce("End", outcome="failed", error=error[:MAX_ERROR_CHARACTERS])
    elif any(report.skipped for report in reports):
        announce("End", outcome="skipped")
    else:
        announce("End", outcome="passed")


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: pytest.FixtureDef[object]) -> Generator[None]:
    """Reports a shared fixture separately, since pytest runs it inside whichever test comes first or last."""
    if fixturedef.scope == "function":
        yield
        return
    name = f"fixture {fixturedef.argname}"
    # Finalisers run in reverse order, so the two that are added here enclose the fixture's own teardown.
    fixturedef.addfinalizer(leave_fixture)
    enter_fixture(name)
    yield
    leave_fixture()
    fixturedef.addfinalizer(lambda: enter_fixture(name))


def title_of(item: pytest.Item) -> str:
    return " › ".join(item.nodeid.split("::")[1:]) or item.name


def enter_fixture(name: str) -> None:
    fixtures.append(name)
    announce("Hook", name=name)


def leave_fixture() -> None:
    if fixtures:
        fixtures.pop()
    announce("Hook", name=fixtures[-1] if fixtures else None)


def announce(kind: str, **fields: str | None) -> None:
    """Sends an event to the run and waits for its reply. Errors are ignored, so that they cannot fail a test."""
    with contextlib.suppress(OSError), socket(AF_UNIX) as run:
        run.connect(RUN_SOCKET)
        line = dumps({"Test": [os.getpid(), {kind: fields}]}, ensure_ascii=False)
        run.sendall(line.encode(errors="replace") + b"\n")
        run.recv(64)
