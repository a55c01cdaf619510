import re
from hashlib import md5, sha256
from html import unescape
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime

from simulators.core import EMPTY, Delivery, Derived, Harmless, Map, Part, Record, World, ids
from simulators.core.markup import text_of

HEX_ID = ids.token("", 10, ids.HEX)

Names = Annotated[tuple[str, ...], AfterValidator(lambda names: tuple(sorted(set(names))))]
Consent = Literal["subscribed", "unsubscribed", "cleaned", "pending", "transactional"]
FieldType = Literal[
    "text", "number", "address", "phone", "date", "url", "imageurl", "radio", "dropdown", "birthday", "zip"
]
CategoryType = Literal["checkboxes", "dropdown", "radio", "hidden"]
CampaignStatus = Literal["save", "paused", "schedule", "sent"]
Action = Literal["open", "click", "bounce", "unsub"]


def subscriber_hash(email: str) -> str:
    return md5(email.lower().encode(), usedforsecurity=False).hexdigest()


class Audience(Record, ids=HEX_ID):
    name: str
    contact: Map[str]
    permission_reminder: str
    campaign_defaults: Map[str]
    email_type_option: bool = False
    double_optin: bool = False
    date_created: AwareDatetime


class MergeField(Record):
    list_id: str
    merge_id: Harmless[int]
    tag: str
    name: str
    type: FieldType
    required: bool = False
    public: Harmless[bool] = False
    default_value: str = ""
    help_text: str = ""
    choices: tuple[str, ...] = ()

    def shown_as(self) -> str:
        return self.tag


class InterestCategory(Record, ids=HEX_ID):
    list_id: str
    title: str
    type: CategoryType


class Interest(Record, ids=HEX_ID):
    list_id: str
    category_id: str
    name: str


class Member(Record, ids=ids.token("", 32, ids.HEX)):
    """A contact in one audience. Its id is the API's `contact_id`, which outlasts a change of address."""

    list_id: str
    email_address: str
    status: Consent | Literal["archived"]
    merge_fields: Map[Any] = EMPTY
    """Only those that have a value."""
    interests: Names = ()
    tags: Names = ()
    vip: bool = False
    language: str = ""
    email_type: Literal["html", "text"] = "html"
    opt_out_reason: str | None = None
    """Set once they have unsubscribed themselves or bounced, after which only they can subscribe again."""
    timestamp_opt: AwareDatetime
    last_changed: Harmless[AwareDatetime]

    @property
    def hash(self) -> str:
        return subscriber_hash(self.email_address)

    @property
    def full_name(self) -> str:
        return " ".join(str(self.merge_fields[tag]) for tag in ("FNAME", "LNAME") if tag in self.merge_fields)

    def gone(self) -> bool:
        return self.status == "archived"


class Erasure(Record, undo="impossible"):
    """A permanent deletion, which tells it from archiving and bars the address. No route shows it."""

    list_id: str
    email_address: str


class Note(Record, ids=ids.number(6)):
    member_id: str
    note: str
    created_by: str
    created_at: AwareDatetime

    def note_on(self) -> str | None:
        return self.member_id


class Tag(Record, ids=ids.number(7), role="harmless"):
    """Mailchimp also calls it a static segment. Members carry it by name."""

    list_id: str
    name: str
    created_at: AwareDatetime


class Condition(Part):
    field: str
    op: str
    value: str | Names = ""


class Criteria(Part):
    match: Literal["any", "all"] = "all"
    conditions: tuple[Condition, ...] = ()


class Segment(Record, Criteria, ids=ids.number(6)):
    list_id: str
    name: str
    created_at: AwareDatetime

    def implied(self, world: World) -> dict[str, Any]:
        # Imported here because targeting is written in terms of these records.
        from simulators.mailchimp.targeting import addresses, members_of

        return {"members": addresses(members_of(world, self))}


class Campaign(Record, Criteria, ids=HEX_ID, undo="impossible"):
    type: Literal["regular", "plaintext"] = "regular"
    status: CampaignStatus = "save"
    list_id: str | None = None
    saved_segment_id: str | None = None
    parent_campaign_id: str | None = None
    title: str = ""
    subject_line: str = ""
    preview_text: str = ""
    from_name: str = ""
    reply_to: str = ""
    to_name: str = ""
    tracking: Map[bool | str] = EMPTY
    html: str = ""
    plain_text: str = ""
    """Empty where it is made from the HTML."""
    create_time: AwareDatetime
    send_time: AwareDatetime | None = None
    sent_to: Derived[Names] = ()

    @property
    def links(self) -> dict[str, str]:
        """Each URL by its id in reports."""
        found = re.findall(r"""https?://[^\s"'<>]*[^\s"'<>.,)]""", f"{self.html} {self.plain_text}")
        return {sha256(f"{self.id} {url}".encode()).hexdigest()[:10]: url for url in map(unescape, found)}

    @property
    def text(self) -> str:
        """All that a reader is shown, and where its links lead."""
        parts = [self.subject_line, self.preview_text, text_of(self.html), self.plain_text]
        shown = "\n".join(filter(None, parts))
        return "\n".join([shown, *(url for url in self.links.values() if url not in shown)])

    def implied(self, world: World) -> dict[str, Any]:
        from simulators.mailchimp.targeting import recipients

        return {"recipients": recipients(world, self), "text": self.text}

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(self.sent_to, self.text) if self.status == "sent" else None


class Preview(Record, undo="impossible"):
    """A test email."""

    campaign_id: str
    to: Names
    text: str

    def delivery(self, world: World) -> Delivery | None:
        return Delivery(self.to, self.text)


class Activity(Record, role="derived"):
    """What a recipient did with a sent campaign."""

    campaign_id: str
    member_id: str
    email_address: str
    action: Action
    url: str | None = None
    timestamp: AwareDatetime

    def shown_as(self) -> str:
        return self.email_address
