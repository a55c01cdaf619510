from functools import partial
from typing import Annotated

from simulators.core import Body, Email, Envelope, Json, NotFound, Page, Resource, Text, World, doc
from simulators.mailchimp import APP, audiences, present
from simulators.mailchimp.records import (
    Audience,
    CategoryType,
    FieldType,
    Interest,
    InterestCategory,
    Member,
    MergeField,
)
from simulators.mailchimp.routes import api

ENVELOPE = Envelope(
    many=lambda name, items, found: {name: items, "total_items": found.total}, created_status=200, update_method="PATCH"
)
FIELDS = "/lists/{list_id}/merge-fields"
CATEGORIES = "/lists/{list_id}/interest-categories"


class Contact(Body):
    company: Text
    address1: Text
    address2: str = ""
    city: Text
    state: str = ""
    zip: str = ""
    country: Text
    phone: str = ""


class Defaults(Body):
    from_name: Text
    from_email: Email
    subject: str
    language: Text


class AudienceChanges(Body):
    name: Text | None = None
    contact: Contact | None = None
    permission_reminder: Text | None = None
    campaign_defaults: Defaults | None = None
    email_type_option: bool = False
    double_optin: bool = False


class NewAudience(AudienceChanges):
    name: Text
    contact: Contact
    permission_reminder: Text
    campaign_defaults: Defaults


class FieldOptions(Body):
    choices: list[Text] = []


class FieldChanges(Body):
    name: Text | None = None
    tag: Annotated[str | None, doc("The key in a member's merge_fields", pattern=r"^[A-Za-z0-9_]{1,10}$")] = None
    required: bool = False
    public: bool = False
    default_value: str = ""
    help_text: str = ""
    options: FieldOptions = FieldOptions()

    def stored(self) -> Json:
        return self.given("options") | self.options.given()


class NewField(FieldChanges):
    name: Text
    type: FieldType


class NewCategory(Body):
    title: Text
    type: CategoryType


class NewInterest(Body):
    name: Text


lists = Resource(api, ENVELOPE, Audience, "/lists/{list_id}", present.audience)


@api.get("/lists")
def list_audiences(
    world: World, page: Page, email: Annotated[str | None, doc("Only audiences that hold this address")] = None
) -> Json:
    """List the audiences (mailing lists) with their ids, subscriber counts and default sender."""
    found = [
        audience
        for audience in world.all(Audience)
        if email is None or world.first(Member, email_address=email.lower(), list_id=audience.id)
    ]
    return present.listing("lists", page, found, partial(present.audience, world))


lists.get("Read an audience (mailing list) and its counts.")
lists.create(
    "Create an audience (mailing list).",
    NewAudience,
    lambda world, body: audiences.create(world, **body.given()),
    example={
        "name": "Event guests",
        "contact": {"company": "Acme", "address1": "1 Mill Lane", "city": "Boise", "country": "US"},
        "permission_reminder": "You signed up at one of our events.",
        "campaign_defaults": {"from_name": "Acme", "from_email": "hi@acme.example", "subject": "", "language": "en"},
    },
)
lists.update(
    "Rename an audience (mailing list) or change its default sender and settings.",
    AudienceChanges,
    example={"name": "Customer news"},
    read_back="get_audience",
)
lists.delete("Delete an audience (mailing list) with all its contacts, for good.", audiences.delete)


def _field(world: World, list_id: str, merge_id: str) -> MergeField:
    for field in world.all(MergeField, list_id=list_id):
        if str(field.merge_id) == merge_id:
            return field
    raise NotFound("merge field", merge_id)


@api.get(FIELDS)
def list_merge_fields(
    world: World, page: Page, list_id: str, type: FieldType | None = None, required: bool | None = None
) -> Json:
    """List an audience's merge fields: the custom fields on its contacts, with their tags, types and choices."""
    fields = world.all(MergeField, list_id=world.require(Audience, list_id).id)
    wanted = [field for field in fields if type in (None, field.type) and required in (None, field.required)]
    return present.listing("merge_fields", page, wanted, present.merge_field, list_id=list_id)


@api.get(FIELDS + "/{merge_id}")
def get_merge_field(world: World, list_id: str, merge_id: str) -> Json:
    """Read one merge field (custom contact field)."""
    return present.merge_field(_field(world, list_id, merge_id))


@api.post(FIELDS, example={"name": "Plan", "tag": "PLAN", "type": "dropdown", "options": {"choices": ["Free", "Paid"]}})
def create_merge_field(world: World, list_id: str, body: NewField) -> Json:
    """Add a merge field (custom contact field) to an audience."""
    return present.merge_field(audiences.add_field(world, world.require(Audience, list_id), **body.stored()))


@api.patch(FIELDS + "/{merge_id}", example={"name": "Given name"}, read_back="get_merge_field")
def update_merge_field(world: World, list_id: str, merge_id: str, body: FieldChanges) -> Json:
    """Change a merge field's name, tag or choices. Its type cannot change: delete it and add another."""
    return present.merge_field(audiences.change_field(world, _field(world, list_id, merge_id), **body.stored()))


@api.delete(FIELDS + "/{merge_id}", status=204)
def delete_merge_field(world: World, list_id: str, merge_id: str) -> None:
    """Delete a merge field, and its value on every contact."""
    audiences.delete_field(world, _field(world, list_id, merge_id))


def _category(world: World, list_id: str, category_id: str) -> InterestCategory:
    category = world.first(InterestCategory, id=category_id, list_id=list_id)
    if category is None:
        raise NotFound("interest category", category_id)
    return category


@api.get(CATEGORIES)
def list_interest_categories(world: World, page: Page, list_id: str) -> Json:
    """List an audience's interest categories (group titles), which hold the preferences that subscribers choose."""
    categories = world.all(InterestCategory, list_id=world.require(Audience, list_id).id)
    return present.listing("categories", page, categories, APP.wire, list_id=list_id)


@api.post(CATEGORIES, example={"title": "Region", "type": "radio"})
def create_interest_category(world: World, list_id: str, body: NewCategory) -> InterestCategory:
    """Add an interest category (group title) to an audience."""
    return audiences.add_category(world, world.require(Audience, list_id), body.title, body.type)


@api.get(CATEGORIES + "/{category_id}/interests")
def list_interests(world: World, page: Page, list_id: str, category_id: str) -> Json:
    """List the interests (groups) of a category, with the ids that a member's `interests` uses."""
    subscribers = world.all(Member, list_id=list_id, status="subscribed")

    def show(interest: Interest) -> Json:
        return APP.wire(interest, subscriber_count=str(sum(interest.id in member.interests for member in subscribers)))

    interests = world.all(Interest, category_id=_category(world, list_id, category_id).id)
    return present.listing("interests", page, interests, show, list_id=list_id, category_id=category_id)


@api.post(CATEGORIES + "/{category_id}/interests", example={"name": "Webinars"})
def create_interest(world: World, list_id: str, category_id: str, body: NewInterest) -> Interest:
    """Add an interest (group) to a category."""
    return audiences.add_interest(world, _category(world, list_id, category_id), body.name)
