from collections.abc import Sequence
from typing import Annotated, Literal

from simulators.core import ApiError, Body, Instant, Json, JsonText, NotFound, World, doc
from simulators.core.filters import AllOf, Compare, Operator, select
from simulators.facebook_lead_ads import present, rules
from simulators.facebook_lead_ads.records import Form, Lead
from simulators.facebook_lead_ads.routes import api

OPERATORS: dict[str, Operator] = {
    "GREATER_THAN": ">",
    "GREATER_THAN_OR_EQUAL": ">=",
    "LESS_THAN": "<",
    "LESS_THAN_OR_EQUAL": "<=",
}


class Condition(Body):
    field: Literal["time_created"]
    operator: Literal["GREATER_THAN", "GREATER_THAN_OR_EQUAL", "LESS_THAN", "LESS_THAN_OR_EQUAL"]
    value: Annotated[Instant, doc("Unix time")]


Filtering = Annotated[JsonText[list[Condition]] | None, doc("A JSON list of conditions, all of which must hold")]


class Answer(Body):
    name: Annotated[str, doc("The question's key")]
    values: list[str]


class Consent(Body):
    checkbox_key: str
    is_checked: bool


class TestLead(Body):
    field_data: JsonText[list[Answer]] = []
    custom_disclaimer_responses: JsonText[list[Consent]] = []


def _retrieved(world: World, leads: Sequence[Lead], filtering: list[Condition] | None = None) -> list[Lead]:
    wanted = AllOf(tuple(Compare("created_time", OPERATORS[one.operator], one.value) for one in filtering or ()))
    return select([lead for lead in reversed(leads) if rules.is_kept(world, lead)], wanted, getattr)


@api.edge(
    "/{form_id}/leads",
    present.LEAD,
    query={
        "fields": "created_time,field_data,custom_disclaimer_responses",
        "filtering": '[{"field":"time_created","operator":"GREATER_THAN","value":1767225600}]',
    },
)
def list_leads(world: World, form_id: str, filtering: Filtering = None) -> list[Lead]:
    """Download the leads (enquiries, sign-ups, submissions) of a Facebook lead form, newest first. Meta keeps them for
    90 days. Ask for custom_disclaimer_responses to see consent: is_checked is "1" for a ticked box."""
    return _retrieved(world, world.all(Lead, form_id=form_id), filtering)


@api.edge("/{ad_id}/leads", present.LEAD)
def list_ad_leads(world: World, ad_id: str, filtering: Filtering = None) -> list[Lead]:
    """Download the leads that one Facebook ad brought in over the past 90 days, newest first."""
    return _retrieved(world, world.all(Lead, ad_id=ad_id), filtering)


@api.node("/{lead_id}", present.LEAD, query={"fields": "created_time,field_data,form_id,campaign_name"})
def get_lead(world: World, lead_id: str) -> Lead:
    """Read one Facebook lead: the person's answers, and the form, ad and campaign that they came from."""
    lead = world.require(Lead, lead_id)
    if not rules.is_kept(world, lead):
        raise NotFound("lead", lead_id)
    return lead


@api.edge("/{form_id}/test_leads", present.LEAD, using={"form_id": "tested_form_id"})
def list_test_leads(world: World, form_id: str) -> list[Lead]:
    """List the test leads of a Facebook lead form. They also appear among its real leads."""
    return _retrieved(world, world.all(Lead, form_id=form_id, is_test=True))


@api.post("/{form_id}/test_leads", example={"field_data": [{"name": "email", "values": ["ada@mail.example"]}]})
def create_test_lead(world: World, form_id: str, body: TestLead) -> Json:
    """Submit a test lead to an active Facebook lead form, with dummy answers where none are given. A form holds one
    test lead at a time."""
    form = world.require(Form, form_id)
    if form.status != "ACTIVE":
        raise ApiError("Only an active form takes leads.")
    if _retrieved(world, world.all(Lead, form_id=form_id, is_test=True)):
        raise ApiError("The form already has a test lead. Delete it to create another.")
    answers = {question.key: [f"<test lead: dummy data for {question.key}>"] for question in form.questions}
    answers |= {answer.name: answer.values for answer in body.field_data}
    ticked = [consent.checkbox_key for consent in body.custom_disclaimer_responses if consent.is_checked]
    return {"id": rules.submit(world, form, answers, ticked, is_test=True).id}


@api.delete("/{lead_id}", using={"lead_id": "test_lead_id"})
def delete_test_lead(world: World, lead_id: str) -> Json:
    """Delete a test lead from a Facebook lead form. Real leads cannot be deleted."""
    lead = world.require(Lead, lead_id)
    if not lead.is_test:
        raise ApiError("Only the owner of a lead can delete it.", status=403, reason="forbidden")
    world.delete(lead)
    return {"success": True}
