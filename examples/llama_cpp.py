"""Take one simple task through llama.cpp's server on all three protocols.

    python examples/llama_cpp.py MODEL.gguf [more llama-server flags]

It needs `llama-server` on the PATH (conda-forge has it as llama.cpp) and a model whose chat template supports tools. It
tries the harness against a real model, which need not succeed. On two cores a 1.7B model takes minutes a protocol.
"""

import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

TASK = "simple.confirm_a_quote"
SECONDS_TO_LOAD = 300


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(server: subprocess.Popen[bytes], origin: str) -> None:
    for _ in range(SECONDS_TO_LOAD):
        if server.poll() is not None:
            break
        with suppress(httpx.TransportError):
            if httpx.get(f"{origin}/health").is_success:
                return
        time.sleep(1)
    sys.exit("llama-server did not start. Run it by itself to see why.")


def attempt(api: str, origin: str, folder: Path) -> None:
    command = [sys.executable, "-m", "automationbench.run", "--task", TASK, "--out", str(folder), "--model", "local"]
    command += ["--api", api, "--base-url", f"{origin}/v1", "--api-key", "unused", "--temperature", "0"]
    command += ["--max-steps", "3", "--max-tokens", "200", "--timeout", "1800"]
    status = subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode
    summary = json.loads((folder / "summary.json").read_bytes())
    figures = ("endings", "turn_count", "call_count", "error_replies", "input_tokens", "output_tokens", "pass_rate")
    print(f"{api}: exit status {status},", ", ".join(f"{name} {summary[name]}" for name in figures), flush=True)


def main(model: str, *flags: str) -> None:
    if not shutil.which("llama-server"):
        sys.exit("llama-server is not on the PATH.")
    port = free_port()
    command = ["llama-server", "-m", model, "--host", "127.0.0.1", "--port", str(port), "-c", "8192", "-np", "1"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([*command, "--jinja", *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
    ):
        try:
            wait_for(server, f"http://127.0.0.1:{port}")
            for api in ("chat_completions", "responses", "anthropic"):
                attempt(api, f"http://127.0.0.1:{port}", Path(folder) / api)
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
