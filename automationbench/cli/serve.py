"""`automationbench serve` and `automationbench mcp`."""

import os
import socket
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from automationbench.cli import options
from automationbench.cli.options import new_folder, option
from automationbench.cli.output import complain
from automationbench.errors import UsageError, require
from automationbench.library import Library

if TYPE_CHECKING:
    from starlette.types import ASGIApp


Port = Annotated[int, option(help="0 takes any free port.", min=0, max=65535)]
Out = Annotated[Path | None, option(help="A run folder in which to record the episodes.")]
Name = Annotated[str, option("--name", help="What the run folder calls the agent.")]

LOOPBACK = ("127.0.0.1", "localhost")
SHORTEST_TOKEN = 16


def serve(
    port: Port = 8000,
    host: Annotated[str, option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    token_var: Annotated[
        str, option(help="The environment variable that holds the bearer token.")
    ] = "AUTOMATIONBENCH_TOKEN",
    reveal: Annotated[bool, option("--reveal", help="Give the assertions along with the scores.")] = False,
    max_episodes: Annotated[int, option(help="How many may be open at once.", min=1)] = 1000,
    idle_seconds: Annotated[float, option(help="How long an episode may go without a call.", min=0.001)] = 1800,
    tasks_dir: options.TasksDir = None,
    out: Out = None,
    name: Name = "http",
    sandbox: Annotated[
        bool, option("--sandbox", help="In place of episodes, serve a company with every app and no task.")
    ] = False,
    seed: Annotated[int, option(help="The sandbox's company.", min=0)] = 0,
) -> None:
    """Serve episodes over HTTP, or the sandbox at http://127.0.0.1:PORT/VENDOR_HOST/PATH."""
    token = os.environ.get(token_var, "").strip() or None
    if sandbox and (host not in LOOPBACK or out or tasks_dir):
        raise UsageError("The sandbox takes any credentials, so it is for loopback alone, and has no tasks to record.")
    if host not in LOOPBACK and len(token or "") < SHORTEST_TOKEN:
        raise UsageError(f"To serve on {host}, put a token of {SHORTEST_TOKEN} characters or more in {token_var}.")
    library, listener = Library.at(tasks_dir), listen(port, host)
    if sandbox:
        import automationbench
        from automationbench.serving.sandbox import sandbox_app

        run_server(sandbox_app(automationbench.sandbox(seed).world), listener, "The apps and their docs are at")
        return

    from automationbench.runs.recorder import Recorder
    from automationbench.serving.episodes import episodes_app
    from automationbench.serving.lobby import Lobby

    recorder = Recorder(out, name, tasks_dir) if out else None
    lobby = Lobby(library, recorder, capacity=max_episodes, idle_seconds=idle_seconds)
    run_server(episodes_app(lobby, token=token, reveal=reveal), listener, "Episodes are served at")


def mcp(
    task: Annotated[str, option(help="The task's id.")],
    seed: options.Seed = 0,
    difficulty: options.Difficulty = "standard",
    toolset: options.Toolset = "api",
    tasks_dir: options.TasksDir = None,
    port: Annotated[
        int | None, option(help="Serve streamable HTTP on 127.0.0.1, in place of stdio.", min=0, max=65535)
    ] = None,
    out: Annotated[Path | None, option(help="The run folder to add the grade to. Default: a new one in runs.")] = None,
    name: Name = "mcp",
) -> None:
    """Serve one episode over the Model Context Protocol."""
    require("mcp", "mcp")
    episode = Library.at(tasks_dir).scenario(task).build(seed, difficulty).start(toolset)

    from automationbench.runs.recorder import Recorder
    from automationbench.serving.mcp import EpisodeServer

    recorder = Recorder(out or new_folder(name), name, tasks_dir)
    recorder.admit(episode)
    complain(f"The grade will be written to {recorder.folder.resolve()}")
    server = EpisodeServer(episode, recorder)
    if port is None:
        server.run_stdio()
    else:
        run_server(server.http_app(), listen(port), "The MCP endpoint is", path="mcp")


def listen(port: int, host: str = "127.0.0.1") -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(
            f"Port {port} on {host} cannot be used ({error.strerror}). Choose another with --port."
        ) from None


def run_server(app: "ASGIApp", listener: socket.socket, announcement: str, path: str = "") -> None:
    import uvicorn

    host, port = listener.getsockname()[:2]
    print(f"{announcement} http://{f'[{host}]' if ':' in host else host}:{port}/{path}", flush=True)
    # The access log would print any credentials that a client puts in a query.
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
