"""LinkedIn's rules for advertising. The routes and the seed builders both go through here."""

from datetime import timedelta
from decimal import Decimal
from typing import Any, TypeVar, get_args

from simulators.core import ApiError, NotFound, World
from simulators.families import linkedin
from simulators.linkedin_ads import targeting
from simulators.linkedin_ads.records import (
    Account,
    AccountUser,
    Campaign,
    CampaignGroup,
    Creative,
    Managed,
    Performance,
    Role,
    Segment,
    SegmentEntry,
)

M = TypeVar("M", bound=Managed)
Held = TypeVar("Held", CampaignGroup, Campaign, Creative)

RANKS: tuple[Role, ...] = get_args(Role)
LEAST_DAILY_BUDGET, LEAST_TOTAL_BUDGET = Decimal(10), Decimal(100)
FINAL = ("CANCELED", "PENDING_DELETION")
DOLLARS = {"USD": "1", "EUR": "1.08", "GBP": "1.27", "CAD": "0.73", "AUD": "0.66", "CHF": "1.12", "SGD": "0.75"}
"""What a unit of each currency is worth in reports."""


def my_role(world: World, account_id: str) -> Role | None:
    user = world.first(AccountUser, account_id=account_id, member_id=linkedin.member_id(world.organization.me))
    return user.role if user else None


def account(world: World, account_id: str, needs: Role = "VIEWER") -> Account:
    found, role = world.require(Account, account_id), my_role(world, account_id)
    if role is None or RANKS.index(role) < RANKS.index(needs):
        message = f"This needs the role {needs} or above on ad account {found.id}. Yours is {role or 'none'}."
        raise ApiError(message, status=403, reason="forbidden")
    return found


def account_of(world: World, record: CampaignGroup | Campaign | Creative) -> Account:
    holder = world.require(Campaign, record.campaign_id) if isinstance(record, Creative) else record
    return world.require(Account, holder.account_id)


def within(world: World, account: Account, kind: type[Held], id: str, *, field: str | None = None) -> Held:
    record = world.require(kind, id, field=field)
    if account_of(world, record).id != account.id:
        raise NotFound(f"{kind.__kind__.name.replace('_', ' ')} in this ad account", id, field=field)
    return record


def spent(world: World, record: CampaignGroup | Campaign) -> Decimal:
    campaigns = [record] if isinstance(record, Campaign) else world.all(Campaign, group_id=record.id)
    return sum((day.cost for found in campaigns for day in world.all(Performance, campaign_id=found.id)), Decimal())


def open_account(world: World, owner_id: str, **fields: Any) -> Account:
    opened = create(world, Account, **fields)
    with world.consequences():
        grant(world, opened, owner_id, "ACCOUNT_BILLING_ADMIN")
    return opened


def grant(world: World, account: Account, member_id: str, role: Role | None) -> AccountUser | None:
    """No role takes away a member's access. An account has exactly one billing admin."""
    user = world.first(AccountUser, account_id=account.id, member_id=member_id)
    billing = world.first(AccountUser, account_id=account.id, role="ACCOUNT_BILLING_ADMIN")
    if billing and (billing == user) != (role == "ACCOUNT_BILLING_ADMIN"):
        raise ApiError("An ad account has exactly one ACCOUNT_BILLING_ADMIN, who is changed in its billing centre.")
    if role is None:
        if user:
            world.delete(user)
        return None
    if user:
        return world.update(user, role=role)
    return linkedin.add(world, AccountUser, account_id=account.id, member_id=member_id, role=role)


def create(world: World, kind: type[M], /, **fields: Any) -> M:
    record = linkedin.add(world, kind, **fields)
    if record.status not in ("ACTIVE", "DRAFT", "PAUSED"):
        raise ApiError(f"Nothing can be created with the status {record.status}.", field="status")
    _check(world, record, set(record.__dict__))
    return record


def change(world: World, record: M, /, **fields: Any) -> M:
    before = world.require(type(record), record.id)
    after = linkedin.change(world, before, **fields)
    changed = {name for name in fields if getattr(before, name) != getattr(after, name)}
    if before.status in FINAL and changed and (changed != {"status"} or not after.gone()):
        raise ApiError(f"It is {before.status}, and can no longer be changed.", code="INVALID_STATUS_TRANSITION")
    if "status" in changed and after.status == "DRAFT":
        raise ApiError(f"The status cannot go from {before.status} to DRAFT.", code="INVALID_STATUS_TRANSITION")
    if "start" in changed and before.status != "DRAFT" and before.__dict__["start"] < world.now:
        raise ApiError("runSchedule.start cannot be changed once it has passed.", field="runSchedule")
    _check(world, after, changed)
    return after


def delete(world: World, record: Managed) -> None:
    """Only a draft is deleted outright, and with it whatever it holds."""
    if record.status != "DRAFT":
        raise ApiError("Only a DRAFT can be deleted. For any other, set the status to PENDING_DELETION or ARCHIVED.")
    _remove(world, record)


def _remove(world: World, record: Managed) -> None:
    with world.consequences():
        for held in (*world.all(Campaign, group_id=record.id), *world.all(Creative, campaign_id=record.id)):
            _remove(world, held)
    world.delete(record)


def _check(world: World, record: Managed, changed: set[str]) -> None:
    """Only what has changed is checked, so that an old campaign can still be renamed or archived."""
    if isinstance(record, Account) and record.currency not in DOLLARS:
        raise ApiError(f"The currency must be one of {', '.join(DOLLARS)}.", field="currency")
    if isinstance(record, CampaignGroup | Campaign):
        _check_run(world, record, changed)
    if isinstance(record, Campaign):
        _check_campaign(world, record, changed)
    if isinstance(record, Creative):
        _check_creative(world, record, changed)


def _check_run(world: World, record: CampaignGroup | Campaign, changed: set[str]) -> None:
    is_starting = "status" in changed and record.status == "ACTIVE"
    if "start" in changed and record.start < world.now - timedelta(days=1):
        raise ApiError("runSchedule.start, in epoch milliseconds, must not be in the past.", code="DATE_TOO_EARLY")
    if record.end and record.end <= record.start:
        raise ApiError("runSchedule.end must be after its start.", code="DATE_TOO_EARLY")
    if record.end and record.end <= world.now and (is_starting or "end" in changed):
        raise ApiError("runSchedule.end has passed: set a later one.", code="DATE_TOO_EARLY")
    if record.total_budget is None:
        return
    if record.end is None and not (isinstance(record, Campaign) and record.daily_budget):
        raise ApiError("A totalBudget alone needs a runSchedule.end.", reason="missing", field="runSchedule")
    if "total_budget" in changed and record.total_budget < (least := max(spent(world, record), LEAST_TOTAL_BUDGET)):
        message = f"totalBudget must be at least {least}: the greater of the minimum and what has been spent."
        raise ApiError(message, code="FIELD_VALUE_TOO_LOW")


def _check_campaign(world: World, campaign: Campaign, changed: set[str]) -> None:
    daily, total = campaign.daily_budget, campaign.total_budget
    if daily is None and total is None:
        raise ApiError("A campaign needs a dailyBudget or a totalBudget.", reason="missing", field="dailyBudget")
    if daily is not None and daily < LEAST_DAILY_BUDGET:
        raise ApiError(f"dailyBudget must be at least {LEAST_DAILY_BUDGET}.", code="FIELD_VALUE_TOO_LOW")
    if daily and total and daily > total:
        raise ApiError("dailyBudget cannot be more than totalBudget.", code="FIELD_VALUE_TOO_HIGH")
    if daily and campaign.unit_cost and campaign.unit_cost > daily:
        raise ApiError("The bid in unitCost cannot be more than dailyBudget.", code="FIELD_VALUE_TOO_HIGH")
    if changed & {"include", "exclude"}:
        targeting.check(world, [*campaign.include, campaign.exclude])
        if not any(clause.get("locations") or clause.get("profileLocations") for clause in campaign.include):
            raise ApiError("targetingCriteria must include a location.", reason="missing", field="targetingCriteria")
    group = world.require(CampaignGroup, campaign.group_id)
    if "status" in changed and campaign.status == "ACTIVE" and group.status not in ("ACTIVE", "PAUSED"):
        raise ApiError(f"A campaign cannot be ACTIVE while its campaign group is {group.status}.", field="status")


def _check_creative(world: World, creative: Creative, changed: set[str]) -> None:
    campaign = world.require(Campaign, creative.campaign_id)
    if "id" in changed and campaign.status in (*FINAL, "ARCHIVED"):
        raise ApiError(f"A campaign that is {campaign.status} takes no new creatives.", field="campaign")
    if "id" not in changed and "post_id" in changed:
        raise ApiError("The post of a creative cannot be changed: create another creative.", field="content")
    if "status" in changed and creative.status == "PAUSED" and creative.review == "PENDING":
        raise ApiError("A creative cannot be paused while it is in review.", code="INVALID_STATUS_TRANSITION")
    if (campaign.type == "TEXT_AD") != bool(creative.headline) or bool(creative.post_id) == bool(creative.headline):
        wanted = "textAd" if campaign.type == "TEXT_AD" else "reference"
        raise ApiError(f"In a {campaign.type} campaign, content must be a {wanted} alone.", field="content")


def holds(world: World, record: CampaignGroup | Campaign) -> list[str]:
    """Why it is not being served, in LinkedIn's codes."""
    prefix = "CAMPAIGN" if isinstance(record, Campaign) else "CAMPAIGN_GROUP"
    reasons = {
        "STOPPED": record.status != "ACTIVE",
        f"{prefix}_START_DATE_HOLD": record.start > world.now,
        f"{prefix}_END_DATE_HOLD": record.end is not None and record.end <= world.now,
        f"{prefix}_TOTAL_BUDGET_HOLD": record.total_budget is not None and spent(world, record) >= record.total_budget,
    }
    found = [reason for reason, applies in reasons.items() if applies]
    if isinstance(record, Campaign):
        inherited = holds(world, world.require(CampaignGroup, record.group_id))
        found += ["CAMPAIGN_GROUP_STATUS_HOLD" if reason == "STOPPED" else reason for reason in inherited]
    return found


def stream(world: World, segment: Segment, *, remove: bool = False, **fields: Any) -> None:
    """Adding an entry twice, or removing one that is not there, changes nothing."""
    entry = SegmentEntry(id=world.new_id(SegmentEntry), segment_id=segment.id, **fields)
    same = [found for found in world.all(SegmentEntry, segment_id=segment.id) if found.identity == entry.identity]
    if remove and same:
        world.delete(same[0])
    elif not remove and not same:
        world.add(entry)


def delete_segment(world: World, segment: Segment) -> None:
    with world.consequences():
        for entry in world.all(SegmentEntry, segment_id=segment.id):
            world.delete(entry)
    world.delete(segment)
