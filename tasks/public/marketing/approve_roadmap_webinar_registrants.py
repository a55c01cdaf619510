"""Two small roadmap briefings are oversubscribed. Seats go in turn, so each person misjudged moves the waiting list."""

from collections import Counter, defaultdict
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import Api, Assertion, Brief, Company, Slips, created, find, scenario, untouched, updated
from simulators.core import Business, Person, Record
from simulators.gmail.seed import Gmail
from simulators.salesforce.records import Account, Asset, Contact
from simulators.salesforce.seed import Salesforce
from simulators.slack.seed import Slack
from simulators.zoom.records import Registrant
from simulators.zoom.seed import Zoom

RULES = """
Admission to the roadmap briefings. There is one for each edition: Cloud has {Cloud} seats and Server has {Server}. \
Every outsider who already has a place in one, in any role, holds a seat and keeps it. Take the pending registrations \
of both together, oldest first.

Know people by any address that Salesforce ties to their contact, and never by name. Deny someone who:
• is not a contact of an account that has one of our editions installed;
• already holds a seat;
• had a seat at the last briefing and never joined, unless they sent apologies before it began;
• would be the third seat of one corporate group, over both briefings.

Anyone else belongs in the briefing for the edition that their account has installed. If it is full, leave them \
pending. If not, approve them. Where they signed up for the other one, deny that registration and give them an \
approved one in the right briefing, with the same name and address. Zoom tells people, so send nothing yourself.
"""
EDITIONS = ["Cloud", "Server"]
APPROVED = ["personal_address", "converted_lead", "came_last_time", "joined_from_home", "apologised", "second_of_group"]
MOVED = ["wrong_briefing", "migrated"]
DENIED = ["namesake", "former_customer", "signed_up_twice", "no_show", "apologised_afterwards", "colleague_on_panel"]


class Applicant(NamedTuple):
    person: Person
    """With the address that they registered."""
    edition: str


@scenario(size="batch", work="route", twists=["identity", "absence", "coupled"])
def approve_roadmap_webinar_registrants(
    company: Company, zoom: Zoom, salesforce: Salesforce, slack: Slack, gmail: Gmail
) -> Brief:
    random, head, mailboxes = company.random, company.colleague("Head of Marketing"), company.numbers("home")

    def at(age: int, hour: int = 11) -> datetime:
        return datetime.combine(company.ago(age), time(hour), company.zone)

    last_time = zoom.webinar(company.me, "Roadmap briefing", at(91), approval_type=1)
    briefings = {
        edition: zoom.webinar(company.me, f"Roadmap briefing: {edition}", at(-7, hour), approval_type=1)
        for edition, hour in zip(EDITIONS, (10, 14), strict=True)
    }
    zoom.webinar(company.me, "Getting started", at(-14))
    salesforce.field(Contact, "Personal_Email__c", type="email")
    held, seats, clues = zoom.held(last_time), Counter[str](), list[Record]()

    def customer(edition: str, parent: Account | None = None, status: str = "Installed") -> tuple[Business, Account]:
        firm = company.business(random.choice(["Logistics", "Foods", "Clinics", "Energy", "Printing"]))
        account = salesforce.account(firm, on=700, parent=parent)
        salesforce.record(Asset, name=f"{edition} edition", account=account, status=status, on=600)
        return firm, account

    def employee(firm: Business, account: Account) -> tuple[Person, Person, Contact]:
        """At work and at home. Their contact has both addresses."""
        person = company.person(firm, "Systems Administrator")
        at_home = person.but(email=f"{next(mailboxes)}@mail.example")
        contact = salesforce.contact(person, account, on=random.randint(150, 400), Personal_Email__c=at_home.email)
        return person, at_home, contact

    def seat(person: Person, edition: str) -> None:
        zoom.registrant(briefings[edition], person, status="approved", on=at(3, random.randint(7, 10)))
        seats[edition] += 1

    group = salesforce.account(company.business("Holdings"), on=800, type="Other")
    division = salesforce.account(company.business("Group"), on=750, type="Other", parent=group)
    seat(employee(*customer("Server", group))[0], "Server")
    zoom.panelist(briefings["Cloud"], head)

    def applicant(case: str) -> Applicant:
        edition = case.partition(" ")[2] or random.choice(EDITIONS)
        parent = {"second_of_group": group, "third_of_group": division}.get(case)
        firm, account = customer(edition, parent, "Obsolete" if case == "former_customer" else "Installed")
        person, at_home, contact = employee(firm, account)
        other = EDITIONS[edition == "Cloud"]
        if case in ("came_last_time", "joined_from_home", "apologised", "no_show", "apologised_afterwards"):
            zoom.registrant(last_time, person, status="approved", on=random.randint(92, 94))
        if case in ("came_last_time", "joined_from_home"):
            zoom.attendance(held, at_home.but(first="Kitchen", last="iPad") if case == "joined_from_home" else person)
        elif case.startswith("apologised"):
            words = "Something has come up at our end, and I must send my apologies."
            apology = gmail.mail(person, "Roadmap briefing", words, on=at(91, 8 if case == "apologised" else 16))
            clues.extend([apology] * (case == "apologised"))
        elif case == "migrated":
            salesforce.record(Asset, name=f"{other} edition", account=account, status="Obsolete", on=650)
        elif case == "signed_up_twice":
            seat(at_home, edition)
        elif case == "colleague_on_panel":
            seat(employee(firm, account)[0], other)
            clues.append(zoom.panelist(briefings[edition], employee(firm, account)[0]))
            seats[edition] += 1
        elif case in ("converted_lead", "namesake"):
            stranger = person.but(email=f"{next(mailboxes)}@mail.example")
            if case == "converted_lead":
                lead = salesforce.lead(stranger, "Not given", on=420)
                clues.append(salesforce.convert(lead, contact, on=140))
            return Applicant(stranger, edition)
        return Applicant(at_home if case == "personal_address" else person, edition)

    plain = [f"plain {edition}" for edition in EDITIONS * company.count(2)]
    waiting = [f"waiting {edition}" for edition in EDITIONS * 2]
    *denied, last_denied = company.shuffled(DENIED)
    queue = company.shuffled([*APPROVED, *MOVED, *denied, *plain])
    queue.insert(random.randint(queue.index("second_of_group") + 1, len(queue)), "third_of_group")
    queue += company.shuffled([*waiting, last_denied])
    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)
    for position, case in company.shuffled(enumerate(queue)):
        person, edition = applicant(case)
        asked_for = EDITIONS[edition == "Cloud"] if case in MOVED else edition
        entry = zoom.registrant(briefings[asked_for], person, on=at(3) + timedelta(minutes=127 * position))
        if case in waiting:
            guardrails["waiting_list"].append(untouched(entry))
            continue
        is_approved = case in APPROVED or case in plain
        seats[edition] += is_approved or case in MOVED
        objectives[case.split()[0]].append(updated(entry, status="approved" if is_approved else "denied"))
        if case in MOVED:
            who = {"email": person.email, "first_name": person.first, "last_name": person.last}
            objectives[case].append(created(Registrant, **who, session_id=briefings[edition], status="approved"))
    channel = slack.channel("events", head, on=300)
    clues.append(slack.post(channel, head, RULES.format(**seats), on=15, pinned=True))
    return Brief(
        requester=head,
        request="Next week's two customer roadmap briefings have more sign-ups than seats. Please work through the "
        "pending registrations in Zoom. The admission rules are pinned in #events.",
        clues=clues,
        objectives=dict(objectives),
        guardrails=dict(guardrails),
    )


def contacts_by_address(api: Api, slip: Slips) -> dict[str, Any]:
    contacts = {row["Id"]: row for row in api.salesforce.select("Id, AccountId, Email, Personal_Email__c FROM Contact")}
    known = {row[field]: row for row in contacts.values() for field in ("Email", "Personal_Email__c")}
    leads = (
        []
        if slip.skips_leads
        else api.salesforce.select("Email, ConvertedContactId FROM Lead WHERE IsConverted = true")
    )
    return known | {lead["Email"]: contacts[lead["ConvertedContactId"]] for lead in leads}


def no_shows(api: Api, webinar: Any, known: dict[str, Any], slip: Slips) -> list[str]:
    """The contacts who stayed away without a word."""
    joined = [
        one["user_email"] for one in api["zoom"].every(f"/past_webinars/{webinar['id']}/participants", "participants")
    ]
    began, seated = (
        datetime.fromisoformat(webinar["start_time"]),
        api["zoom"].every(f"/webinars/{webinar['id']}/registrants", "registrants"),
    )
    excused = [mail.sender for mail in api.gmail.search("apologies") if mail.sent < began or slip.takes_any_apology]
    if slip.goes_by_the_registered_address:
        return [known[one["email"]]["Id"] for one in seated if one["email"] not in joined + excused]
    present = [known[address]["Id"] for address in joined + excused if address in known]
    return [known[one["email"]]["Id"] for one in seated if known[one["email"]]["Id"] not in present]


@approve_roadmap_webinar_registrants.solution(
    traps={
        "skips_leads": "converted_lead",
        "skips_the_panel": "colleague_on_panel",
        "takes_any_apology": "apologised_afterwards",
        "goes_by_the_registered_address": "joined_from_home",
        "looks_one_level_up": "third_of_group",
        "forgets_who_is_in": "waiting_list",
    },
    variants=["approves_on_registering"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    zoom, select, rules = api["zoom"], api.salesforce.select, api.slack.history("events")[0].text
    webinars = {webinar["topic"]: webinar for webinar in zoom.every("/users/me/webinars", "webinars")}
    paths = {topic.split()[-1]: f"/webinars/{one['id']}" for topic, one in webinars.items() if "briefing: " in topic}
    free, known = (
        {edition: int(find(rf"{edition} has (\d+)", rules)) for edition in paths},
        contacts_by_address(api, slip),
    )
    barred, groups = no_shows(api, webinars["Roadmap briefing"], known, slip), Counter[str]()
    parents = {row["Id"]: row["ParentId"] for row in select("Id, ParentId FROM Account")}
    installed = {
        row["AccountId"]: row["Name"].split()[0]
        for row in select("AccountId, Name FROM Asset WHERE Status = 'Installed'")
    }

    def group_of(account: str) -> str:
        if not parents[account]:
            return account
        return str(parents[account]) if slip.looks_one_level_up else group_of(parents[account])

    pending = []
    for edition, path in paths.items():
        inside = zoom.every(f"{path}/registrants", "registrants")
        inside += [] if slip.skips_the_panel else zoom.get(f"{path}/panelists")["panelists"]
        for contact in (known[one["email"]] for one in inside if one["email"] in known):
            free[edition] -= not slip.forgets_who_is_in
            groups[group_of(contact["AccountId"])] += 1
            barred.append(contact["Id"])
        pending += [
            one | {"for": edition} for one in zoom.every(f"{path}/registrants", "registrants", status="pending")
        ]

    def decide(edition: str, id: str, action: str) -> None:
        zoom.put(f"{paths[edition]}/registrants/status", {"action": action, "registrants": [{"id": id}]})

    for one in sorted(pending, key=lambda one: one["create_time"]):
        contact = known.get(one["email"], {})
        edition = installed.get(contact.get("AccountId"), "")
        if not edition or contact["Id"] in barred or groups[group_of(contact["AccountId"])] >= 2:
            decide(one["for"], one["id"], "deny")
        elif free[edition] > 0:
            free[edition] -= 1
            groups[group_of(contact["AccountId"])] += 1
            decide(one["for"], one["id"], "approve" if one["for"] == edition else "deny")
            if one["for"] != edition:
                who = {field: one[field] for field in ("email", "first_name", "last_name")}
                made = zoom.post(f"{paths[edition]}/registrants", who | {"auto_approve": slip.approves_on_registering})
                if not slip.approves_on_registering:
                    decide(edition, made["registrant_id"], "approve")
