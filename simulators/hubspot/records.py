from typing import Annotated, Any, ClassVar, Literal

from pydantic import AwareDatetime

from simulators.core import Harmless, Record, World, ids
from simulators.core.markup import text_of
from simulators.hubspot.crm_object import ID, LINKED, CrmObject, day_of
from simulators.hubspot.crm_object import Property as Property
from simulators.hubspot.properties import READ_ONLY, Computed, Number, Traits, one_of, options

LIFECYCLE = ("subscriber", "lead", "marketingqualifiedlead", "salesqualifiedlead", "opportunity", "customer")
LEAD_STATUSES = ("NEW", "OPEN", "IN_PROGRESS", "OPEN_DEAL", "UNQUALIFIED", "ATTEMPTED_TO_CONTACT", "CONNECTED")
SOURCES = ("ORGANIC_SEARCH", "PAID_SEARCH", "EMAIL_MARKETING", "SOCIAL_MEDIA", "REFERRALS", "DIRECT_TRAFFIC")
BUYING_ROLES = ("BLOCKER", "BUDGET_HOLDER", "CHAMPION", "DECISION_MAKER", "END_USER", "EXECUTIVE_SPONSOR", "INFLUENCER")
MEETING_OUTCOMES = ("SCHEDULED", "COMPLETED", "RESCHEDULED", "NO_SHOW", "CANCELED")

Lifecycle = Annotated[str | None, one_of(*LIFECYCLE, "evangelist", "other")]
Source = Annotated[str | None, one_of(*SOURCES, "PAID_SOCIAL", "OTHER_CAMPAIGNS", "OFFLINE")]


class Owner(Record, ids=ids.number(8)):
    email: str
    first_name: str
    last_name: str
    user_id: int
    team: str
    archived: bool = False
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class Pipeline(Record, ids=ids.number(9)):
    object: str
    label: str
    display_order: Harmless[int] = 0
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class Stage(Record, ids=ids.number(10)):
    pipeline_id: str
    label: str
    display_order: Harmless[int]
    probability: Number | None = None
    """From 0 to 1, for a stage of deals."""
    closed: bool
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class AssociationLabel(Record, ids=ids.number(4)):
    """Its id is the association type from the holder's side. The next number is the type of the way back."""

    holder: str
    target: str
    label: str


class Party(CrmObject):
    """A company or a contact."""

    phone: str | None = None
    website: str | None = None
    industry: str | None = None
    address: str | None = None
    city: str | None = None
    state: str | None = None
    zip: str | None = None
    country: str | None = None
    hubspot_owner_id: str | None = None
    lifecyclestage: Lifecycle = "lead"
    hs_lead_status: Annotated[str | None, one_of(*LEAD_STATUSES, "BAD_TIMING")] = None
    hs_analytics_source: Source = None


class Company(Party, ids=ID):
    plural, type_id = "companies", "0-2"
    shown = ("name", "domain")
    searched = ("name", "domain", "website", "phone")

    name: str | None = None
    domain: str | None = None
    description: str | None = None
    type: Annotated[str | None, one_of("PROSPECT", "PARTNER", "RESELLER", "VENDOR", "OTHER")] = None
    numberofemployees: Number | None = None
    annualrevenue: Number | None = None
    hs_parent_company_id: Computed[str | None] = None


class Contact(Party, ids=ID):
    plural, type_id = "contacts", "0-1"
    shown = ("email", "firstname", "lastname")
    stamps = ("createdate", "lastmodifieddate")
    searched = ("firstname", "lastname", "email", "hs_additional_emails", "phone", "mobilephone", "company")

    email: Annotated[str | None, Traits(unique=True)] = None
    hs_additional_emails: str | None = None
    firstname: str | None = None
    lastname: str | None = None
    mobilephone: str | None = None
    jobtitle: str | None = None
    company: str | None = None
    message: str | None = None
    hs_language: str | None = None
    hs_buying_role: Annotated[str | None, Traits(options=options(*BUYING_ROLES, "OTHER"), multiple=True)] = None
    hs_email_optout: Annotated[bool | None, READ_ONLY] = None
    associatedcompanyid: Computed[str | None] = None

    @property
    def has_more_addresses(self) -> bool:
        return bool(self.hs_additional_emails)

    @property
    def addresses(self) -> list[str]:
        return list(filter(None, [self.email, *(self.hs_additional_emails or "").lower().split(";")]))


class Deal(CrmObject, ids=ID):
    plural, type_id = "deals", "0-3"
    shown = ("dealname", "amount", "closedate", "pipeline", "dealstage")
    searched = ("dealname", "description")

    dealname: str | None = None
    amount: Number | None = None
    deal_currency_code: str | None = None
    closedate: AwareDatetime | None = None
    pipeline: str | None = None
    dealstage: str | None = None
    hubspot_owner_id: str | None = None
    dealtype: Annotated[str | None, one_of("newbusiness", "existingbusiness")] = None
    hs_priority: Annotated[str | None, one_of("low", "medium", "high")] = None
    hs_next_step: str | None = None
    hs_analytics_source: Source = None
    description: str | None = None
    closed_lost_reason: str | None = None
    closed_won_reason: str | None = None
    hs_is_closed: Computed[bool] = False
    hs_is_closed_won: Computed[bool] = False
    hs_deal_stage_probability: Computed[Number | None] = None

    def implied(self, world: World) -> dict[str, Any]:
        stage = world.get(Stage, self.dealstage)
        return super().implied(world) | {"stage": stage and stage.label, "closes": day_of(world, self.closedate)}


class Ticket(CrmObject, ids=ID):
    plural, type_id = "tickets", "0-5"
    shown = ("subject", "content", "hs_pipeline", "hs_pipeline_stage", "hs_ticket_priority")
    searched = ("subject", "content")

    subject: str | None = None
    content: str | None = None
    hs_pipeline: str | None = None
    hs_pipeline_stage: str | None = None
    hs_ticket_priority: Annotated[str | None, one_of("LOW", "MEDIUM", "HIGH", "URGENT")] = None
    hs_ticket_category: Annotated[
        str | None, one_of("PRODUCT_ISSUE", "BILLING_ISSUE", "FEATURE_REQUEST", "GENERAL_INQUIRY")
    ] = None
    source_type: Annotated[str | None, one_of("CHAT", "EMAIL", "FORM", "PHONE")] = None
    hubspot_owner_id: str | None = None
    closed_date: Computed[AwareDatetime | None] = None

    def implied(self, world: World) -> dict[str, Any]:
        stage = world.get(Stage, self.hs_pipeline_stage)
        return super().implied(world) | {"stage": stage and stage.label}


class Goods(CrmObject):
    shown: ClassVar[tuple[str, ...]] = ("name", "price")
    searched = ("name", "description", "hs_sku")

    name: str | None = None
    description: str | None = None
    price: Number | None = None
    hs_sku: str | None = None


class Product(Goods, ids=ID):
    plural, type_id = "products", "0-7"


class LineItem(Goods, ids=ID):
    plural, type_id = "line_items", "0-8"
    shown = ("quantity", "amount", "hs_product_id")

    hs_product_id: str | None = None
    quantity: Number | None = None
    hs_discount_percentage: Number | None = None
    amount: Computed[Number | None] = None


class Activity(CrmObject):
    stamps = ("hs_createdate", "hs_lastmodifieddate")

    hs_timestamp: AwareDatetime | None = None
    hubspot_owner_id: str | None = None


class Note(Activity, ids=ID):
    plural, type_id = "notes", "0-46"
    searched = ("hs_note_body",)

    hs_note_body: str | None = None

    def implied(self, world: World) -> dict[str, Any]:
        return super().implied(world) | {"text": text_of(self.hs_note_body or "")}

    def note_on(self) -> str | None:
        """Of several records, the most specific: a deal before its contact, and a contact before their company."""
        return next((id for kind in reversed(LINKED) for id in self.linked(kind)), None)


class Task(Activity, ids=ID):
    plural, type_id = "tasks", "0-27"
    searched = ("hs_task_subject", "hs_task_body")

    hs_task_subject: str | None = None
    hs_task_body: str | None = None
    hs_task_status: Annotated[str | None, one_of("NOT_STARTED", "IN_PROGRESS", "WAITING", "DEFERRED", "COMPLETED")] = (
        "NOT_STARTED"
    )
    hs_task_priority: Annotated[str | None, one_of("NONE", "LOW", "MEDIUM", "HIGH")] = "NONE"
    hs_task_type: Annotated[str | None, one_of("TODO", "CALL", "EMAIL")] = "TODO"
    hs_task_completion_date: Computed[AwareDatetime | None] = None

    def implied(self, world: World) -> dict[str, Any]:
        return super().implied(world) | {"due": day_of(world, self.hs_timestamp)}


class Call(Activity, ids=ID):
    plural, type_id = "calls", "0-48"
    searched = ("hs_call_title", "hs_call_body")

    hs_call_title: str | None = None
    hs_call_body: str | None = None
    hs_call_direction: Annotated[str | None, one_of("INBOUND", "OUTBOUND")] = None
    hs_call_duration: Number | None = None
    hs_call_status: Annotated[str | None, one_of("COMPLETED", "NO_ANSWER", "BUSY", "FAILED", "CANCELED")] = None
    hs_call_from_number: str | None = None
    hs_call_to_number: str | None = None


class Meeting(Activity, ids=ID):
    plural, type_id = "meetings", "0-47"
    searched = ("hs_meeting_title", "hs_meeting_body")

    hs_meeting_title: str | None = None
    hs_meeting_body: str | None = None
    hs_internal_meeting_notes: str | None = None
    hs_meeting_location: str | None = None
    hs_meeting_start_time: AwareDatetime | None = None
    hs_meeting_end_time: AwareDatetime | None = None
    hs_meeting_outcome: Annotated[str | None, one_of(*MEETING_OUTCOMES)] = None


class LoggedEmail(Activity, ids=ID):
    """A record of a mail. Making one sends nothing."""

    plural, type_id = "emails", "0-49"
    searched = ("hs_email_subject",)

    hs_email_subject: str | None = None
    hs_email_text: str | None = None
    hs_email_direction: Annotated[str | None, one_of("EMAIL", "INCOMING_EMAIL", "FORWARDED_EMAIL")] = None
    hs_email_status: Annotated[str | None, one_of("SENT", "SCHEDULED", "BOUNCED", "FAILED")] = None


class StaticList(Record, ids=ids.number(4)):
    name: str
    object_type_id: str
    created_at: AwareDatetime
    updated_at: Harmless[AwareDatetime]


class Membership(Record):
    """Its id is `list:record`, so that leaving a list and joining again changes nothing."""

    list_id: str
    record_id: str
    added_at: Harmless[AwareDatetime]

    def shown_as(self) -> str:
        return self.record_id


class Subscription(Record):
    """An address's choice about one type of email. Its id is `type:address`."""

    email: str
    subscription_id: str
    status: Literal["SUBSCRIBED", "NOT_SUBSCRIBED"]
    legal_basis: str | None = None
    legal_basis_explanation: str | None = None

    def shown_as(self) -> str:
        return self.email
