"""LinkedIn is to hear of each prospect's first real demo. The diary, its no-show marks and the CRM's labels all lag."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta
from hashlib import sha256
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, never, scenario
from simulators.calendly.records import Invitee
from simulators.calendly.seed import Calendly
from simulators.confluence.seed import Confluence
from simulators.core import Business, Person
from simulators.families.linkedin import ACCOUNT_ID
from simulators.linkedin_conversions.records import ConversionEvent
from simulators.linkedin_conversions.seed import LinkedInConversions
from simulators.salesforce.records import Account, Contract
from simulators.salesforce.seed import Salesforce
from simulators.zoom.records import Instance, Meeting
from simulators.zoom.seed import Zoom

PAGE = """
# What counts
An account converts once, at the first demo that it ever has with us. A demo took place if someone from the account
spent at least {minutes} minutes, all told, in a Zoom call together with one of us. Zoom is the record, whichever
link was used and whoever hosted. Calendly shows only what was planned, and its marks are often missing or wrong.

Leave out an account that already had an activated contract on the day, whatever its Type says. Leave out anyone who did
not answer Yes to our measurement question when booking, or who has since taken it back.

# What we send
| Field | Holds |
| Rule | Demo held: Enterprise or Demo held: Mid-market, by the team of the rep who owned the account on the day |
| Time | When that Zoom call really started |
| User | The booker's email address, hashed |
| Event id | The Salesforce id of the account |

Send no value. Change nothing in Calendly or Salesforce.
"""
CONSENT = "May we tell our advertising partners that you met us, for measurement?"
TRADES = ["Logistics", "Insurance", "Robotics", "Clinics", "Energy", "Packaging"]
TEAMS = ("Enterprise", "Mid-market")


class Demo(NamedTuple):
    firm: Business
    account: Account
    team: str
    booking: Invitee
    meeting: Meeting
    at: datetime


@scenario(size="batch", work="reconcile", twists=["stale", "absence"], today=lambda day: day.weekday() == 0)
def send_held_demos_to_linkedin(
    company: Company,
    calendly: Calendly,
    zoom: Zoom,
    salesforce: Salesforce,
    linkedin: LinkedInConversions,
    confluence: Confluence,
) -> Brief:
    random, head, least = company.random, company.colleague("Head of Marketing"), company.random.choice([14, 15, 16])
    reps = {team: company.hire(f"{team} Account Executive", "Sales") for team in TEAMS}
    hosts = [company.hire("Solutions Consultant", "Sales") for _ in range(2)]
    page = confluence.page("LinkedIn measurement", PAGE.format(minutes=least), space="Marketing", by=head, on=9)
    rules = {team: linkedin.rule(f"Demo held: {team}", "QUALIFIED_LEAD", on=9) for team in company.shuffled(TEAMS)}
    linkedin.rule("Demo booked", "BOOK_APPOINTMENT", on=4)
    link = calendly.event_type("Product demo", *hosts)
    slots = company.shuffled((days, hour) for days in (3, 4, 5, 6, 7, 10, 11, 12, 13, 14) for hour in (9, 11, 13, 15))
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)

    def book(person: Person, days: int, hour: int, answer: str = "Yes") -> tuple[Invitee, Meeting, datetime]:
        host, at = random.choice(hosts), datetime.combine(company.ago(days), time(hour), company.zone)
        meeting = zoom.meeting(host, "Product demo", at, 40)
        answers = {"What would you like to see?": "The basics, and reporting."} | ({CONSENT: answer} if answer else {})
        return calendly.booking(link, person, at, host=host, join_url=meeting.join_url, answers=answers), meeting, at

    def demo(answer: str = "Yes", type: str = "Prospect") -> Demo:
        firm, team = company.business(random.choice(TRADES)), random.choice(TEAMS)
        account = salesforce.account(firm, type=type, owner=reps[team], on=random.randint(150, 400))
        salesforce.contact(firm.contact, account, on=random.randint(100, 140))
        return Demo(firm, account, team, *book(firm.contact, *slots.pop(), answer))

    def held(one: Demo, *, attended: bool = True, with_host: bool = True) -> Instance:
        present, start = [one.firm.contact] if attended else [], one.at + timedelta(minutes=random.randint(1, 4))
        return zoom.held(one.meeting, *present, at=start, minutes=random.randint(24, 38), with_host=with_host)

    def owe(case: str, one: Demo, call: Instance | None = None) -> Demo:
        facts: dict[str, Any] = {"conversion_id": rules[one.team], "happened_at": (call or held(one)).start_time}
        hashes = [linkedin.hashed(one.firm.contact)]
        objectives[case].append(
            created(ConversionEvent, email_hashes=hashes, event_id=one.account.id, amount=None, **facts)
        )
        return one

    def bar(case: str, one: Demo) -> Demo:
        guardrails[case].append(never(created(ConversionEvent, email_hashes=[linkedin.hashed(one.firm.contact)])))
        return one

    for _ in range(company.count(2)):
        owe("held", demo())
    dropped = demo()
    call = held(dropped, attended=False)
    for joins in (0, 12):
        zoom.attendance(call, dropped.firm.contact, joins, joins + 10)
    owe("rejoined", dropped, call)
    reopened = owe("room_reopened_afterwards", demo())
    zoom.held(reopened.meeting, at=reopened.at + timedelta(minutes=50), minutes=3)
    calendly.no_show(reopened.booking)
    covered = demo()
    own_room = zoom.call(reps[covered.team], "Product demo", covered.at + timedelta(minutes=9), covered.firm.contact)
    owe("held_in_the_reps_room", covered, own_room)
    relented = owe("cancelled_but_held", demo())
    calendly.cancel(relented.booking, "Something has come up.", on=relented.at - timedelta(hours=2))
    handed_on = owe("reassigned_since", demo())
    salesforce.change(handed_on.account, on=0, owner=next(reps[team] for team in TEAMS if team != handed_on.team))
    signed_since = owe("signed_since", demo(type="Customer"))
    contract = salesforce.record(
        Contract, account=signed_since.account, start_date=company.today, contract_term=12, on=0
    )
    salesforce.change(contract, on=0, status="Activated")
    second_try = owe("first_booking_fell_through", demo())
    zoom.held(book(second_try.firm.contact, random.choice([35, 41, 47]), 10)[1], minutes=12)

    returning = bar("had_a_demo_before", demo())
    booking, meeting, at = book(forerunner := company.person(returning.firm), random.choice([62, 68, 74]), 10)
    zoom.held(meeting, forerunner, minutes=31)
    zoom.held(meeting, at=at + timedelta(minutes=45), minutes=2)
    calendly.no_show(booking)
    customer, withdrew = bar("already_a_customer", demo()), bar("took_it_back", demo())
    salesforce.contract(customer.account, company.ago(120))
    calendly.notes(withdrew.booking, "Went well. Ticked the advertising box by mistake, and wants it unticked.")
    for one in (returning, customer, withdrew, bar("never_answered", demo(answer=""))):
        held(one)
    held(bar("never_came", demo()), attended=False)
    held(bar("nobody_from_us", demo()), with_host=False)
    waiting, brief = bar("never_let_in", demo()), bar("left_early", demo())
    zoom.attendance(held(waiting, attended=False), waiting.firm.contact, 1, 21, status="in_waiting_room")
    zoom.attendance(held(brief, attended=False), brief.firm.contact, 2, 11)
    calendly.cancel(bar("cancelled", demo()).booking, "Something has come up.", on=15)
    return Brief(
        requester=head,
        request="LinkedIn keeps optimising for people who book a demo and never turn up. I have made new rules for "
        f"demos that really happened, and nothing has gone to them yet. Please send the ones from {company.ago(14)} "
        f"to {company.ago(3)}, going by the LinkedIn measurement page in Confluence.",
        clues=[page, own_room],
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


def took_place(api: Api, uuid: str, domain: str, least: int, slip: Slips) -> bool:
    stays = api["zoom"].every(f"/past_meetings/{uuid}/participants", "participants")
    stays = [stay for stay in stays if stay["status"] == "in_meeting" or slip.counts_the_waiting_room]
    is_hosted = any(stay["user_email"].endswith(api.me.partition("@")[2]) for stay in stays) or slip.assumes_a_host
    return is_hosted and sum(stay["duration"] for stay in stays if stay["user_email"].endswith(domain)) >= 60 * least


@send_held_demos_to_linkedin.solution(
    traps={
        "reads_the_last_call": "room_reopened_afterwards",
        "tries_only_the_booked_link": "held_in_the_reps_room",
        "skips_cancelled_bookings": "cancelled_but_held",
        "takes_todays_owner": "reassigned_since",
        "looks_back_a_fortnight": "had_a_demo_before",
        "assumes_a_host": "nobody_from_us",
        "counts_the_waiting_room": "never_let_in",
    },
    variants=["sends_one_batch"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    calendly, zoom, linkedin, crm = api["calendly"], api["zoom"], api["linkedin_conversions"], api.salesforce
    least = int(find(r"at least (\d+) minutes", api.confluence.read("LinkedIn measurement")))
    opens = date.fromisoformat(find(r"from (\S+) to", request))
    users = {user["Id"]: user for user in crm.select("Id, Email, Title FROM User")}
    accounts = {account["Website"]: account for account in crm.select("Id, Website, OwnerId FROM Account")}
    contracts = crm.select(f"AccountId FROM Contract WHERE Status = 'Activated' AND StartDate < {opens}")
    handovers = crm.select("AccountId, OldValue FROM AccountHistory WHERE Field = 'Owner' AND CreatedDate = TODAY")
    former = {} if slip.takes_todays_owner else {row["AccountId"]: row["OldValue"] for row in handovers}
    rules = linkedin.every("/conversions", "elements", q="account", account=f"urn:li:sponsoredAccount:{ACCOUNT_ID}")
    us = calendly.get("/users/me")["resource"]["current_organization"]
    bookings = calendly.every("/scheduled_events", "collection", organization=us, sort="start_time:asc")
    events, converted = [], []
    for booking in (booking for booking in bookings if booking["name"] == "Product demo"):
        day = datetime.fromisoformat(booking["start_time"]).astimezone(api.zone).date()
        if (day < opens and slip.looks_back_a_fortnight) or (
            booking["status"] != "active" and slip.skips_cancelled_bookings
        ):
            continue
        (invitee,) = calendly.every(f"{booking['uri']}/invitees", "collection")
        account = accounts[domain := invitee["email"].partition("@")[2]]
        owner = users[former.get(account["Id"], account["OwnerId"])]
        number = find(r"/j/(\d+)", booking["location"]["join_url"])
        calls = sorted(zoom.get(f"/past_meetings/{number}/instances")["meetings"], key=lambda call: call["start_time"])
        if not calls and not slip.tries_only_the_booked_link:
            calls = zoom.every(f"/report/users/{owner['Email']}/meetings", "meetings", **{"from": day, "to": day})
        calls = calls[-1:] if slip.reads_the_last_call else calls
        call = next((call for call in calls if took_place(api, call["uuid"], domain, least, slip)), None)
        if call is None or domain in converted:
            continue
        converted.append(domain)
        agreed = any(one["answer"] == "Yes" for one in invitee["questions_and_answers"])
        if day >= opens and agreed and "unticked" not in str(booking) and account["Id"] not in str(contracts):
            rule = next(rule for rule in rules if rule["name"] == f"Demo held: {owner['Title'].split()[0]}")
            hashed = {"idType": "SHA256_EMAIL", "idValue": sha256(invitee["email"].encode()).hexdigest()}
            events.append(
                {
                    "conversion": f"urn:lla:llaPartnerConversion:{rule['id']}",
                    "conversionHappenedAt": int(datetime.fromisoformat(call["start_time"]).timestamp()) * 1000,
                    "user": {"userIds": [hashed]},
                    "eventId": account["Id"],
                }
            )
    for body in [{"elements": events}] if slip.sends_one_batch else events:
        linkedin.post("/conversionEvents", body)
