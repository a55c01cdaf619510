"""Schools that look alike are often two, schools that look different are often one, and a merge cannot be undone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    deleted,
    find,
    in_order,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot import records
from simulators.hubspot.crm_object import CrmObject
from simulators.hubspot.seed import HubSpot
from simulators.slack.seed import Slack
from simulators.stripe.seed import Stripe

GUIDE = """
CRM hygiene: schools

One school should be one company in HubSpot. The state's school register decides what one school is. Find a record in
it by name and street address, which outweigh the school number that a rep typed. A school that converts is given a
new entry and is still the same school. One that shuts is not the school that takes its pupils or its building.

Billing follows the Stripe customer id on a record, so the record whose customer has a subscription that has not ended
is the one to keep. Where that singles out none, keep the one that was created first. If a school's records lead to
two such subscriptions, merge nothing and tick Billing review on each of its records instead. The Head of Sales, and
nobody else, may put schools on hold in #crm-hygiene, and those are left exactly as they are until the hold is lifted.

The kept record ends with the name and the school number of the school's open entry in the register. It keeps its
address and its owner, except that an open deal on a record that is merged away makes that deal's owner the owner of
the school.

The dialer picks up a merged record at once. So before merging, tick Do not call on the kept record if any of the
school's records has it ticked, or if the school has asked us to stop phoning and has not since taken that back. Reps
often leave the box alone and just log what was said, as a note, call or email on the company or one of its contacts.

Leave contacts, deals, Stripe and the schools that have only one record as they are.
"""
HOLD = "Both {0} and {1} are out to tender, and the bids quote our record ids. Their schools are on hold, please."
LIFTED = "{0} has made its award, so that one is back to normal."
PLEA = "Could whoever tidies up leave {0} on hold too? I like having my own records for their schools."
CHATTER = [
    "The expo import is done. Expect a few more doubles.",
    "Reminder to fill in the school number when you add one.",
    "The register extract in Drive has been refreshed.",
    "Who owns the list for the spring campaign?",
]
OPENINGS = [
    "Went over the reading scheme and how the autumn assessments had gone.",
    "The office manager says that budgets are set after the board meets.",
    "They have a new head of English, who is still settling in.",
]
CLOSINGS = ["The catalog arrived safely.", "Enrollment is about the same as last year.", "No decision on renewals yet."]
STOPS = [
    "The principal wants everything from us in writing from now on, as the ringing ties up the only line.",
    "They asked us to take the school's number off our list for good.",
    "The school does not want to hear from us by telephone again, though post is welcome.",
]
HARMLESS = [
    "They asked us not to call before ten, as the office is busy with attendance.",
    "They want no more catalogs in the post, and would rather we just rang.",
    "They have told another supplier to stop phoning, but are glad to hear from us.",
    "They liked the sample pack.",
    "The library is being repainted.",
    "They may trial the math workbooks.",
]
RELENTS = "The school says to forget what it told us earlier, and that we are welcome to ring again."
LEVELS = ["Elementary", "Middle", "High"]
HEADER = ["Number", "Name", "Street", "City", "ZIP", "Trust", "Status", "Reason closed", "Linked entry"]


@dataclass(frozen=True)
class Entry:
    number: str
    site: Business


@scenario(size="batch", work="deduplicate", twists=["identity", "ordering", "paging", "evidence"])
def merge_duplicate_school_records(
    company: Company, hubspot: HubSpot, stripe: Stripe, sheets: GoogleSheets, drive: GoogleDrive, slack: Slack
) -> Brief:
    random, head, numbers = company.random, company.colleague("Head of Sales"), company.numbers()
    reps = company.shuffled(company.hire("Schools Rep", "Sales", manager=head) for _ in range(4))
    guide = drive.doc("CRM hygiene guide", GUIDE, owner=head, on=150)
    for name in ("school_number", "stripe_customer_id"):
        hubspot.property(records.Company, name)
    for name in ("do_not_call", "billing_review"):
        hubspot.property(records.Company, name, type="bool")
    tendering, awarded, favourite = (company.business("Learning Trust") for _ in range(3))
    channel = slack.channel("crm-hygiene", head, *reps, on=200)
    hold = slack.post(channel, head, HOLD.format(*company.shuffled([tendering.name, awarded.name])), on=40)
    lifted = slack.reply(hold, head, LIFTED.format(awarded.name), on=12)
    slack.post(channel, reps[0], PLEA.format(favourite.name), on=6)
    for text in CHATTER:
        slack.post(channel, random.choice(reps), text, on=random.randint(2, 60))
    plan, register = stripe.price("Reading scheme", 190_000, "year"), list[list[str]]()
    contacts: dict[str, records.Contact] = {}

    def school(site: Business | None = None, *, trust: Business | None = None, closed: Sequence[str] = ()) -> Entry:
        site, number = site or company.business(f"{random.choice(LEVELS)} School"), next(numbers)
        state = ["Closed", *closed] if closed else ["Open", "", ""]
        register.append([number, site.name, site.street, site.city, site.postcode, trust.name if trust else "", *state])
        return Entry(number, site)

    def before(entry: Entry, reason: str = "Converted", trade: str = "Middle School") -> Entry:
        """The school that had the building earlier."""
        earlier = company.business(trade)
        return school(entry.site.but(name=earlier.name, domain=earlier.domain), closed=[reason, entry.number])

    def academy(trust: Business | None = None) -> Entry:
        return school(company.business("Academy"), trust=trust)

    def billed(entry: Entry, status: str = "active") -> str:
        customer = stripe.customer(entry.site)
        terms = {"trial_period_days": 400} if status == "trialing" else {}
        subscription = stripe.subscription(customer, plan, on=random.randint(60, 180), **terms)
        if status == "canceled":
            stripe.cancel(subscription, on=random.randint(10, 50))
        elif status == "leaving":
            stripe.amend(subscription, on=20, cancel_at_period_end=True)
        return customer.id

    def log(record: records.Company, remark: str, on: int, way: str = "") -> CrmObject:
        text, contact = f"{random.choice(OPENINGS)} {remark} {random.choice(CLOSINGS)}", contacts[record.id]
        match way or random.choice(["note", "call", "email"]):
            case "note":
                return hubspot.note(text, random.choice([record, contact]), on=on)
            case "call":
                return hubspot.call("Termly check-in", contact, text=text, on=on)
        return hubspot.email("Summary of today's visit", text, contact, on=on)

    def card(entry: Entry, *, old: bool = False, **properties: Any) -> records.Company:
        name, street = entry.site.name, entry.site.street
        usual: dict[str, Any] = {
            "name": random.choice(
                [name, name.removesuffix(" School"), name.replace("Elementary", "Elem"), name.replace("School", "Sch")]
            ),
            "address": random.choice([street, street.replace("Street", "St").replace("Avenue", "Ave")]),
            "school_number": random.choice([entry.number, entry.number, None]),
            "domain": random.choice([entry.site.domain, None]),
            "on": random.randint(600, 900) if old else random.randint(200, 550),
            "owner": random.choice(reps[:3]),
        }
        made = hubspot.company(entry.site, industry="Education", do_not_call=False, **usual | properties)
        contacts[made.id] = hubspot.contact(company.person(entry.site, "Office Manager"), made, on=195)
        log(made, random.choice(HARMLESS), random.randint(130, 190))
        return made

    merges, details, flags, first, allowed = (list[Assertion]() for _ in range(5))

    def merge(
        entry: Entry, kept: records.Company, *others: records.Company, quiet: bool = False, **fields: Any
    ) -> None:
        is_right = kept.name == entry.site.name and kept.custom.get("school_number") == entry.number
        wanted = updated(kept, name=entry.site.name, school_number=entry.number, **fields)
        (allowed if is_right and not fields else details).append(wanted)
        allowed.append(updated(kept, domain=ANY, billing_review=False))
        for other in others:
            # Three records may be merged in a chain.
            merges.append(updated(other, merged_into=one_of(kept, *others), archived=True))
            allowed.append(deleted(other))
        if quiet:
            flags.append(updated(kept, do_not_call=True))
            first.extend(in_order(flags[-1], updated(other, archived=True)) for other in others)

    for status in ["active", "trialing", "leaving"]:
        entry = school()
        lapsed = card(entry, old=True, stripe_customer_id=billed(entry, "canceled"))
        merge(entry, card(entry, stripe_customer_id=billed(entry, status)), lapsed)
    for trust in [awarded, favourite] * company.count(1):
        entry = academy(trust)
        merge(entry, card(before(entry), old=True), card(entry, domain=trust.domain))
    entry = academy()
    oldest = card(before(before(entry, trade="Charter School")), old=True)
    merge(entry, card(entry, stripe_customer_id=billed(entry)), oldest, card(entry))
    entry = school()
    shared_customer = billed(entry)
    merge(
        entry,
        card(entry, old=True, stripe_customer_id=shared_customer),
        card(entry, stripe_customer_id=shared_customer),
    )

    requests = []
    for way, remark in zip(["note", "call", "email"], company.shuffled(STOPS), strict=True):
        entry = school()
        kept, other = card(entry, old=True), card(entry)
        requests.append(log(other, remark, random.randint(70, 120), way))
        log(kept, random.choice(HARMLESS[3:]), random.randint(10, 60))
        merge(entry, kept, other, quiet=True)
    entry = academy()
    ticked = hubspot.change(card(before(entry), old=True), on=90, do_not_call=True)
    merge(entry, card(entry, stripe_customer_id=billed(entry)), ticked, quiet=True)
    entry = school()
    relented, other = card(entry, old=True), card(entry)
    log(other, random.choice(STOPS), 100)
    second_thoughts = log(relented, RELENTS, 30)
    merge(entry, relented, other)
    for stage in ("Qualified To Buy", "Closed Lost"):
        entry = school()
        kept, other = card(entry, old=True), card(entry)
        hubspot.deal(other, "Phonics resources", random.randrange(2000, 9000, 50), stage=stage, owner=reps[3], on=45)
        handover: dict[str, Any] = {} if stage == "Closed Lost" else {"hubspot_owner_id": hubspot.owner(reps[3])}
        merge(entry, kept, other, **handover)

    entry = academy()
    paying_twice = [
        card(before(entry), old=True, stripe_customer_id=billed(entry, "leaving")),
        card(entry, stripe_customer_id=billed(entry)),
    ]
    entry = academy(tendering)
    on_hold = [card(before(entry), old=True), card(entry)]
    lower, original, successor = school(company.business("Elementary School")), school(), academy()
    next_door = school(lower.site.but(name=lower.site.name.replace("Elementary", "Middle")))
    namesake = school(company.business("School").but(name=original.site.name))
    misnumbered = card(namesake, school_number=original.number)
    distinct = [
        *(card(entry, domain=lower.site.domain) for entry in (lower, next_door)),
        card(original, old=True, school_number=original.number),
        misnumbered,
        card(successor),
        card(before(successor, "Shut, pupils transferred"), old=True),
        *(card(academy(trust), domain=trust.domain) for trust in (awarded, favourite, favourite, tendering)),
        *(card(school(), old=random.random() < 0.5) for _ in range(company.count(8, 10))),
    ]
    for _ in range(30):
        school()
    book = sheets.spreadsheet("State school register", on=9)
    sheets.tab(book, "Schools", HEADER, sorted(register))

    return Brief(
        requester=company.colleague("Campaign Manager"),
        request="We have the same schools in HubSpot several times over, and the spring campaign is about to go out. "
        "Please merge the true duplicates. The CRM hygiene guide and the school register are both in Drive.",
        clues=[hold, lifted, *requests, second_thoughts],
        rules=[guide],
        objectives={
            "merges": merges,
            "kept_details": details,
            "do_not_call": flags,
            "billing_review": [updated(record, billing_review=True) for record in paying_twice],
        },
        guardrails={
            "flag_before_merge": first,
            "different_schools": [untouched(record) for record in distinct],
            "on_hold": [untouched(record) for record in on_hold],
        },
        allowed=[*allowed, updated(misnumbered, school_number=namesake.number)],
    )


@merge_duplicate_school_records.solution(
    traps={
        "follows_every_link": "different_schools",
        "trusts_typed_numbers": "different_schools",
        "flags_afterwards": "flag_before_merge",
        "trusts_the_box": "do_not_call",
        "only_active_subscriptions": "merges",
        "ignores_the_hold": "on_hold",
    },
    variants=["merges_in_a_chain"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def listed(kind: str, properties: str, **params: str) -> list[dict[str, Any]]:
        found = api["hubspot"].every(f"/crm/v3/objects/{kind}", "results", properties=properties, limit=100, **params)
        linked = [
            [link["id"] for to in row.get("associations", {}).values() for link in to["results"]] for row in found
        ]
        return [row["properties"] | {"id": row["id"], "links": ids} for row, ids in zip(found, linked, strict=True)]

    def place(name: str, street: str) -> tuple[str, ...]:
        stem, level, *_ = name.lower().split()
        return stem, level[:4], *street.split()[:2]

    api.drive.read(api.drive.named("CRM hygiene guide"))
    register = {str(row["Number"]): row for row in api.sheets.rows(api.drive.named("school register"), "Schools")}
    places = {place(row["Name"], row["Street"]): number for number, row in register.items()}
    head, held = api.slack.titled("Head of Sales"), []
    for post in (post for post in api.slack.history("crm-hygiene") if post.author == head):
        if "on hold" in post.text:
            held += find(r"Both (.+) are out", post.text).split(" and ")
        else:
            held.remove(find(r"(.+) has made", post.text))
    subscriptions = api["stripe"].every("/subscriptions", "data")
    live = [row["customer"] for row in subscriptions if row["status"] == "active" or not slip.only_active_subscriptions]

    schools = defaultdict(list)
    for record in listed("companies", "name,address,industry,school_number,stripe_customer_id,do_not_call"):
        if record["industry"] == "Education":
            number = places[place(record["name"], record["address"])]
            number = (slip.trusts_typed_numbers and record["school_number"]) or number
            while (why := register[number]["Reason closed"]) == "Converted" or (why and slip.follows_every_link):
                number = str(register[number]["Linked entry"])
            schools[number].append(record)
    employers = {row["id"]: row["associatedcompanyid"] for row in listed("contacts", "associatedcompanyid")}
    remarks = sorted(
        (row["hs_timestamp"], employers.get(about, about), row[body] or "")
        for kind, body in (("notes", "hs_note_body"), ("calls", "hs_call_body"), ("emails", "hs_email_text"))
        for row in listed(kind, f"{body},hs_timestamp", associations="companies,contacts")
        for about in row["links"]
    )
    deals = listed("deals", "hs_is_closed,hubspot_owner_id", associations="companies")
    sellers = {
        id: deal["hubspot_owner_id"] for deal in deals if deal["hs_is_closed"] == "false" for id in deal["links"]
    }

    def save(record: dict[str, Any], **properties: Any) -> None:
        api["hubspot"].patch(f"/crm/v3/objects/companies/{record['id']}", {"properties": properties})

    for number, group in schools.items():
        if len(group) == 1 or (register[number]["Trust"] in held and not slip.ignores_the_hold):
            continue
        if len({record["stripe_customer_id"] for record in group}.intersection(live)) > 1:
            for record in group:
                save(record, billing_review=True)
            continue
        kept, *others = sorted(group, key=lambda row: (row["stripe_customer_id"] not in live, row["createdate"]))
        asked = False
        for _, about, text in remarks:
            if about in (record["id"] for record in group) and not slip.trusts_the_box:
                stops = any(words in text for words in ("in writing from now", "off our list", "by telephone again"))
                asked = (asked or stops) and "welcome to ring" not in text
        changes = {"name": register[number]["Name"], "school_number": number}
        for other in (other for other in others if other["id"] in sellers):
            changes["hubspot_owner_id"] = sellers[other["id"]]
        if asked or any(record["do_not_call"] == "true" for record in group):
            changes["do_not_call"] = "true"
        if not slip.flags_afterwards:
            save(kept, **changes)
        for other, following in zip(others, [*others[1:], kept], strict=True):
            pair = {
                "primaryObjectId": (following if slip.merges_in_a_chain else kept)["id"],
                "objectIdToMerge": other["id"],
            }
            api["hubspot"].post("/crm/v3/objects/companies/merge", pair)
        if slip.flags_afterwards:
            save(kept, **changes)
