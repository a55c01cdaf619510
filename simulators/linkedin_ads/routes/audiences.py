from functools import partial
from typing import Annotated, Literal

from simulators.core import ApiError, Body, CamelBody, Json, Page, Reply, Request, Text, World, doc
from simulators.families import linkedin
from simulators.families.linkedin import AccountUrn, OneOrMany, OrganizationUrn, Patch, Restli
from simulators.linkedin_ads import present, rules, targeting
from simulators.linkedin_ads.records import Role, Segment
from simulators.linkedin_ads.routes import ACCOUNT, api
from simulators.linkedin_ads.targeting import CATALOGUE, FACET

Action = Literal["ADD", "REMOVE"]


class Destination(Body):
    destination: Literal["LINKEDIN"]


class SegmentChanges(CamelBody):
    name: Text
    description: str | None = None


class NewSegment(SegmentChanges):
    account: AccountUrn
    type: Literal["USER", "COMPANY"]
    source_platform: Annotated[Text, doc("DIRECT_API, or a partner's name")]
    destinations: Annotated[list[Destination], doc(min_length=1, max_length=1)]


class UserId(CamelBody):
    id_type: Literal["SHA256_EMAIL"]
    id_value: Annotated[str, doc("The SHA-256 of the address in lower case, as hex", pattern="^[0-9a-fA-F]{64}$")]


class Contact(CamelBody):
    action: Action
    user_ids: Annotated[list[UserId], doc(max_length=1)] = []
    first_name: str | None = None
    last_name: str | None = None
    company: str | None = None

    def fields(self) -> Json:
        name = f"{self.first_name} {self.last_name}" if self.first_name and self.last_name else None
        if not (self.user_ids or name):
            raise ApiError("A contact needs userIds, or a firstName and a lastName.", reason="missing", field="userIds")
        email_hash = self.user_ids[0].id_value.lower() if self.user_ids else None
        return {"email_hash": email_hash, "name": name, "company": self.company}


class Company(CamelBody):
    action: Action
    company_name: str | None = None
    company_website_domain: str | None = None
    organization_urn: OrganizationUrn | None = None

    def fields(self) -> Json:
        domain = self.company_website_domain and self.company_website_domain.lower().removeprefix("www.")
        if not (self.company_name or domain or self.organization_urn):
            raise ApiError("A company needs a companyName, companyWebsiteDomain or organizationUrn.", reason="missing")
        return {"company": self.company_name, "domain": domain or None, "organization_id": self.organization_urn}


@api.get("/adTargetingFacets")
def list_targeting_facets() -> Json:
    """List what ads can be targeted by: locations, industries, seniorities, company sizes, audiences and more."""
    return linkedin.whole([{"facetName": name, "adTargetingFacetUrn": FACET + name} for name in CATALOGUE])


@api.get(
    "/adTargetingEntities#typeahead",
    name="search_targeting_entities",
    description="Find the URN of a country, an industry, a job function or an audience to target, by its name.",
    query={"q": "typeahead", "facet": f"{FACET}locations", "query": "united"},
)
@api.get(
    "/adTargetingEntities#urns",
    name="name_targeting_entities",
    description="Look up what the URNs in a campaign's targetingCriteria stand for.",
    query={"q": "urns", "urns": "List(urn:li:geo:103644278,urn:li:seniority:6)"},
)
@api.get("/adTargetingEntities#adTargetingFacet", query={"q": "adTargetingFacet", "facet": f"{FACET}seniorities"})
def list_targeting_entities(
    world: World,
    request: Request,
    q: Literal["adTargetingFacet", "typeahead", "urns"],
    facet: Annotated[str, doc(f"{FACET}{{name}}")] = "",
    query: str = "",
    urns: Restli[list[str]] | None = None,
    query_version: Literal["QUERY_USES_URNS"] = "QUERY_USES_URNS",
) -> Json:
    """List the values that a targeting facet offers, with their URNs."""
    linkedin.check_finder(request, {"adTargetingFacet": "facet", "typeahead": "query facet", "urns": "urns"})
    found: dict[str, Json] = {}
    for name in CATALOGUE if urns is not None else [targeting.facet_in(facet)]:
        for urn, label in targeting.entities(world, name).items():
            if query.lower() in label.lower() and (urns is None or urn in urns):
                found.setdefault(urn, {"urn": urn, "name": label, "facetUrn": FACET + name})
    return linkedin.whole(list(found.values()))


def find_segment(world: World, segment_id: str, needs: Role = "CAMPAIGN_MANAGER") -> Segment:
    segment = world.require(Segment, segment_id)
    rules.account(world, segment.account_id, needs)
    return segment


@api.get("/dmpSegments", query={"q": "account", "account": ACCOUNT})
def list_segments(world: World, page: Page, q: Literal["account"], account: AccountUrn) -> Json:
    """List an ad account's matched audiences: its lists of contacts and companies. A campaign targets or excludes one
    by its destinationSegmentId, under the facet audienceMatchingSegments."""
    segments = world.all(Segment, account_id=rules.account(world, account).id)
    return linkedin.collection(page, segments, partial(present.segment, world))


@api.get("/dmpSegments/{segment_id}")
def get_segment(world: World, segment_id: str) -> Json:
    """Read a matched audience and its size. Who is in it cannot be read."""
    return present.segment(world, find_segment(world, segment_id, "VIEWER"))


@api.post(
    "/dmpSegments",
    example={
        "account": ACCOUNT,
        "name": "Target accounts",
        "type": "COMPANY",
        "sourcePlatform": "DIRECT_API",
        "destinations": [{"destination": "LINKEDIN"}],
    },
    status=201,
)
def create_segment(world: World, body: NewSegment) -> Reply:
    """Create an empty matched audience of contacts (USER) or companies. The id is in the x-restli-id header."""
    account = rules.account(world, body.account, "CAMPAIGN_MANAGER")
    fields = body.model_dump(exclude={"account", "destinations"})
    return linkedin.created(linkedin.add(world, Segment, account_id=account.id, **fields).id)


@api.post(
    "/dmpSegments/{segment_id}",
    wrapper="patch",
    example={"patch": {"$set": {"name": "Customers, 2027"}}},
    status=204,
    read_back="get_segment",
)
def update_segment(world: World, segment_id: str, body: Patch) -> None:
    """Change the name or description of a matched audience."""
    segment = find_segment(world, segment_id)
    linkedin.change(world, segment, **dict(linkedin.patched(SegmentChanges, present.segment(world, segment), body)))


@api.delete("/dmpSegments/{segment_id}", status=204)
def delete_segment(world: World, segment_id: str) -> None:
    """Delete a matched audience."""
    rules.delete_segment(world, find_segment(world, segment_id))


def stream(world: World, segment_id: str, type: str, entries: list[Contact] | list[Company], body: Body) -> Reply:
    segment = find_segment(world, segment_id)
    if segment.type != type:
        raise ApiError(f"This is a {segment.type} segment, and not a {type} one.")
    for entry in entries:
        rules.stream(world, segment, remove=entry.action == "REMOVE", **entry.fields())
    return linkedin.accepted(body)


@api.post(
    "/dmpSegments/{segment_id}/users",
    using={"segment_id": "contact_segment_id"},
    example={"elements": [{"action": "ADD", "userIds": [{"idType": "SHA256_EMAIL", "idValue": "<email_hash>"}]}]},
)
def stream_contacts(world: World, segment_id: str, body: OneOrMany[Contact]) -> Reply:
    """Add contacts to a matched audience, or remove them, by hashed email address or by name."""
    return stream(world, segment_id, "USER", linkedin.each(Contact, body), body)


@api.post(
    "/dmpSegments/{segment_id}/companies",
    example={"elements": [{"action": "ADD", "companyName": "Acme", "companyWebsiteDomain": "acme.example"}]},
)
def stream_companies(world: World, segment_id: str, body: OneOrMany[Company]) -> Reply:
    """Add companies to a matched audience for account-based marketing, or remove them by the same identifiers."""
    return stream(world, segment_id, "COMPANY", linkedin.each(Company, body), body)
