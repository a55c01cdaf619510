"""`automationbench serve`."""

import socket
from typing import TYPE_CHECKING, Annotated

from automationbench.cli import options
from automationbench.cli.options import option
from automationbench.errors import UsageError

if TYPE_CHECKING:
    from fastapi import FastAPI


def serve(
    sandbox: Annotated[bool, option("--sandbox", help="Serve a populated company with every app and no task.")] = False,
    port: Annotated[int, option(help="On 127.0.0.1. 0 takes any free port.", min=0, max=65535)] = 8000,
    seed: options.Seed = 0,
) -> None:
    """Serve the simulated apps at http://127.0.0.1:PORT/VENDOR_HOST/PATH, for real clients."""
    if not sandbox:
        raise UsageError("Give --sandbox: the sandbox company is what this release serves.")
    listener = listen(port)

    import automationbench
    from automationbench.serving.sandbox import sandbox_app

    run_server(sandbox_app(automationbench.sandbox(seed).world), listener, "The apps and their docs are at")


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UsageError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from None


def run_server(app: "FastAPI", listener: socket.socket, announcement: str) -> None:
    import uvicorn

    print(f"{announcement} http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    # The access log would print any credentials that a client puts in a query.
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
