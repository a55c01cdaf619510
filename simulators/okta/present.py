"""Records as Okta's API shows them."""

from collections.abc import Sequence

from simulators.core import Json, Page, Reply, World
from simulators.okta import APP, access
from simulators.okta.records import App, AppGroup, AppUser, Factor, Group, LogEvent, Role, User
from simulators.okta.rules import BASE_ATTRIBUTES

ROLE_LABELS = {
    "SUPER_ADMIN": "Super Administrator",
    "ORG_ADMIN": "Organization Administrator",
    "APP_ADMIN": "Application Administrator",
    "USER_ADMIN": "Group Administrator",
    "HELP_DESK_ADMIN": "Help Desk Administrator",
    "GROUP_MEMBERSHIP_ADMIN": "Group Membership Administrator",
    "READ_ONLY_ADMIN": "Read-only Administrator",
    "REPORT_ADMIN": "Report Administrator",
    "API_ACCESS_MANAGEMENT_ADMIN": "API Access Management Administrator",
}


class Shown(dict[str, object]):
    """A listed item. Paging resumes after its `id`, so that removing members page by page skips none."""

    @property
    def id(self) -> object:
        return self.get("id") or self["uuid"]


def listing(page: Page, items: Sequence[Json]) -> Reply:
    found = page.of([Shown(item) for item in items])
    return Reply(found.items, headers=found.link_header)


def profile(user: User) -> Json:
    base = {name: getattr(user, stored) for name, stored in BASE_ATTRIBUTES.items()}
    return {name: value for name, value in base.items() if value is not None} | dict(user.custom)


def user(user: User) -> Json:
    shown = APP.wire(user, omit=[*BASE_ATTRIBUTES.values(), "custom"])
    return shown | {"lastLogin": user.last_login, "profile": profile(user)}


def group(world: World, group: Group, expand: str | None = None) -> Json:
    shown = APP.wire(
        group, omit=["name", "description"], profile={"name": group.name, "description": group.description}
    )
    if expand:
        counts = {
            "usersCount": len(access.members(world, group)),
            "appsCount": len(world.all(AppGroup, group_id=group.id)),
            "hasAdminPrivilege": bool(world.first(Role, assignee_id=group.id)),
        }
        shown["_embedded"] = {"stats": counts}
    return shown


def app_name(app: App) -> str:
    return "company_" + "".join(filter(str.isalnum, app.label.lower())) + "_1"


def app(app: App) -> Json:
    return APP.wire(app, name=app_name(app), sign_on_mode="SAML_2_0")


def app_user(holder: User, grant: AppUser | AppGroup, expand: str | None = None) -> Json:
    return {
        "id": holder.id,
        "scope": "USER" if isinstance(grant, AppUser) else "GROUP",
        "status": "ACTIVE",
        "created": grant.created if isinstance(grant, AppUser) else max(grant.last_updated, holder.created),
        "credentials": {"userName": grant.user_name if isinstance(grant, AppUser) else holder.login},
        "profile": grant.profile,
        **({"_embedded": {"user": user(holder)}} if expand else {}),
    }


def app_group(world: World, assignment: AppGroup, expand: str | None = None) -> Json:
    shown = APP.wire(assignment, omit=["app_id", "group_id"], id=assignment.group_id)
    return shown | ({"_embedded": {"group": group(world, world.require(Group, assignment.group_id))}} if expand else {})


def role(world: World, role: Role) -> Json:
    held_by = "GROUP" if world.get(Group, role.assignee_id) else "USER"
    shown = APP.wire(role, omit=["assignee_id"], label=ROLE_LABELS[role.type], status="ACTIVE", assignment_type=held_by)
    return shown | {"_links": {"assignee": {"href": f"{APP.base_url}/{held_by.lower()}s/{role.assignee_id}"}}}


def factor(factor: Factor) -> Json:
    return APP.wire(factor, omit=["user_id"], provider="FIDO" if factor.factor_type == "webauthn" else "OKTA")


def event(event: LogEvent) -> Json:
    shown: Json = {
        "uuid": event.id,
        "published": event.published,
        "eventType": event.event_type,
        "displayMessage": event.display_message,
        "severity": "INFO" if event.result == "SUCCESS" else "WARN",
        "actor": APP.wire(event.actor),
        "outcome": {"result": event.result, "reason": event.reason},
        "target": [APP.wire(target) for target in event.target],
    }
    if event.ip_address:
        place = {"city": event.city, "country": event.country}
        shown["client"] = {"ipAddress": event.ip_address, "geographicalContext": place}
    if event.session_id:
        shown["authenticationContext"] = {"externalSessionId": event.session_id}
    return shown
