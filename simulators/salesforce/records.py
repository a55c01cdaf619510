"""One class for each standard object. A field's API name is its name here in PascalCase."""

from datetime import date
from typing import Annotated

from pydantic import AwareDatetime

from simulators.core import Delivery, Derived, Money, World
from simulators.salesforce.fields import (
    READ_ONLY,
    Computed,
    Currency,
    LongText,
    Mailbox,
    Number,
    Percent,
    Phone,
    Traits,
    Url,
    lookup,
    master,
    picklist,
    stamp,
)
from simulators.salesforce.sobject import CustomField as CustomField
from simulators.salesforce.sobject import CustomObject as CustomObject
from simulators.salesforce.sobject import SObject, key
from simulators.salesforce.sobject import ValidationRule as ValidationRule

# Each stage's probability and forecast category.
STAGES = {
    "Prospecting": (10, "Pipeline"),
    "Qualification": (10, "Pipeline"),
    "Needs Analysis": (20, "Pipeline"),
    "Value Proposition": (50, "Pipeline"),
    "Proposal/Price Quote": (75, "Best Case"),
    "Negotiation/Review": (90, "Commit"),
    "Closed Won": (100, "Closed"),
    "Closed Lost": (0, "Omitted"),
}
FORECAST = picklist("Omitted", "Pipeline", "Best Case", "Commit", "Closed", restricted=True)
SOURCES = ("Web", "Phone Inquiry", "Partner Referral", "Trade Show", "Webinar", "Outbound", "Other")
INDUSTRIES = ("Consulting", "Education", "Finance", "Food & Beverage", "Healthcare", "Media", "Retail", "Technology")
LEAD_STATUS = picklist("New", "Working", "Nurturing", "Qualified", "Unqualified", restricted=True)
CASE_STATUS = picklist("New", "Working", "Waiting on Customer", "Escalated", "Closed", restricted=True)
TASK_STATUS = picklist(
    "Not Started", "In Progress", "Completed", "Waiting on someone else", "Deferred", restricted=True
)
MEMBER_STATUS = picklist("Sent", "Responded", "Registered", "Attended", "No Show", restricted=True)
CONTRACT_STATUS = picklist("Draft", "In Approval Process", "Activated", "Expired", "Terminated", restricted=True)
CONTACT_ROLES = ("Business User", "Decision Maker", "Economic Buyer", "Evaluator", "Executive Sponsor", "Influencer")
TEAM_ROLES = ("Account Manager", "Executive Sponsor", "Pre-Sales Consultant", "Sales Manager", "Sales Rep")
SUBJECTS = ("Account", "Opportunity", "Case", "Campaign", "Contract", "Asset")
"""What an activity can be about, besides records of custom objects."""
ANNOTATED = ("Contact", "Lead", *SUBJECTS)

Owner = Annotated[str, lookup("User")]
OwnerOrQueue = Annotated[str, lookup("User", "Group")]
Source = Annotated[str | None, picklist(*SOURCES)]
Industry = Annotated[str | None, picklist(*INDUSTRIES)]
Rating = Annotated[str | None, picklist("Hot", "Warm", "Cold")]
TeamRole = Annotated[str | None, picklist(*TEAM_ROLES)]


class Named(SObject):
    name: Computed[str] = ""
    first_name: str | None = None
    last_name: str
    title: str | None = None
    email: Mailbox = None
    phone: Phone = None
    mobile_phone: Phone = None


class User(Named, ids=key("005")):
    username: Annotated[str, Traits(identifies=True)]
    department: str | None = None
    manager_id: Annotated[str | None, lookup("User")] = None
    time_zone_sid_key: str
    is_active: bool = True


class Group(SObject, ids=key("00G")):
    name: str
    type: Annotated[str, picklist("Queue", "Regular", restricted=True)] = "Queue"


class Account(SObject, ids=key("001")):
    name: str
    type: Annotated[str | None, picklist("Prospect", "Customer", "Partner", "Competitor", "Other")] = None
    parent_id: Annotated[str | None, lookup("Account", children="ChildAccounts")] = None
    owner_id: Owner
    account_number: str | None = None
    account_source: Source = None
    industry: Industry = None
    rating: Rating = None
    annual_revenue: Currency = None
    number_of_employees: int | None = None
    phone: Phone = None
    website: Url = None
    billing_street: str | None = None
    billing_city: str | None = None
    billing_state: str | None = None
    billing_postal_code: str | None = None
    billing_country: str | None = None
    shipping_street: str | None = None
    shipping_city: str | None = None
    shipping_state: str | None = None
    shipping_postal_code: str | None = None
    shipping_country: str | None = None
    description: LongText = None
    last_activity_date: Computed[date | None] = None


class AccountTeamMember(SObject, ids=key("01M")):
    account_id: Annotated[str, master("Account", children="AccountTeamMembers")]
    user_id: Annotated[str, master("User")]
    team_member_role: TeamRole = None


class Reachable(Named):
    salutation: Annotated[str | None, picklist("Mr.", "Ms.", "Mrs.", "Dr.", "Prof.")] = None
    lead_source: Source = None
    has_opted_out_of_email: bool = False
    do_not_call: bool = False
    email_bounced_reason: str | None = None
    description: LongText = None
    last_activity_date: Computed[date | None] = None


class Contact(Reachable, ids=key("003")):
    account_id: Annotated[str | None, lookup("Account", children="Contacts", cascade=True)] = None
    owner_id: Owner
    reports_to_id: Annotated[str | None, lookup("Contact")] = None
    department: str | None = None
    birthdate: date | None = None
    mailing_street: str | None = None
    mailing_city: str | None = None
    mailing_state: str | None = None
    mailing_postal_code: str | None = None
    mailing_country: str | None = None


class Lead(Reachable, ids=key("00Q")):
    company: str
    status: Annotated[str, LEAD_STATUS] = "New"
    owner_id: OwnerOrQueue
    rating: Rating = None
    industry: Industry = None
    annual_revenue: Currency = None
    number_of_employees: int | None = None
    website: Url = None
    street: str | None = None
    city: str | None = None
    state: str | None = None
    postal_code: str | None = None
    country: str | None = None
    is_converted: Annotated[bool, READ_ONLY] = False
    converted_date: Computed[date | None] = None
    converted_account_id: Annotated[str | None, stamp("Account")] = None
    converted_contact_id: Annotated[str | None, stamp("Contact")] = None
    converted_opportunity_id: Annotated[str | None, stamp("Opportunity")] = None


class Opportunity(SObject, ids=key("006")):
    name: str
    account_id: Annotated[str | None, lookup("Account", children="Opportunities", cascade=True)] = None
    owner_id: Owner
    stage_name: Annotated[str, picklist(*STAGES, restricted=True)]
    close_date: date
    amount: Currency = None
    probability: Percent = None
    forecast_category_name: Annotated[str | None, FORECAST] = None
    type: Annotated[str | None, picklist("New Business", "Existing Business", "Renewal")] = None
    lead_source: Source = None
    next_step: str | None = None
    campaign_id: Annotated[str | None, lookup("Campaign", children="Opportunities")] = None
    contract_id: Annotated[str | None, lookup("Contract")] = None
    pricebook2_id: Annotated[str | None, lookup("Pricebook2")] = None
    description: LongText = None
    is_closed: Computed[bool] = False
    is_won: Computed[bool] = False
    has_opportunity_line_item: Computed[bool] = False
    last_activity_date: Computed[date | None] = None


class OpportunityLineItem(SObject, ids=key("00k")):
    opportunity_id: Annotated[str, master("Opportunity", children="OpportunityLineItems")]
    pricebook_entry_id: Annotated[str | None, master("PricebookEntry")] = None
    product2_id: Annotated[str | None, master("Product2")] = None
    quantity: Number
    unit_price: Currency = None
    discount: Percent = None
    total_price: Derived[Currency] = None
    list_price: Computed[Money | None] = None
    service_date: date | None = None
    description: str | None = None


class OpportunityContactRole(SObject, ids=key("00K")):
    opportunity_id: Annotated[str, master("Opportunity", children="OpportunityContactRoles")]
    contact_id: Annotated[str, lookup("Contact", children="OpportunityContactRoles", cascade=True)]
    role: Annotated[str | None, picklist(*CONTACT_ROLES, "Technical Buyer", "Other")] = None
    is_primary: bool = False


class OpportunityTeamMember(SObject, ids=key("00q")):
    opportunity_id: Annotated[str, master("Opportunity", children="OpportunityTeamMembers")]
    user_id: Annotated[str, master("User")]
    team_member_role: TeamRole = None


class OpportunitySplit(SObject, ids=key("049")):
    opportunity_id: Annotated[str, master("Opportunity", children="OpportunitySplits")]
    split_owner_id: Owner
    split_percentage: Percent
    split_amount: Computed[Money | None] = None
    split_note: str | None = None


class Product2(SObject, ids=key("01t")):
    name: str
    product_code: str | None = None
    family: str | None = None
    is_active: bool = False
    description: LongText = None


class Pricebook2(SObject, ids=key("01s")):
    name: str
    is_active: bool = False
    is_standard: Computed[bool] = False


class PricebookEntry(SObject, ids=key("01u")):
    name: Computed[str] = ""
    pricebook2_id: Annotated[str, master("Pricebook2", children="PricebookEntries")]
    product2_id: Annotated[str, master("Product2", children="PricebookEntries")]
    unit_price: Currency
    is_active: bool = False


class Contract(SObject, ids=key("800")):
    contract_number: Computed[str] = ""
    account_id: Annotated[str, lookup("Account", children="Contracts", cascade=True)]
    owner_id: Owner
    status: Annotated[str, CONTRACT_STATUS] = "Draft"
    start_date: date | None = None
    contract_term: int | None = None
    end_date: Computed[date | None] = None
    activated_date: Computed[AwareDatetime | None] = None
    customer_signed_id: Annotated[str | None, lookup("Contact")] = None
    customer_signed_date: date | None = None
    special_terms: LongText = None
    description: LongText = None


class Asset(SObject, ids=key("02i")):
    name: str
    account_id: Annotated[str | None, lookup("Account", children="Assets", cascade=True)] = None
    contact_id: Annotated[str | None, lookup("Contact", children="Assets")] = None
    product2_id: Annotated[str | None, lookup("Product2", children="Assets")] = None
    serial_number: str | None = None
    status: Annotated[str | None, picklist("Purchased", "Shipped", "Installed", "Registered", "Obsolete")] = None
    quantity: Number | None = None
    price: Currency = None
    purchase_date: date | None = None
    install_date: date | None = None
    usage_end_date: date | None = None
    description: LongText = None


class Case(SObject, ids=key("500")):
    case_number: Computed[str] = ""
    subject: str | None = None
    account_id: Annotated[str | None, lookup("Account", children="Cases")] = None
    contact_id: Annotated[str | None, lookup("Contact", children="Cases")] = None
    asset_id: Annotated[str | None, lookup("Asset", children="Cases")] = None
    parent_id: Annotated[str | None, lookup("Case", children="Cases")] = None
    owner_id: OwnerOrQueue
    status: Annotated[str, CASE_STATUS] = "New"
    priority: Annotated[str | None, picklist("High", "Medium", "Low")] = "Medium"
    origin: Annotated[str | None, picklist("Phone", "Email", "Web")] = None
    type: Annotated[str | None, picklist("Problem", "Feature Request", "Question")] = None
    reason: str | None = None
    supplied_email: Annotated[str | None, Traits(type="email")] = None
    is_escalated: bool = False
    description: LongText = None
    is_closed: Computed[bool] = False
    closed_date: Computed[AwareDatetime | None] = None


class CaseComment(SObject, ids=key("00a"), undo="leaves_trace"):
    parent_id: Annotated[str, master("Case", children="CaseComments")]
    comment_body: LongText
    is_published: bool = False

    def delivery(self, world: World) -> Delivery | None:
        contact = world.get(Contact, world.require(Case, self.parent_id).contact_id)
        if self.is_published and contact and contact.email:
            return Delivery((contact.email,), self.comment_body or "")
        return None

    def note_on(self) -> str | None:
        return None if self.is_published else self.parent_id


class Campaign(SObject, ids=key("701")):
    name: str
    type: Annotated[str | None, picklist("Conference", "Webinar", "Trade Show", "Email", "Advertisement")] = None
    status: Annotated[str | None, picklist("Planned", "In Progress", "Completed", "Aborted")] = "Planned"
    is_active: bool = False
    parent_id: Annotated[str | None, lookup("Campaign", children="ChildCampaigns")] = None
    owner_id: Owner
    start_date: date | None = None
    end_date: date | None = None
    budgeted_cost: Currency = None
    actual_cost: Currency = None
    expected_revenue: Currency = None
    description: LongText = None
    number_of_leads: Computed[int] = 0
    number_of_contacts: Computed[int] = 0
    number_of_responses: Computed[int] = 0


class CampaignMember(SObject, ids=key("00v")):
    campaign_id: Annotated[str, master("Campaign", children="CampaignMembers")]
    lead_id: Annotated[str | None, master("Lead", children="CampaignMembers")] = None
    contact_id: Annotated[str | None, master("Contact", children="CampaignMembers")] = None
    status: Annotated[str, MEMBER_STATUS] = "Sent"
    has_responded: Computed[bool] = False
    first_responded_date: Computed[date | None] = None
    name: Computed[str] = ""
    email: Computed[str | None] = None


class Task(SObject, ids=key("00T")):
    subject: str | None = None
    who_id: Annotated[str | None, lookup("Contact", "Lead", children="Tasks", cascade=True)] = None
    what_id: Annotated[str | None, lookup(*SUBJECTS, children="Tasks", cascade=True)] = None
    account_id: Annotated[Derived[str | None], stamp("Account")] = None
    owner_id: OwnerOrQueue
    activity_date: date | None = None
    status: Annotated[str, TASK_STATUS] = "Not Started"
    priority: Annotated[str, picklist("High", "Normal", "Low")] = "Normal"
    type: Annotated[str | None, picklist("Call", "Email", "Meeting", "Other")] = None
    task_subtype: Annotated[str, picklist("Task", "Call", "Email", restricted=True)] = "Task"
    call_duration_in_seconds: int | None = None
    call_disposition: str | None = None
    description: LongText = None
    is_closed: Computed[bool] = False
    completed_date_time: Computed[AwareDatetime | None] = None


class Event(SObject, ids=key("00U")):
    subject: str | None = None
    who_id: Annotated[str | None, lookup("Contact", "Lead", children="Events", cascade=True)] = None
    what_id: Annotated[str | None, lookup(*SUBJECTS, children="Events", cascade=True)] = None
    account_id: Annotated[Derived[str | None], stamp("Account")] = None
    owner_id: Owner
    start_date_time: AwareDatetime | None = None
    end_date_time: AwareDatetime | None = None
    activity_date_time: Derived[AwareDatetime | None] = None
    activity_date: Derived[date | None] = None
    duration_in_minutes: Derived[int | None] = None
    is_all_day_event: bool = False
    type: Annotated[str | None, picklist("Call", "Email", "Meeting", "Other")] = None
    location: str | None = None
    description: LongText = None


class Note(SObject, ids=key("002")):
    parent_id: Annotated[str, master(*ANNOTATED, children="Notes")]
    owner_id: Owner
    title: str
    body: LongText = None
    is_private: bool = False

    def note_on(self) -> str | None:
        return self.parent_id


class FeedItem(SObject, ids=key("0D5"), undo="leaves_trace"):
    """A Chatter post on a record."""

    parent_id: Annotated[str, master(*ANNOTATED, children="Feeds")]
    body: LongText

    def note_on(self) -> str | None:
        return self.parent_id


class FieldChange(SObject):
    field: str
    old_value: str | None = None
    new_value: str | None = None


class AccountHistory(FieldChange, ids=key("017"), role="derived"):
    account_id: Annotated[str, master("Account", children="Histories")]


class OpportunityFieldHistory(FieldChange, ids=key("018"), role="derived"):
    opportunity_id: Annotated[str, master("Opportunity", children="Histories")]


class OpportunityHistory(SObject, ids=key("008"), role="derived"):
    opportunity_id: Annotated[str, master("Opportunity", children="OpportunityHistories")]
    stage_name: str
    amount: Currency = None
    close_date: date


class CustomRecord(SObject, ids=key("a0X")):
    """A record of any custom object."""

    object: str
    name: str | None = None
    owner_id: OwnerOrQueue

    @property
    def object_name(self) -> str:
        return self.object
