"""The common types' routes, documented one by one. They act as those of any type do."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

from simulators.core import Json
from simulators.core.routing import Options
from simulators.hubspot import records, schema
from simulators.hubspot.routes import api, objects


class Documented:
    def __init__(self, kind: schema.Kind) -> None:
        self.kind, self.noun = kind, schema.singular(kind)
        self.using = {"object_id": f"{self.noun}_id"}
        names = [name for name, found in schema.standard(kind).items() if not found.read_only]
        self.properties = f"Properties: {', '.join(names)} and custom ones."

    def search(self, purpose: str, filter: Json, *properties: str) -> None:
        self._declare(
            "POST",
            "/search",
            objects.search_records,
            name=f"search_{self.kind.plural}",
            description=f"{purpose} With no filters it lists them all. Name the properties that you need. "
            "Archived (deleted) ones show only in the list, with archived=true.",
            example={"filterGroups": [{"filters": [filter]}], "properties": properties},
            reads=True,
            paging=objects.SEARCH_PAGING,
        )

    def get(self, purpose: str, **query: str) -> None:
        name = f"get_{self.noun}"
        self._declare(
            "GET", "/{object_id}", objects.get_record, name=name, description=purpose, query=query, using=self.using
        )

    def create(self, purpose: str, to: tuple[str, int] | None = None, /, **properties: str) -> None:
        """`to` is the sample id and the type of the example's association."""
        example: Json = {"properties": properties}
        if to:
            types = [{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": to[1]}]
            example["associations"] = [{"to": {"id": to[0]}, "types": types}]
        name, description = f"create_{self.noun}", f"{purpose} {self.properties}"
        self._declare(
            "POST", "", objects.create_record, name=name, description=description, example=example, status=201
        )

    def update(self, purpose: str, **properties: str) -> None:
        self._declare(
            "PATCH",
            "/{object_id}",
            objects.update_record,
            name=f"update_{self.noun}",
            description=f"{purpose} {self.properties}",
            example={"properties": properties},
            using=self.using,
            read_back=f"get_{self.noun}",
        )

    def _declare(self, method: str, path: str, general: Callable[..., Any], **options: Unpack[Options]) -> None:
        """Declare a general route again with its object type fixed."""
        handler: Any = partial(general, object_type=self.kind.plural)
        parameters = inspect.signature(general).parameters.values()
        handler.__signature__ = inspect.Signature([found for found in parameters if found.name != "object_type"])
        handler.__name__ = general.__name__
        api.route(method, f"/objects/{self.kind.plural}{path}", **options)(handler)


def where(name: str, operator: str, value: str) -> Json:
    return {"propertyName": name, "operator": operator, "value": value}


contact = Documented(records.Contact)
contact.search(
    "Find contacts (people, leads) by email address, name, lifecycle stage, owner or any property.",
    where("email", "CONTAINS_TOKEN", "*.example"),
    "email",
    "lifecyclestage",
)
contact.get(
    "Read a contact (a person or lead), by id or, with idProperty=email, by email address.",
    properties="email,jobtitle,lifecyclestage",
    associations="companies,deals",
)
contact.create(
    "Create a contact (a person or lead). A taken email address gives 409. Association type 279 links a company.",
    ("<company_id>", 279),
    email="ada@mail.example",
    firstname="Ada",
    lastname="Byron",
)
contact.update(
    "Update a contact: their details, owner, lead status or lifecycle stage (clear it first to move it back).",
    jobtitle="Head of Purchasing",
)

company = Documented(records.Company)
company.search(
    "Find companies (accounts) by name, domain, owner or any property.",
    where("lifecyclestage", "EQ", "customer"),
    "name",
    "domain",
)
company.get("Read a company (an account).", properties="name,city,hubspot_owner_id", associations="contacts,deals")
company.create("Create a company (an account). Duplicates are not detected.", name="Harbor", domain="harbor.example")
company.update("Update a company (an account), or reassign its owner.", hubspot_owner_id="<owner_id>")

deal = Documented(records.Deal)
deal.search(
    "Find deals (opportunities) by stage, amount, close date, owner, company or any property.",
    where("amount", "GTE", "1000"),
    "dealname",
    "amount",
    "dealstage",
)
deal.get("Read a deal (an opportunity).", associations="contacts,line_items,notes,calls,meetings")
deal.create(
    "Create a deal (a sales opportunity). dealstage is a stage's id, from the pipelines. Association type 341 links a "
    "company and 3 a contact.",
    ("<company_id>", 341),
    dealname="Harbor - Renewal",
    dealstage="qualifiedtobuy",
    amount="12000",
    closedate="2027-06-30",
)
deal.update(
    "Update a deal: move its stage, close it as won or lost, change its amount or owner. Closing sets closedate to now "
    "unless one is given.",
    dealstage="closedwon",
)

ticket = Documented(records.Ticket)
ticket.search(
    "Find support tickets by status, priority, owner or any property.",
    where("hs_pipeline_stage", "NEQ", "4"),
    "subject",
    "hs_pipeline_stage",
)
ticket.get("Read a support ticket.", associations="contacts")
ticket.create(
    "Open a support ticket. hs_pipeline_stage is its status, from the pipelines. Association type 16 links a contact "
    "and 339 a company.",
    ("<contact_id>", 16),
    subject="Late order",
    hs_pipeline_stage="1",
)
ticket.update("Update, close or reassign a support ticket.", hs_pipeline_stage="4")

note = Documented(records.Note)
note.search(
    "Read the notes on a contact, company, deal or ticket, by filtering on associations.deal and the like.",
    where("associations.deal", "EQ", "<deal_id>"),
    "hs_note_body",
    "hs_timestamp",
)
note.create(
    "Leave an internal note on a record. hs_timestamp is required. Association type 202 links a contact, 190 a "
    "company, 214 a deal and 228 a ticket.",
    ("<deal_id>", 214),
    hs_note_body="They plan to expand next year.",
    hs_timestamp="2027-03-10T15:00:00Z",
)

task = Documented(records.Task)
task.search(
    "Find tasks (to-dos) by status, owner, due date (hs_timestamp) or associated record.",
    where("hs_task_status", "NEQ", "COMPLETED"),
    "hs_task_subject",
    "hs_timestamp",
)
task.get("Read a task (a to-do).", properties="hs_task_subject,hs_task_status,hs_timestamp")
task.create(
    "Create a task: a to-do or follow-up for a colleague. hs_timestamp, its due date, is required. Association type "
    "204 links a contact, 192 a company, 216 a deal and 230 a ticket.",
    ("<deal_id>", 216),
    hs_task_subject="Call about the renewal",
    hs_timestamp="2027-04-01T15:00:00Z",
    hubspot_owner_id="<owner_id>",
)
task.update("Complete, reschedule or reassign a task.", hs_task_status="COMPLETED")

Documented(records.Call).create(
    "Log a phone call. hs_timestamp is required. Association type 194 links a contact, 182 a company and 206 a deal.",
    ("<deal_id>", 206),
    hs_call_title="Pricing questions",
    hs_timestamp="2027-03-09T15:00:00Z",
)
Documented(records.Meeting).create(
    "Log a meeting. It invites nobody. Association type 200 links a contact, 188 a company and 212 a deal.",
    ("<deal_id>", 212),
    hs_meeting_title="Demo",
    hs_meeting_start_time="2027-03-09T15:00:00Z",
)
