from typing import Annotated

from simulators.core import doc
from simulators.families import linkedin
from simulators.linkedin_ads import APP

ACCOUNT = "urn:li:sponsoredAccount:<account_id>"

GroupUrn = Annotated[str, linkedin.naming("sponsoredCampaignGroup"), doc("urn:li:sponsoredCampaignGroup:{id}")]
CreativeUrn = Annotated[str, doc(pattern="^urn:li:sponsoredCreative:")]

api = linkedin.router(APP)
