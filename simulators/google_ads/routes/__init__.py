from collections.abc import Mapping

from simulators.core import ApiError, Request, World
from simulators.families import google
from simulators.google_ads import APP, CUSTOMER_ID


def _check_customer(world: World, request: Request, path: Mapping[str, str]) -> None:
    if path.get("customer_id", CUSTOMER_ID) != CUSTOMER_ID:
        message = f"You have no access to this customer. Yours is {CUSTOMER_ID}, written without dashes."
        raise ApiError(message, status=403, reason="forbidden", code="authorizationError.USER_PERMISSION_DENIED")


api = google.router(APP, "/v24", before=_check_customer)
