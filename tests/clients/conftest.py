"""Serves an app to its vendor's real client, behind a guard that refuses every other connection."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
import requests

from automationbench.serving.sandbox import sandbox_app
from tests.loopback import serving
from tests.simulators.bench import Bench

OPEN_PORTS = set()


def refuse_other_connections(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        raise ConnectionRefusedError(f"Client tests may not look up {arguments[0]}")
    if event == "socket.connect" and tuple(arguments[1][:2]) not in {("127.0.0.1", port) for port in OPEN_PORTS}:
        raise ConnectionRefusedError(f"Client tests may not connect to {arguments[1]}")


sys.addaudithook(refuse_other_connections)


class Redirect(requests.adapters.HTTPAdapter):
    def __init__(self, origin):
        super().__init__()
        self.origin = origin

    def send(self, request, **options):
        request.url = f"{self.origin}/{request.url.removeprefix('https://')}"
        return super().send(request, **options)


@dataclass
class Vendor:
    origin: str
    """The server. A vendor's URL is this, a slash, and the URL without its scheme."""
    bench: Bench
    """The same world, for its samples and records."""

    def url(self, vendor_url=None):
        return f"{self.origin}/{(vendor_url or self.bench.manifest.base_url).removeprefix('https://')}"

    def redirect(self, session):
        """For clients that insist on https."""
        session.mount("https://", Redirect(self.origin))
        return session


@pytest.fixture
def serve(monkeypatch):
    """`serve("gmail")` gives a `Vendor`."""
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("no_proxy", "*")
    with ExitStack() as stack:

        def start(*apps):
            bench = Bench(*apps)
            port = stack.enter_context(serving(sandbox_app(bench.world)))
            OPEN_PORTS.add(port)
            stack.callback(OPEN_PORTS.discard, port)
            return Vendor(f"http://127.0.0.1:{port}", bench)

        yield start
