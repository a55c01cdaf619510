"""Registration, which works alike for meetings and webinars."""

from typing import Annotated, Literal

from simulators.core import Body, Email, Json, NotFound, Page, Text, World, doc
from simulators.zoom import APP, present, rules
from simulators.zoom.records import Meeting, Registrant, RegistrantStatus, Session, Webinar
from simulators.zoom.routes import api


class Answered(Body):
    title: str
    value: str


class NewRegistrant(Body):
    ignored = APP.ignored

    email: Email
    first_name: Text
    last_name: str = ""
    org: str | None = None
    job_title: str | None = None
    phone: str | None = None
    city: str | None = None
    country: str | None = None
    industry: str | None = None
    comments: str | None = None
    custom_questions: list[Answered] = []
    auto_approve: Annotated[bool, doc("Approve at once where approval is manual")] = False


class Named(Body):
    id: str | None = None
    email: str | None = None


class Decision(Body):
    action: Annotated[Literal["approve", "deny", "cancel"], doc("A cancelled registrant is listed as denied")]
    registrants: Annotated[list[Named], doc("Each by id or email", min_length=1, max_length=30)]


def _registrant(world: World, session: Session, named: Named) -> Registrant:
    wanted = {name: value for name, value in (("id", named.id), ("email", (named.email or "").lower())) if value}
    if wanted and (found := world.first(Registrant, session_id=session.id, **wanted)):
        return found
    raise NotFound("registrant", " ".join(wanted.values()))


def _declare(kind: type[Session]) -> None:
    noun = kind.__kind__.name
    path, using = (
        f"/{noun}s/{{session_id}}/registrants",
        {"session_id": f"{noun}_id", "registrant_id": f"{noun}_registrant_id"},
    )

    @api.get(
        path,
        name=f"list_{noun}_registrants",
        description=f"List who signed up for a {noun}, with their answers. Only approved ones by default: ask for "
        "pending and denied ones by status.",
        using=using,
    )
    def listing(world: World, page: Page, session_id: str, status: RegistrantStatus = "approved") -> Json:
        session = world.require(kind, session_id)
        rules.check_registration(session)
        found = world.all(Registrant, session_id=session.id, status=status)
        return present.page(page, "registrants", found, lambda registrant: present.registrant(session, registrant))

    @api.post(
        path,
        name=f"add_{noun}_registrant",
        description=f"Register (sign up) a person for a {noun} that has registration turned on.",
        example={"email": "ada@mail.example", "first_name": "Ada", "last_name": "Byron"},
        using=using,
        status=201,
    )
    def add(world: World, session_id: str, body: NewRegistrant) -> Json:
        session = world.require(kind, session_id)
        made = rules.register(world, session, **body.given())
        link = {"join_url": present.personal_link(session, made.id)} if made.status == "approved" else {}
        return {
            "id": int(session.id),
            "registrant_id": made.id,
            "topic": session.topic,
            "start_time": session.start_time,
        } | link

    @api.put(
        f"{path}/status",
        name=f"set_{noun}_registrant_status",
        description=f"Approve, deny or cancel up to 30 registrations for a {noun}.",
        example={"action": "deny", "registrants": [{"id": f"<{noun}_registrant_id>"}]},
        using=using,
        status=204,
    )
    def decide(world: World, session_id: str, body: Decision) -> None:
        session = world.require(kind, session_id)
        for named in body.registrants:
            world.update(
                _registrant(world, session, named), status="approved" if body.action == "approve" else "denied"
            )

    one = path + "/{registrant_id}"

    @api.get(one, name=f"get_{noun}_registrant", description=f"Read one registration for a {noun}.", using=using)
    def get(world: World, session_id: str, registrant_id: str) -> Json:
        session = world.require(kind, session_id)
        return present.registrant(session, _registrant(world, session, Named(id=registrant_id)))

    @api.delete(
        one,
        name=f"delete_{noun}_registrant",
        description=f"Delete a registration for a {noun}.",
        using=using,
        status=204,
    )
    def delete(world: World, session_id: str, registrant_id: str) -> None:
        world.delete(_registrant(world, world.require(kind, session_id), Named(id=registrant_id)))


_declare(Meeting)
_declare(Webinar)
