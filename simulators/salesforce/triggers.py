"""What each standard object does when it is saved: the fields that it fills in, and the records that follow it."""

from collections.abc import Collection
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeVar

from dateutil.relativedelta import relativedelta

from simulators.core import ApiError, Json, World
from simulators.core.values import plain
from simulators.salesforce.records import (
    STAGES,
    Account,
    AccountHistory,
    Asset,
    Campaign,
    CampaignMember,
    Case,
    Contact,
    Contract,
    Event,
    FieldChange,
    Lead,
    Named,
    Opportunity,
    OpportunityContactRole,
    OpportunityFieldHistory,
    OpportunityHistory,
    OpportunityLineItem,
    OpportunitySplit,
    Pricebook2,
    PricebookEntry,
    Product2,
    Task,
)
from simulators.salesforce.sobject import SObject

S = TypeVar("S", bound=SObject)

RESPONSES = ("Responded", "Registered", "Attended")
UNSIGNED = ("Draft", "In Approval Process")
TRACKED = {
    "owner_id": "Owner",
    "stage_name": "StageName",
    "amount": "Amount",
    "close_date": "CloseDate",
    "type": "Type",
}


def live(world: World, kind: type[S], **equal: Any) -> list[S]:
    return world.all(kind, **equal, is_deleted=False)


def stamps(world: World, kind: type[SObject]) -> Json:
    times = dict.fromkeys(("created_date", "last_modified_date", "system_modstamp"), world.now)
    return {"id": world.new_id(kind), **times}


def integrity(message: str, field: str) -> ApiError:
    return ApiError(message, code="FIELD_INTEGRITY_EXCEPTION", field=field)


def completed(world: World, record: SObject, before: SObject | None, given: Collection[str]) -> Json:
    """The fields that follow from those `given`, or a refusal."""
    match record:
        case Named():
            return {"name": " ".join(filter(None, [record.first_name, record.last_name]))}
        case Opportunity():
            return _opportunity(record, before)
        case OpportunityLineItem():
            return _line_item(world, record, given)
        case OpportunitySplit():
            return _split(world, record)
        case PricebookEntry():
            return {"name": world.require(Product2, record.product2_id).name}
        case Contract():
            return _contract(world, record, before)
        case Asset() if not (record.account_id or record.contact_id):
            raise integrity("Every asset needs an account, a contact, or both.", "AccountId")
        case Case():
            return _case(world, record, given)
        case CampaignMember():
            return _member(world, record)
        case Task():
            done = record.status == "Completed"
            finished = (record.completed_date_time or world.now) if done else None
            return _activity(world, record) | {"is_closed": done, "completed_date_time": finished}
        case Event():
            return _activity(world, record) | _times(world, record, given)
    return {}


def follow(world: World, record: SObject, before: SObject | None, given: Collection[str]) -> None:
    """Bring other fields and records into line with one that was just saved or deleted."""
    match record:
        case Account():
            _track(world, record, before, AccountHistory, account_id=record.id)
        case Opportunity():
            _follow_opportunity(world, record, before, given)
        case Contact() | Lead():
            for member in live(world, CampaignMember, **{f"{record.__kind__.name}_id": record.id}):
                world.update(member, name=record.name, email=record.email)
        case OpportunityLineItem() if not world.require(Opportunity, record.opportunity_id).is_deleted:
            _total(world, record)
        case OpportunityContactRole() if record.is_primary and not record.is_deleted:
            for other in live(world, OpportunityContactRole, opportunity_id=record.opportunity_id):
                world.update(other, is_primary=other.id == record.id)
        case CampaignMember():
            members = live(world, CampaignMember, campaign_id=record.campaign_id)
            world.update(
                world.require(Campaign, record.campaign_id),
                number_of_leads=sum(bool(member.lead_id) for member in members),
                number_of_contacts=sum(bool(member.contact_id) for member in members),
                number_of_responses=sum(member.has_responded for member in members),
            )
        case Task() | Event():
            for version in (record, before):
                if isinstance(version, Task | Event):
                    _date_last_activity(world, version)


def _opportunity(deal: Opportunity, before: SObject | None) -> Json:
    if isinstance(before, Opportunity) and before.has_opportunity_line_item:
        if deal.amount != before.amount:
            raise integrity("Amount is the sum of this opportunity's products: change its line items.", "Amount")
        if deal.pricebook2_id != before.pricebook2_id:
            raise integrity("The price book cannot change while the opportunity has products.", "Pricebook2Id")
    if not 0 <= (deal.probability or 0) <= 100:
        raise integrity("Probability must be between 0 and 100.", "Probability")
    return {"is_closed": deal.stage_name.startswith("Closed"), "is_won": deal.stage_name == "Closed Won"}


def _follow_opportunity(world: World, deal: Opportunity, before: SObject | None, given: Collection[str]) -> None:
    changed = {name for name in TRACKED if getattr(deal, name) != getattr(before, name, None)}
    if "stage_name" in changed:
        usual = STAGES.get(deal.stage_name, STAGES["Closed Lost" if deal.is_closed else "Value Proposition"])
        defaults = zip(("probability", "forecast_category_name"), usual, strict=True)
        world.update(deal, **{name: value for name, value in defaults if name not in given})
    if changed - {"owner_id", "type"}:
        state = {"stage_name": deal.stage_name, "amount": deal.amount, "close_date": deal.close_date}
        _log(world, deal, OpportunityHistory, opportunity_id=deal.id, **state)
    for split in live(world, OpportunitySplit, opportunity_id=deal.id):
        world.update(split, **_split(world, split))
    _track(world, deal, before, OpportunityFieldHistory, opportunity_id=deal.id)


def _track(world: World, record: SObject, before: SObject | None, history: type[FieldChange], **parent: str) -> None:
    for attribute, name in TRACKED.items() if before else ():
        values = [plain(getattr(version, attribute, None)) for version in (before, record)]
        old, new = (None if value is None else str(value) for value in values)
        if old != new:
            _log(world, record, history, field=name, old_value=old, new_value=new, **parent)


def _log(world: World, record: SObject, history: type[SObject], **fields: Any) -> None:
    world.add(history(**stamps(world, history), created_by_id=record.last_modified_by_id, **fields))


def _line_item(world: World, item: OpportunityLineItem, given: Collection[str]) -> Json:
    entry = _entry(world, item)
    if item.quantity <= 0:
        raise integrity("Quantity must be greater than zero.", "Quantity")
    share = 1 - (item.discount or Decimal(0)) / 100
    if not 0 <= share <= 1:
        raise integrity("Discount must be between 0 and 100.", "Discount")
    price = item.unit_price
    if "total_price" in given and item.total_price is not None:
        if "unit_price" in given or not share:
            raise integrity("Only one of UnitPrice or TotalPrice may be specified.", "TotalPrice")
        price = item.total_price / item.quantity / share
    if price is None:
        raise integrity("One of UnitPrice or TotalPrice must be specified.", "UnitPrice")
    return {
        "pricebook_entry_id": entry.id,
        "product2_id": entry.product2_id,
        "list_price": entry.unit_price,
        "unit_price": price,
        "total_price": price * item.quantity * share,
    }


def _entry(world: World, item: OpportunityLineItem) -> PricebookEntry:
    book_id = world.require(Opportunity, item.opportunity_id).pricebook2_id
    entry = world.get(PricebookEntry, item.pricebook_entry_id)
    if entry is None and item.product2_id:
        wanted = book_id or live(world, Pricebook2, is_standard=True)[0].id
        entry = next(iter(live(world, PricebookEntry, product2_id=item.product2_id, pricebook2_id=wanted)), None)
    if entry is None:
        raise integrity("Specify a PricebookEntryId, or a Product2Id that is in the price book.", "PricebookEntryId")
    if book_id not in (None, entry.pricebook2_id):
        raise integrity("The entry is in a different price book than the opportunity's.", "PricebookEntryId")
    if not entry.is_active and world.get(OpportunityLineItem, item.id) is None:
        raise integrity("The price book entry is inactive.", "PricebookEntryId")
    return entry


def _total(world: World, item: OpportunityLineItem) -> None:
    before = world.require(Opportunity, item.opportunity_id)
    items = live(world, OpportunityLineItem, opportunity_id=before.id)
    deal = world.update(
        before,
        amount=sum(found.total_price or 0 for found in items),
        has_opportunity_line_item=bool(items),
        pricebook2_id=before.pricebook2_id or _entry(world, item).pricebook2_id,
    )
    _follow_opportunity(world, deal, before, ())


def _split(world: World, split: OpportunitySplit) -> Json:
    if not split.split_percentage or not 0 < split.split_percentage <= 100:
        raise integrity("SplitPercentage must be above 0 and at most 100.", "SplitPercentage")
    amount = world.require(Opportunity, split.opportunity_id).amount
    return {"split_amount": amount and amount * split.split_percentage / 100}


def _contract(world: World, contract: Contract, before: SObject | None) -> Json:
    in_force = contract.status not in UNSIGNED
    if in_force and before is None:
        message = "Choose a valid contract status: create the contract as Draft, then activate it."
        raise ApiError(message, code="FAILED_ACTIVATION", field="Status")
    if contract.activated_date and not in_force:
        raise ApiError("An activated contract cannot return to draft.", code="INVALID_STATUS", field="Status")
    start, months = contract.start_date, contract.contract_term
    if months is not None and not 0 < months < 1000:
        raise integrity("ContractTerm must be a positive number of months.", "ContractTerm")
    return {
        "contract_number": contract.contract_number or f"{99 + world.count('salesforce.contract_number'):08}",
        "end_date": start + relativedelta(months=months, days=-1) if start and months else None,
        "activated_date": (contract.activated_date or world.now) if in_force else None,
    }


def _case(world: World, case: Case, given: Collection[str]) -> Json:
    contact = world.get(Contact, case.contact_id) if "contact_id" in given else None
    closed = case.status.startswith("Closed")
    return {
        "case_number": case.case_number or f"{1000 + world.count('salesforce.case_number'):08}",
        "account_id": case.account_id or (contact and contact.account_id),
        "is_closed": closed,
        "closed_date": (case.closed_date or world.now) if closed else None,
    }


def _member(world: World, member: CampaignMember) -> Json:
    person = world.get(Contact, member.contact_id) or world.get(Lead, member.lead_id)
    if person is None:
        raise ApiError("A member needs a ContactId or a LeadId.", code="REQUIRED_FIELD_MISSING", field="ContactId")
    responded = member.status in RESPONSES
    return {
        "name": person.name,
        "email": person.email,
        "has_responded": responded,
        "first_responded_date": member.first_responded_date or (world.today if responded else None),
    }


def _activity(world: World, activity: Task | Event) -> Json:
    if activity.what_id and world.get(Lead, activity.who_id):
        raise integrity("An activity that is related to a lead cannot have a WhatId.", "WhatId")
    if world.get(Account, activity.what_id):
        return {"account_id": activity.what_id}
    what, who = activity.what_id, activity.who_id
    related = world.get(Opportunity, what) or world.get(Case, what) or world.get(Contract, what)
    holder = related or world.get(Contact, who)
    return {"account_id": holder and holder.account_id}


def _times(world: World, event: Event, given: Collection[str]) -> Json:
    start, end, minutes = event.start_date_time, event.end_date_time, event.duration_in_minutes
    if "start_date_time" not in given:
        if event.is_all_day_event and "activity_date" in given and event.activity_date:
            start = datetime.combine(event.activity_date, time(), UTC)
        elif "activity_date_time" in given:
            start = event.activity_date_time
    if start and ("end_date_time" not in given or end is None):
        length = minutes or 0 if event.is_all_day_event else minutes
        end = None if length is None else start + timedelta(minutes=length)
    if start is None or end is None:
        message = "Required fields are missing: [StartDateTime, and EndDateTime or DurationInMinutes]"
        raise ApiError(message, code="REQUIRED_FIELD_MISSING", field="DurationInMinutes")
    if not timedelta(0) <= end - start <= timedelta(days=14):
        raise integrity("An event cannot end before it starts or last longer than 14 days.", "EndDateTime")
    lasts = (end - start) // timedelta(minutes=1)
    if "duration_in_minutes" in given and minutes not in (None, lasts):
        raise integrity("DurationInMinutes does not match the start and end.", "DurationInMinutes")
    return {
        "start_date_time": start,
        "end_date_time": end,
        "activity_date_time": start,
        "activity_date": start.astimezone(UTC if event.is_all_day_event else world.zone).date(),
        "duration_in_minutes": lasts,
    }


def _date_last_activity(world: World, activity: Task | Event) -> None:
    """The latest date of an event or a completed task."""
    links = ((Account, "account_id"), (Opportunity, "what_id"), (Contact, "who_id"), (Lead, "who_id"))
    for kind, link in links:
        if parent := world.get(kind, getattr(activity, link)):
            related = {link: parent.id}
            done: list[Task | Event] = [*live(world, Task, **related, is_closed=True), *live(world, Event, **related)]
            days = [found.activity_date for found in done if found.activity_date]
            world.update(parent, last_activity_date=max(days, default=None))
