from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from simulators.core import Person, Seeder, When
from simulators.core.markup import html_of
from simulators.mailchimp import audiences, contacts, sending
from simulators.mailchimp.records import (
    Action,
    Activity,
    Audience,
    Campaign,
    Condition,
    Erasure,
    FieldType,
    Interest,
    InterestCategory,
    Member,
    MergeField,
    Note,
    Segment,
    Tag,
)

Rule = tuple[str, str, str] | Tag
"""A condition as (field, op, value), or a tag that members must carry."""

ISSUES = (
    ("What we shipped this season", "A round-up of the improvements that you asked for.", "updates"),
    ("Meet the team behind your orders", "Five questions for the people who keep things moving.", "team"),
    ("Three tips from our customers", "Small habits that save an hour a week.", "tips"),
    ("Thanks for taking our survey", "Here is what you told us, and what we did about it.", "survey"),
    ("A look behind the scenes", "We spent a day with a camera in the back office.", "stories"),
    ("Highlights from our open day", "The talks are now online.", "open-day"),
    ("Our new help centre", "Answers are now easier to find.", "help"),
    ("Your questions, answered", "The ten that we hear most often.", "questions"),
)
TAGS = ("Website signup", "Open day", "Referral")
TOPICS = ("Company news", "How-to guides", "Events")


class Mailchimp(Seeder):
    """Builders that take an `audience` use the company's newsletter without one."""

    @property
    def newsletter(self) -> Audience:
        return self.world.all(Audience)[0]

    def audience(self, name: str, *, on: When = 400, **fields: Any) -> Audience:
        with self.dated(on):
            return self._audience(name, **fields)

    def merge_field(
        self, tag: str, type: FieldType = "text", *choices: str, audience: Audience | None = None, **fields: Any
    ) -> MergeField:
        fields = {"name": tag.capitalize(), **fields}
        return audiences.add_field(
            self.world, audience or self.newsletter, tag=tag, type=type, choices=choices, **fields
        )

    def interests(self, title: str, *names: str, audience: Audience | None = None) -> list[Interest]:
        category = audiences.add_category(self.world, audience or self.newsletter, title, "checkboxes")
        return [audiences.add_interest(self.world, category, name) for name in names]

    def tag(self, name: str, *, audience: Audience | None = None, on: When = None) -> Tag:
        list_id = (audience or self.newsletter).id
        with self.dated(on):
            return audiences.named_tag(self.world, list_id, name) or audiences.add_tag(self.world, list_id, name)

    def segment(
        self, name: str, *rules: Rule, match: str = "all", audience: Audience | None = None, on: When = None
    ) -> Segment:
        conditions = [_condition(rule) for rule in rules]
        with self.dated(on):
            return audiences.add_segment(
                self.world, audience or self.newsletter, name, match=match, conditions=conditions
            )

    def member(
        self,
        person: Person,
        *,
        audience: Audience | None = None,
        status: str = "subscribed",
        interests: Iterable[Interest] = (),
        merge_fields: dict[str, Any] | None = None,
        on: When = None,
        **fields: Any,
    ) -> Member:
        """`fields` are any others of `Member`, such as `tags`, `language` and `vip`."""
        fields["merge_fields"] = {"FNAME": person.first, "LNAME": person.last, **(merge_fields or {})}
        fields["interests"] = {interest.id: True for interest in interests}
        with self.dated(on):
            return contacts.add(self.world, (audience or self.newsletter).id, person.email, status=status, **fields)

    def change(self, member: Member, *, on: When, **fields: Any) -> Member:
        with self.dated(on):
            return contacts.change(self.world, self.world.require(Member, member.id), **fields)

    def opt_out(
        self, member: Member, reason: str = "No longer interested", *, campaign: Campaign | None = None, on: When = None
    ) -> Member:
        """They unsubscribe themselves, so that nobody else can subscribe them again."""
        if campaign:
            self._event(campaign, member, "unsub", on)
        return self.change(member, on=on, status="unsubscribed", opt_out_reason=reason)

    def erased(self, person: Person, *, audience: Audience | None = None) -> Erasure:
        """Someone who was permanently deleted, and whose address is now refused."""
        return contacts.erase(self.world, self.member(person, audience=audience))

    def note(self, member: Member, author: Person, text: str, *, on: When = None) -> Note:
        with self.dated(on):
            return contacts.add_note(self.world, member, text, author.name)

    def campaign(
        self,
        subject: str,
        text: str,
        *,
        to: Audience | Segment | Tag | None = None,
        on: When = None,
        **fields: Any,
    ) -> Campaign:
        """A draft. URLs in the text become links that can be clicked."""
        to = to or self.newsletter
        audience = to if isinstance(to, Audience) else self.world.require(Audience, to.list_id)
        defaults = {
            "list_id": audience.id,
            "saved_segment_id": None if to is audience else to.id,
            "title": subject,
            "from_name": audience.campaign_defaults["from_name"],
            "reply_to": audience.campaign_defaults["from_email"],
            "html": html_of(text),
        }
        with self.dated(on):
            return sending.create(self.world, subject_line=subject, **defaults | fields)

    def schedule(self, campaign: Campaign, at: datetime) -> Campaign:
        """A naive time is in the company's zone."""
        return sending.schedule(self.world, campaign, at if at.tzinfo else at.replace(tzinfo=self.world.zone))

    def unschedule(self, campaign: Campaign) -> Campaign:
        return sending.unschedule(self.world, campaign)

    def send(self, campaign: Campaign, *, on: When) -> Campaign:
        """It goes to those who are subscribed so far, so add the members first."""
        with self.dated(on):
            return sending.send(self.world, campaign)

    def resend(self, campaign: Campaign, *, on: When) -> Campaign:
        """Send it again to those who have not opened it."""
        with self.dated(on):
            return sending.send(self.world, sending.resend(self.world, campaign, "to_non_openers"))

    def opened(self, campaign: Campaign, *members: Member, on: When = None) -> None:
        """Without `on`, soon after it was sent. So too for clicks and bounces."""
        for member in members:
            self._event(campaign, member, "open", on)

    def clicked(self, campaign: Campaign, url: str, *members: Member, on: When = None) -> None:
        """A click counts as an open too."""
        if url not in campaign.links.values():
            raise ValueError(f"The campaign does not link to {url}")
        for member in members:
            if not self.world.first(Activity, member_id=member.id, campaign_id=campaign.id, action="open"):
                self.opened(campaign, member, on=on)
            self._event(campaign, member, "click", on, url)

    def bounced(self, campaign: Campaign, member: Member, *, on: When = None) -> Member:
        event = self._event(campaign, member, "bounce", on)
        return self.change(member, on=event.timestamp, status="cleaned", opt_out_reason="Hard bounce")

    def setup(self) -> None:
        self._audience(f"{self.world.organization.name} Newsletter")

    def background(self) -> None:
        organization, random = self.world.organization, self.random
        topics = self.interests("Topics", *TOPICS)
        for name in (*TAGS, "Customer"):
            self.tag(name, on=random.randint(901, 1000))
        readers = [(customer.contact, "Customer") for customer in organization.customers]
        readers += [(self.names.person(), random.choice(TAGS)) for _ in self.many(24)]
        members = [
            self.member(
                person, tags=[tag], interests=random.sample(topics, random.randint(0, 2)), on=random.randint(260, 900)
            )
            for person, tag in readers
        ]
        self.segment("Customers", self.tag("Customer"), on=250)
        for number, (subject, text, page) in enumerate(random.sample(ISSUES, 6)):
            age, url = 200 - 30 * number - random.randint(0, 5), f"https://{organization.domain}/{page}"
            sent = self.send(self.campaign(subject, f"{text}\nRead more: {url}", on=age + 2), on=age)
            openers = random.sample(members, len(members) // 3)
            self.opened(sent, *openers)
            self.clicked(sent, url, *openers[: random.randint(1, 4)])
            # Only readers leave, so that a task finds every customer subscribed.
            if number == 1:
                self.bounced(sent, members.pop())
            elif number % 2:
                self.opt_out(members.pop(), campaign=sent, on=age - 1)

    def samples(self) -> dict[str, str]:
        member = self.member(self.names.person(), tags=["Wholesale"], on=30)
        tag, url = self.tag("Wholesale"), f"https://{self.world.organization.domain}/prices"
        sent = self.send(self.campaign("New prices", f"See {url}", on=9), on=8)
        self.clicked(sent, url, member)
        later = self.campaign("Summer hours", "We close at four.", on=2)
        return {
            "list_id": self.newsletter.id,
            "subscriber_hash": member.hash,
            "email": member.email_address,
            "untagged_email": self.member(self.names.person(), on=5).email_address,
            "note_id": self.note(member, self.colleague(), "Met at the fair.", on=20).id,
            "merge_id": "1",
            "category_id": self.world.all(InterestCategory)[0].id,
            "tag_id": tag.id,
            "segment_id": self.segment("Trade buyers", tag, on=10).id,
            "campaign_id": self.campaign("Spring news", "We have moved.", on=1).id,
            "scheduled_id": self.schedule(later, self.world.now + timedelta(days=7)).id,
            "sent_id": sent.id,
            "link_id": next(iter(sent.links)),
        }

    def _audience(self, name: str, **fields: Any) -> Audience:
        company = self.world.organization
        sender = {"from_name": company.name, "from_email": f"news@{company.domain}", "subject": "", "language": "en"}
        defaults = {
            "contact": {"company": company.name, "address1": "PO Box 100", "city": "Denver", "country": "US"},
            "permission_reminder": f"You signed up for email from {company.name}.",
            "campaign_defaults": sender,
        }
        return audiences.create(self.world, name=name, **defaults | fields)

    def _event(self, campaign: Campaign, member: Member, action: Action, on: When, url: str | None = None) -> Activity:
        campaign = self.world.require(Campaign, campaign.id)
        if campaign.send_time is None or member.email_address not in campaign.sent_to:
            raise ValueError(f"The campaign was not sent to {member.email_address}")
        soon = campaign.send_time + timedelta(minutes=self.random.randint(1, 15) + 15 * (action == "click"))
        with self.dated(soon if on is None else on):
            event = Activity(
                id=self.world.new_id(Activity),
                campaign_id=campaign.id,
                member_id=member.id,
                email_address=member.email_address,
                action=action,
                url=url,
                timestamp=self.world.now,
            )
            return self.world.add(event)


def _condition(rule: Rule) -> Condition:
    field, op, value = ("static_segment", "static_is", rule.id) if isinstance(rule, Tag) else rule
    return Condition(field=field, op=op, value=value)
