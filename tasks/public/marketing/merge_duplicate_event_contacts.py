"""A webinar integration copies people, overwrites where they came from, and drops half of what they told Zoom."""

import re
from collections import defaultdict
from datetime import date
from typing import Any, NamedTuple
from urllib.parse import quote

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    deleted,
    in_order,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.confluence.seed import Confluence
from simulators.core import Business, Person
from simulators.hubspot.records import Contact
from simulators.hubspot.seed import HubSpot
from simulators.zoom.seed import Zoom

STANDARD = """
Two contacts are one person if their addresses are the same but for a +suffix, or if they have the same surname and
have ever given us the same mobile number, in HubSpot or when signing up for a webinar. A shared inbox proves nothing,
nor does a firm's switchboard, whichever box it was typed into. Names alone are never enough.

Of one person's contacts, the one with a deal survives. If none has a deal, the oldest does.

The survivor must have the earliest First touch date that any of the contacts has ever held, with the First touch source
that went with it. Its Email consent must be no if the person has refused our marketing email anywhere, under any of
those addresses. The warehouse freezes these three at the moment of a merge, so put them right on the survivor first.

Change nothing else, and leave alone anyone who has just one contact.
"""
SOURCES = ["Trade press", "Podcast", "Referral", "Search ad", "Conference"]
TOPICS = ["Cutting month end to three days", "Audit season without tears", "Forecasting for small teams"]
MOBILE, NEWS = "Mobile, for a reminder by text", "May we send you marketing email?"


class Entry(NamedTuple):
    person: Person
    firm: Business
    contact: Contact


@scenario(size="batch", work="deduplicate", twists=["identity", "ordering", "evidence"])
def merge_duplicate_event_contacts(company: Company, hubspot: HubSpot, zoom: Zoom, confluence: Confluence) -> Brief:
    random, head, host = (
        company.random,
        company.colleague("Head of Marketing"),
        company.hire("Webinar Producer", "Marketing"),
    )
    standard = confluence.page("Contact data standard", STANDARD, space="Marketing", by=head, on=140)
    hubspot.property(Contact, "first_touch_date", type="date")
    hubspot.property(Contact, "first_touch_source", *SOURCES, "Webinar")
    hubspot.property(Contact, "email_consent", "yes", "no")
    webinars = [
        zoom.webinar(host, topic, days, approval_type=1) for topic, days in zip(TOPICS, (40, 25, 10), strict=True)
    ]
    boxes = company.numbers("inbox")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    allowed: list[Assertion] = []

    def original(who: Person | None = None, firm: Business | None = None, **details: Any) -> Entry:
        firm, age = firm or company.business(random.choice(["Clinics", "Hotels", "Builders"])), random.randint(150, 500)
        who = who or firm.contact
        touch = {"first_touch_date": company.ago(age), "first_touch_source": random.choice(SOURCES)}
        usual: dict[str, Any] = (
            {"phone": firm.phone, "mobilephone": who.phone, "email_consent": "yes"} | touch | details
        )
        return Entry(who, firm, hubspot.contact(who, hubspot.company(firm, on=age), on=age, **usual))

    def sign_up(who: Person, mobile: str = "", news: str = "Yes", status: Any = "approved") -> date:
        answers = {NEWS: news} | ({MOBILE: f"{mobile[2:5]}-{mobile[5:8]}-{mobile[8:]}"} if mobile else {})
        registrant = zoom.registrant(random.choice(webinars), who, status=status, answers=answers)
        return registrant.create_time.astimezone(company.zone).date()

    def copy(of: Entry, email: str = "", details: dict[str, Any] | None = None, **answers: Any) -> Entry:
        who = of.person.but(email=email or f"{next(boxes)}@mail.example")
        day = sign_up(who, **answers)
        usual: dict[str, Any] = {
            "phone": None,
            "email_consent": "yes",
            "first_touch_date": day,
            "first_touch_source": "Webinar",
        }
        return Entry(who, of.firm, hubspot.contact(who, on=day, **usual | (details or {})))

    def suffixed(one: Entry) -> str:
        return one.person.email.replace("@", f"+{random.choice(['events', 'zoom', 'talks'])}@")

    def touch_of(one: Entry) -> dict[str, Any]:
        return {name: one.contact.custom[name] for name in ("first_touch_date", "first_touch_source")}

    def merge(case: str, kept: Entry, *others: Entry, **mended: Any) -> None:
        # Three may be merged by way of one another.
        group = one_of(*(one.contact for one in (kept, *others)))
        objectives[case] += [updated(one.contact, merged_into=group, archived=True) for one in others]
        allowed.extend(deleted(one.contact) for one in others)
        allowed.append(updated(kept.contact, company_ids=[hubspot.company_of(kept.firm)]))
        if mended:
            objectives[case].append(mend := updated(kept.contact, **mended))
            guardrails["mended_first"] += [in_order(mend, updated(one.contact, archived=True)) for one in others]

    def with_deal(one: Entry) -> Entry:
        hubspot.deal(
            hubspot.company_of(one.firm), f"{one.firm.name} licences", 14_000, one.contact, on=random.randint(2, 8)
        )
        return one

    for _ in range(company.count(2)):
        merge("same_mailbox", one := original(), copy(one, suffixed(one)))
        merge("mobile_in_zoom", one := original(), copy(one, mobile=one.person.phone))
        one = original()
        merge("copy_has_the_deal", with_deal(copy(one, suffixed(one))), one, **touch_of(one))
        for _ in range(3):
            sign_up(original().person, company.person().phone)
    one = original(email_consent="no")
    merge("copy_has_the_deal", with_deal(copy(one, mobile=one.person.phone)), one, email_consent="no", **touch_of(one))
    one = with_deal(original())
    private = copy(one, details={"mobilephone": one.person.phone})
    merge(
        "three_in_a_chain", one, private, copy(private, suffixed(private), {"email_consent": "no"}), email_consent="no"
    )
    merge("never_approved", one := original(), copy(one, mobile=one.person.phone, status="pending"))
    one = original()
    renumbered = hubspot.change(one.contact, on=4, mobilephone=company.person().phone)
    merge("former_mobile", one._replace(contact=renumbered), copy(one, mobile=one.person.phone))
    one = original()
    day = sign_up(one.person)
    overwritten = hubspot.change(one.contact, on=day, first_touch_date=day, first_touch_source="Webinar")
    merge("first_touch_overwritten", one._replace(contact=overwritten), copy(one, suffixed(one)), **touch_of(one))
    merge("refused_in_zoom", one := original(), copy(one, suffixed(one), news="No"), email_consent="no")
    merge("unsubscribed", one := original(), weary := copy(one, suffixed(one)), email_consent="no")
    opt_out = hubspot.subscription(weary.contact, subscribed=False)

    def distinct(case: str, *entries: Entry) -> None:
        guardrails[case] += [untouched(one.contact) for one in entries]

    firm = company.business("Motors")
    senior = original(firm=firm, phone=None, mobilephone=firm.phone)
    distinct("switchboard", senior, copy(senior, mobile=firm.phone))
    one = original()
    distinct("namesakes", one, copy(one, one.person.email.replace("@", "2@"), mobile=company.person().phone))
    firm = company.business("Dental")
    desk = original(firm.contact.but(email=f"accounts@{firm.domain}"), firm)
    distinct("shared_inbox", desk, copy(desk._replace(person=company.person(firm)), suffixed(desk)))
    one = original()
    distinct("phone_handed_on", one, copy(one._replace(person=company.person()), mobile=one.person.phone))
    return Brief(
        requester=head,
        request=f"The integration behind {host.name}'s Zoom webinars has been making second copies of people in "
        "HubSpot. Please merge the real duplicates without losing attribution or opt-outs. The contact data standard "
        "is in Confluence.",
        clues=[opt_out],
        rules=[standard],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=allowed,
    )


@merge_duplicate_event_contacts.solution(
    traps={
        "approved_only": "never_approved",
        "current_mobiles_only": "former_mobile",
        "current_first_touch": "first_touch_overwritten",
        "skips_subscriptions": "unsubscribed",
        "trusts_the_mobile_box": "switchboard",
        "mends_afterwards": "mended_first",
    },
    variants=["merges_along_the_chain"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, zoom = api.hubspot, api["zoom"]
    api.confluence.read("Contact data standard")
    host = next(email for email, one in api.slack.people.items() if f"{one['real_name']}'s" in request)
    answers: dict[str, list[str]] = defaultdict(list)
    for webinar in zoom.every(f"/users/{host}/webinars", "webinars"):
        for status in ["approved"] if slip.approved_only else ["approved", "pending", "denied"]:
            for one in zoom.every(f"/webinars/{webinar['id']}/registrants", "registrants", status=status):
                answers[one["email"]] += [question["value"] for question in one["custom_questions"]]

    def digits(number: str | None) -> str:
        return re.sub(r"\D", "", number or "")[-10:]

    switchboards = [digits(one["properties"]["phone"]) for one in hubspot.objects("companies", "phone")]
    tracked = "mobilephone,first_touch_date,first_touch_source"
    contacts = hubspot.objects(
        "contacts", f"email,lastname,email_consent,{tracked}", propertiesWithHistory=tracked, associations="deals"
    )

    def past(contact: Any, name: str, *, only_now: bool) -> list[str]:
        return [entry["value"] for entry in contact["propertiesWithHistory"][name]][: 1 if only_now else None]

    def marks(contact: Any) -> list[str]:
        facts = contact["properties"]
        numbers = map(
            digits, past(contact, "mobilephone", only_now=slip.current_mobiles_only) + answers[facts["email"]]
        )
        own = [number for number in numbers if number and (number not in switchboards or slip.trusts_the_mobile_box)]
        mailboxes = [] if facts["email"].startswith("accounts") else [re.sub(r"\+\w+@", "@", facts["email"])]
        return mailboxes + [f"{facts['lastname']} {number}" for number in own]

    groups: list[list[Any]] = []
    for contact in contacts:
        joined = [group for group in groups if any(mark in marks(one) for one in group for mark in marks(contact))]
        groups = [group for group in groups if group not in joined] + [
            [contact, *(one for group in joined for one in group)]
        ]

    def has_refused(contact: Any) -> bool:
        email = contact["properties"]["email"]
        path = f"/communication-preferences/v3/status/email/{quote(email)}"
        statuses = [] if slip.skips_subscriptions else hubspot.get(path)["subscriptionStatuses"]
        has_left = any(one["status"] == "NOT_SUBSCRIBED" and "sourceOfStatus" in one for one in statuses)
        return has_left or "No" in answers[email] or contact["properties"]["email_consent"] == "no"

    for group in (group for group in groups if len(group) > 1):
        kept, *others = sorted(group, key=lambda one: (not one.get("associations", {}).get("deals"), one["createdAt"]))
        touches: list[tuple[str, str]] = []
        for one in group:
            days, sources = (
                past(one, f"first_touch_{part}", only_now=slip.current_first_touch) for part in ("date", "source")
            )
            touches += zip(days, sources, strict=True)
        wanted = dict(zip(("first_touch_date", "first_touch_source"), min(touches), strict=True))
        wanted["email_consent"] = "no" if any(map(has_refused, group)) else "yes"
        path = f"/crm/v3/objects/contacts/{kept['id']}"
        changes = {name: value for name, value in wanted.items() if kept["properties"][name] != value}
        if changes and not slip.mends_afterwards:
            hubspot.patch(path, {"properties": changes})
        into = [kept, *others[:-1]] if slip.merges_along_the_chain else [kept] * len(others)
        for primary, other in reversed(list(zip(into, others, strict=True))):
            hubspot.post(
                "/crm/v3/objects/contacts/merge", {"primaryObjectId": primary["id"], "objectIdToMerge": other["id"]}
            )
        if changes and slip.mends_afterwards:
            hubspot.patch(path, {"properties": changes})
