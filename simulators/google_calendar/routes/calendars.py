"""Calendars, the user's list of them, and whom they are shared with."""

from typing import Annotated, Literal

from simulators.core import ApiError, CamelBody, Json, NotFound, Page, Paging, Text, World, doc
from simulators.google_calendar import access, present
from simulators.google_calendar.records import AclRule, Calendar, ListEntry, Role
from simulators.google_calendar.recurrence import zone_named
from simulators.google_calendar.routes import api

CALENDAR = "/calendars/{calendar_id}"
LIST = "/users/me/calendarList"
RULE = CALENDAR + "/acl/{rule_id}"
SHARED = {"calendar_id": "shared_id"}
SHORT_PAGES = Paging("token", "pageToken", "maxResults", default=100, maximum=250, next="nextPageToken")


class CalendarChanges(CamelBody):
    ignored = frozenset({"id", "kind", "etag"})

    summary: Annotated[Text | None, doc("The name")] = None
    description: str | None = None
    location: str | None = None
    time_zone: str | None = None


class WholeCalendar(CalendarChanges):
    summary: Annotated[Text, doc("The name")]


class EntryChanges(CamelBody):
    ignored = frozenset({"id", "kind", "summary", "description", "location", "timeZone", "accessRole", "primary"})

    summary_override: str | None = None
    color_id: str | None = None
    hidden: bool = False
    selected: bool = True


class NewEntry(EntryChanges):
    ignored = EntryChanges.ignored - {"id"}

    id: Text


class Scope(CamelBody):
    type: Annotated[Literal["user", "group", "domain", "default"], doc("default is the public")]
    value: Annotated[str | None, doc("An email address or a domain")] = None


class RuleChanges(CamelBody):
    ignored = frozenset({"id", "kind", "etag", "scope"})

    role: Role


class NewRule(RuleChanges):
    ignored = RuleChanges.ignored - {"scope"}

    scope: Scope


@api.get(LIST, paging=SHORT_PAGES)
def list_calendars(
    world: World, page: Page, min_access_role: Role = "freeBusyReader", show_hidden: bool = False
) -> Json:
    """List the calendars that you can use, with their ids: your own, colleagues', shared ones and meeting rooms."""
    least = max(min_access_role, "freeBusyReader", key=access.ROLES.index)
    entries = [entry for entry in world.all(ListEntry) if show_hidden or not entry.hidden]
    found = page.of([entry for entry in entries if access.allows(world, world.require(Calendar, entry.id), least)])
    return present.page("calendarList", found, [present.list_entry(world, entry) for entry in found.items])


def entry_of(world: World, calendar_id: str) -> ListEntry:
    return world.require(ListEntry, access.calendar(world, calendar_id).id)


@api.get(LIST + "/{calendar_id}")
def get_calendar_list_entry(world: World, calendar_id: str) -> Json:
    """Get a calendar in your list, with your level of access to it."""
    return present.list_entry(world, entry_of(world, calendar_id))


@api.post(LIST, example={"id": "<unlisted_id>"})
def add_calendar_to_list(world: World, body: NewEntry) -> Json:
    """Subscribe to an existing calendar, so that it shows in your list."""
    calendar = access.calendar(world, body.id)
    entry = world.get(ListEntry, calendar.id) or world.add(ListEntry(id=calendar.id))
    return present.list_entry(world, world.update(entry, **body.given("id")))


@api.patch(LIST + "/{calendar_id}", example={"summaryOverride": "Team"}, using=SHARED, also=("PUT",))
def update_calendar_list_entry(world: World, calendar_id: str, body: EntryChanges) -> Json:
    """Hide, recolour or relabel a calendar in your own list."""
    return present.list_entry(world, world.update(entry_of(world, calendar_id), **body.given()))


@api.delete(LIST + "/{calendar_id}", using=SHARED, status=204)
def remove_calendar_from_list(world: World, calendar_id: str) -> None:
    """Unsubscribe from a calendar. It and its events remain."""
    entry = entry_of(world, calendar_id)
    if entry.id == world.organization.me.email:
        raise ApiError("Cannot remove your primary calendar.", status=403, reason="forbidden")
    world.delete(entry)


@api.get(CALENDAR, using=SHARED)
def get_calendar(world: World, calendar_id: str) -> Json:
    """Get a calendar's name, description and time zone."""
    return present.calendar(access.calendar(world, calendar_id))


@api.post("/calendars", example={"summary": "Release dates"})
def create_calendar(world: World, body: WholeCalendar) -> Json:
    """Create a calendar for a team or a purpose. Only you see it until you share it."""
    return present.calendar(access.add_calendar(world, world.organization.me.email, **body.given()))


def edit(world: World, calendar_id: str, fields: Json) -> Json:
    calendar = access.calendar(world, calendar_id, "owner")
    fields["time_zone"] = zone_named(fields.get("time_zone") or calendar.time_zone).key
    return present.calendar(world.update(calendar, **fields))


@api.patch(CALENDAR, example={"description": "Who covers the front desk"}, using=SHARED, read_back="get_calendar")
def patch_calendar(world: World, calendar_id: str, body: CalendarChanges) -> Json:
    """Rename a calendar that you own, or change its description or time zone."""
    return edit(world, calendar_id, body.given())


@api.put(CALENDAR, example={"summary": "Front desk"}, using=SHARED)
def replace_calendar(world: World, calendar_id: str, body: WholeCalendar) -> Json:
    """Replace a calendar's details. A description or location that you leave out is cleared."""
    return edit(world, calendar_id, body.model_dump())


@api.delete(CALENDAR, using=SHARED, status=204)
def delete_calendar(world: World, calendar_id: str) -> None:
    """Delete a shared calendar that you own, with all of its events."""
    access.delete_calendar(world, access.calendar(world, calendar_id, "owner"))


@api.get(CALENDAR + "/acl", using=SHARED, paging=SHORT_PAGES)
def list_acl_rules(world: World, page: Page, calendar_id: str, show_deleted: bool = False) -> Json:
    """List whom a calendar is shared with, and their permissions."""
    rules = world.all(AclRule, calendar=access.calendar(world, calendar_id, "writer").id)
    found = page.of([rule for rule in rules if show_deleted or not rule.gone()])
    return present.page("acl", found, [present.rule(rule) for rule in found.items])


def rule_of(world: World, calendar: Calendar, rule_id: str) -> AclRule:
    rule = world.get(AclRule, f"{calendar.id}/{rule_id.lower()}")
    if rule is None or rule.gone():
        raise NotFound("access rule", rule_id)
    return rule


@api.get(RULE, using=SHARED)
def get_acl_rule(world: World, calendar_id: str, rule_id: str) -> Json:
    """Get one permission on a calendar. Its id is like user:ada@mail.example."""
    return present.rule(rule_of(world, access.calendar(world, calendar_id, "writer"), rule_id))


@api.post(
    CALENDAR + "/acl", example={"role": "reader", "scope": {"type": "user", "value": "ada@mail.example"}}, using=SHARED
)
def create_acl_rule(world: World, calendar_id: str, body: NewRule, send_notifications: bool = True) -> Json:
    """Share a calendar that you own: give a person, group or domain access to it."""
    calendar = access.calendar(world, calendar_id, "owner")
    access.check_changeable(world, calendar, body.scope.value)
    return present.rule(access.share(world, calendar, body.scope.type, body.scope.value, body.role))


@api.patch(RULE, example={"role": "writer"}, using=SHARED, read_back="get_acl_rule", also=("PUT",))
def update_acl_rule(
    world: World, calendar_id: str, rule_id: str, body: RuleChanges, send_notifications: bool = True
) -> Json:
    """Change someone's level of access to a calendar that you own."""
    calendar = access.calendar(world, calendar_id, "owner")
    rule = rule_of(world, calendar, rule_id)
    access.check_changeable(world, calendar, rule.scope_value)
    return present.rule(world.update(rule, role=body.role))


@api.delete(RULE, using=SHARED, status=204)
def delete_acl_rule(world: World, calendar_id: str, rule_id: str) -> None:
    """Stop sharing a calendar with someone: revoke their access."""
    update_acl_rule(world, calendar_id, rule_id, RuleChanges(role="none"))


@api.get("/users/me/settings")
def list_settings(world: World) -> Json:
    """List your calendar settings, of which there is one: timezone."""
    return {"kind": "calendar#settings", "items": [get_setting(world, "timezone")]}


@api.get("/users/me/settings/{setting}")
def get_setting(world: World, setting: str) -> Json:
    """Get your own time zone, as the setting named timezone."""
    if setting != "timezone":
        raise NotFound("setting", setting)
    return {"kind": "calendar#setting", "id": setting, "value": access.calendar(world, "primary").time_zone}
