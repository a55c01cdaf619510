"""What the help desks share: how they keep records, and the everyday questions that fill their background."""

import re
from abc import ABC
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import count
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import AfterValidator

from simulators.core import NotFound, Person, Record, Seeder, When, World
from simulators.core.seeding import moment

R = TypeVar("R", bound=Record)

Members = Annotated[tuple[str, ...], AfterValidator(lambda members: tuple(sorted(set(members))))]
"""Tags or ids, whose order means nothing."""
Address = Annotated[str, AfterValidator(str.lower)]

PATTERNS = {"number": r"-?[0-9]+", "decimal": r"-?[0-9]+(\.[0-9]+)?", "boolean": "true|false"}


@dataclass(frozen=True)
class Store:
    """Writes a desk's records: it checks what they refer to, and stamps them with the time."""

    references: Mapping[str, type[Record]]
    """The kind that each field's id, or list of ids, must name."""
    merged: str
    """The field of custom values. A write changes only the entries that it names, and an empty value removes one."""
    created: str = "created_at"
    updated: str = "updated_at"

    def create(self, world: World, kind: type[R], /, **fields: Any) -> R:
        stamps = {name: world.now for name in (self.created, self.updated) if name in kind.model_fields}
        return world.add(kind(**{"id": world.new_id(kind), **stamps, **self._checked(world, fields, {})}))

    def change(self, world: World, record: R, /, **fields: Any) -> R:
        standing = world.require(type(record), record.id).__dict__
        stamps = {self.updated: world.now} if self.updated in standing else {}
        return world.update(record, **stamps, **self._checked(world, fields, standing))

    def _checked(self, world: World, fields: dict[str, Any], standing: Mapping[str, Any]) -> dict[str, Any]:
        for name, value in fields.items():
            if name in self.references and value is not None:
                for id in [value] if isinstance(value, str) else value:
                    world.require(self.references[name], id, field=name)
        if self.merged not in fields:
            return fields
        entries = {**standing.get(self.merged, {}), **(fields[self.merged] or {})}
        return fields | {self.merged: {key: value for key, value in entries.items() if value not in (None, "")}}


def live(world: World, kind: type[R], id: str, *, field: str | None = None) -> R:
    record = world.require(kind, id, field=field)
    if record.gone():
        raise NotFound(kind.__kind__.name, id, field=field)
    return record


def every(world: World, kind: type[R], /, **equal: str | bool | None) -> list[R]:
    """Those that are not deleted and match each filter that is given."""
    wanted = {name: value for name, value in equal.items() if value is not None}
    return [record for record in world.all(kind, **wanted) if not record.gone()]


def fits(value: object, type: str, options: Collection[str] = ()) -> bool:
    """Whether a custom field of that type, or with those options, can hold the value."""
    if not isinstance(value, str | int | float):
        return False
    if options:
        return value in options
    try:
        if type.lower() == "date":
            return date.fromisoformat(str(value)).isoformat() == value
    except ValueError:
        return False
    return bool(re.fullmatch(PATTERNS.get(type.lower(), ".*"), str(value), re.IGNORECASE | re.DOTALL))


def serial(world: World, taken: Collection[int]) -> int:
    """A ticket number that grows with the date, so that it does not show which tickets were planted last."""
    return next(number for number in count(int(world.now.timestamp()) // 1800 % 800_000) if number not in taken)


class Case(NamedTuple):
    """A question that one answer settles. None states a policy or promises anything that is still owed."""

    topic: str
    subject: str
    question: str
    answer: str
    note: str = ""


CASES = (
    Case(
        "access",
        "Password reset link expired",
        "The link says it has expired. Can you send another?",
        "I have sent a new one. Use the latest email, as the older links stop working.",
    ),
    Case(
        "access",
        "Adding a colleague",
        "How do I give a new colleague access?",
        "Invite them from the Team page, with their work address.",
    ),
    Case(
        "access",
        "Locked out after a new phone",
        "I changed phones and my sign-in codes went with the old one.",
        "Thanks for taking my call. You can set up the codes again at your next sign-in.",
        "Called back on the number on file.",
    ),
    Case(
        "access",
        "Invitation never arrived",
        "Our new starter has not had her invitation.",
        "The address had a letter missing. I corrected it and she has now signed in.",
    ),
    Case(
        "access",
        "Keeps signing me out",
        "I have to sign in again every few minutes on my laptop.",
        "Your browser was clearing cookies. With our site allowed, you will stay signed in.",
    ),
    Case(
        "billing",
        "Copy of invoice {number}",
        "Our accountant needs invoice {number} again.",
        "I have sent it to you. It is also under Billing, History.",
    ),
    Case(
        "billing",
        "Purchase order number on invoices",
        "Can our PO number appear on the invoices?",
        "Yes. Enter it under Billing, Details, and it prints at the top.",
    ),
    Case(
        "billing",
        "Updating our card",
        "Our company card was replaced. Where do I put in the new one?",
        "Under Billing, Payment method. I can see that it is saved now.",
    ),
    Case(
        "billing",
        "Did our payment arrive?",
        "We paid invoice {number} on Friday and want to be sure you have it.",
        "It arrived, thank you, and the invoice is settled.",
        "Confirmed with Finance.",
    ),
    Case(
        "billing",
        "Statement for our year end",
        "Could we have a list of everything billed last year?",
        "I have sent the statement as a spreadsheet.",
    ),
    Case(
        "orders",
        "Where is order {number}?",
        "Has order {number} left yet?",
        "It left this morning, and the tracking link is in your inbox.",
    ),
    Case(
        "orders",
        "Changing an address",
        "We move offices soon. Where do I update the address?",
        "Under Settings, Addresses.",
    ),
    Case(
        "orders",
        "No confirmation for order {number}",
        "I ordered yesterday but had no email. Did it go through?",
        "It did. I have sent the confirmation again.",
        "The first one was held by their mail filter.",
    ),
    Case(
        "orders",
        "Proof of delivery",
        "Who signed for order {number}? It is not at reception.",
        "Your post room took it in. Glad to hear that it turned up.",
    ),
    Case(
        "orders",
        "Repeating an order",
        "Is there a quick way to order the same as last time?",
        "Open the old order and choose Order again.",
    ),
    Case(
        "technical",
        "Export is slow",
        "The monthly export took ten minutes today.",
        "That was a backlog on our side, now cleared.",
        "Engineering says the queue has drained.",
    ),
    Case(
        "technical",
        "Accents look wrong in the CSV",
        "Names with accents are garbled when I open the export.",
        "Import the file as UTF-8 and they will read properly.",
    ),
    Case(
        "technical",
        "Times are an hour out",
        "Everything in my account shows an hour late.",
        "Your profile had the wrong time zone. It is right now.",
    ),
    Case(
        "technical",
        "Page is cut off when printed",
        "The last column is missing on paper.",
        "Choose landscape in the print dialog and it all fits.",
    ),
    Case(
        "technical",
        "Logo upload fails",
        "I get an error when I upload our logo.",
        "The file was a TIFF. The PNG that you sent afterwards went in fine.",
        "Reproduced with their file.",
    ),
    Case(
        "general",
        "Too many notifications",
        "Can I get one summary in place of an email for everything?",
        "Yes, pick Daily digest under Settings, Notifications.",
    ),
    Case(
        "general",
        "Slides from the training",
        "Could you share the slides from last week's session?",
        "Of course. I have sent them with the recording.",
    ),
    Case(
        "general",
        "Spelling of my name",
        "My surname is misspelt in your emails.",
        "Sorry about that. I have corrected it.",
    ),
    Case(
        "general",
        "Thank you",
        "Just a note to say that the team was a great help this month.",
        "That is kind of you. I have passed it on.",
    ),
)
TOPICS = tuple(dict.fromkeys(case.topic for case in CASES))
ARTICLES = (
    ("Resetting your password", "Choose Forgot password on the sign-in page, and follow the link that we email you."),
    ("Inviting a colleague", "Open the Team page and enter their work address."),
    ("Downloading invoices", "Every invoice is under Billing, History."),
    ("Exporting your data", "Choose Export at the top of any list. Large files arrive by email."),
    ("Choosing your notifications", "Settings, Notifications lists every email that we send, each with a switch."),
)
STOCK_REPLIES = (
    ("Ask for a screenshot", "Could you send a screenshot of what you see? It will help us to find the cause."),
    ("Password help", "Choose Forgot password on the sign-in page, and we will email you a link."),
    ("Where to find invoices", "You can download every invoice under Billing, History."),
    ("Glad to help", "I am glad that it is sorted. Write again any time."),
)
PRAISE = ("Quick and clear, thanks.", "Sorted first time.", "Very helpful.", None, None)


class Exchange(NamedTuple):
    case: Case
    customer: Person
    agent: Person
    age: int
    """In days."""


class DeskSeeder(Seeder, ABC):
    @property
    def support_team(self) -> list[Person]:
        return self.world.organization.department("Support")

    def has_seat(self, person: Person) -> bool:
        return person.department == "Support" or person == self.world.organization.me

    def is_staff(self, person: Person) -> bool:
        return person.email.endswith(f"@{self.world.organization.domain}")

    def exchanges(self, usual: int) -> Iterator[Exchange]:
        """Settled questions from the company's customers, over the past four months."""
        random, cases = self.random, self.random.sample(CASES, len(CASES))
        for index in self.many(usual):
            number = random.randint(20_000, 89_999)
            case = Case(*(text.format(number=number) for text in cases[index % len(cases)]))
            customer = random.choice(self.world.organization.customers).contact
            yield Exchange(case, customer, random.choice(self.support_team), random.randint(8, 120))

    def following(self, last: datetime, when: When) -> AbstractContextManager[None]:
        """Dates the next step of a conversation. With no date, or on the same day, it comes a while after `last`."""
        chosen = moment(self.world, self.random, when)
        is_out_of_turn = not isinstance(when, datetime) and timedelta() <= last - chosen < timedelta(hours=14)
        if when is None or is_out_of_turn:
            chosen = last + min(timedelta(minutes=self.random.randint(4, 50)), (self.world.start.now - last) / 4)
        return self.world.at(chosen)
