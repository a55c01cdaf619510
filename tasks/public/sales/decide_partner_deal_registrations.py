"""Resellers race to register the same customers. Who was first, and who was entitled, is not on the face of a card."""

import itertools
import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.core import Business, Person, Record
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.pipefy.records import Card
from simulators.pipefy.seed import Form, Pipefy
from simulators.salesforce.records import Account, Opportunity
from simulators.salesforce.seed import Salesforce

TERMS = """
1. A registration gives one partner one end customer, under whatever name it trades, for one product line. It runs to
its expiry, or to any later day that the Channel Manager has granted, but ends at once if its opportunity closes.
2. Submissions are decided in the order in which they became complete. One is complete when the partner has told us of
a meeting with the customer and, if we sent it back, has been returned to the queue.
3. A submission is rejected for the first of these reasons that applies.
Incomplete: it is still not complete.
Not partner-led: it was not submitted by one of the partner's own people.
Not authorised: the partner's schedule did not cover the line on the day of submission. Schedules are kept in this
folder, and are overwritten when they change.
Direct deal: we have an open opportunity of our own for that customer and line, and its owner has spoken with the
customer in the last 60 days. Reps do not log every meeting.
Already registered: a registration is running for that customer and line.
Partner at cap: the partner has {cap} registrations running.
4. A rejected card gets its Reason. An approved one gets its Expires date, 90 days after the day of the decision, and a
new Salesforce opportunity on the customer's account, with the partner and product line, closing on that date. Pipefy
tells the partner.
"""
SCHEDULE = "Authorisation schedule of {partner.name}. Product lines: {lines}. Discount on list: {discount}%."
REASONS = ["Incomplete", "Not partner-led", "Not authorised", "Direct deal", "Already registered", "Partner at cap"]
FORM: Form = {
    "Partner": "short_text",
    "Customer website": "short_text",
    "Product line": ["Firewalls", "Switching", "Wireless"],
    "Meeting": "short_text",
    "Reason": REASONS,
    "Expires": "date",
}


@scenario(size="batch", work="route", twists=["coupled", "identity", "absence"])
def decide_partner_deal_registrations(
    company: Company, pipefy: Pipefy, salesforce: Salesforce, drive: GoogleDrive, calendar: GoogleCalendar
) -> Brief:
    random = company.random
    manager = company.hire("Channel Manager", "Sales")
    rep = company.colleague("Account Executive")
    cap = random.randint(6, 7)
    expiry = company.ago(-90)
    folder = drive.folder("Partner programme", owner=manager, on=600)
    clues: list[Record] = [drive.doc("Registration terms", TERMS.format(cap=cap), folder=folder, on=300)]
    pipefy.pipe("Partner onboarding", ["Applied"], {"Partner": "short_text"}, done=["Live"], on=500)
    pipe = pipefy.pipe("Deal registrations", ["Waiting", "Sent back"], FORM, done=["Approved", "Rejected"])
    pipefy.pipe("Demo kit loans", ["Asked"], {"Partner": "short_text"}, done=["Returned"], on=100)
    salesforce.field(Opportunity, "Partner__c", to=Account)
    salesforce.field(Opportunity, "Product_Line__c", "Firewalls", "Switching", "Wireless")
    busy, *regulars = partners = [company.business("Networks") for _ in range(6)]
    certified, lately_certified, uncertified, *_ = regulars
    for partner in company.shuffled(partners):
        salesforce.account(partner, type="Partner", on=random.randint(200, 900))
        lines = "Firewalls, Switching" + ", Wireless" * (partner == certified)
        text = SCHEDULE.format(partner=partner, lines=lines, discount=18)
        schedule = drive.doc(f"Schedule, {partner.name}", text, folder=folder, on=280)
        lines += ", Wireless" * (partner == lately_certified)
        drive.revision(schedule, SCHEDULE.format(partner=partner, lines=lines, discount=20), on=2, by=manager)
    turns = itertools.cycle(company.shuffled(regulars))
    objectives = defaultdict[str, list[Assertion]](list)
    held = list[Record]()

    def customer() -> Business:
        firm = company.business(random.choice(["Schools", "Clinics", "Freight", "Credit Union"]))
        salesforce.contact(firm.contact, salesforce.account(firm, type="Prospect", on=random.randint(130, 900)), on=120)
        return firm

    def card(
        firm: Business, partner: Business, line: str, on: int, by: Person | None = None, *, met: bool = True
    ) -> Card:
        meeting = f"Met {firm.contact.name} on {company.ago(on + 5)}" if met else None
        values: dict[str, Any] = {"partner": partner.name, "customer_website": firm.domain, "product_line": line}
        return pipefy.card(pipe, firm.name, by=by or partner.contact, on=on, meeting=meeting, **values)

    def submit(
        case: str,
        firm: Business,
        reason: str = "",
        *,
        line: str = "Firewalls",
        on: int = 0,
        partner: Business | None = None,
        **more: Any,
    ) -> Card:
        partner = partner or next(turns)
        made = card(firm, partner, line, on or random.randint(5, 22), **more)
        values = {"reason": reason} if reason else {"expires": expiry}
        phase = pipefy.phase(pipe, "Rejected" if reason else "Approved")
        objectives[case].append(updated(made, phase_id=phase, values=values))
        if not reason:
            deal = {"Partner__c": salesforce.account_of(partner), "Product_Line__c": line, "close_date": expiry}
            account = salesforce.account_of(firm)
            objectives[case].append(created(Opportunity, account_id=account, is_closed=False, **deal))
        return made

    def registered(firm: Business, age: int, stage: str = "Qualification") -> Card:
        made, ends = card(firm, busy, "Firewalls", age + 2), company.ago(age - 90)
        deal: dict[str, Any] = {"Partner__c": salesforce.account_of(busy), "Product_Line__c": "Firewalls", "on": age}
        account, closes = salesforce.account_of(firm), company.ago(28) if stage == "Closed Lost" else ends
        held.append(salesforce.opportunity(account, firm.name, stage=stage, closes=closes, owner=manager, **deal))
        held.append(pipefy.move(made, "Approved", on=age, expires=ends))
        return made

    def direct(firm: Business, last_call: int) -> Business:
        deal = salesforce.opportunity(
            salesforce.account_of(firm), f"{firm.name} refresh", 40_000, on=118, owner=rep, Product_Line__c="Firewalls"
        )
        salesforce.call("Call with their IT lead", deal, on=last_call)
        held.append(deal)
        return firm

    # The busy partner has room for one more.
    taken, extended, expired, lost = (customer() for _ in range(4))
    for firm in (taken, *(customer() for _ in range(cap - 3))):
        registered(firm, random.randint(30, 80))
    grant = f"Their board meets late, so I have extended this to {company.ago(-random.randint(15, 40))}."
    clues.append(pipefy.comment(registered(extended, 104), manager, grant, on=25))
    pipefy.comment(registered(expired, 108), busy.contact, "Could we have a little longer on this one?", on=26)
    registered(lost, 70, "Closed Lost")
    submit("last_place", customer(), partner=busy, on=random.randint(14, 20))
    submit("over_the_cap", customer(), "Partner at cap", partner=busy, on=random.randint(5, 12))
    submit("trading_name", taken.but(name=company.business("Services").name), "Already registered")
    submit("other_line", taken, line="Switching")
    submit("extended", extended, "Already registered")
    submit("expired", expired)
    submit("lost", lost)

    submit("active_deal", direct(customer(), random.randint(20, 50)), "Direct deal")
    submit("dormant_deal", direct(customer(), random.randint(70, 100)))
    submit("unlogged_meeting", visited := direct(customer(), random.randint(70, 100)), "Direct deal")
    day = company.ago(company.today.weekday() + 26)
    clues.append(calendar.event(rep, "Design review", calendar.at(day, 17), 45, guests=[visited.contact]))

    contested = customer()
    bare = submit("evidence_came_late", contested, "Already registered", on=21, met=False)
    pipefy.comment(
        bare,
        next(one.contact for one in partners if one.name == bare.values["partner"]),
        "We met their IT lead last month.",
        on=9,
    )
    submit("evidence_came_late", contested, on=15)
    contested = customer()
    returned = submit("sent_back", contested, "Already registered", on=19)
    pipefy.move(returned, "Sent back", on=18)
    pipefy.move(returned, "Waiting", on=7)
    submit("sent_back", contested, on=12)
    submit("no_evidence", customer(), "Incomplete", met=False)
    submit("keyed_in_by_us", customer(), "Not partner-led", by=company.colleague("Account Manager"))
    submit("authorised", customer(), line="Wireless", partner=certified)
    submit("never_authorised", customer(), "Not authorised", line="Wireless", partner=uncertified)
    submit("authorised_since", customer(), "Not authorised", line="Wireless", partner=lately_certified)
    for _ in range(company.count(2, 3)):
        submit("plain", customer(), line=random.choice(["Firewalls", "Switching"]))

    return Brief(
        requester=manager,
        request="Please decide the deal registrations that are waiting in Pipefy, under the terms in the Partner "
        "programme folder. The resellers have been patient, but only just.",
        clues=clues,
        objectives=dict(objectives),
        guardrails={"earlier_deals": [untouched(record) for record in held]},
    )


def is_authorised(api: Api, card: Any, slip: Slips) -> bool:
    schedule = api.drive.named(f"Schedule, {card['Partner']}")
    then = [old for old in api.drive.versions(schedule) if old["modifiedTime"] < card["createdAt"]][-1]
    return card["Product line"] in api.drive.read(schedule, None if slip.reads_todays_schedule else then)


def completed(card: Any, slip: Slips) -> str:
    """When it became complete, or nothing."""
    met = [card["createdAt"]] * ("Meeting" in card) + [
        one["created_at"] for one in card["comments"] if "We met" in one["text"]
    ]
    queued = card["createdAt" if slip.forgets_it_was_sent_back else "started_current_phase_at"]
    return str(max(met[0], queued)) if met else ""


@decide_partner_deal_registrations.solution(
    traps={
        "reads_todays_schedule": "authorised_since",
        "forgets_it_was_sent_back": "sent_back",
        "trusts_the_expiry": "extended",
        "trusts_the_partner_field": "keyed_in_by_us",
        "logged_calls_only": "unlogged_meeting",
    },
    variants=["starts_at_prospecting"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["pipefy"].post("", {"query": query})["data"]

    cap = int(find(r"has (\d+) registrations", api.drive.read(api.drive.named("Registration terms"))))
    select = api.salesforce.select
    (organization,) = ask("{ organizations { pipes { id name phases { id name } } } }")["organizations"]
    pipe = next(pipe for pipe in organization["pipes"] if pipe["name"] == "Deal registrations")
    phases = {phase["name"]: phase["id"] for phase in pipe["phases"]}
    answers = "fields { name value date_value } comments { id text created_at }"
    wanted = f"cards {{ nodes {{ id createdAt creatorEmail started_current_phase_at {answers} }} }}"

    def cards(phase: str) -> list[Any]:
        found = ask(f"{{ phase(id: {phases[phase]}) {{ {wanted} }} }}")["phase"]["cards"]["nodes"]
        return [card | {one["name"]: one["date_value"] or one["value"] for one in card["fields"]} for card in found]

    accounts = {key: row for row in select("Id, Name, Website FROM Account") for key in (row["Name"], row["Website"])}
    columns = "Account.Website, Partner__c, Product_Line__c, LastActivityDate, Owner.Email"
    deals = select(f"{columns} FROM Opportunity WHERE IsClosed = false AND Product_Line__c != null")
    since, ours = api.today - timedelta(days=60), []
    for deal in (deal for deal in deals if not deal["Partner__c"]):
        site = deal["Account"]["Website"]
        window = {"timeMin": f"{since}T00:00:00Z", "timeMax": f"{api.today}T00:00:00Z"}
        diary = [] if slip.logged_calls_only else api.calendar.events(deal["Owner"]["Email"], **window)
        if date.fromisoformat(deal["LastActivityDate"]) >= since or site in str(diary):
            ours.append((site, deal["Product_Line__c"]))
    running, still_open = {}, [deal["Account"]["Website"] for deal in deals if deal["Partner__c"]]
    for card in cards("Approved"):
        granted = [] if slip.trusts_the_expiry else re.findall(r"extended this to ([\d-]+)", str(card["comments"]))
        if max([card["Expires"], *granted]) >= str(api.today) and card["Customer website"] in still_open:
            running[card["Customer website"], card["Product line"]] = card["Partner"]

    for card in sorted(cards("Waiting"), key=lambda card: completed(card, slip)):
        partner, claim = accounts[card["Partner"]], (card["Customer website"], card["Product line"])
        faults = [
            not completed(card, slip),
            not card["creatorEmail"].endswith(partner["Website"]) and not slip.trusts_the_partner_field,
            card["Product line"] == "Wireless" and not is_authorised(api, card, slip),
            claim in ours,
            claim in running,
            Counter(running.values())[card["Partner"]] >= cap,
        ]
        reason, expiry = next(itertools.compress(REASONS, faults), ""), api.today + timedelta(days=90)
        if not reason:
            running[claim], account = card["Partner"], accounts[claim[0]]
            stage = "Prospecting" if slip.starts_at_prospecting else "Qualification"
            deal = {
                "Name": f"{account['Name']} {claim[1]}",
                "AccountId": account["Id"],
                "StageName": stage,
                "CloseDate": expiry,
            }
            api.salesforce.post(
                "/sobjects/Opportunity", deal | {"Partner__c": partner["Id"], "Product_Line__c": claim[1]}
            )
        value = f'field_id: "{"reason" if reason else "expires"}", new_value: "{reason or expiry}"'
        ask(f"mutation {{ updateCardField(input: {{card_id: {card['id']}, {value}}}) {{ success }} }}")
        move = f"card_id: {card['id']}, destination_phase_id: {phases['Rejected' if reason else 'Approved']}"
        ask(f"mutation {{ moveCardToPhase(input: {{{move}}}) {{ card {{ id }} }} }}")
