from collections.abc import Mapping
from typing import Annotated, Any

from simulators.core import ApiError, Request, Router, World, doc
from simulators.zoho_desk import APP, ORG_ID

CustomValues = Annotated[dict[str, Any], doc("Custom fields by API name, such as cf_serial. Others keep their values")]
Everywhere = Annotated[str | None, doc("Words in any field", name="_all")]
CustomCriterion = Annotated[str | None, doc("apiName:value")]
Range = Annotated[str | None, doc("Two times: 2027-01-01T00:00:00.000Z,2027-02-01T00:00:00.000Z")]
ByTime = Annotated[
    str | None, doc("createdTime or modifiedTime. A minus reverses it", pattern="^-?(created|modified)Time$")
]
Ids = Annotated[list[str], doc(min_length=1, max_length=50)]


def check_organization(world: World, request: Request, path_values: Mapping[str, str]) -> None:
    """The token belongs to one organization, so its id may be left out."""
    if (request.headers.get("orgid") or request.param("orgId") or ORG_ID) != ORG_ID:
        raise ApiError("The token is not for that orgId.", status=403, reason="forbidden", code="OAUTH_ORG_MISMATCH")


api = Router(APP, "/api/v1", before=check_organization, accepts=("orgId",))
