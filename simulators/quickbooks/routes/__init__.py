from collections.abc import Mapping
from dataclasses import replace

from simulators.core import ApiError, Reply, Request, Router, World
from simulators.quickbooks import APP, REALM_ID


def check_realm(world: World, request: Request, path_values: Mapping[str, str]) -> None:
    if path_values["realmId"] != REALM_ID:
        raise ApiError(f"ApplicationAuthorizationFailed: the company is {REALM_ID}.", status=403, reason="forbidden")


def add_time(world: World, request: Request, reply: Reply) -> Reply:
    return replace(reply, body=reply.body | {"time": world.now})


api = Router(APP, "/v3/company/{realmId}", before=check_realm, after=add_time)
