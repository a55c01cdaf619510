from collections.abc import Mapping

from simulators.core import ApiError, Request, Router, World
from simulators.recruitee import APP, COMPANY_ID


def _check_company(world: World, request: Request, path: Mapping[str, str]) -> None:
    if path["company_id"] != COMPANY_ID:
        raise ApiError(f"This token is for the company {COMPANY_ID}.", status=403, reason="forbidden")


api = Router(APP, "/c/{company_id}", before=_check_company)
