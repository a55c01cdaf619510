"""Records as Recruitee's API shows them."""

from collections.abc import Iterable

from simulators.core import Envelope, Json, World
from simulators.recruitee import APP, rules
from simulators.recruitee.records import (
    Admin,
    Candidate,
    Department,
    DisqualifyReason,
    Note,
    Offer,
    PipelineTemplate,
    Placement,
    ProfileField,
    Stage,
)

ENVELOPE = Envelope(
    many=lambda name, items, found: {name: items},
    one=lambda name, shown: {name: shown},
    deleted=lambda name, record: {name: APP.wire(record)},
    wrapper=lambda name: name,
    update_method="PATCH",
)
VALUE_KEYS = {"single_line": "text", "multi_line": "text", "number": "number", "date": "date", "boolean": "flag"}


def pipeline(world: World, template: PipelineTemplate) -> Json:
    stages = world.all(Stage, pipeline_template_id=template.id)
    return APP.wire(template, stages=[APP.wire(stage, omit=["pipeline_template_id"]) for stage in stages])


def offer_summary(world: World, offer: Offer) -> Json:
    placements, department = rules.placements(world, offer), world.get(Department, offer.department_id)
    return APP.wire(
        offer,
        omit=["description", "requirements"],
        department=department and department.name,
        careers_url=f"https://careers.{world.organization.domain}/o/{offer.slug}",
        candidates_count=len(placements),
        qualified_candidates_count=sum(not placement.disqualified for placement in placements),
        hired_candidates_count=sum(placement.hired_at is not None for placement in placements),
    )


def offer(world: World, offer: Offer) -> Json:
    template = world.get(PipelineTemplate, offer.pipeline_template_id)
    details = {"description": offer.description, "requirements": offer.requirements}
    return offer_summary(world, offer) | details | {"pipeline_template": template and pipeline(world, template)}


def placement(world: World, placement: Placement) -> Json:
    shown = APP.wire(
        placement, positive_ratings=rules.score(world, placement.candidate_id, offer_id=placement.offer_id)
    )
    if reason := world.get(DisqualifyReason, placement.disqualify_reason_id):
        shown["disqualify_reason"] = reason.name
    return {name: value for name, value in shown.items() if value is not None}


def field(world: World, field: ProfileField) -> Json:
    return APP.wire(field, values=[{VALUE_KEYS[field.kind]: value} for value in field.values])


def candidate_summary(world: World, candidate: Candidate) -> Json:
    return APP.wire(
        candidate,
        omit=["links", "social_links", "cover_letter", "open_question_answers", "deleted"],
        positive_ratings=rules.score(world, candidate.id),
        placements=[placement(world, found) for found in world.all(Placement, candidate_id=candidate.id)],
    )


def candidate(world: World, candidate: Candidate) -> Json:
    fields = [field(world, found) for found in world.all(ProfileField, candidate_id=candidate.id)]
    shown = APP.wire(candidate, fields=fields) | candidate_summary(world, candidate)
    return {"candidate": shown, "references": references(world, world.all(Placement, candidate_id=candidate.id))}


def hit(world: World, candidate: Candidate) -> Json:
    """A search result names each job and stage in place."""

    def expanded(found: Placement) -> Json:
        offer, stage = world.require(Offer, found.offer_id), world.get(Stage, found.stage_id)
        return placement(world, found) | {
            "offer": {"id": int(offer.id), "title": offer.title},
            "stage": stage and {"id": int(stage.id), "name": stage.name},
            "disqualified": found.disqualified,
        }

    placements = [expanded(found) for found in world.all(Placement, candidate_id=candidate.id)]
    return candidate_summary(world, candidate) | {"placements": placements}


def note(world: World, note: Note) -> Json:
    return APP.wire(note, visibility={"level": note.visibility})


def references(world: World, records: Iterable[object]) -> list[Json]:
    """The jobs, stages and colleagues that records point to, which Recruitee lists beside them."""
    found: dict[tuple[str, str], Json] = {}
    for record in records:
        if offer := world.get(Offer, getattr(record, "offer_id", None)):
            found["Offer", offer.id] = {"title": offer.title}
        if stage := world.get(Stage, getattr(record, "stage_id", None)):
            found["Stage", stage.id] = {"name": stage.name}
        for id in getattr(record, "admin_ids", [getattr(record, "admin_id", None)]):
            if admin := world.get(Admin, id):
                found["Admin", admin.id] = {"first_name": admin.first_name, "last_name": admin.last_name}
    return [{"type": type, "id": int(id), **names} for (type, id), names in found.items()]
