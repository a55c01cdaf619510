"""The common objects' routes, documented one by one with their fields. They act as those of any object do."""

from typing import Annotated

from pydantic import WithJsonSchema

from simulators.core import Json, World
from simulators.salesforce import records
from simulators.salesforce.fields import NUMERIC, Field
from simulators.salesforce.routes import api, sobjects
from simulators.salesforce.schema import standard_type
from simulators.salesforce.sobject import SObject

FORMATS = {"date": "date", "datetime": "date-time", "email": "email"}


class Documented:
    def __init__(self, kind: type[SObject]) -> None:
        self.of, self.noun = standard_type(kind), kind.__kind__.name
        self.path = f"/sobjects/{self.of.name}/{{record_id}}"
        self.using = {"record_id": f"{self.noun}_id"}

    def create(self, purpose: str, **example: object) -> None:
        @api.post(
            f"/sobjects/{self.of.name}", name=f"create_{self.noun}", description=purpose, example=example, status=201
        )
        def handler(world: World, body: Annotated[Json, self._schema(creating=True)]) -> Json:
            return sobjects.create_record(world, self.of.name, body)

    def get(self, purpose: str) -> None:
        @api.get(self.path, name=f"get_{self.noun}", description=purpose, using=self.using)
        def handler(world: World, record_id: str, fields: sobjects.Fields = None) -> Json:
            # This route is tried before /sobjects/{sobject}/describe, and matches its URL too.
            if record_id.lower() == "describe":
                return sobjects.describe_object(world, self.of.name)
            return sobjects.get_record(world, self.of.name, record_id, fields)

    def update(self, purpose: str, **example: object) -> None:
        @api.patch(
            self.path,
            name=f"update_{self.noun}",
            description=purpose,
            example=example,
            using=self.using,
            status=204,
            read_back=f"get_{self.noun}",
        )
        def handler(world: World, record_id: str, body: Annotated[Json, self._schema(creating=False)]) -> None:
            sobjects.update_record(world, self.of.name, record_id, body)

    def _schema(self, *, creating: bool) -> WithJsonSchema:
        allowed = ("write", "create") if creating else ("write",)
        fields = [field for field in self.of.fields.values() if field.access in allowed]
        required = [field.name for field in fields if field.required and creating]
        schema = {
            "type": "object",
            "description": "Also takes the org's custom fields (Name__c). Describe lists them, and picklist values.",
            "properties": {field.name: _property(field) for field in fields},
        }
        return WithJsonSchema(schema | ({"required": required} if required else {}))


def _property(field: Field) -> Json:
    if field.type in NUMERIC or field.type == "boolean":
        return {"type": {"int": "integer", "boolean": "boolean"}.get(field.type, "number")}
    shown: Json = {"type": "string"}
    if field.type in FORMATS:
        shown["format"] = FORMATS[field.type]
    if field.targets:
        shown["description"] = f"{' or '.join(field.targets)} id"
    if field.choices:
        shown["description"] = f"Usually {', '.join(field.choices)}"
    return shown


account = Documented(records.Account)
account.create("Create an account: a company that is a customer, prospect or partner.", Name="Harbor Foods")
account.get("Read an account (a company), with its owner, parent, address and custom fields.")
account.update("Update an account (a company): reassign its owner, set its parent, type or address.", Rating="Hot")

contact = Documented(records.Contact)
contact.create("Create a contact: a person at an account.", LastName="Byron", AccountId="<account_id>")
contact.get("Read a contact (a person), with their account, email address and phone numbers.")
contact.update("Update a contact: their details, account, owner or email opt-out.", Title="Head of Purchasing")

lead = Documented(records.Lead)
lead.create("Create a lead: a new prospect or sales enquiry.", LastName="Byron", Company="Harbor Foods")
lead.get("Read a lead (a prospect), with its status, source and owner.")
lead.update(
    "Update a lead: qualify or disqualify it, or route it to a rep or queue. A converted lead cannot change.",
    Status="Working",
)

opportunity = Documented(records.Opportunity)
opportunity.create(
    "Create an opportunity: a sales deal or renewal in the pipeline.",
    Name="Harbor Foods - Renewal",
    AccountId="<account_id>",
    StageName="Prospecting",
    CloseDate="2027-06-30",
    Amount=12000,
)
opportunity.get("Read an opportunity (a deal), with its stage, amount, close date and owner.")
opportunity.update(
    "Update an opportunity (a deal): move its stage, close it as won or lost, change its close date, amount or owner. "
    "If it has products, the amount follows its line items.",
    StageName="Closed Won",
)

line_item = Documented(records.OpportunityLineItem)
line_item.create(
    "Add a product to an opportunity (a deal). Give UnitPrice or TotalPrice; PricebookEntry holds the list prices.",
    OpportunityId="<opportunity_id>",
    PricebookEntryId="<pricebook_entry_id>",
    Quantity=2,
    UnitPrice=450,
)
line_item.get("Read a product line of an opportunity.")
line_item.update("Change the quantity, price or discount of a product on an opportunity.", Discount=10)

Documented(records.OpportunityContactRole).create(
    "Link a contact to an opportunity (a deal) in a buying role, such as decision maker.",
    OpportunityId="<opportunity_id>",
    ContactId="<contact_id>",
    Role="Decision Maker",
)

case = Documented(records.Case)
case.create("Open a case: a customer's support ticket or complaint.", Subject="Late order", ContactId="<contact_id>")
case.get("Read a case (a support ticket). Its comments are CaseComment records.")
case.update("Update a case (a support ticket): close, escalate or reassign it, or set its priority.", Status="Closed")

Documented(records.CaseComment).create(
    "Comment on a case. It is an internal note unless IsPublished shows it to the customer.",
    ParentId="<case_id>",
    CommentBody="Waiting on billing.",
)

campaign = Documented(records.Campaign)
campaign.create("Create a marketing campaign.", Name="Spring webinar", Type="Webinar", IsActive=True)
campaign.get("Read a marketing campaign, with its description, costs and member counts.")
campaign.update("Update a marketing campaign's status, dates or costs.", ActualCost=1800)

member = Documented(records.CampaignMember)
member.create("Add a lead or a contact to a campaign.", CampaignId="<campaign_id>", LeadId="<lead_id>", Status="Sent")
member.get("Read the membership of a lead or contact in a campaign.")
member.update("Set a campaign member's status, such as responded or attended.", Status="Attended")

contract = Documented(records.Contract)
contract.create(
    "Create a customer contract. It starts as Draft, and its end date follows from the term in months.",
    AccountId="<account_id>",
    StartDate="2027-04-01",
    ContractTerm=12,
)
contract.get("Read a customer contract, with its status, dates and special terms.")
contract.update("Update or activate a customer contract.", Status="Activated")

task = Documented(records.Task)
task.create(
    "Create a task: a to-do or follow-up for a colleague, or a logged call or email. ActivityDate is the due date, "
    "WhoId the contact or lead, WhatId the account, opportunity or case.",
    Subject="Call about the renewal",
    WhatId="<opportunity_id>",
    ActivityDate="2027-04-01",
)
task.get("Read a task (a to-do or logged call).")
task.update("Complete, reschedule or reassign a task.", Status="Completed")

event = Documented(records.Event)
event.create(
    "Log or schedule a meeting as an event. Give StartDateTime, and EndDateTime or DurationInMinutes.",
    Subject="Demo",
    WhoId="<contact_id>",
    StartDateTime="2027-04-01T15:00:00Z",
    DurationInMinutes=45,
)
event.get("Read an event (a meeting).")
event.update("Move, reassign or edit an event (a meeting).", Location="Their office")

Documented(records.Note).create(
    "Leave an internal note on an account, contact, lead, opportunity or other record.",
    ParentId="<account_id>",
    Title="Call summary",
    Body="They plan to expand next year.",
)

Documented(records.User).get("Read a user: a colleague or sales rep who can own records. Query User to find one.")
