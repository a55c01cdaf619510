"""Recruitee's business rules. The routes and the seed builders both go through here."""

import re
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any, TypeVar

from simulators.core import ApiError, NotFound, Record, World
from simulators.recruitee.records import (
    Admin,
    Candidate,
    Department,
    DisqualifyReason,
    InterviewEvent,
    InterviewResult,
    Note,
    Offer,
    PipelineTemplate,
    Placement,
    Source,
    Stage,
    Tag,
)

R = TypeVar("R", bound=Record)
Named = TypeVar("Named", Department, DisqualifyReason, Source, Tag)

REFERENCES: dict[str, type[Record]] = {
    "admin_ids": Admin,
    "candidate_id": Candidate,
    "department_id": Department,
    "disqualify_reason_id": DisqualifyReason,
    "hiring_manager_id": Admin,
    "offer_id": Offer,
    "pipeline_template_id": PipelineTemplate,
    "recruiter_id": Admin,
}
SCORES = {"strong_no": 0, "no": 25, "neutral": 50, "yes": 75, "strong_yes": 100}


def create(world: World, kind: type[R], /, **fields: Any) -> R:
    _check_references(world, fields)
    return world.create(kind, **fields)


def change(world: World, record: R, /, **fields: Any) -> R:
    _check_references(world, fields)
    return world.update(record, **fields, updated_at=world.now)


def named(world: World, kind: type[Named], name: str) -> Named:
    """The one of that name in any letter case, made if there is none."""
    known = next((found for found in world.all(kind) if found.name.lower() == name.lower()), None)
    return known or create(world, kind, name=name)


def me(world: World) -> Admin:
    return world.all(Admin, email=world.organization.me.email)[0]


def live_candidate(world: World, candidate_id: str, *, field: str | None = None) -> Candidate:
    candidate = world.require(Candidate, candidate_id, field=field)
    if candidate.deleted:
        raise NotFound("candidate", candidate_id, field=field)
    return candidate


def stages(world: World, offer: Offer) -> list[Stage]:
    found = world.all(Stage, pipeline_template_id=offer.pipeline_template_id)
    return sorted(found, key=lambda stage: stage.position)


def placements(world: World, offer: Offer) -> list[Placement]:
    everyone = world.all(Placement, offer_id=offer.id)
    return [placement for placement in everyone if not world.require(Candidate, placement.candidate_id).deleted]


def score(world: World, candidate_id: str, **equal: str) -> int | None:
    """The mean of the evaluations, as a percentage."""
    scores = [SCORES[result.rating] for result in world.all(InterviewResult, candidate_id=candidate_id, **equal)]
    return round(sum(scores) / len(scores)) if scores else None


def open_offer(world: World, *, title: str, status: str = "draft", **fields: Any) -> Offer:
    if fields.get("kind") == "talent_pool":
        if fields.get("pipeline_template_id"):
            raise ApiError("A talent pool has no pipeline.", field="pipeline_template_id")
    elif not fields.get("pipeline_template_id"):
        fields["pipeline_template_id"] = world.all(PipelineTemplate, default=True)[0].id
    stem = "-".join(re.findall(r"[a-z0-9]+", title.lower())) or "job"
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    slug = next(slug for slug in slugs if not world.first(Offer, slug=slug))
    return change_offer(world, create(world, Offer, title=title, slug=slug, **fields), status=status)


def change_offer(world: World, offer: Offer, **fields: Any) -> Offer:
    if "salary" in fields:
        fields["salary"] = offer.salary.but(**fields["salary"])
    offer = change(world, offer, **fields)
    if offer.salary.min and offer.salary.max and offer.salary.min > offer.salary.max:
        raise ApiError("The minimum salary must not exceed the maximum.", field="salary")
    if offer.status != "published":
        return offer
    if offer.kind == "talent_pool":
        raise ApiError("A talent pool cannot be published.", field="status")
    if not offer.description:
        raise ApiError("Description can't be blank in a published job.", reason="missing", field="description")
    return world.update(offer, published_at=offer.published_at or world.now)


def delete_offer(world: World, offer: Offer) -> None:
    """Its candidates keep their profiles."""
    kinds: tuple[type[Record], ...] = (Placement, InterviewResult, InterviewEvent, Note)
    with world.consequences():
        for kind in kinds:
            for record in world.all(kind, offer_id=offer.id):
                world.delete(record)
    world.delete(offer)


def add_candidate(world: World, **fields: Any) -> Candidate:
    """Recruitee does not look for duplicates."""
    return create(world, Candidate, **_spelt(world, fields))


def change_candidate(world: World, candidate: Candidate, **fields: Any) -> Candidate:
    return change(world, candidate, **_spelt(world, fields))


def place(world: World, candidate: Candidate, offer: Offer, stage_id: str | None = None) -> Placement:
    if offer.status == "archived":
        raise ApiError("Candidates cannot be assigned to an archived job.", field="offer_id")
    if world.first(Placement, candidate_id=candidate.id, offer_id=offer.id):
        raise ApiError("The candidate is already assigned to this job or talent pool.", field="offer_id")
    placement = create(world, Placement, candidate_id=candidate.id, offer_id=offer.id)
    stage_id = stage_id or next((stage.id for stage in stages(world, offer) if stage.category == "apply"), None)
    return move(world, placement, stage_id) if stage_id else placement


def move(world: World, placement: Placement, stage_id: str) -> Placement:
    """Moving a disqualified candidate requalifies them."""
    stage = _stage_of(world, placement, stage_id)
    hired_at = (placement.hired_at or world.now) if stage.category == "hire" else None
    return change(
        world, placement, stage_id=stage.id, hired_at=hired_at, disqualify_reason_id=None, disqualified_at=None
    )


def disqualify(world: World, placement: Placement, reason_id: str) -> Placement:
    if placement.stage_id is None:
        raise ApiError("Candidates in a talent pool cannot be disqualified.")
    return change(
        world, placement, disqualify_reason_id=reason_id, disqualified_at=placement.disqualified_at or world.now
    )


def requalify(world: World, placement: Placement) -> Placement:
    if not placement.disqualified:
        raise ApiError("The candidate is not disqualified from this job.")
    return change(world, placement, disqualify_reason_id=None, disqualified_at=None)


def evaluate(world: World, candidate: Candidate, *, offer_id: str, stage_id: str, **fields: Any) -> InterviewResult:
    stage = _stage_of(world, placement_on(world, candidate.id, offer_id), stage_id)
    return create(world, InterviewResult, candidate_id=candidate.id, offer_id=offer_id, stage_id=stage.id, **fields)


def add_interview(world: World, candidate: Candidate, **fields: Any) -> InterviewEvent:
    if fields.get("offer_id"):
        placement = placement_on(world, candidate.id, fields["offer_id"])
        stage_id = fields.get("stage_id")
        fields["stage_id"] = _stage_of(world, placement, stage_id).id if stage_id else placement.stage_id
    elif fields.get("stage_id"):
        raise ApiError("A stage needs its job's offer_id.", reason="missing", field="offer_id")
    fields = {"timezone": world.organization.timezone, **fields}
    return create(world, InterviewEvent, candidate_id=candidate.id, **fields)


def invite(world: World, event: InterviewEvent) -> InterviewEvent:
    if not live_candidate(world, event.candidate_id).emails:
        raise ApiError("The candidate has no email address to send the invitation to.")
    return change(world, event, scheduled=True)


def placement_on(world: World, candidate_id: str, offer_id: str) -> Placement:
    placement = world.first(Placement, candidate_id=candidate_id, offer_id=offer_id)
    if placement is None:
        raise ApiError(f"The candidate is not assigned to the job '{offer_id}'.", field="offer_id")
    return placement


def _stage_of(world: World, placement: Placement, stage_id: str) -> Stage:
    for stage in stages(world, world.require(Offer, placement.offer_id)):
        if stage.id == stage_id:
            return stage
    raise ApiError(f"The stage '{stage_id}' is not in this job's pipeline.", field="stage_id")


def _spelt(world: World, fields: dict[str, Any]) -> dict[str, Any]:
    """Tags and sources take the spelling that the company already has."""
    if "tags" in fields:
        fields["tags"] = [named(world, Tag, name).name for name in fields["tags"]]
    if "sources" in fields:
        fields["sources"] = [named(world, Source, name).name for name in fields["sources"]]
    return fields


def _check_references(world: World, fields: Mapping[str, Any]) -> None:
    for name in sorted(fields.keys() & REFERENCES.keys()):
        ids: Iterable[str | None] = fields[name] if name.endswith("_ids") else [fields[name]]
        for id in ids:
            if id is not None:
                world.require(REFERENCES[name], id, field=name)
