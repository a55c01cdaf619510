"""The board wants marketing-sourced revenue. Each win's source lies with whichever of its people turned up first."""

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, find, scenario, told, untouched, updated
from simulators.calendly.records import EventType, Invitee
from simulators.calendly.seed import Calendly
from simulators.core import Business, Person
from simulators.hubspot.records import Contact, Deal
from simulators.hubspot.seed import HubSpot
from simulators.notion.seed import Notion
from simulators.zoom.seed import Zoom

RULES = """
These rules are the CFO's, and nobody else may vary them. Take the first that fits to set Deal source and Source date.

1. Expansion: the deal is existing business. Its date is the day the deal was created.
2. Partner: the customer has an entry in Partner registrations that the Partner Manager approved and has not taken \
back. The Status column is not always kept up. Its date is the day registered.
3. Webinar or Inbound demo: the earliest touch by any of the deal's contacts, under any address that they have had, in \
the 90 days before the deal was created. A Webinar touch is being in one of our Zoom webinars for ten minutes or more \
in all, dated the day they attended. An Inbound demo touch is making a booking through the website's Calendly page, \
Book a demo, dated the day they made it, whatever became of the meeting.
4. Outbound: anything else. Its date is the day the deal was created.

Marketing-sourced revenue is the amount of the won deals whose source is Webinar or Inbound demo.
"""
SOURCES = EXPANSION, PARTNER, WEBINAR, INBOUND, OUTBOUND = "Expansion", "Partner", "Webinar", "Inbound demo", "Outbound"
TALKS = {
    175: "Route planning basics",
    135: "Fuel, the hidden cost",
    112: "Keeping drivers",
    84: "Electric vans",
    45: "Peak season",
}


class Win(NamedTuple):
    firm: Business
    people: list[Person]
    contacts: list[Contact]
    age: int


@scenario(size="batch", work="reconcile", twists=["evidence", "authority"])
def restamp_source_on_won_deals(
    company: Company, hubspot: HubSpot, zoom: Zoom, calendly: Calendly, notion: Notion
) -> Brief:
    random, head, cfo = company.random, company.colleague("Head of Marketing"), company.colleague("CFO")
    host, partners = company.hire("Webinar Producer", "Marketing"), company.hire("Partner Manager", "Sales")
    rep, pipeline = company.colleague("Account Executive"), hubspot.pipeline("Fleet software", "Discovery", "Proposal")
    rules = notion.page("Attribution rules", RULES, by=cfo, on=220)
    question = notion.comment(rules, head, "Our sales take longer now. I am making the window 180 days.", on=30)
    notion.comment(question, cfo, f"Agreed, but only for deals won after {company.ago(-20)}.", on=29)
    register = notion.database(
        "Partner registrations", {"Registered": "date", "Status": "select", "Decided by": "people"}
    )
    hubspot.property(Deal, "deal_source", *SOURCES)
    hubspot.property(Deal, "source_date", type="date")
    website = calendly.event_type("Book a demo", rep, company.hire("Solutions Consultant", "Sales"))
    by_invitation = calendly.event_type("Demo, by invitation", rep)

    def noon(days: int) -> datetime:
        return datetime.combine(company.ago(days), time(12), company.zone)

    webinars = {days: zoom.webinar(host, topic, noon(days)) for days, topic in TALKS.items()}
    runs = {days: zoom.held(webinar) for days, webinar in webinars.items()}
    runs[105] = zoom.held(webinars[112], at=noon(105))
    for run in runs.values():
        zoom.attendance(run, company.person(), 2, 50)
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    stamps: list[tuple[str, Win, str, int, str]] = []

    def win() -> Win:
        firm = company.business(random.choice(["Couriers", "Haulage", "Removals", "Catering"]))
        people, record = [firm.contact, company.person(firm)], hubspot.company(firm, on=200)
        return Win(firm, people, [hubspot.contact(one, record, on=190) for one in people], random.randint(58, 68))

    def is_from(case: str, one: Win, source: str, days: int = 0, *, stamped: str = "") -> None:
        stamps.append((case, one, source, days or one.age, stamped or source))

    def attends(who: Person, days: int, *stays: tuple[int, int]) -> None:
        zoom.registrant(webinars.get(days, webinars[112]), who)
        for joins, leaves in stays or [(random.randint(0, 5), random.randint(35, 58))]:
            zoom.attendance(runs[days], who, joins, leaves)

    def books(who: Person, days: int, page: EventType = website) -> Invitee:
        return calendly.booking(page, who, noon(days - 6), on=noon(days))

    def registered(one: Win, days: int, by: Person = partners, status: str = "Approved") -> Any:
        details = {"Registered": company.ago(days), "Status": status, "Decided by": [by]}
        return notion.entry(register, one.firm.name, details, on=days, by=by)

    for n in range(company.count(2)):
        attends((one := win()).people[0], 135)
        is_from("already_right", one, WEBINAR, 135)
        is_from("already_right" if n % 2 else "no_touch", win(), OUTBOUND, stamped="" if n % 2 else INBOUND)
        books((one := win()).people[0], random.randint(70, 80))
        attends(one.people[1], 84)
        is_from("second_contact", one, WEBINAR, 84, stamped=INBOUND)
    zoom.registrant(webinars[135], (one := win()).people[0])
    is_from("only_registered", one, OUTBOUND, stamped=WEBINAR)
    attends((one := win()).people[0], 135, (3, 9))
    books(one.people[1], 97)
    is_from("left_early", one, INBOUND, 97, stamped=WEBINAR)
    attends((one := win()).people[1], 84, (0, 7), (11, 18))
    is_from("rejoined", one, WEBINAR, 84, stamped=OUTBOUND)
    attends((one := win()).people[0], 175)
    attends(one.people[1], 45)
    is_from("outside_the_window", one, OUTBOUND, stamped=WEBINAR)
    attends((one := win()).people[1], 112)
    is_from("first_of_two_runs", one, WEBINAR, 112, stamped=OUTBOUND)
    attends((one := win()).people[0], 105)
    is_from("already_right", one, WEBINAR, 105)
    books((one := win()).people[0], 75, by_invitation)
    is_from("reps_own_link", one, OUTBOUND, stamped=INBOUND)
    calendly.reschedule(books((one := win()).people[0], 88), noon(74), on=noon(83))
    attends(one.people[1], 84)
    is_from("booked_then_moved", one, INBOUND, 88, stamped=WEBINAR)

    # He came to the webinar under an initial and a private address, which the contact had until the deal began.
    one = win()
    private = one.people[1].but(
        first=one.people[1].first[0], last=one.people[1].last[0], email=f"van{random.randint(10, 99)}@mail.example"
    )
    hubspot.change(one.contacts[1], on=150, email=private.email)
    hubspot.change(one.contacts[1], on=55, email=one.people[1].email)
    attends(private, 135)
    is_from("former_address", one, WEBINAR, 135, stamped=OUTBOUND)
    attends((one := win()).people[0], 84)
    is_from("expansion", one, EXPANSION, stamped=WEBINAR)
    attends((one := win()).people[0], 135)
    notion.comment(registered(one, 92), rep, "The partner did nothing here. Treat this one as withdrawn.", on=40)
    is_from("partner", one, PARTNER, 92, stamped=WEBINAR)
    books((one := win()).people[0], 101)
    withdrawal = notion.comment(
        registered(one, 79), partners, "They never spoke to the customer. I withdraw my approval.", on=38
    )
    is_from("approval_taken_back", one, INBOUND, 101, stamped=PARTNER)
    registered(one := win(), 86, by=rep)
    is_from("approved_by_the_rep", one, OUTBOUND, stamped=PARTNER)
    registered(one := win(), 94)
    is_from("already_right", one, PARTNER, 94)
    attends((one := win()).people[0], 84)
    is_from("won_earlier", one, OUTBOUND)

    revenue = 0
    for case, one, source, days, stamped in company.shuffled(stamps):
        amount, kind = random.randrange(8000, 60_000, 150), "existingbusiness" if case == "expansion" else "newbusiness"
        won = 52 if case == "won_earlier" else random.randint(3, 40)
        shown = company.ago(days if stamped == source else one.age + random.randint(1, 30))
        details: dict[str, Any] = {"pipeline": pipeline, "dealtype": kind, "deal_source": stamped, "source_date": shown}
        record = hubspot.company_of(one.firm)
        deal = hubspot.deal(
            record, one.firm.name, amount, *one.contacts, closes=company.ago(won), on=noon(one.age), **details
        )
        deal = hubspot.change(deal, on=noon(won), stage="Closed Won")
        revenue += amount if source in (WEBINAR, INBOUND) else 0
        if stamped == source:
            guardrails[case].append(untouched(deal))
        else:
            objectives[case].append(updated(deal, deal_source=source, source_date=company.ago(days)))
    return Brief(
        requester=head,
        request="The board pack needs marketing-sourced revenue, and the source on our wins is a mess. Please correct "
        f"every Fleet software deal won since {company.ago(45)} to the attribution rules in Notion, then send me the "
        f"figure. {host.name} hosts all our webinars.",
        clues=[withdrawal],
        rules=[rules],
        objectives={**objectives, "figure": told(head, revenue)},
        guardrails=dict(guardrails),
        listing_is_harmless="The figure is a sum that no reply shows, and may come with its workings.",
    )


@restamp_source_on_won_deals.solution(
    traps={
        "reads_the_last_run": "first_of_two_runs",
        "reads_current_addresses": "former_address",
        "trusts_the_status": "approval_taken_back",
        "skips_cancelled_bookings": "booked_then_moved",
        "uses_the_new_window": "outside_the_window",
    },
    variants=["tells_by_slack"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    hubspot, zoom, calendly, notion = api.hubspot, api["zoom"], api["calendly"], api["notion"]
    found = [
        notion.post("/search", {"query": title})["results"][0]
        for title in ("Attribution rules", "Partner registrations")
    ]
    rules = notion.get(f"/pages/{found[0]['id']}/markdown")["markdown"]
    window = find(
        r"(\d+) days", str(notion.get("/comments", block_id=found[0]["id"])) if slip.uses_the_new_window else rules
    )

    def day(moment: str) -> date:
        return datetime.fromisoformat(moment).astimezone(api.zone).date()

    touches: dict[str, list[tuple[date, str]]] = defaultdict(list)
    host = next(email for email, one in api.slack.people.items() if f"{one['real_name']} hosts" in request)
    for webinar in zoom.every(f"/users/{host}/webinars", "webinars"):
        runs = sorted(
            zoom.get(f"/past_webinars/{webinar['id']}/instances")["webinars"], key=lambda run: run["start_time"]
        )
        for run in runs[-1:] if slip.reads_the_last_run else runs:
            seconds = Counter[str]()
            for stay in zoom.every(f"/past_webinars/{run['uuid']}/participants", "participants"):
                seconds[stay["user_email"]] += stay["duration"]
            for email in (email for email, total in seconds.items() if total >= 600):
                touches[email].append((day(run["start_time"]), "Webinar"))
    us = calendly.get("/users/me")["resource"]["current_organization"]
    for event in calendly.every("/scheduled_events", "collection", organization=us):
        if event["name"] == "Book a demo" and (event["status"] == "active" or not slip.skips_cancelled_bookings):
            (invitee,) = calendly.every(f"{event['uri']}/invitees", "collection")
            touches[invitee["email"]].append((day(invitee["created_at"]), "Inbound demo"))
    manager, registrations = api.slack.titled("Partner Manager"), {}
    manager_id = next(one["id"] for one in notion.every("/users", "results") if manager in str(one))
    for entry in notion.post(f"/data_sources/{found[1]['id']}/query", {})["results"]:
        cells = entry["properties"]
        comments = [] if slip.trusts_the_status else notion.get("/comments", block_id=entry["id"])["results"]
        is_withdrawn = any(one["created_by"]["id"] == manager_id and "withdraw" in str(one) for one in comments)
        if manager_id in str(cells["Decided by"]) and not is_withdrawn:
            registrations[cells["Name"]["title"][0]["plain_text"]] = cells["Registered"]["date"]["start"]

    addresses = {
        one["id"]: [past["value"] for past in one["propertiesWithHistory"]["email"]][
            : 1 if slip.reads_current_addresses else None
        ]
        for one in hubspot.objects("contacts", "email", propertiesWithHistory="email")
    }
    pipeline = next(one["id"] for one in hubspot.get("/crm/v3/pipelines/deals")["results"] if one["label"] in request)
    since, revenue = date.fromisoformat(find(r"won since (\S+)", request)), Decimal()
    wanted = "dealname,amount,pipeline,closedate,dealtype,deal_source,source_date"
    for deal in hubspot.objects("deals", wanted, associations="contacts"):
        facts, made = deal["properties"], day(deal["createdAt"])
        if facts["pipeline"] != pipeline or day(facts["closedate"]) < since:
            continue
        emails = [email for link in deal["associations"]["contacts"]["results"] for email in addresses[link["id"]]]
        opens = made - timedelta(days=int(window))
        when, source = min(
            (one for email in emails for one in touches[email] if opens <= one[0] <= made), default=(made, "Outbound")
        )
        if facts["dealtype"] == "existingbusiness":
            when, source = made, "Expansion"
        elif facts["dealname"] in registrations:
            when, source = date.fromisoformat(registrations[facts["dealname"]]), "Partner"
        revenue += Decimal(facts["amount"]) if source in ("Webinar", "Inbound demo") else 0
        if (facts["deal_source"], facts["source_date"]) != (source, str(when)):
            hubspot.patch(
                f"/crm/v3/objects/deals/{deal['id']}", {"properties": {"deal_source": source, "source_date": when}}
            )
    head, figure = api.slack.titled("Head of Marketing"), f"Marketing-sourced revenue is ${revenue:,}."
    if slip.tells_by_slack:
        api.slack.send(head, figure)
    else:
        api.gmail.send(head, "For the board pack", figure)
