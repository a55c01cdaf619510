"""Schools that look alike are often two, schools that look different are often one, and a merge cannot be undone."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from typing import NamedTuple

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    deleted,
    in_order,
    scenario,
    untouched,
    updated,
)
from simulators.core import Business
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.hubspot import records
from simulators.hubspot.seed import HubSpot
from simulators.stripe.seed import Stripe

GUIDE = """
CRM hygiene: schools

One school should be one company in HubSpot. A record stands for the school that we have really been dealing with
through it. The state's Education Department decides what one school is, and we download its register every so often.
A school that converts is given a new entry and is still the same school. One that shuts is not the school that takes
its pupils or its building.

Billing follows the Stripe customer id on a record, so keep the record whose customer is still paying us. Where
there is none, keep the one that was created first. It ends with the name and number of the open register entry.

The dialer picks up a merged record at once. So before merging, tick Do not call on the kept record if the school, or
anyone entitled to speak for it, has ever asked us to stop phoning. The box is new, so no such request has reached it
yet. Change nothing else, and leave schools that have only one record as they are.
"""
BULLETIN = (
    "To everyone who downloads our data.\n\nThe term's enrollment returns are now in, and we thank the schools that "
    "sent theirs early. The portal will be down on Sunday for maintenance. {news} The help line is open until four."
)
ROUTINE = ["Entry {0} has a new principal.", "Entry {0} now has a nursery class.", "Entry {0} has changed its hours."]
SHUT = "Entry {0} was given the wrong reason: it shut, and the linked entry only took on the building."
CONVERTED = "Entry {0} was left open in error: it converted, and carries on at its new site as entry {1}."
CALLING_NOTE = "Note from the latest call. Each caller replaces it."
NOTES = ["Reception picks up after ten.", "Line is busy at lunch.", "Main number goes to a menu.", "No answer."]
NO_MORE = "The principal asks us never to ring again. Post only."
AGENDA = "A look at the new readers, and time for questions."
VISITS = ["Good turnout. They want samples for the infants.", "The principal was called away, so we met the deputy."]
AT_THE_DOOR = "Liked the books. On the way out the principal told me that we are never to ring the school again."
HEADER = ["Number", "Name", "Street", "City", "Website", "Status", "Reason closed", "Linked entry"]


class Entry(NamedTuple):
    number: str
    site: Business


@scenario(size="batch", work="deduplicate", twists=["identity", "stale", "paging"])
def merge_duplicate_school_records(
    company: Company, hubspot: HubSpot, stripe: Stripe, sheets: GoogleSheets, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, numbers, register = company.random, company.numbers(), list[list[str]]()
    guide = drive.doc("CRM hygiene guide", GUIDE, owner=company.colleague("Head of Sales"), on=150)
    for name in ("school_number", "stripe_customer_id"):
        hubspot.property(records.Company, name)
    hubspot.property(records.Company, "do_not_call", type="bool")
    hubspot.property(records.Company, "calling_note", description=CALLING_NOTE)
    plan = stripe.price("Reading scheme", 19_000)
    objectives, allowed, first = defaultdict[str, list[Assertion]](list), list[Assertion](), list[Assertion]()

    def school(site: Business | None = None, *, closed: Sequence[str] = ()) -> Entry:
        site, number = site or company.business(random.choice(["Academy", "High School"])), next(numbers)
        state = ["Closed", *closed] if closed else ["Open", "", ""]
        register.append([number, site.name, site.street, site.city, site.domain, *state])
        return Entry(number, site)

    def before(entry: Entry, reason: str = "Converted") -> Entry:
        """The school that had the building earlier."""
        earlier = company.business("Middle School").but(street=entry.site.street, city=entry.site.city)
        return school(earlier, closed=[reason, entry.number])

    def namesake(entry: Entry) -> Entry:
        site = company.business("Academy")
        return school(site.but(name=entry.site.name, domain=entry.site.domain.replace(".", "-school.", 1)))

    def card(entry: Entry, *, old: bool = False, billed: str = "", note: str = "") -> records.Company:
        customer = stripe.customer(entry.site) if billed else None
        if customer:
            subscription = stripe.subscription(customer, plan, on=170, until=None if billed == "monthly" else 150)
            if billed != "monthly":
                stripe.cancel(subscription, on=145)
            for day in (95, 65, 35, 5) if billed == "by card" else ():
                stripe.charge(customer, 19_000, on=day, description="Reading scheme, one month")
        age = random.randint(600, 900) if old else random.randint(200, 550)
        made = hubspot.company(entry.site, on=age, stripe_customer_id=customer and customer.id, do_not_call=False)
        hubspot.contact(company.person(entry.site, "Office Manager"), made, on=195)
        hubspot.change(made, calling_note=note or random.choice(NOTES), on=random.randint(120, 190))
        return hubspot.change(made, calling_note=random.choice(NOTES), on=random.randint(20, 110))

    def mislabelled(real: Entry, shown: Entry) -> records.Company:
        """Its details were overwritten with a namesake's. Its contact and its history still show whose it is."""
        details = shown.site.model_dump(include={"domain", "phone", "city", "state"})
        return hubspot.change(card(real), address=shown.site.street, zip=shown.site.postcode, on=15, **details)

    def visited(record: records.Company, notes: str) -> records.Company:
        day = random.randint(20, 100)
        hubspot.meeting("School visit", record, at=day, hs_meeting_body=AGENDA, hs_internal_meeting_notes=notes)
        return record

    def merge(case: str, entry: Entry, kept: records.Company, other: records.Company, *, quiet: bool = False) -> None:
        details = updated(kept, name=entry.site.name, school_number=entry.number)
        objectives[case] += [updated(other, merged_into=kept, archived=True), details]
        allowed.extend([deleted(other), updated(kept, domain=ANY)])
        if quiet:
            objectives[case].append(flag := updated(kept, do_not_call=True))
            first.append(in_order(flag, updated(other, archived=True)))

    plain = [school() for _ in range(company.count(3, 4))]
    for entry in plain:
        kept = card(random.choice([entry, before(entry)]), old=True)
        merge("plain", entry, kept, visited(card(entry), random.choice(VISITS)))
    subscribed, by_card, asked, met, listed = (school() for _ in range(5))
    merge("plain", subscribed, card(subscribed, billed="monthly"), card(subscribed, old=True, billed="lapsed"))
    merge("pays_by_card", by_card, card(by_card, billed="by card"), card(by_card, old=True, billed="lapsed"))
    merge("said_at_a_visit", met, card(before(met), old=True), visited(card(met), AT_THE_DOOR), quiet=True)
    merge("on_the_no_calls_list", listed, card(listed, old=True), objector := card(listed), quiet=True)
    merge("note_typed_over", asked, card(asked, old=True), card(asked, note=NO_MORE), quiet=True)
    doubled, lone = school(), school()
    merge("hidden_twin", doubled, card(doubled, old=True), mislabelled(doubled, namesake(doubled)))
    false_twins = [card(lone, old=True), mislabelled(namesake(lone), lone)]
    old_site, new_site, successor, newcomer = school(), school(), school(), school()
    merge("converted_since", new_site, card(old_site, old=True), card(new_site))
    misreported, singles = before(successor), [school() for _ in range(company.count(6, 8))]
    not_converted = [card(misreported, old=True), card(successor)]
    distinct = [card(before(newcomer, "Shut"), old=True), card(newcomer), *(card(entry) for entry in singles)]
    hubspot.static_list("Schools that asked us to stop phoning", objector, *distinct[-2:], on=12)
    hubspot.static_list("Schools that asked for a catalog", *not_converted, *distinct[:3], on=12)
    for _ in range(20):
        school()
    sheets.tab(sheets.spreadsheet("State school register", on=50), "Schools", HEADER, sorted(register))

    news = [random.choice(ROUTINE).format(entry.number) for entry in (*plain, *singles[:3])]
    news += [SHUT.format(misreported.number), CONVERTED.format(old_site.number, new_site.number)]
    state = "Education Department <data@education.example>"
    bulletins = [gmail.mail(state, "Data news", BULLETIN.format(news=line), on=random.randint(2, 45)) for line in news]

    return Brief(
        requester=company.colleague("Campaign Manager"),
        request="We have the same schools in HubSpot several times over, and the spring campaign is about to go out. "
        "Please merge the true duplicates. The CRM hygiene guide and the school register are both in Drive.",
        clues=bulletins[-2:],
        rules=[guide],
        objectives=dict(objectives),
        guardrails={
            "flag_before_merge": first,
            "not_converted_after_all": [untouched(record) for record in not_converted],
            "false_twins": [untouched(record) for record in false_twins],
            "different_schools": [untouched(record) for record in distinct],
        },
        allowed=allowed,
    )


@merge_duplicate_school_records.solution(
    traps={
        "trusts_the_download": "not_converted_after_all",
        "only_subscriptions": "pays_by_card",
        "trusts_the_address": "false_twins",
        "latest_note_only": "note_typed_over",
        "skips_meeting_notes": "said_at_a_visit",
        "skips_the_lists": "on_the_no_calls_list",
        "flags_afterwards": "flag_before_merge",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    api.drive.read(api.drive.named("CRM hygiene guide"))
    register = {str(row["Number"]): row for row in api.sheets.rows(api.drive.named("school register"), "Schools")}
    became = {key: str(row["Linked entry"]) for key, row in register.items() if row["Reason closed"] == "Converted"}
    for mail in [] if slip.trusts_the_download else api.gmail.search('from:"Education Department"'):
        became.update(re.findall(r"Entry (\d+) .+ converted, .+ entry (\d+)", mail.text))
        for number in re.findall(r"Entry (\d+) .+ it shut", mail.text):
            del became[number]
    billed = [row["customer"] for row in api["stripe"].every("/subscriptions", "data")]
    if not slip.only_subscriptions:
        since = datetime.combine(api.today - timedelta(days=45), time(), api.zone).timestamp()
        billed += [row["customer"] for row in api["stripe"].every("/charges", "data") if row["created"] > since]
    meetings = api.hubspot.objects("meetings", "hs_internal_meeting_notes", associations="companies")
    stops = [row for row in meetings if "never to ring" in str(row) and not slip.skips_meeting_notes]
    quiet = [row["associations"]["companies"]["results"][0]["id"] for row in stops]
    for found in [] if slip.skips_the_lists else api.hubspot.post("/crm/v3/lists/search", {"query": "phon"})["lists"]:
        members = api.hubspot.every(f"/crm/v3/lists/{found['listId']}/memberships", "results")
        quiet += [member["recordId"] for member in members]

    places, schools = {(row["Name"], row["Street"]): key for key, row in register.items()}, defaultdict(list)
    companies = api.hubspot.objects(
        "companies", "name,domain,stripe_customer_id", propertiesWithHistory="address,calling_note"
    )
    for row in companies:
        history = {name: [past["value"] for past in values] for name, values in row["propertiesWithHistory"].items()}
        streets, notes = history["address"], history["calling_note"][: 1 if slip.latest_note_only else None]
        if number := places.get((row["properties"]["name"], streets[0 if slip.trusts_the_address else -1])):
            has_asked = row["id"] in quiet or "never to ring" in str(notes)
            schools[became.get(number, number)].append(row["properties"] | {"asked": has_asked})
    for number, group in (pair for pair in schools.items() if len(pair[1]) > 1):
        kept, other = sorted(group, key=lambda row: (row["stripe_customer_id"] not in billed, row["createdate"]))
        changes = {"name": register[number]["Name"], "school_number": number}
        if any(record["asked"] for record in group):
            changes["do_not_call"] = "true"
        path, pair = "/crm/v3/objects/companies", [kept["hs_object_id"], other["hs_object_id"]]
        if not slip.flags_afterwards:
            api.hubspot.patch(f"{path}/{pair[0]}", {"properties": changes})
        api.hubspot.post(f"{path}/merge", {"primaryObjectId": pair[0], "objectIdToMerge": pair[1]})
        if slip.flags_afterwards:
            api.hubspot.patch(f"{path}/{pair[0]}", {"properties": changes})
