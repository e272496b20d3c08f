"""Checks each TCP connection with the webwitness run before it is opened, as many Python clients ignore HTTP_PROXY.

The run replies with one of: connect directly, connect to a loopback port of its proxy instead, or refused. A module is
patched only once the program has imported it, so that start-up is not slowed.

This file assumes that `http.client.HTTPConnection` has the private `_tunnel_host` and `_tunnel_port`. If it does not, a
request for a WebDriver session under TLS raises an error, and is not sent.
"""

from __future__ import annotations

import errno
import os
import sys

from webwitness_run import AUTHORITY, HIDDEN_PROXY, HTTP_PURPOSE

# Importing `typing` for this constant would slow the start of every process.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any

RUN_SOCKET = os.path.normpath(os.path.join(__file__, "../../inside"))
HTTP_CLIENTS = {"http", "urllib3", "httpcore", "aiohttp", "aiohappyeyeballs", "httplib2", "websocket", "websockets"}
# Maps Chromium's network errors, which the run uses, to error numbers.
ERRNOS = {"ERR_BLOCKED_BY_CLIENT": errno.EACCES, "ERR_CONNECTION_REFUSED": errno.ECONNREFUSED}
MAX_HOST_NAMES = 4096

# `connect` sees only an IP address, so this maps each address and port to the host name that last resolved to it.
host_names: dict[tuple[str, int], str] = {}
# Proxy ports that `getaddrinfo` returned for names that only the run can resolve. They have been checked already.
diverted_ports: set[int] = set()


def install() -> None:
    """Patches the modules that are imported already, and arranges to patch the others when they are."""
    # In a run inside another, each run's sitecustomize calls this.
    if any(isinstance(finder, ImportWatcher) for finder in sys.meta_path):
        return
    patches = {"socket": divert_sockets, "http.client": announce_webdriver}
    if HIDDEN_PROXY:
        patches["urllib.request"] = hide_proxy
    if AUTHORITY:
        patches["ssl"] = trust_run_certificate
    already_imported = [name for name in patches if name in sys.modules]
    for name in already_imported:
        patch = patches.pop(name)
        patch(sys.modules[name])
    sys.meta_path.insert(0, ImportWatcher(patches))


class ImportWatcher:
    """An import finder that applies a module's patch right after that module is imported."""

    def __init__(self, patches: dict[str, Callable[[Any], None]]) -> None:
        self.patches = patches

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # The patch is removed first, because the search below comes through this finder again.
        patch = self.patches.pop(name, None)
        if patch is None:
            return None
        from importlib.util import find_spec

        spec = find_spec(name)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_patch(module: Any) -> None:
                execute(module)
                patch(module)

            setattr(spec.loader, "exec_module", execute_and_patch)  # noqa: B010
        return spec


def divert_sockets(socket: Any) -> None:
    """Patches the `socket` module so that each TCP connection goes where the run says."""
    original_getaddrinfo = socket.getaddrinfo
    original_connect = socket.socket.connect
    original_connect_ex = socket.socket.connect_ex

    def getaddrinfo(host: Any, port: Any, *more: Any, **options: Any) -> Any:
        name = host.decode() if isinstance(host, bytes) else host
        try:
            found = original_getaddrinfo(host, port, *more, **options)
        except socket.gaierror:
            if not name or not str(port).isdigit():
                raise
            # The run may block this name, or may have an address for it from --resolve.
            run_port = ask_run(name, int(port), current_purpose())
            if run_port is None:
                raise
            diverted_ports.add(run_port)
            return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", ("127.0.0.1", run_port))]
        if len(host_names) > MAX_HOST_NAMES:
            host_names.clear()
        if name:
            for *_, address in found:
                host_names[address[:2]] = name
        return found

    def destination(self: Any, address: Any) -> Any:
        """Returns the address that this socket must connect to in place of `address`."""
        is_tcp = self.family in (socket.AF_INET, socket.AF_INET6) and self.type == socket.SOCK_STREAM
        is_host_and_port = isinstance(address, tuple) and len(address) >= 2 and isinstance(address[0], str)
        if not is_tcp or not is_host_and_port:
            return address
        host, port = address[:2]
        if port in diverted_ports:
            diverted_ports.discard(port)
            return address
        name = host_names.get((host, port), host) or "localhost"
        run_port = ask_run(name, port, current_purpose())
        if run_port is None:
            return address
        loopback = "127.0.0.1" if self.family == socket.AF_INET else "::ffff:127.0.0.1"
        return (loopback, run_port)

    def connect(self: Any, address: Any) -> Any:
        return original_connect(self, destination(self, address))

    def connect_ex(self: Any, address: Any) -> Any:
        try:
            address = destination(self, address)
        except OSError as refusal:
            return refusal.errno
        return original_connect_ex(self, address)

    socket.getaddrinfo = getaddrinfo
    socket.socket.connect = connect
    socket.socket.connect_ex = connect_ex


def announce_webdriver(client: Any) -> None:
    """Patches `http.client` to check with the run before Selenium opens a session over HTTPS, unseen by the proxy."""
    original_putrequest = client.HTTPConnection.putrequest

    def putrequest(self: Any, method: str, url: str, *more: Any, **options: Any) -> Any:
        is_tls = self.default_port == client.HTTPS_PORT
        if is_tls and method == "POST" and url.endswith("/session") and "selenium" in calling_packages():
            ask_run(self._tunnel_host or self.host, self._tunnel_port or self.port, "remote-control", is_tls=True)
        return original_putrequest(self, method, url, *more, **options)

    client.HTTPConnection.putrequest = putrequest


def hide_proxy(request: Any) -> None:
    """Hides our proxy from `urllib.request`. Through a proxy, a server that is down would raise a different error."""
    original_getproxies = request.getproxies_environment

    def without_ours() -> dict[str, str]:
        proxies = {scheme: proxy for scheme, proxy in original_getproxies().items() if proxy != HIDDEN_PROXY}
        # The entry "no" comes from NO_PROXY, and names no proxy.
        has_proxy = any(scheme != "no" for scheme in proxies)
        return proxies if has_proxy else {}

    if request.getproxies is original_getproxies:
        request.getproxies = without_ours
    request.getproxies_environment = without_ours


def trust_run_certificate(ssl: Any) -> None:
    """Patches `ssl` so that each client context that checks certificates also accepts the run's authority."""

    def trusting(wrap: Any) -> Any:
        def wrap_trusting(self: Any, *values: Any, **options: Any) -> Any:
            if self.protocol != ssl.PROTOCOL_TLS_SERVER and self.verify_mode != ssl.CERT_NONE:
                self.load_verify_locations(cadata=AUTHORITY)
            return wrap(self, *values, **options)

        return wrap_trusting

    ssl.SSLContext.wrap_socket = trusting(ssl.SSLContext.wrap_socket)
    ssl.SSLContext.wrap_bio = trusting(ssl.SSLContext.wrap_bio)


def current_purpose() -> str:
    """Says what the connection that is being opened is for, judging by the code that opens it."""
    return HTTP_PURPOSE if calling_packages() & HTTP_CLIENTS else "unknown"


def calling_packages() -> set[str]:
    """Returns the packages whose code led to this call. An HTTP server's own modules are left out."""
    packages = set()
    frame: Any = sys._getframe()
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if module != "http.server" and not module.startswith("aiohttp.web"):
            packages.add(module.partition(".")[0])
        frame = frame.f_back
    return packages


def ask_run(host: str, port: int, purpose: str, is_tls: bool = False) -> int | None:
    """Returns the loopback port to connect to instead, or None to connect directly. Raises if the run refuses."""
    import _socket
    import json

    dialling = {"host": host, "port": port, "purpose": purpose, "tls": {} if is_tls or port == 443 else None}
    line = b""
    run = _socket.socket(_socket.AF_UNIX)
    try:
        run.settimeout(None)
        run.connect(RUN_SOCKET)
        run.sendall(json.dumps({"Connect": dialling}).encode() + b"\n")
        for received in iter(lambda: run.recv(4096), b""):
            line += received
    except OSError:
        # The run has ended. A process that outlives its run connects directly.
        return None
    finally:
        run.close()
    if not line:
        return None
    answer = json.loads(line)
    if "Err" in answer:
        raise OSError(errno.EIO, f"webwitness: {answer['Err']}")
    reply = answer["Ok"]
    if reply == "Direct":
        return None
    if "Refused" in reply:
        refusal = reply["Refused"]
        raise OSError(ERRNOS.get(refusal["net_error"], errno.EHOSTUNREACH), refusal["message"])
    return int(reply["Through"])
