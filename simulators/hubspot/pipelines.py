"""Pipelines of deals and tickets, and where in one a record stands."""

from collections.abc import Collection
from decimal import Decimal

from simulators.core import ApiError, Json, World
from simulators.hubspot.properties import invalid
from simulators.hubspot.records import Deal, Pipeline, Stage, Ticket

# The properties that hold a record's pipeline and its stage.
PLACE = {"deals": ("pipeline", "dealstage"), "tickets": ("hs_pipeline", "hs_pipeline_stage")}


def stages(world: World, pipeline_id: str) -> list[Stage]:
    return sorted(world.all(Stage, pipeline_id=pipeline_id), key=lambda stage: stage.display_order)


def add(world: World, object: str, label: str, order: int, *, id: str | None = None) -> Pipeline:
    check_label(world.all(Pipeline, object=object), label)
    stamps = {"created_at": world.now, "updated_at": world.now}
    return world.add(
        Pipeline(id=id or world.new_id(Pipeline), object=object, label=label, display_order=order, **stamps)
    )


def add_stage(world: World, pipeline: Pipeline, label: str, order: int, state: Json, *, id: str | None = None) -> Stage:
    check_label(stages(world, pipeline.id), label)
    fields: Json = state | {"created_at": world.now, "updated_at": world.now}
    return world.add(
        Stage(id=id or world.new_id(Stage), pipeline_id=pipeline.id, label=label, display_order=order, **fields)
    )


def stage_state(pipeline: Pipeline, probability: Decimal | None, *, closed: bool = False) -> Json:
    """A stage of deals is closed when its outcome is certain."""
    if pipeline.object == "tickets":
        return {"closed": closed}
    if probability is None:
        raise ApiError("A deal stage needs metadata.probability, from 0.0 to 1.0.", reason="missing")
    return {"probability": probability, "closed": probability in (0, 1)}


def check_label(siblings: Collection[Pipeline | Stage], label: str) -> None:
    if any(sibling.label.casefold() == label.casefold() for sibling in siblings):
        raise ApiError(f"The label {label} is already in use.", status=409, reason="conflict")


def occupants(world: World, stage: Stage) -> list[Deal | Ticket]:
    deals = world.all(Deal, dealstage=stage.id, archived=False)
    return [*deals, *world.all(Ticket, hs_pipeline_stage=stage.id, archived=False)]


def remove_stage(world: World, stage: Stage) -> None:
    if found := occupants(world, stage):
        raise ApiError(f"The stage {stage.label} still holds {len(found)} records. Move them first.")
    world.delete(stage)


def placed(world: World, record: Deal | Ticket, given: Collection[str]) -> Json:
    """The properties that follow from a record's stage. A stage given alone brings its pipeline with it."""
    pipeline_name, stage_name = PLACE[record.plural]
    pipeline_id, stage_id = getattr(record, pipeline_name), getattr(record, stage_name)
    pipelines = [pipeline.id for pipeline in world.all(Pipeline, object=record.plural)]
    if pipeline_id and pipeline_name in given:
        if pipeline_id not in pipelines:
            raise invalid(pipeline_name, "INVALID_OPTION", f"{pipeline_id} is not one of the pipeline ids {pipelines}")
        pipelines = [pipeline_id]
    if stage_id is None:
        return {"hs_is_closed": False, "hs_is_closed_won": False, "hs_deal_stage_probability": None}
    allowed = {stage.id: stage for id in pipelines for stage in stages(world, id)}
    if (stage := allowed.get(stage_id)) is None:
        choices = ", ".join(f"{id} ({found.label})" for id, found in allowed.items())
        raise invalid(stage_name, "INVALID_OPTION", f"{stage_id} is not a valid pipeline stage ID. Use: {choices}")
    if isinstance(record, Ticket):
        closed = (record.closed_date or world.now) if stage.closed else None
        return {pipeline_name: stage.pipeline_id, "closed_date": closed}
    return {
        pipeline_name: stage.pipeline_id,
        "hs_is_closed": stage.closed,
        "hs_is_closed_won": stage.probability == 1,
        "hs_deal_stage_probability": stage.probability,
    }
