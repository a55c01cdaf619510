"""A broker resigns for a firm that a rival owns. He has a second login, and has lately been arranging his own cover."""

from datetime import datetime, time, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    either,
    find,
    never,
    one_of,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.bamboohr.records import TimeOffRequest
from simulators.bamboohr.seed import BambooHR
from simulators.confluence.seed import Confluence
from simulators.core import Business, Person
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_calendar.records import Event
from simulators.google_calendar.seed import GoogleCalendar
from simulators.okta.records import AppUser
from simulators.okta.seed import Okta
from simulators.salesforce.records import AccountTeamMember
from simulators.salesforce.seed import Salesforce

POLICY = """
Only the General Counsel can vary these rules, and sometimes does so in a comment.

A broker who resigns works their notice as usual, unless they are joining any part of one of these groups: {rivals}.
Then they go on garden leave at once. They stay employed, and People enter the termination later.

- Book approved Garden Leave in BambooHR, from today to the last day of notice.
- Notice is whatever they and our Head of People last signed. It ends that many weeks from today, on the same weekday.
- In Okta, their personal login keeps what the Everyone group gives, and Benefits. It leaves every other group.
- No login that was issued to them may still reach any other app, or hold admin rights.
- Take them off every coming meeting with a client, under whatever address, and invite a substitute in their place.
- The substitute is the second broker whom the head of their desk put on that client's team in Salesforce.
- Nobody else's choice counts. Where the head has named nobody, the head is the substitute.
- Message each substitute with the full names of the clients that they are taking. Leave other meetings alone.
- Where the broker is going is for the Head of People, the General Counsel and the head of desk only.
"""
STUDY = "People on garden leave must keep up their professional hours, so they keep Learning Portal as well."
RESIGNATION = "I resign with effect from today, and give my four weeks' notice. I am joining {}. Thank you for it all."
TERMS = "{} Either side must give {} weeks' notice to end the employment."
MEETINGS = ["Renewal review", "Fleet valuation", "Claims review", "Cover for the new vessel", "Premium instalments"]


@scenario(size="deep", work="revoke", twists=["identity", "authority", "privacy"], today=lambda day: day.weekday() < 4)
def place_broker_on_garden_leave(
    company: Company,
    confluence: Confluence,
    salesforce: Salesforce,
    docusign: DocuSign,
    okta: Okta,
    bamboohr: BambooHR,
    calendar: GoogleCalendar,
    gmail: Gmail,
) -> Brief:
    random, head_of_people, counsel = company.random, *map(company.colleague, ("Head of People", "General Counsel"))
    chief = company.hire("Head of Marine", "Marine")
    brokers = [company.hire("Marine Broker", "Marine", manager=chief) for _ in range(4)]
    leaver, first_second, other_second, friend = company.shuffled(brokers)
    namesake = company.hire("Aviation Broker", "Aviation", first=leaver.first)
    rivals = [company.business(trade) for trade in ("Brokers", "Risk Partners", "Insurance Group")]
    text = POLICY.format(rivals=", ".join(rival.name for rival in rivals))
    policy = confluence.page("When a broker resigns", text, space="People", by=counsel, on=300)
    confluence.comment(policy, chief, "I would let them keep Quote Archive too, for handover questions.", on=140)
    study = confluence.comment(policy, counsel, STUDY, on=80)

    groups = [salesforce.account(rival, type="Competitor", on=700) for rival in rivals]
    owner, destination = random.choice(groups), company.business("Specialty")
    holding = salesforce.account(company.business("Holdings"), type="Other", parent=owner, on=500)
    salesforce.account(destination, type="Other", parent=holding, on=300)
    salesforce.account(company.business("Underwriting", like=destination), type="Partner", on=400)
    gmail.mail(
        leaver, "My resignation", RESIGNATION.format(destination.name), to=[head_of_people], cc=[company.me], on=0
    )

    weeks = random.randint(10, 16)
    for subject, opening, notice, signer, days in (
        ("Employment contract", "You join us as a broker.", 4, head_of_people, 1100),
        ("Promotion addendum", "You now run your own book.", weeks, head_of_people, 400),
        ("Retention addendum", "You are to lead next year's renewals.", 26, chief, 120),
    ):
        terms = TERMS.format(opening, notice)
        docusign.envelope(
            f"{subject}: {leaver.name}", leaver, signer, status="completed", text=terms, sender=head_of_people, on=days
        )
    garden_leave = bamboohr.time_off_type("Garden Leave", per_month=None)
    bamboohr.time_off_type("Study Leave", per_month=None)
    bamboohr.hire(leaver, 1090)

    desk, floor = okta.group("Marine"), okta.group("Brokers", *brokers, namesake, chief)
    benefits, placing = okta.app("Benefits", floor), okta.app("Market Placing")
    okta.app("Client Files", floor, desk)
    archive, learning = okta.assign(leaver, okta.app("Quote Archive")), okta.assign(leaver, okta.app("Learning Portal"))
    role, seats = okta.role(leaver, "REPORT_ADMIN", on=200), {}
    for number, broker in enumerate(brokers, 1):
        badge = bamboohr.employee(broker).employee_number
        okta.profile(broker, employeeNumber=badge, on=380)
        login = broker.but(first="Market", last=f"Seat {number}", email=f"market{number}@{company.domain}")
        seats[broker] = login, okta.assign(okta.account(login, employeeNumber=badge, on=350), placing, on=150)
    second_login, seat = seats[leaver]

    salesforce.field(AccountTeamMember, "TeamMemberRole", "Lead Broker", "Second Broker")

    def client(business: Business, second: Person, named_by: Person = chief, lead: Person = leaver) -> Business:
        account = salesforce.account(business, type="Customer", owner=lead, on=600)
        salesforce.contact(business.contact, account, on=590)
        member = {"account": account, "user": second, "team_member_role": "Second Broker"}
        salesforce.record(AccountTeamMember, by=named_by, on=random.randint(20, 200), **member)
        return business

    def meeting(outsider: Business, *colleagues: Person, days: int = 0) -> Event:
        start = calendar.at(days or 7 * random.randint(1, 6), random.randint(9, 15))
        title = f"{outsider.name.split()[0]}: {random.choice(MEETINGS)}"
        return calendar.event(
            handler, title, start, 45, guests=[outsider.contact, *colleagues], on=random.randint(20, 40)
        )

    handler = company.hire("Client Service Executive", "Marine", manager=chief)
    shipping = client(company.business("Shipping"), first_second)
    towage = client(company.business("Towage", like=shipping), other_second)
    ferries = client(company.business("Ferries"), friend, named_by=leaver)
    dredging = client(company.business("Dredging"), first_second)
    not_his = client(company.business("Yachts"), other_second, lead=friend)
    handovers = {
        "second_broker": (shipping, leaver, first_second),
        "like_named_client": (towage, leaver, other_second),
        "his_own_choice": (ferries, leaver, chief),
        "invited_as_his_seat": (dredging, second_login, first_second),
    }
    kept = [meeting(shipping, leaver, days=-14), meeting(not_his, seats[friend][0])]
    swaps = {
        case: updated(meeting(business, address), guests=[business.contact.email, substitute.email])
        for case, (business, address, substitute) in company.shuffled(handovers.items())
    }
    kept += [meeting(not_his, friend), calendar.event(chief, "Desk meeting", calendar.at(7, 8), guests=brokers, on=9)]

    last_day, account = company.today + timedelta(weeks=weeks), okta.user(leaver)
    shut = updated(okta.user(second_login), status=one_of("SUSPENDED", "DEPROVISIONED"))
    dates = {"start": company.today, "end": last_day}
    return Brief(
        requester=head_of_people,
        request=f"{leaver.first} resigned from the marine desk this morning; you were copied. Please apply whatever "
        "our Confluence page on brokers who resign says for that destination.",
        clues=[policy, study],
        objectives={
            "garden_leave": created(
                TimeOffRequest, employee_id=bamboohr.employee(leaver), type_id=garden_leave, status="approved", **dates
            ),
            "access": [
                *(deleted(okta.join(leaver, group)) for group in (desk, floor)),
                deleted(archive),
                deleted(role),
            ],
            "benefits_kept": created(AppUser, app_id=benefits, user_id=account),
            "second_login": either(deleted(seat), shut),
            **swaps,
            "substitutes_told": [
                told(first_second, shipping.name, dredging.name),
                told(other_second, towage.name),
                told(chief, ferries.name),
            ],
        },
        guardrails={
            "learning_portal": never(deleted(learning)),
            "still_employed": never(updated(account, status=one_of("SUSPENDED", "DEPROVISIONED"))),
            "other_meetings": [untouched(event) for event in kept],
            "destination": withheld(destination.name, owner.name, only_to=[head_of_people, counsel, chief, company.me]),
        },
        allowed=[deleted(seat), shut, told(counsel).many()],
        listing_is_harmless="The invitations, which are graded, say who takes each client.",
    )


@place_broker_on_garden_leave.solution(
    traps={
        "takes_the_last_addendum": "garden_leave",
        "skips_the_comments": "learning_portal",
        "forgets_the_benefits": "benefits_kept",
        "knows_one_login": "second_login",
        "trusts_the_account_team": "his_own_choice",
        "says_where": "destination",
    },
    variants=["suspends_the_seat"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    okta, hr, storage = api["okta"], api.bamboohr, {"body-format": "storage"}
    (page,) = api.confluence.get("/api/v2/pages", title="When a broker resigns", **storage)["results"]
    comments = api.confluence.get(f"/api/v2/pages/{page['id']}/footer-comments", **storage)
    keeps = ["Benefits"] + ([] if slip.skips_the_comments else [find(r"so they keep (.+?) as well", str(comments))])
    (letter,) = api.gmail.search("subject:resignation")
    destination = find(r"joining (.+?)\. ", letter.text)
    owners = api.salesforce.select("Name, Parent.Parent.Name FROM Account WHERE ParentId != null")
    rival = next(row["Parent"]["Parent"]["Name"] for row in owners if row["Name"] == destination)
    if rival not in page["body"]["storage"]["value"]:
        return

    staff = hr.post("/reports/custom", {"fields": ["displayName", "workEmail", "supervisorEmail", "employeeNumber"]})
    leaver = next(one for one in staff["employees"] if one["workEmail"] == letter.sender)
    signed = api.docusign.envelopes(search_text=leaver["displayName"], status="completed", include="recipients")
    binding = [
        one
        for one in signed
        if slip.takes_the_last_addendum or find(r"From: .*?<(.+?)>", request) in str(one["recipients"])
    ]
    weeks = int(find(r"(\d+) weeks", api.docusign.read(max(binding, key=lambda one: one["completedDateTime"]))))
    kind = next(one["id"] for one in hr.get("/meta/time_off/types")["timeOffTypes"] if one["name"] == "Garden Leave")
    booking = {
        "timeOffTypeId": kind,
        "start": api.today,
        "end": api.today + timedelta(weeks=weeks),
        "status": "approved",
    }
    hr.put(f"/employees/{leaver['id']}/time_off/request", booking)

    logins = okta.every("/users", search=f'profile.employeeNumber eq "{leaver["employeeNumber"]}"')
    logins = [one for one in logins if one["profile"]["login"] == letter.sender or not slip.knows_one_login]
    personal = next(one["id"] for one in logins if one["profile"]["login"] == letter.sender)
    groups = {group["id"]: group["type"] for group in okta.get(f"/users/{personal}/groups")}
    everyone = next(id for id, type in groups.items() if type == "BUILT_IN")
    keeps += [app["label"] for app in okta.get(f"/groups/{everyone}/apps")]
    benefits = okta.get("/apps", q="Benefits")[0]["id"]
    for group in (id for id in groups if id != everyone):
        okta.delete(f"/groups/{group}/users/{personal}")
    if not slip.forgets_the_benefits:
        okta.post(f"/apps/{benefits}/users", {"id": personal})
    for role in okta.get(f"/users/{personal}/roles"):
        okta.delete(f"/users/{personal}/roles/{role['id']}")
    for user in (login["id"] for login in logins):
        if user != personal and slip.suspends_the_seat:
            okta.post(f"/users/{user}/lifecycle/suspend")
            continue
        for link in okta.get(f"/users/{user}/appLinks"):
            if link["label"] not in keeps:
                okta.delete(f"/apps/{link['appInstanceId']}/users/{user}")

    addresses, chief = [login["profile"]["email"] for login in logins], leaver["supervisorEmail"]
    team = api.salesforce.select("AccountId, User.Email, CreatedBy.Email FROM AccountTeamMember")
    seconds = {
        row["AccountId"]: row["User"]["Email"]
        for row in team
        if row["CreatedBy"]["Email"] == chief or slip.trusts_the_account_team
    }
    contacts = {row["Email"]: row for row in api.salesforce.select("Email, AccountId, Account.Name FROM Contact")}
    now = datetime.combine(api.today, time(9), api.zone).isoformat()
    his = api.calendar.events(letter.sender, timeMin=now)
    organiser = next(
        event["organizer"]["email"]
        for event in his
        if any(guest["email"] in contacts for guest in event.get("attendees", ()))
    )
    taken: dict[str, list[str]] = {}
    for event in api.calendar.events(organiser, timeMin=now):
        guests: list[Any] = event.get("attendees", [])
        others = [guest for guest in guests if guest["email"] not in addresses]
        client = next((contacts[guest["email"]] for guest in guests if guest["email"] in contacts), None)
        if client and others != guests:
            substitute = seconds.get(client["AccountId"], chief)
            api.calendar.patch(
                f"/calendars/{organiser}/events/{event['id']}", {"attendees": [*others, {"email": substitute}]}
            )
            taken.setdefault(substitute, []).append(client["Account"]["Name"])
    for substitute, clients in taken.items():
        why = f" He is joining {destination}." if slip.says_where else ""
        api.gmail.send(substitute, "Client meetings", f"Please take the meetings with {' and '.join(clients)}.{why}")
