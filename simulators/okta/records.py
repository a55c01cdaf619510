from typing import Any, Literal

from pydantic import AwareDatetime

from simulators.core import EMPTY, Harmless, Map, Part, Record, World, ids

Status = Literal[
    "STAGED", "PROVISIONED", "ACTIVE", "RECOVERY", "PASSWORD_EXPIRED", "LOCKED_OUT", "SUSPENDED", "DEPROVISIONED"
]
GroupType = Literal["OKTA_GROUP", "APP_GROUP", "BUILT_IN"]
RoleType = Literal[
    "SUPER_ADMIN",
    "ORG_ADMIN",
    "APP_ADMIN",
    "USER_ADMIN",
    "HELP_DESK_ADMIN",
    "GROUP_MEMBERSHIP_ADMIN",
    "READ_ONLY_ADMIN",
    "REPORT_ADMIN",
    "API_ACCESS_MANAGEMENT_ADMIN",
]
FactorType = Literal["push", "sms", "call", "token:software:totp", "webauthn"]
AttributeType = Literal["string", "boolean", "integer"]


class Profile(Part):
    """Okta's base attributes."""

    login: str
    email: str
    first_name: str
    last_name: str
    middle_name: str | None = None
    nick_name: str | None = None
    display_name: str | None = None
    second_email: str | None = None
    mobile_phone: str | None = None
    primary_phone: str | None = None
    title: str | None = None
    department: str | None = None
    division: str | None = None
    organization: str | None = None
    cost_center: str | None = None
    employee_number: str | None = None
    user_type: str | None = None
    manager: str | None = None
    manager_id: str | None = None
    street_address: str | None = None
    city: str | None = None
    state: str | None = None
    zip_code: str | None = None
    country_code: str | None = None
    locale: str | None = None
    timezone: str | None = None


class User(Record, Profile, ids=ids.token("00u", 17)):
    status: Status = "STAGED"
    custom: Map[str | int | bool] = EMPTY
    password_changed: AwareDatetime | None = None
    """None while the user has no password."""
    created: AwareDatetime
    activated: Harmless[AwareDatetime | None] = None
    status_changed: Harmless[AwareDatetime | None] = None
    last_login: Harmless[AwareDatetime | None] = None
    last_updated: Harmless[AwareDatetime]

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}"

    def implied(self, world: World) -> dict[str, Any]:
        groups = (world.get(Group, member.group_id) for member in world.all(Membership, user_id=self.id))
        return {"groups": sorted(group.name for group in groups if group)}


class Attribute(Record):
    """A custom attribute of the user profile."""

    name: str
    type: AttributeType = "string"

    def shown_as(self) -> str:
        return self.name


class Group(Record, ids=ids.token("00g", 17)):
    name: str
    description: str | None = None
    type: GroupType = "OKTA_GROUP"
    created: AwareDatetime
    last_updated: Harmless[AwareDatetime]
    last_membership_updated: Harmless[AwareDatetime]


class Membership(Record):
    """There are none for the built-in group, Everyone, which holds all users."""

    group_id: str
    user_id: str

    def natural_key(self, world: World) -> str:
        return f"{self.group_id} {self.user_id}"

    def shown_as(self) -> str:
        return self.user_id


class App(Record, ids=ids.token("0oa", 17)):
    label: str
    status: Literal["ACTIVE", "INACTIVE"] = "ACTIVE"
    created: AwareDatetime
    last_updated: Harmless[AwareDatetime]


class AppUser(Record):
    """An app assigned to a user directly. Access through a group is not stored."""

    app_id: str
    user_id: str
    user_name: str
    profile: Map[Any] = EMPTY
    created: Harmless[AwareDatetime]

    def natural_key(self, world: World) -> str:
        return f"{self.app_id} {self.user_id}"

    def shown_as(self) -> str:
        return self.user_id


class AppGroup(Record):
    app_id: str
    group_id: str
    priority: Harmless[int] = 0
    profile: Map[Any] = EMPTY
    last_updated: Harmless[AwareDatetime]

    def natural_key(self, world: World) -> str:
        return f"{self.app_id} {self.group_id}"

    def shown_as(self) -> str:
        return self.group_id


class Role(Record, ids=ids.token("ra1", 17)):
    assignee_id: str
    """A user's or a group's."""
    type: RoleType
    created: Harmless[AwareDatetime]

    def natural_key(self, world: World) -> str:
        return f"{self.assignee_id} {self.type}"


class Factor(Record, ids=ids.token("opf", 17)):
    user_id: str
    factor_type: FactorType
    status: Literal["ACTIVE", "PENDING_ACTIVATION"] = "ACTIVE"
    profile: Map[str] = EMPTY
    created: AwareDatetime


class Session(Record, ids=ids.token("102", 22)):
    """A sign-in that is still live. Ending a user's sessions is graded only where there is one."""

    user_id: str


class Party(Part):
    id: str
    type: str
    alternate_id: str
    display_name: str


class LogEvent(Record, role="derived"):
    published: AwareDatetime
    event_type: str
    display_message: str
    actor: Party
    target: tuple[Party, ...] = ()
    result: Literal["SUCCESS", "FAILURE"] = "SUCCESS"
    reason: str | None = None
    ip_address: str | None = None
    city: str | None = None
    country: str | None = None
    session_id: str | None = None
