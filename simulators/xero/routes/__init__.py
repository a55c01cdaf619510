from collections.abc import Mapping

from simulators.core import ApiError, Request, Router, World
from simulators.xero import APP, TENANT_HEADER, TENANT_ID


def check_tenant(world: World, request: Request, path_values: Mapping[str, str]) -> None:
    if request.headers.get(TENANT_HEADER, TENANT_ID).lower() != TENANT_ID:
        raise ApiError(f"AuthenticationUnsuccessful: unknown {TENANT_HEADER}.", status=403, reason="forbidden")


api = Router(APP, "/api.xro/2.0", before=check_tenant)
