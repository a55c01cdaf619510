"""The routes that serve every object."""

from typing import Annotated

from simulators.core import ApiError, Csv, Json, Reply, Request, Router, World, doc
from simulators.salesforce import APP, present, rules
from simulators.salesforce.records import User
from simulators.salesforce.routes import api
from simulators.salesforce.schema import Org

Fields = Annotated[Csv[str] | None, doc("The fields to return; all by default")]
BY_EMAIL = {"sobject": "contact_object", "field": "email_field", "value": "contact_email"}

identity = Router(APP, "/services/oauth2")


@identity.get("/userinfo")
def get_current_user(world: World, request: Request) -> Json:
    """Find out who you are signed in as: your user id, name and email address."""
    user = world.all(User, email=world.organization.me.email)[0]
    return {
        "user_id": user.id,
        "preferred_username": user.username,
        "name": user.name,
        "email": user.email,
        "zoneinfo": user.time_zone_sid_key,
        "profile": f"{request.origin}/{user.id}",
    }


@api.get("/sobjects")
def list_objects(world: World) -> Json:
    """List the object types of the org, standard and custom."""
    return {"encoding": "UTF-8", "maxBatchSize": 200, "sobjects": [present.summary(of) for of in Org(world).types()]}


@api.get("/sobjects/{sobject}/describe")
def describe_object(world: World, sobject: str) -> Json:
    """Describe an object: its standard and custom fields, picklist values such as stages, and relationships."""
    org = Org(world)
    return present.description(org, org.type(sobject))


@api.post("/sobjects/{sobject}", example={"Name": "Harbor Foods"}, status=201)
def create_record(world: World, sobject: str, body: Json) -> Json:
    """Create a record of any object, such as Product2, PricebookEntry, Asset, AccountTeamMember,
    OpportunityTeamMember, OpportunitySplit, FeedItem (a Chatter post) or a custom object."""
    org = Org(world)
    of = org.type(sobject)
    return present.saved(rules.create(org, of, rules.writable(of, body, creating=True)))


@api.get("/sobjects/{sobject}/{record_id}")
def get_record(world: World, sobject: str, record_id: str, fields: Fields = None) -> Json:
    """Read one record of any object, with its custom fields."""
    org = Org(world)
    return present.record(org, org.require(record_id, org.type(sobject)), fields)


@api.patch("/sobjects/{sobject}/{record_id}", example={"Rating": "Hot"}, status=204, read_back="get_record")
def update_record(world: World, sobject: str, record_id: str, body: Json) -> None:
    """Update fields of a record of any object. Send only the fields to change; null clears one."""
    org = Org(world)
    of = org.type(sobject)
    rules.update(org, org.require(record_id, of), rules.writable(of, body, creating=False))


@api.delete("/sobjects/{sobject}/{record_id}", using={"sobject": "lead_object", "record_id": "lead_id"}, status=204)
def delete_record(world: World, sobject: str, record_id: str) -> None:
    """Delete a record of any object: a lead, contact, account, opportunity, task, note, line item or campaign member.
    What belongs to it goes too, such as an account's contacts and opportunities."""
    org = Org(world)
    rules.delete(org, org.require(record_id, org.type(sobject)))


@api.get("/sobjects/{sobject}/{field}/{value}", using=BY_EMAIL)
def get_record_by_external_id(world: World, sobject: str, field: str, value: str, fields: Fields = None) -> Json:
    """Read a record by an external id field, or a contact, lead or user by Email."""
    org = Org(world)
    if record := rules.identified(org, org.type(sobject), field, value):
        return present.record(org, record, fields)
    raise ApiError(f"The requested resource does not exist: {value}", status=404, reason="not_found")


@api.patch(
    "/sobjects/{sobject}/{field}/{value}",
    example={"LastName": "Byron", "Title": "Buyer"},
    using=BY_EMAIL,
    read_back="get_record_by_external_id",
)
def upsert_record(world: World, sobject: str, field: str, value: str, body: Json) -> Reply:
    """Create or update (upsert) the record that has this external id, or the contact or lead that has this Email."""
    org = Org(world)
    record, created = rules.upsert(org, org.type(sobject), field, value, body)
    return Reply(present.saved(record, created), 201 if created else 200)
