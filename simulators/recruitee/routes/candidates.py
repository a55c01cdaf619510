import datetime
from typing import Annotated, Any, Literal

from simulators.core import (
    ApiError,
    Body,
    Csv,
    Email,
    Instant,
    Json,
    JsonText,
    NotFound,
    Page,
    Paging,
    Text,
    World,
    doc,
)
from simulators.core.values import plain
from simulators.recruitee import present, rules
from simulators.recruitee.records import Candidate, FieldKind, Offer, Placement, ProfileField, Tag
from simulators.recruitee.routes import api
from simulators.recruitee.search import Criterion, Order, search

CANDIDATE = "/candidates/{candidate_id}"
FIELD = "/custom_fields/candidates/{candidate_id}/fields/{field_id}"


class CandidateChanges(Body):
    name: Text | None = None
    emails: list[Email] = []
    phones: list[Text] = []
    links: list[Text] = []
    social_links: list[Text] = []
    cover_letter: str | None = None
    sources: list[Text] = []


class Profile(CandidateChanges):
    name: Text
    tags: list[Text] = []


class NewCandidate(Body):
    candidate: Profile
    offers: Annotated[list[str], doc("Ids of the jobs or talent pools to assign them to")] = []
    offer_id: str | None = None


class Tagging(Body):
    tag: Text | None = None
    tags: list[Text] = []


class Value(Body):
    text: str | None = None
    number: float | None = None
    date: datetime.date | None = None
    flag: bool | None = None


class FieldChanges(Body):
    ignored = frozenset({"id"})

    name: Text | None = None
    kind: FieldKind | None = None
    values: list[Value]

    def stored(self, kind: FieldKind) -> list[Any]:
        key = present.VALUE_KEYS[kind]
        if any(value.model_dump(exclude_none=True).keys() != {key} for value in self.values):
            raise ApiError(f'Each value of a {kind} field is {{"{key}": ...}}.', field="values")
        return [plain(getattr(value, key)) for value in self.values]


class NewField(FieldChanges):
    name: Text
    kind: FieldKind


@api.get("/candidates")
def list_candidates(
    world: World,
    page: Page,
    offer_id: str | None = None,
    query: Annotated[str, doc("Part of a candidate's name or a job's title")] = "",
    qualified: Annotated[bool, doc("Only those still in the running")] = False,
    disqualified: Annotated[bool, doc("Only those who were rejected")] = False,
    deleted: Annotated[bool, doc("Only deleted profiles")] = False,
    created_after: Instant | None = None,
    ids: Csv[str] | None = None,
    sort: Literal["by_date"] = "by_date",
) -> Json:
    """List candidates (applicants), newest first, with their jobs and stages. To find one by email, use the search."""
    scope = {"offer_id": world.require(Offer, offer_id).id} if offer_id else {}

    def is_wanted(candidate: Candidate) -> bool:
        placements = world.all(Placement, candidate_id=candidate.id, **scope)
        names = [candidate.name, *(world.require(Offer, placement.offer_id).title for placement in placements)]
        return (
            bool(placements or not scope)
            and any(query.lower() in name.lower() for name in names)
            and (not qualified or any(not placement.disqualified for placement in placements))
            and (not disqualified or any(placement.disqualified for placement in placements))
            and (created_after is None or candidate.created_at > created_after)
            and (not ids or candidate.id in ids)
        )

    found = page.of([candidate for candidate in world.all(Candidate, deleted=deleted)[::-1] if is_wanted(candidate)])
    placements = [placement for one in found.items for placement in world.all(Placement, candidate_id=one.id)]
    return {
        "candidates": [present.candidate_summary(world, candidate) for candidate in found.items],
        "references": present.references(world, placements),
    }


@api.get(
    "/search/new/candidates",
    query={"filters_json": '[{"field":"status","in":["disqualified"]},{"filter":"stages","name":{"in":["Applied"]}}]'},
    paging=Paging("page", "page", "limit", default=60, maximum=10_000),
)
def search_candidates(
    world: World, page: Page, filters_json: JsonText[list[Criterion]] | None = None, sort_by: Order = "created_at_desc"
) -> Json:
    """Search candidates. filters_json is a JSON array, all of which must hold: {"field":"all","query":"sql AND NOT
    intern"} for the profile, not notes; {"field":"created_at","gte":unix}; {"field":"average_score","gte":75};
    {"field":"status","in":["qualified"]}; {"field":"disqualify_reasons","has_one_of":[name]};
    {"filter":"jobs"|"stages"|"tags"|"sources","id":{"in"|"not_in":[ids]}}. Stages also go by name, and jobs by status.
    Deleted profiles are left out: the candidate list shows them with deleted=true.
    """
    found = page.of(search(world, filters_json or [], sort_by))
    return {"hits": [present.hit(world, candidate) for candidate in found.items], "total": found.total}


@api.get("/search/new/quick", query={"query": "mail.example", "limit": 5})
def quick_search(world: World, query: Text, limit: Annotated[int, doc(ge=1, le=100)] = 20) -> Json:
    """Look up a candidate by part of their name, email address or phone number, or a job by its title.
    Deleted profiles are left out: the candidate list shows them with deleted=true.
    """
    text = query.lower()
    candidates = [
        present.hit(world, candidate)
        for candidate in world.all(Candidate, deleted=False)
        if any(text in known.lower() for known in (candidate.name, *candidate.emails, *candidate.phones))
    ]
    offers = [present.offer_summary(world, offer) for offer in world.all(Offer) if text in offer.title.lower()]
    return {
        name: {"hits": hits[:limit], "total": len(hits)}
        for name, hits in (("candidates", candidates), ("offers", offers))
    }


@api.get(CANDIDATE)
def get_candidate(world: World, candidate_id: str) -> Json:
    """Read a candidate's profile: contact details, cover letter, screening answers, profile fields and placements."""
    return present.candidate(world, rules.live_candidate(world, candidate_id))


@api.post(
    "/candidates",
    example={"candidate": {"name": "Ada Byron", "emails": ["ada@mail.example"]}, "offers": ["<offer_id>"]},
    status=201,
)
def create_candidate(world: World, body: NewCandidate) -> Json:
    """Add a candidate (applicant), and put them in the Applied stage of some jobs. Duplicates are not detected."""
    candidate = rules.add_candidate(world, **body.candidate.given())
    for id in dict.fromkeys([*body.offers, *([body.offer_id] if body.offer_id else [])]):
        rules.place(world, candidate, world.require(Offer, id, field="offers"))
    return present.candidate(world, candidate)


@api.patch(
    CANDIDATE, example={"candidate": {"phones": ["+15035550100"]}}, wrapper="candidate", read_back="get_candidate"
)
def update_candidate(world: World, candidate_id: str, body: CandidateChanges) -> Json:
    """Change a candidate's name, contact details or sources. Each list that is given replaces the old one."""
    candidate = rules.live_candidate(world, candidate_id)
    return present.candidate(world, rules.change_candidate(world, candidate, **body.given()))


@api.delete(CANDIDATE)
def delete_candidate(world: World, candidate_id: str) -> Json:
    """Delete a candidate's profile from every job. To turn someone down, disqualify their placement instead."""
    return present.candidate(world, rules.change(world, rules.live_candidate(world, candidate_id), deleted=True))


def _tags(world: World, candidate: Candidate) -> Json:
    return {"tags": [tag for tag in world.all(Tag) if tag.name in candidate.tags]}


@api.post(CANDIDATE + "/tags", example={"tag": "Shortlist"}, status=201)
def tag_candidate(world: World, candidate_id: str, body: Tagging) -> Json:
    """Add a tag, or several, to a candidate by name. One that does not exist yet is created."""
    candidate, names = rules.live_candidate(world, candidate_id), [*body.tags, *([body.tag] if body.tag else [])]
    if not names:
        raise ApiError("Tag can't be blank", reason="missing", field="tag")
    return _tags(world, rules.change_candidate(world, candidate, tags=[*candidate.tags, *names]))


@api.delete(CANDIDATE + "/tags", query={"tag": "Relocating"})
def untag_candidate(world: World, candidate_id: str, tag: Text) -> Json:
    """Remove a tag from a candidate by name."""
    candidate = rules.live_candidate(world, candidate_id)
    return _tags(
        world, rules.change(world, candidate, tags=[name for name in candidate.tags if name.lower() != tag.lower()])
    )


@api.post(
    "/custom_fields/candidates/{candidate_id}/fields",
    example={"field": {"name": "Licence class", "kind": "single_line", "values": [{"text": "C"}]}},
    wrapper="field",
    status=201,
)
def add_profile_field(world: World, candidate_id: str, body: NewField) -> Json:
    """Add a custom profile field with its value to a candidate."""
    if world.first(ProfileField, candidate_id=rules.live_candidate(world, candidate_id).id, name=body.name):
        raise ApiError("The candidate already has this field. Update it by its id.", field="name")
    values = body.stored(body.kind)
    field = rules.create(world, ProfileField, candidate_id=candidate_id, name=body.name, kind=body.kind, values=values)
    return {"field": present.field(world, field)}


def profile_field(world: World, candidate_id: str, field_id: str) -> ProfileField:
    field = world.require(ProfileField, field_id)
    if field.candidate_id != candidate_id:
        raise NotFound("profile field", field_id)
    return field


@api.patch(FIELD, example={"field": {"values": [{"text": "Two months"}]}}, wrapper="field")
def update_profile_field(world: World, candidate_id: str, field_id: str, body: FieldChanges) -> Json:
    """Change the value of a custom field on a candidate's profile."""
    field = profile_field(world, candidate_id, field_id)
    if body.kind not in (None, field.kind):
        raise ApiError("A field's kind cannot change.", field="kind")
    changed = world.update(field, name=body.name or field.name, values=body.stored(field.kind))
    return {"field": present.field(world, changed)}


@api.delete(FIELD)
def delete_profile_field(world: World, candidate_id: str, field_id: str) -> Json:
    """Remove a custom field from a candidate's profile."""
    field = profile_field(world, candidate_id, field_id)
    world.delete(field)
    return {"field": present.field(world, field)}
