import re
import subprocess
import sys

import httpx

from simulators.core import asgi
from tests.loopback import serving
from tests.simulators.bench import Bench


def test_the_sandbox_command_serves_every_app_with_its_docs():
    command = [sys.executable, "-m", "automationbench", "serve", "--sandbox", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with httpx.Client(base_url=server.stdout.readline().split()[-1], timeout=60) as client:
                assert len(re.findall(r'href="/docs/\w+"', client.get("/").text)) == 47
                made = client.post(
                    "/api.stripe.com/v1/customers", data={"name": "Ada", "metadata[tier]": "gold"}
                ).json()
                assert client.get(f"/api.stripe.com/v1/customers/{made['id']}").json()["metadata"] == {"tier": "gold"}
                assert "error" in client.get("/api.stripe.com/v1/nothing").json()
                assert "/docs/stripe/openapi.json" in client.get("/docs/stripe").text
                assert client.get("/docs/stripe/openapi.json").json()["servers"] == [{"url": "/api.stripe.com"}]
        finally:
            server.terminate()


def test_a_vendors_fastapi_app_answers_as_the_gateway_does():
    direct = Bench("gmail")
    with serving(asgi.vendor_app("gmail", Bench("gmail").world)) as port:
        for path in ("/messages?maxResults=3", "/messages/0", "/nothing"):
            served, expected = httpx.get(f"http://127.0.0.1:{port}/gmail/v1/users/me{path}"), direct.send("GET", path)
            assert (served.status_code, served.text) == (expected.status, expected.text)
