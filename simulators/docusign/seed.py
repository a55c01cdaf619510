from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import Any

from simulators.core import Json, Person, Seeder, When
from simulators.core.seeding import moment
from simulators.docusign import assembly, lifecycle
from simulators.docusign.inputs import Contents, RecipientInput, Recipients
from simulators.docusign.records import AuditEvent, Envelope, Recipient, Status, Template, User

Text = str | Mapping[str, str]
"""One document's text, or several by name."""
Values = Mapping[str, Any]
"""Tab values by label. A bool makes a checkbox, a list a choice among its items, and anything else a text tab."""

# Name, wording, role and a tab. None is the kind of contract that a task is about.
ROUTINE_FORMS = (
    (
        "Site visitor rules",
        "Visitors wear a badge, stay with their host and take no photographs.",
        "Visitor",
        "Company",
    ),
    (
        "Meeting room hire",
        "The room is lent for the day at no charge, and is left as it was found.",
        "Guest",
        "Company",
    ),
    ("Locker key receipt", "I have received one locker key, and will report it if it is lost.", "Employee", "Locker"),
    ("Bike store rules", "Bicycles are left at the owner's risk, on the racks provided.", "Employee", "Rack"),
)
PLACE = {"documentId": "1", "pageNumber": 1}


class DocuSign(Seeder):
    def user(self, person: Person) -> User:
        known = self.world.first(User, email=person.email.lower())
        return known or self.world.add(
            User(id=self.world.new_id(User), user_name=person.name, email=person.email.lower(), job_title=person.title)
        )

    def template(
        self,
        name: str,
        text: Text,
        roles: Mapping[str, Values | Sequence[str]],
        *,
        copies: Iterable[str] = (),
        subject: str | None = None,
        description: str = "",
        on: When = None,
    ) -> Template:
        """`roles` sign in the order given, each with its tabs: labels, or labels with default values. `copies` are the
        roles that only get a copy."""
        signers = [
            {"roleName": role, "tabs": _new_tabs(tabs if isinstance(tabs, Mapping) else dict.fromkeys(tabs, ""))}
            for role, tabs in roles.items()
        ]
        recipients = _in_order(signers, [{"roleName": role} for role in copies])
        contents = {"emailSubject": subject or name, "documents": _documents(name, text), "recipients": recipients}
        with self.dated(self.random.randint(400, 800) if on is None else on):
            owner = lifecycle.me(self.world)
            return lifecycle.create_template(
                self.world, owner, Contents.model_validate(contents), name=name, description=description
            )

    def envelope(
        self,
        subject: str,
        *signers: Person,
        status: Status = "sent",
        text: Text | None = None,
        template: Template | None = None,
        tabs: Values | None = None,
        cc: Iterable[Person] = (),
        sender: Person | None = None,
        message: str | None = None,
        custom_fields: Mapping[str, str] | None = None,
        on: When = None,
        ended: When = None,
        reason: str = "No longer needed.",
    ) -> Envelope:
        """An envelope in any state: `created` is a draft, and `delivered` waits on its last signer, who has opened it.

        `signers` sign in order, and take a template's roles in order. Without a template, the `tabs` are the first
        signer's. It is sent `on` one day, and signed, declined (by the first signer) or voided on the day `ended`, or
        else within hours. For anything in between, plant it as `sent` and use `view`, `sign` and the others.
        """
        people = _in_order([_named(person) for person in signers], [_named(person) for person in cc])
        if template:
            _cast(template, people, tabs or {})
        else:
            for number, given in enumerate(people["signers"]):
                given["tabs"] = _new_tabs(tabs if tabs and number == 0 else {})
        fields = [{"name": name, "value": value} for name, value in (custom_fields or {}).items()]
        contents = {
            "emailSubject": subject,
            "emailBlurb": message,
            "documents": [] if template and text is None else _documents(subject, text or subject),
            "recipients": people,
            "customFields": {"textCustomFields": fields},
        }
        if on is None and ended is not None:
            on = moment(self.world, self.random, ended) - timedelta(days=self.random.randint(1, 3))
        with self.dated(on):
            owner = self.user(sender or self.world.organization.me)
            made = lifecycle.create(
                self.world, owner, Contents.model_validate(contents), template, sending=status != "created"
            )
        for signer in {"completed": signers, "delivered": signers[:-1]}.get(status, ()):
            made = self.sign(made, signer, on=ended)
        if status == "delivered":
            return self.view(made, signers[-1], on=ended)
        if status == "declined":
            return self.decline(made, signers[0], reason, on=ended)
        return self.void(made, reason, on=ended) if status == "voided" else made

    def view(self, envelope: Envelope, signer: Person, *, on: When = None) -> Envelope:
        with self._next(envelope, on):
            return lifecycle.view(self.world, *self._turn(envelope, signer))

    def sign(self, envelope: Envelope, signer: Person, *, on: When = None, tabs: Values | None = None) -> Envelope:
        """`tabs` are what the signer fills in. The last signature completes the envelope."""
        envelope, party = self._turn(envelope, signer)
        entered = RecipientInput.model_validate({"tabs": _tab_values(party, tabs or {})})
        with self._next(envelope, on):
            lifecycle.save(self.world, assembly.amended(self.world, envelope, party, entered))
            if not party.delivered_date_time:
                lifecycle.view(self.world, *self._turn(envelope, signer))
            return lifecycle.sign(self.world, *self._turn(envelope, signer))

    def decline(self, envelope: Envelope, signer: Person, reason: str, *, on: When = None) -> Envelope:
        with self._next(envelope, on):
            return lifecycle.decline(self.world, *self._turn(envelope, signer), reason)

    def bounce(self, envelope: Envelope, signer: Person, *, on: When = None) -> Envelope:
        """The invitation could not be delivered."""
        with self._next(envelope, on):
            return lifecycle.bounce(self.world, *self._turn(envelope, signer))

    def remind(self, envelope: Envelope, *, on: When) -> None:
        with self._next(envelope, on):
            lifecycle.remind(self.world, *self._with_sender(envelope))

    def reassign(self, envelope: Envelope, signer: Person, successor: Person, *, on: When = None) -> Envelope:
        """The sender corrected the envelope, to have someone else sign."""
        _, party = self._turn(envelope, signer)
        change = Recipients.model_validate({"signers": [_named(successor) | {"recipientId": party.recipient_id}]})
        with self._next(envelope, on):
            return lifecycle.correct_recipients(self.world, *self._with_sender(envelope), change)

    def void(self, envelope: Envelope, reason: str, *, on: When = None) -> Envelope:
        with self._next(envelope, on):
            return lifecycle.void(self.world, *self._with_sender(envelope), reason)

    def welcome(self, person: Person) -> None:
        self.user(person)

    def background(self) -> None:
        company, random = self.world.organization, self.random
        forms = [(self.template(name, text, {role: [tab]}), role, tab) for name, text, role, tab in ROUTINE_FORMS]
        statuses: list[Status] = ["completed", "voided", "declined"]
        for _ in self.many(20):
            template, role, tab = random.choice(forms)
            business = random.choice([*company.customers, *company.vendors])
            is_staff = role == "Employee"
            signer = self.colleague() if is_staff else business.contact
            self.envelope(
                f"{template.name}: {signer.name}",
                signer,
                status=random.choices(statuses, [12, 1, 1])[0],
                template=template,
                tabs={tab: random.randint(1, 80) if is_staff else business.name},
                sender=random.choice(company.department("Operations")),
                on=random.randint(10, 330),
            )

    def samples(self) -> dict[str, str]:
        company = self.world.organization
        template = self.world.all(Template, name=ROUTINE_FORMS[0][0])[0]
        envelope = self.envelope(
            "Warehouse tour",
            company.customers[0].contact,
            company.titled("Office Manager"),
            text={"Tour waiver": "I will follow the marked walkways.", "Directions": "Use the north gate."},
            tabs={"Company": company.customers[0].name},
            custom_fields={"Site": "Head office"},
            on=2,
        )
        return {
            "envelope_id": envelope.id,
            "draft_id": self.envelope("Roof access", self.colleague(), status="created", on=1).id,
            "template_id": template.id,
            "recipient_id": "1",
            "document_id": "1",
            "tab_id": envelope.parties[0].tabs[-1].tab_id,
            "folder_id": "recyclebin",
            "user_id": envelope.sender_id,
        }

    def _next(self, envelope: Envelope, on: When) -> AbstractContextManager[None]:
        """Soon after the envelope's last event, unless `on` is later."""
        last = self.world.all(AuditEvent, envelope_id=envelope.id)[-1].log_time
        soon = last + min(timedelta(minutes=self.random.randint(5, 60)), abs(self.world.start.now - last) / 4)
        return self.world.at(soon if on is None else max(soon, moment(self.world, self.random, on)))

    def _turn(self, envelope: Envelope, signer: Person) -> tuple[Envelope, Recipient]:
        """The envelope as it now stands, and the signer's next place in it."""
        current = self.world.require(Envelope, envelope.id)
        for party in current.routed:
            if party.signs and party.email == signer.email and not party.signed_date_time:
                return current, party
        raise ValueError(f"{signer.name} has nothing to sign in '{envelope.email_subject}'")

    def _with_sender(self, envelope: Envelope) -> tuple[Envelope, User]:
        return self.world.require(Envelope, envelope.id), self.world.require(User, envelope.sender_id)


def _named(person: Person) -> Json:
    return {"name": person.name, "email": person.email}


def _in_order(signers: list[Json], copies: list[Json]) -> dict[str, list[Json]]:
    """Signers go one after another, and the copies last."""
    return {
        "signers": [given | {"routingOrder": order} for order, given in enumerate(signers, 1)],
        "carbonCopies": [given | {"routingOrder": len(signers) + 1} for given in copies],
    }


def _cast(template: Template, people: dict[str, list[Json]], tabs: Values) -> None:
    """Gives people the template's roles, in order, with the values of each role's own tabs."""
    unused = dict(tabs)
    for group, signs in (("signers", True), ("carbonCopies", False)):
        roles = [party for party in template.routed if party.signs == signs]
        for given, role in zip(people[group], roles, strict=False):
            own = {tab.tab_label: unused.pop(tab.tab_label) for tab in role.tabs if tab.tab_label in unused}
            given.update(roleName=role.role_name, tabs=_tab_values(role, own))
    if unused:
        raise ValueError(f"No signer's role in '{template.name}' has the tabs {', '.join(unused)}")


def _documents(name: str, text: Text) -> list[Json]:
    texts = {name: text} if isinstance(text, str) else text
    return [
        {"documentId": str(number), "name": title, "documentBase64": b64encode(body.strip().encode()).decode()}
        for number, (title, body) in enumerate(texts.items(), 1)
    ]


def _filling(value: Any) -> Json:
    if isinstance(value, list):
        return {"listItems": [{"value": choice} for choice in value]}
    return {"selected": value} if isinstance(value, bool) else {"value": str(value)}


def _new_tabs(values: Values) -> Json:
    groups: Json = {"signHereTabs": [{"tabLabel": "Signature", **PLACE}]}
    for label, value in values.items():
        group = "checkboxTabs" if isinstance(value, bool) else "listTabs" if isinstance(value, list) else "textTabs"
        groups.setdefault(group, []).append({"tabLabel": label, **PLACE, **_filling(value)})
    return groups


def _tab_values(party: Recipient, values: Values) -> Json:
    group_of = {tab.tab_label: tab.group for tab in party.tabs}
    groups: Json = {}
    for label, value in values.items():
        groups.setdefault(group_of[label], []).append({"tabLabel": label, **_filling(value)})
    return groups
