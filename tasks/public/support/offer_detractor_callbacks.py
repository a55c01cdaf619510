"""Unhappy customers queue for their manager's few callbacks. Each one misjudged sends another to the wrong diary."""

from collections import Counter, defaultdict
from datetime import UTC, datetime, time, timedelta
from itertools import cycle
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    find,
    including,
    mentions,
    never,
    scenario,
    updated,
)
from simulators.calendly.records import EventType, SchedulingLink
from simulators.calendly.seed import Calendly
from simulators.core import Business, Person
from simulators.notion.seed import Notion
from simulators.salesforce.records import Account
from simulators.salesforce.seed import Salesforce
from simulators.zendesk.records import Comment, Ticket
from simulators.zendesk.seed import Zendesk

PLAYBOOK = """
Each Monday, offer one callback to each group that gave us a bad rating in the week just ended and has not changed it.
A group is a top account in Salesforce with everything under it. Ignore ratings from people who have asked us not to
ring them. Leave out a group if anyone from it has had a recovery call in the last 30 days, or has one booked.

Take groups in order of their accounts' total contract value, highest first. Each goes to the manager of the top
account's region while that manager has a place left this week, and otherwise to the region's deputy. A manager has
{places} places a week, less that week's recovery bookings. One who cannot be booked at all that week has none.

Make a single-use Calendly link to the host's Recovery call. Send it as a public reply on whichever of the group's
tickets was rated bad most recently, and leave the ticket solved.

{regions}
"""
REGIONS = ["East", "Central", "West"]
TRADES = ["Dairies", "Printing", "Clinics", "Hotels", "Nurseries", "Motors", "Foundry"]
SUBJECTS = ["Export keeps failing", "Cannot add a user", "Report totals look wrong", "Sync is slow"]
VERDICTS = ["Took far too long.", "I had to explain it three times.", None]
EMPLOYER = "Which company are you with?"


class Group(NamedTuple):
    business: Business
    account: Account


@scenario(size="batch", work="schedule", twists=["stale", "coupled"], today=lambda day: not day.weekday())
def offer_detractor_callbacks(
    company: Company, zendesk: Zendesk, salesforce: Salesforce, calendly: Calendly, notion: Notion
) -> Brief:
    random, head, agent = company.random, company.colleague("Head of Support"), company.colleague("Support Agent")
    places, (busy, away, calm) = random.randint(4, 5), company.shuffled(REGIONS)
    hosts = {region: [company.hire(title) for title in ("Regional Manager", "Deputy Manager")] for region in REGIONS}
    calls = {
        region: [calendly.event_type("Recovery call", host, questions=[EMPLOYER]) for host in pair]
        for region, pair in hosts.items()
    }
    calendly.event_type("Site visit", hosts[calm][0], on=200)
    for days in range(5):
        calendly.hours(hosts[away][0], company.ago(-days))
    regions = "\n".join(f"- {name}: manager {pair[0].name}, deputy {pair[1].name}." for name, pair in hosts.items())
    playbook = notion.page("Recovery playbook", PLAYBOOK.format(places=places, regions=regions), by=head, on=200)
    salesforce.field(Account, "Region__c", *REGIONS)
    salesforce.field(Account, "Contract_Value__c", type="currency")
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    invited, hours = list[Ticket](), cycle(range(9, 17))

    def group(thousands: int, region: str = busy, parent: Group | None = None, **contact: Any) -> Group:
        business, value = company.business(random.choice(TRADES)), 1000 * thousands + random.randrange(0, 900, 50)
        account = salesforce.account(
            business, parent=parent and parent.account, Region__c=region, Contract_Value__c=value, on=500
        )
        salesforce.contact(business.contact, account, on=400, **contact)
        zendesk.organization(business, on=400)
        return Group(business, account)

    def rated(one: Group, days: int = 0) -> Ticket:
        days, subject = days or random.randint(3, 7), random.choice(SUBJECTS)
        ticket = zendesk.ticket(one.business.contact, subject, f"{subject}. Please help.", on=days + 3, assignee=agent)
        zendesk.reply(ticket, agent, "That should be working now.", status="solved", tags=["csat_bad"])
        zendesk.rating(ticket, "bad", random.choice(VERDICTS), on=days)
        return ticket

    def offer(case: str, ticket: Ticket, call: EventType) -> None:
        link = created(SchedulingLink, event_type_id=call)
        objectives[case] += [link, created(Comment, ticket_id=ticket, body=mentions(link), public=True)]
        invited.append(ticket)

    def pass_over(case: str, ticket: Ticket) -> None:
        guardrails[case].append(never(created(Comment, ticket_id=ticket, public=True)))

    def book(person: Person, days_ago: int, employer: str, region: str = busy) -> Any:
        at = datetime.combine(company.ago(days_ago), time(next(hours)), company.zone)
        return calendly.booking(calls[region][0], person, at, answers={EMPLOYER: employer})

    def high() -> int:
        return random.randint(200, 300)

    # Three of the busy manager's places are left, for the first three of these.
    manager, deputy = calls[busy]
    offer("first_in_line", rated(group(random.randint(150, 190))), manager)
    holding = group(10)
    sisters = group(55, calm, holding), group(60, calm, group(5, away, holding))
    pass_over("one_for_a_group", rated(sisters[0], 6))
    offer("subsidiaries", rated(sisters[1], 4), manager)
    missed = group(random.randint(95, 120))
    calendly.no_show(book(missed.business.contact, 12, missed.business.name))
    offer("missed_their_call", rated(missed), manager)
    for thousands in random.sample(range(62, 90), company.count(2)):
        offer("overflow", rated(group(thousands)), deputy)
    for _ in range(2):
        offer("manager_is_away", rated(group(high(), away)), calls[away][1])
    called_off, long_ago = group(high(), calm), group(high(), calm)
    calendly.cancel(book(called_off.business.contact, -2, called_off.business.name, calm), on=1)
    book(long_ago.business.contact, 41, long_ago.business.name, calm)
    for one in (called_off, long_ago):
        offer("no_call_counts", rated(one), calls[calm][0])

    has_booked, by_a_colleague, privately, elsewhere = (group(high()) for _ in range(4))
    book(has_booked.business.contact, -1, has_booked.business.name)
    subsidiary = group(8, parent=by_a_colleague).business
    book(company.person(subsidiary), 18, subsidiary.name)
    book(company.person(), 10, privately.business.name)
    for _ in range(places - 4):
        book((other := group(30).business).contact, -3, other.name)
    for days in (5, 13, 20):
        book((other := group(20, calm).business).contact, days, other.name, calm)
    book(elsewhere.business.contact, 25, elsewhere.business.name, away)
    pass_over("has_one_booked", rated(has_booked))
    pass_over("a_colleague_had_one", rated(by_a_colleague))
    pass_over("booked_from_home", rated(privately))
    pass_over("had_one_elsewhere", rated(elsewhere))
    pass_over("asked_not_to_be_rung", rated(group(high(), do_not_call=True)))
    pass_over("changed_to_good", mollified := rated(group(high()), 6))
    zendesk.rating(mollified, "good", on=3)
    pass_over("the_week_before", rated(group(high()), 10))
    return Brief(
        requester=head,
        request="Morning. Please offer manager callbacks to the customers who rated us badly in Zendesk last week. The "
        "Recovery playbook in Notion says who gets one, and with whom.",
        clues=[playbook],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
        allowed=[updated(ticket, tags=including("csat_bad")) for ticket in invited],
    )


@offer_detractor_callbacks.solution(
    traps={
        "counts_no_shows": "missed_their_call",
        "goes_by_the_address": "booked_from_home",
        "rings_anyone": "asked_not_to_be_rung",
        "skips_availability": "manager_is_away",
        "keeps_old_ratings": "changed_to_good",
    },
    variants=["sends_in_reverse"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, calendly, notion = api["zendesk"], api["calendly"], api["notion"]
    page = notion.post("/search", {"query": "Recovery playbook"})["results"][0]
    playbook = notion.get(f"/pages/{page['id']}/markdown")["markdown"]
    fields = "Id, Name, Website, ParentId, Region__c, Contract_Value__c"
    accounts = {one["Id"]: one for one in api.salesforce.select(f"{fields} FROM Account WHERE Region__c != null")}
    shy = [] if slip.rings_anyone else api.salesforce.select("Email FROM Contact WHERE DoNotCall = true")
    tops, values = dict[str, str](), Counter[str]()
    for account in accounts.values():
        top = account
        while top["ParentId"]:
            top = accounts[top["ParentId"]]
        tops |= {account["Website"]: top["Id"], account["Name"]: top["Id"]}
        values[top["Id"]] += int(account["Contract_Value__c"])

    def midnight(days_ahead: int) -> str:
        return datetime.combine(api.today + timedelta(days_ahead), time(), api.zone).astimezone(UTC).isoformat()

    organization = calendly.get("/users/me")["resource"]["current_organization"]
    types = calendly.every("/event_types", "collection", organization=organization)
    calls = {one["profile"]["name"]: one["uri"] for one in types if one["name"] == "Recovery call"}
    had_one, left = [], dict.fromkeys(calls.values(), int(find(r"has (\d+) places", playbook)))
    recent = {"organization": organization, "min_start_time": midnight(-30), "status": "active"}
    for event in (
        one for one in calendly.every("/scheduled_events", "collection", **recent) if one["event_type"] in left
    ):
        (invitee,) = calendly.every(f"{event['uri']}/invitees", "collection")
        left[event["event_type"]] -= midnight(0) <= event["start_time"] < midnight(7)
        if not invitee.get("no_show") or slip.counts_no_shows:
            answer = invitee["questions_and_answers"][0]["answer"]
            had_one.append(tops.get(invitee["email"].partition("@")[2] if slip.goes_by_the_address else answer))
    for call in [] if slip.skips_availability else left:
        week = {"start_time": midnight(1), "end_time": midnight(5)}
        left[call] *= bool(calendly.get("/event_type_available_times", event_type=call, **week)["collection"])

    ratings = sorted(desk.every("/satisfaction_ratings", "satisfaction_ratings"), key=lambda one: one["created_at"])
    verdicts, tickets = {one["ticket_id"]: one["score"] for one in ratings}, {}
    for rating in (one for one in ratings if one["score"] == "bad" and midnight(-7) <= one["created_at"] < midnight(0)):
        email = desk.get(f"/users/{rating['requester_id']}")["user"]["email"]
        if (verdicts[rating["ticket_id"]] == "bad" or slip.keeps_old_ratings) and email not in str(shy):
            tickets[tops[email.partition("@")[2]]] = rating["ticket_id"]
    offers = []
    for id in sorted((id for id in tickets if id not in had_one), key=lambda id: -values[id]):
        manager, deputy = find(rf"{accounts[id]['Region__c']}: manager (.+?)\.", playbook).split(", deputy ")
        call = calls[manager if left[calls[manager]] > 0 else deputy]
        left[call] -= 1
        link = calendly.post("/scheduling_links", {"owner": call, "owner_type": "EventType", "max_event_count": 1})
        offers.append((tickets[id], link["resource"]["booking_url"]))
    for ticket, url in reversed(offers) if slip.sends_in_reverse else offers:
        comment = {"body": f"We are sorry that we let you down. Please book a call with us: {url}", "public": True}
        desk.put(f"/tickets/{ticket}", {"ticket": {"comment": comment}})
