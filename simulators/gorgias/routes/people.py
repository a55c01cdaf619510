"""Customers, their surveys, and the users and teams who serve them."""

from typing import Annotated, Any, Literal

from simulators.core import ApiError, Body, Email, Instant, Json, Page, Resource, Text, World, doc
from simulators.gorgias import present, rules
from simulators.gorgias.records import Customer, Integration, Role, SatisfactionSurvey, Team, Ticket, User
from simulators.gorgias.routes import ByTime, api


class CustomerChannel(Body):
    ignored = frozenset({"id", "preferred"})

    type: Literal["email", "phone", "chat", "facebook", "instagram"]
    address: Text


class CustomerFields(Body):
    name: str | None = None
    email: Email | None = None
    handles: Annotated[list[CustomerChannel], doc("Replaces all but the main email", name="channels")] = []
    external_id: str | None = None
    language: str | None = None
    timezone: str | None = None
    note: str | None = None


class Lookup(Body):
    type: Literal["customer"]
    query: Annotated[Text, doc("Part of a name, an email address, a phone number or a handle")]
    size: Annotated[int, doc(ge=1, le=50)] = 10


class RoleName(Body):
    name: Role


class UserChanges(Body):
    name: Text | None = None
    role: RoleName | None = None

    def resolved(self) -> dict[str, Any]:
        return self.given("role") | ({"role": self.role.name} if self.role else {})


class NewUser(UserChanges):
    name: Text
    email: Email
    role: RoleName


class SurveyChanges(Body):
    score: Literal[1, 2, 3, 4, 5] | None = None
    body_text: Annotated[str | None, doc("The customer's comment")] = None
    should_send_datetime: Annotated[Instant | None, doc("When to email it. Without this, it is not sent")] = None
    sent_datetime: Instant | None = None
    scored_datetime: Instant | None = None


class NewSurvey(SurveyChanges):
    ticket_id: str
    customer_id: str


def _add_customer(world: World, body: CustomerFields) -> Customer:
    """With no main address, the first email channel is it."""
    email = body.email or next((each.address for each in body.handles if each.type == "email"), None)
    if not (email or body.handles or body.name):
        raise ApiError("A customer needs a name, an email or a channel.", reason="missing", field="channels")
    return rules.add_customer(world, **body.given("email"), email=email)


customers = Resource(api, present.ENVELOPE, Customer, "/customers/{customer_id}", present.customer)
customers.get("Get a shopper (customer) with their addresses, handles and note.")
customers.create(
    "Add a shopper (customer) to the help desk.",
    CustomerFields,
    _add_customer,
    example={"name": "Ada Byron", "email": "ada@mail.example"},
)
customers.update(
    "Change a shopper's name, addresses or note in the help desk.",
    CustomerFields,
    lambda world, customer, body: rules.change_customer(world, customer, **body.given()),
    example={"note": "Prefers the phone."},
    status=202,
    read_back="get_customer",
)
customers.delete("Delete a shopper from the help desk for good, with all their tickets.", rules.delete_customer)


@api.get("/customers")
def list_customers(
    world: World,
    page: Page,
    email: str | None = None,
    name: str | None = None,
    external_id: str | None = None,
    order_by: ByTime = "created_datetime:desc",
) -> Any:
    """List the shoppers (customers) in the help desk, or look one up by their exact main email, name or external id."""
    equal = {"email": email and email.lower(), "name": name, "external_id": external_id}
    found = world.all(Customer, **{field: value for field, value in equal.items() if value is not None})
    return customers.show_page(world, page, present.in_order(found, order_by))


@api.post("/search", reads=True, example={"type": "customer", "query": "<customer_email>"})
def search_customers(world: World, body: Lookup) -> Json:
    """Find shoppers (customers) by part of their name, or of any email address, phone number or social handle."""
    part = body.query.lower()
    found = [each for each in world.all(Customer) if part in " ".join([each.name or "", *each.addresses]).lower()]
    return {"object": "list", "data": [present.customer(world, customer) for customer in found[: body.size]]}


@api.put(
    "/customers/merge", query={"source_id": "<spare_customer_id>", "target_id": "<customer_id>"}, example={}, status=202
)
def merge_customers(world: World, source_id: str, target_id: str, body: CustomerFields) -> Json:
    """Merge a duplicate shopper (the source) into the target, who gets their tickets and addresses and any changes."""
    merged = rules.merge_customers(world, world.require(Customer, source_id), world.require(Customer, target_id))
    return present.customer(world, rules.change_customer(world, merged, **body.given()))


surveys = Resource(
    api, present.ENVELOPE, SatisfactionSurvey, "/satisfaction-surveys/{survey_id}", plural="satisfaction_surveys"
)
surveys.listing("List customers' satisfaction (CSAT) surveys, with scores from 1 to 5.", {"ticket_id": str})
surveys.get("Get a satisfaction survey.")
surveys.create(
    "Schedule or record a satisfaction survey. A ticket can have only one.",
    NewSurvey,
    lambda world, body: rules.add_survey(world, **body.given()),
    example={
        "ticket_id": "<ticket_id>",
        "customer_id": "<customer_id>",
        "should_send_datetime": "2035-01-08T14:00:00Z",
    },
)
surveys.update("Change a satisfaction survey.", SurveyChanges, example={"score": 3}, status=202)


def _add_user(world: World, body: NewUser) -> User:
    if world.first(User, email=body.email.lower()):
        raise ApiError("A user already has that email address.", field="email")
    return rules.STORE.create(world, User, **body.resolved())


def _deactivate(world: World, user: User) -> None:
    if user.id == rules.me(world).id:
        raise ApiError("You cannot delete yourself.", status=403, reason="forbidden")
    world.update(user, active=False)
    with world.consequences():
        for ticket in world.all(Ticket, assignee_user_id=user.id, status="open"):
            rules.change(world, ticket, assignee_user_id=None)
        for team in world.all(Team):
            world.update(team, member_ids=[id for id in team.member_ids if id != user.id])


users = Resource(api, present.ENVELOPE, User, "/users/{user_id}", present.user)
users.listing(
    "List the support agents (users) that tickets can be assigned to. Deactivated ones can only be read by id.",
    {"email": str},
)
users.create(
    "Add a colleague to the help desk as a user.",
    NewUser,
    _add_user,
    example={"name": "Ada Byron", "email": "ada@mail.example", "role": {"name": "agent"}},
)
users.update(
    "Change a support agent's name or role.",
    UserChanges,
    lambda world, user, body: world.update(user, **body.resolved()),
    example={"role": {"name": "lite-agent"}},
    status=202,
    read_back="get_user",
)
users.delete("Remove (deactivate) a support agent. Their open tickets become unassigned.", _deactivate)


@api.get("/users/{user_id}")
def get_user(world: World, user_id: str) -> Json:
    """Get a support agent. The id 0 gives the one that you are signed in as."""
    return present.user(world, rules.me(world) if user_id == "0" else world.require(User, user_id))


teams = Resource(api, present.ENVELOPE, Team, "/teams/{team_id}", present.team)
teams.listing("List the support teams that tickets can be assigned to, with their members.")
teams.get("Get a support team.")

integrations = Resource(api, present.ENVELOPE, Integration, "/integrations/{integration_id}", present.integration)


@api.get("/integrations")
def list_integrations(world: World, page: Page, type: str = "email") -> Any:
    """List the email integrations: the support addresses that a reply can be sent from."""
    return integrations.show_page(world, page, world.all(Integration) if type == "email" else [])
