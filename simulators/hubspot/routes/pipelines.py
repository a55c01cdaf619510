from decimal import Decimal
from typing import Annotated, Literal

from simulators.core import ApiError, CamelBody, Json, NotFound, Text, World, doc
from simulators.hubspot import pipelines, present
from simulators.hubspot.records import Pipeline, Stage
from simulators.hubspot.routes import api
from simulators.hubspot.schema import kind_named

PIPELINE = "/pipelines/{pipeline_type}/{pipeline_id}"
STAGE = PIPELINE + "/stages/{stage_id}"
TRIAL = {"label": "Trial", "displayOrder": 1, "metadata": {"probability": "0.5"}}


class Metadata(CamelBody):
    ignored = frozenset({"isClosed"})

    probability: Annotated[Decimal | None, doc("For deals: 0 is lost and 1 is won", ge=0, le=1, decimal_places=4)] = (
        None
    )
    ticket_state: Literal["OPEN", "CLOSED"] = "OPEN"

    def state(self, pipeline: Pipeline) -> Json:
        return pipelines.stage_state(pipeline, self.probability, closed=self.ticket_state == "CLOSED")


class Labelling(CamelBody):
    label: Text | None = None
    display_order: int | None = None


class StageChanges(Labelling):
    metadata: Metadata | None = None


class NewStage(CamelBody):
    label: Text
    display_order: int
    metadata: Metadata = Metadata()


class NewPipeline(CamelBody):
    label: Text
    display_order: int
    stages: Annotated[list[NewStage], doc(min_length=1, max_length=100)]


def _object(pipeline_type: str) -> str:
    if (plural := kind_named(pipeline_type).plural) not in pipelines.PLACE:
        raise ApiError("Only deals and tickets have pipelines.")
    return plural


def _pipeline(world: World, pipeline_type: str, pipeline_id: str) -> Pipeline:
    if found := world.first(Pipeline, object=_object(pipeline_type), id=pipeline_id):
        return found
    raise NotFound("pipeline", pipeline_id)


def _stage(world: World, pipeline: Pipeline, stage_id: str) -> Stage:
    if found := world.first(Stage, pipeline_id=pipeline.id, id=stage_id):
        return found
    raise NotFound("stage", stage_id)


def _add_stage(world: World, pipeline: Pipeline, stage: NewStage) -> Stage:
    return pipelines.add_stage(world, pipeline, stage.label, stage.display_order, stage.metadata.state(pipeline))


@api.get("/pipelines/{pipeline_type}")
def list_pipelines(world: World, pipeline_type: str) -> Json:
    """List the pipelines of deals or of tickets, with the id and label of each deal stage or ticket status."""
    return {"results": [present.pipeline(world, found) for found in world.all(Pipeline, object=_object(pipeline_type))]}


@api.get(PIPELINE, using={"pipeline_type": "ticket_type", "pipeline_id": "ticket_pipeline_id"})
def get_pipeline(world: World, pipeline_type: str, pipeline_id: str) -> Json:
    """Read one pipeline of deals or tickets."""
    return present.pipeline(world, _pipeline(world, pipeline_type, pipeline_id))


@api.post(
    "/pipelines/{pipeline_type}", example={"label": "Resellers", "displayOrder": 2, "stages": [TRIAL]}, status=201
)
def create_pipeline(world: World, pipeline_type: str, body: NewPipeline) -> Json:
    """Create a pipeline of deals or tickets, with its stages."""
    pipeline = pipelines.add(world, _object(pipeline_type), body.label, body.display_order)
    for stage in body.stages:
        _add_stage(world, pipeline, stage)
    return present.pipeline(world, pipeline)


@api.patch(PIPELINE, example={"label": "Partner deals"})
def update_pipeline(world: World, pipeline_type: str, pipeline_id: str, body: Labelling) -> Json:
    """Rename or reorder a pipeline."""
    pipeline = _pipeline(world, pipeline_type, pipeline_id)
    if body.label:
        pipelines.check_label(
            [other for other in world.all(Pipeline, object=pipeline.object) if other != pipeline], body.label
        )
    return present.pipeline(world, world.update(pipeline, **body.given(), updated_at=world.now))


@api.delete(PIPELINE, status=204)
def delete_pipeline(world: World, pipeline_type: str, pipeline_id: str) -> None:
    """Delete a pipeline that holds no records."""
    pipeline = _pipeline(world, pipeline_type, pipeline_id)
    with world.consequences():
        for stage in pipelines.stages(world, pipeline.id):
            pipelines.remove_stage(world, stage)
    world.delete(pipeline)


@api.get(PIPELINE + "/stages")
def list_stages(world: World, pipeline_type: str, pipeline_id: str) -> Json:
    """List the stages of one pipeline, in order."""
    return {"results": present.pipeline(world, _pipeline(world, pipeline_type, pipeline_id))["stages"]}


@api.post(PIPELINE + "/stages", example=TRIAL, status=201)
def create_stage(world: World, pipeline_type: str, pipeline_id: str, body: NewStage) -> Json:
    """Add a stage to a pipeline."""
    return present.stage(_add_stage(world, _pipeline(world, pipeline_type, pipeline_id), body))


@api.patch(STAGE, example={"label": "Introduced"})
def update_stage(world: World, pipeline_type: str, pipeline_id: str, stage_id: str, body: StageChanges) -> Json:
    """Rename or reorder a pipeline stage, or change its probability."""
    pipeline = _pipeline(world, pipeline_type, pipeline_id)
    stage = _stage(world, pipeline, stage_id)
    if body.label:
        pipelines.check_label([other for other in pipelines.stages(world, pipeline.id) if other != stage], body.label)
    state = body.metadata.state(pipeline) if body.metadata else {}
    stage = world.update(stage, **body.given("metadata"), **state, updated_at=world.now)
    with world.consequences():
        for record in pipelines.occupants(world, stage):
            world.update(record, **pipelines.placed(world, record, ()))
    return present.stage(stage)


@api.delete(STAGE, status=204)
def delete_stage(world: World, pipeline_type: str, pipeline_id: str, stage_id: str) -> None:
    """Delete a pipeline stage that holds no records."""
    pipelines.remove_stage(world, _stage(world, _pipeline(world, pipeline_type, pipeline_id), stage_id))
