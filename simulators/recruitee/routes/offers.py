from typing import Annotated, Literal

from simulators.core import Body, Json, Page, Paging, Resource, Text, World, doc
from simulators.recruitee import APP, present, rules
from simulators.recruitee.records import Candidate, Offer, OfferKind, OfferStatus, Period, Placement
from simulators.recruitee.routes import api

# The action in the URL, the status that it gives, and what it is for.
ACTIONS = (
    ("publish", "published", "Publish a job opening (vacancy) on the public careers site. It needs a description."),
    ("unpublish", "internal", "Take a job opening off the careers site, leaving it open for internal use."),
    ("close", "closed", "Close a job opening to new applicants. Its candidates stay in the pipeline."),
    ("archive", "archived", "Archive a job opening that is filled or cancelled."),
)


class Pay(Body):
    min: Annotated[int | None, doc(ge=0)] = None
    max: Annotated[int | None, doc(ge=0)] = None
    currency: Annotated[str | None, doc(pattern="^[A-Z]{3}$")] = None
    period: Period | None = None


class OfferChanges(Body):
    title: Text | None = None
    status: OfferStatus = "draft"
    description: Annotated[str, doc("HTML")] = ""
    requirements: Annotated[str, doc("HTML")] = ""
    department_id: str | None = None
    recruiter_id: str | None = None
    hiring_manager_id: str | None = None
    city: str | None = None
    state_code: str | None = None
    country_code: str | None = None
    remote: bool = False
    employment_type: Annotated[str | None, doc("Such as fulltime_permanent, parttime_fixed_term or internship")] = None
    min_hours: int | None = None
    max_hours: int | None = None
    salary: Pay = Pay()
    number_of_openings: Annotated[int, doc(ge=1)] = 1
    offer_tags: list[Text] = []


class NewOffer(OfferChanges):
    title: Text
    kind: OfferKind = "job"
    pipeline_template_id: Annotated[str | None, doc("The default pipeline if left out")] = None


class NewPlacement(Body):
    candidate_id: str
    offer_id: str
    stage_id: Annotated[str | None, doc("Applied if left out")] = None


class Move(Body):
    # These order a column and run automations, which are left out.
    ignored = frozenset({"position", "run_actions"})

    stage_id: str
    disqualify_reason_id: Annotated[str | None, doc("Also disqualifies them in that stage")] = None


class Rejection(Body):
    disqualify_reason_id: str


offers = Resource(api, present.ENVELOPE, Offer, "/offers/{offer_id}", present.offer)


@api.get("/offers", paging=Paging("page", "page", "limit", default=1000, maximum=1000))
def list_offers(
    world: World,
    page: Page,
    kind: OfferKind | None = None,
    scope: Annotated[Literal["active", "archived", "not_archived"] | None, doc("active: published or internal")] = None,
) -> Json:
    """List job openings (vacancies, which Recruitee calls offers) and talent pools, of any status."""

    def is_wanted(offer: Offer) -> bool:
        if scope == "active":
            return offer.status in ("published", "internal")
        return scope is None or (offer.status == "archived") == (scope == "archived")

    found = page.of([offer for offer in world.all(Offer) if kind in (None, offer.kind) and is_wanted(offer)])
    meta = {"page": found.number, "limit": found.size, "total_count": found.total}
    return {"offers": [present.offer_summary(world, offer) for offer in found.items], "meta": meta}


offers.get("Read a job opening: its description, pay, careers page link and pipeline stages.")
offers.create(
    "Create a job opening (vacancy) or a talent pool. It starts as a draft.",
    NewOffer,
    lambda world, body: rules.open_offer(world, **body.given()),
    example={"offer": {"title": "Data Analyst", "description": "<p>Own our reporting.</p>", "city": "Denver"}},
)
offers.update(
    "Change a job opening's text, salary range, location, department, hiring team or status.",
    OfferChanges,
    lambda world, offer, body: rules.change_offer(world, offer, **body.given()),
    example={"offer": {"salary": {"min": 60000, "max": 72000, "currency": "USD", "period": "year"}}},
    read_back="get_offer",
)
offers.delete("Delete a job opening for good, with its applications, interviews and evaluations.", rules.delete_offer)


def _declare_action(action: str, status: str, purpose: str) -> None:
    @api.patch(f"/offers/{{offer_id}}/{action}", name=f"{action}_offer", description=purpose)
    def set_status(world: World, offer_id: str) -> Json:
        return {"offer": present.offer(world, rules.change_offer(world, world.require(Offer, offer_id), status=status))}


for entry in ACTIONS:
    _declare_action(*entry)


@api.get("/offers/{offer_id}/placements")
def list_placements(world: World, offer_id: str, qualified: bool = False, disqualified: bool = False) -> Json:
    """See a job's pipeline: its applicants (placements) grouped by stage. Rejected ones show unless qualified=true."""
    offer = world.require(Offer, offer_id)
    wanted = [
        found
        for found in rules.placements(world, offer)
        if qualified == disqualified or found.disqualified == disqualified
    ]

    def show(placement: Placement) -> Json:
        candidate = world.require(Candidate, placement.candidate_id)
        return present.placement(world, placement) | {"candidate": {"id": int(candidate.id), "name": candidate.name}}

    stages = [
        APP.wire(stage, placements=[show(placement) for placement in wanted if placement.stage_id == stage.id])
        for stage in rules.stages(world, offer)
    ]
    return {"stages": stages}


def _placement(world: World, placement_id: str) -> Placement:
    placement = world.require(Placement, placement_id)
    rules.live_candidate(world, placement.candidate_id)
    return placement


def _shown(world: World, placement: Placement) -> Json:
    return {"placement": present.placement(world, placement), "references": present.references(world, [placement])}


@api.post("/placements", example={"candidate_id": "<candidate_id>", "offer_id": "<other_offer_id>"}, status=201)
def create_placement(world: World, body: NewPlacement) -> Json:
    """Assign an existing candidate to another job opening or a talent pool."""
    candidate = rules.live_candidate(world, body.candidate_id, field="candidate_id")
    offer = world.require(Offer, body.offer_id, field="offer_id")
    return _shown(world, rules.place(world, candidate, offer, body.stage_id))


@api.patch("/placements/{placement_id}/change_stage", example={"stage_id": "<stage_id>"})
def change_stage(world: World, placement_id: str, body: Move) -> Json:
    """Move a candidate to another stage of a job's pipeline, such as Interview, Offer or Hired. It takes the id of
    the placement, not of the candidate. Moving a disqualified candidate requalifies them.
    """
    placement = rules.move(world, _placement(world, placement_id), body.stage_id)
    if body.disqualify_reason_id:
        placement = rules.disqualify(world, placement, body.disqualify_reason_id)
    return _shown(world, placement)


@api.patch("/placements/{placement_id}/disqualify", example={"disqualify_reason_id": "<disqualify_reason_id>"})
def disqualify_placement(world: World, placement_id: str, body: Rejection) -> Json:
    """Reject (disqualify) a candidate for one job, or change the reason. They keep their stage and get no email."""
    return _shown(world, rules.disqualify(world, _placement(world, placement_id), body.disqualify_reason_id))


@api.patch("/placements/{placement_id}/requalify", using={"placement_id": "rejected_id"})
def requalify_placement(world: World, placement_id: str) -> Json:
    """Restore (requalify) a rejected candidate in the stage where they were."""
    return _shown(world, rules.requalify(world, _placement(world, placement_id)))


@api.delete("/placements/{placement_id}")
def delete_placement(world: World, placement_id: str) -> Json:
    """Take a candidate off a job or talent pool without rejecting them. Their profile stays."""
    placement = _placement(world, placement_id)
    world.delete(placement)
    return _shown(world, placement)
