from typing import Annotated

from simulators.core import doc
from simulators.families import linkedin
from simulators.linkedin import APP

PAGE = "urn:li:organization:<organization_id>"

ActorUrn = Annotated[
    str,
    linkedin.naming("organization", "organizationBrand", "person"),
    doc("urn:li:organization:{id} for a page, or urn:li:person:{id}"),
]

api = linkedin.router(APP)
unversioned = linkedin.router(APP, "/v2")
