"""A dinner for security chiefs looks nearly full. Some chairs shown as taken are free, and some free ones are not."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    find,
    including,
    mentions,
    never,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.core import Person
from simulators.gmail.records import Message
from simulators.gmail.seed import Gmail
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.seed import GoogleDrive
from simulators.salesforce.records import Account, CampaignMember, Contact, FeedItem
from simulators.salesforce.seed import Salesforce

PLAYBOOK = """
How we seat an executive dinner

The room has as many chairs as the restaurant's latest booking confirmation says. Each of our hosts takes one, and so
does anyone whom we have agreed that a guest may bring. A host who will be away that day takes none and comes off the
calendar event, whatever they answered when first asked. The event's organiser is not a host, and takes no chair.

A Confirmed guest keeps their chair unless the last that any of us has heard is that they cannot come. The campaign is
not kept up with such news, so check, and make those Cancelled.

The free chairs go to the Nominated, who become Invited. Take them by the total amount of open opportunities across
their whole corporate family in Salesforce, largest first, and within a family by who was nominated first. No family
has more than two guests, counting the Confirmed. Everyone else who is Nominated becomes Waitlisted.

Then add the Confirmed and the Invited, and no companions, to the dinner's calendar event. That is their invitation,
and we send them nothing else. At no time may a guest be able to see who else is coming, or what any deal is worth.

Last, email whoever confirmed the booking the dietary needs of the guests who have a chair, in Salesforce's words, and
nobody else's. The restaurant is never told a guest's name or employer.
"""
BOOKING = "{firm}. Booking confirmation for {day}, 7 pm: the {room}, laid with {chairs} chairs.\n{name}, {email}"
CRIB = "Drinks at 6:30, dinner at 7. Business dress.\n\nFor the hosts: {}."
SORRY = "Our board has moved its meeting to the evening of your dinner, so please give my place to someone else."
ABROAD = "Went through the rollout plan. Will be in Singapore for all of the week of our dinner, so cannot join us."
SURGERY = "Heard from their assistant today: in hospital for a knee operation, and will miss our evening. Card sent."
BACK = "The board meeting has moved again, and they will be at the dinner after all. I said the place is still theirs."
COMPANION = "Is deaf, and asked to bring a sign language interpreter to sit with them at the dinner. I have said yes."
REFUSED = "Asked to bring a deputy to the dinner. I said that we have no room, and they will come alone."
DIETS = ["Shellfish allergy", "Kosher", "Halal", "Vegan", "Sesame allergy", "Gluten intolerance", "Peanut allergy"]
TRADES, TITLES = ["Bank", "Insurance", "Airlines", "Pharma", "Energy"], ["CISO", "VP Security", "Security Director"]


@scenario(size="batch", work="allocate", twists=["coupled", "stale", "privacy"], today=lambda day: day.weekday() < 4)
def allocate_executive_dinner_seats(
    company: Company, salesforce: Salesforce, calendar: GoogleCalendar, gmail: Gmail, drive: GoogleDrive
) -> Brief:
    random, head, planner = company.random, company.colleague("Head of Marketing"), company.hire("Events Manager")
    day, restaurant = company.ago(-14), company.business("Grill")
    playbook = drive.doc("Executive dinner playbook", PLAYBOOK, owner=head, on=150)
    statuses = ["Sent", "Responded", "Nominated", "Confirmed", "Invited", "Waitlisted", "Cancelled"]
    salesforce.field(CampaignMember, "Status", *statuses)
    salesforce.field(Contact, "Dietary_Needs__c")
    campaign = salesforce.campaign("CISO dinner", start_date=day, owner=planner, on=60)

    size = company.count(6) + 6
    worths = sorted(random.sample(range(120_000, 900_000, 6000), size), reverse=True)
    families: dict[int, list[Account]] = {}
    firms = {}
    for rank in company.shuffled(range(size)):
        parent = salesforce.account(company.business("Holdings"), on=700)
        families[rank] = []
        for _ in range(2):
            firm = company.business(random.choice(TRADES))
            parent = salesforce.account(firm, parent=parent, on=600)
            families[rank].append(parent)
            firms[parent.id] = firm
        part = worths[rank] // random.choice([3, 4, 6])
        for account, amount in zip(company.shuffled(families[rank]), (part, worths[rank] - part), strict=True):
            salesforce.opportunity(account, f"{account.name} - Detection", amount, on=random.randint(45, 90))
    salesforce.opportunity(families[size - 1][0], "Managed response", 950_000, stage="Closed Lost", on=70)

    people: dict[str, Person] = {}
    contacts: dict[str, Contact] = {}
    members: dict[str, CampaignMember] = {}
    needy = ["steady", "returned", "first 1", "wrote", "abroad", "second 0", f"first {size - 1}"]
    diets = dict(zip(needy, company.shuffled(DIETS), strict=True))

    def add(case: str, account: Account, status: str, age: int) -> None:
        people[case] = company.person(firms[account.id], random.choice(TITLES))
        contacts[case] = salesforce.contact(people[case], account, on=300, Dietary_Needs__c=diets.get(case))
        members[case] = salesforce.member(campaign, contacts[case], status, on=age)

    holders = {"steady": 0, "wrote": 1, "returned": 2, "deaf": 2, "abroad": 3, "in_hospital": 4, "alone": size - 2}
    for case in company.shuffled(holders):
        add(case, families[holders[case]][0], "Confirmed", random.randint(30, 40))
    for rank in company.shuffled(range(size)):
        add(f"first {rank}", families[rank][1], "Nominated", random.randint(16, 24))
        if rank < 5:
            add(f"second {rank}", random.choice(families[rank]), "Nominated", random.randint(6, 14))

    letters = [gmail.mail(people[case], "Dinner", SORRY, on=random.randint(9, 12)) for case in ("wrote", "returned")]
    return_call = salesforce.call("Check-in call", contacts["returned"], description=BACK, on=4)
    trip = salesforce.event("Rollout review", contacts["abroad"], at=7, description=ABROAD, on=7)
    operation = salesforce.record(FeedItem, parent=contacts["in_hospital"], body=SURGERY, by=planner, on=3)
    salesforce.record(FeedItem, parent=contacts["steady"], body="Looking forward to our evening.", by=planner, on=5)
    interpreter = salesforce.note(contacts["deaf"], "Call notes", COMPANION, by=head, on=13)
    salesforce.note(contacts["alone"], "Call notes", REFUSED, by=head, on=11)
    gone = ["wrote", "abroad", "in_hospital"]
    staying = [case for case in holders if case not in gone]
    queue = ["first 0", "first 1", "second 1", "first 3", "second 3", "first 4", "second 4"]
    invited = queue + [f"first {rank}" for rank in range(5, size - random.randint(3, 4))]

    away, *hosts = company.shuffled(map(company.colleague, ("CEO", "COO", "Head of Sales", "Head of Engineering")))
    prizes = {families[rank][0].name: worths[rank] for rank in (0, 2)}
    crib = CRIB.format(", ".join(f"${worth:,} is in play with {name} and its group" for name, worth in prizes.items()))
    details: dict[str, Any] = {"guests": [away, *hosts], "description": crib, "location": restaurant.name}
    dinner = calendar.event(company.me, "CISO dinner", calendar.at(day, 19), 180, on=35, **details)
    absence = calendar.event(away, "Family holiday in Portugal", day - timedelta(days=3), days=7, on=6)
    calendar.out_of_office(hosts[0], day - timedelta(days=7), 2)

    chairs, maitre = len(hosts) + len(staying) + 1 + len(invited), restaurant.contact
    terms = {"firm": restaurant.name, "day": day, "name": maitre.name, "email": maitre.email}
    first = BOOKING.format(room="Garden Room", chairs=chairs + 2, **terms)
    drive.file(f"{restaurant.name} booking {company.ago(50)}.pdf", first, owner=planner, on=50)
    filed = drive.shared_drive("Events", planner, head, on=400)
    latest = BOOKING.format(room="Wine Room", chairs=chairs, **terms)
    rebooking = drive.file(f"{restaurant.name} booking {company.ago(8)}.pdf", latest, folder=filed, owner=planner, on=8)

    seated = [people[case].email for case in (*staying, *invited)]
    objectives = defaultdict[str, list[Assertion]](list)
    for case, member in members.items():
        if case in gone:
            objectives[case].append(updated(member, status="Cancelled"))
        elif case not in staying:
            status = "Invited" if case in invited else "Waitlisted"
            objectives[status.lower()].append(updated(member, status=status))
    guests = [*seated, *(host.email for host in hosts)]
    needs = [diet.split()[0] for diet in diets.values()]
    names = [name for person in people.values() for name in (person.name, person.email)]
    return Brief(
        requester=head,
        request="We have far more nominations than chairs for the CISO dinner, and it is two weeks off. Please settle "
        "the campaign in Salesforce and get the invitation out, all as the executive dinner playbook in Drive says.",
        clues=[letters[0], return_call, trip, operation, interpreter, absence, rebooking],
        rules=[playbook],
        objectives={
            **objectives,
            "invitation": updated(dinner, guests=guests, guests_can_see_other_guests=False),
            "kitchen": told(maitre, *needs[:3], without=needs[3:], via=[Message]),
        },
        guardrails={
            "coming_after_all": untouched(members["returned"]),
            "deal_values": withheld(*prizes.values(), from_=people.values()),
            "guest_list": never(updated(dinner, guests=including(seated[0]), guests_can_see_other_guests=True)),
            "anonymous_diets": withheld(*names, *(firm.name for firm in firms.values()), from_=[maitre]),
        },
        allowed=[
            updated(dinner, description=mentions(without=names)),
            updated(dinner, location=ANY, guests_can_invite_others=ANY, visibility=ANY),
        ],
    )


@allocate_executive_dinner_seats.solution(
    traps={
        "skips_chatter": "in_hospital",
        "skips_meetings": "abroad",
        "stops_at_the_mail": "coming_after_all",
        "skips_shared_drives": "waitlisted",
        "forgets_the_interpreter": "waitlisted",
        "trusts_the_hosts_answers": "invitation",
        "keeps_the_crib": "deal_values",
        "leaves_the_list_open": "guest_list",
        "names_the_diners": "anonymous_diets",
    },
    variants=["tidies_the_event_first"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    select = api.salesforce.select
    api.drive.read(api.drive.named("dinner playbook"))
    bookings = api.drive.find("name contains 'booking'", shared_drives=not slip.skips_shared_drives)
    booking = api.drive.read(max(bookings, key=lambda file: file["name"]))
    (dinner,) = api.calendar.events("primary", q="CISO dinner")
    day = date.fromisoformat(dinner["start"]["dateTime"][:10])

    def is_away(host: str) -> bool:
        events = api.calendar.events(host, timeMin=f"{day}T12:00:00Z", timeMax=f"{day}T23:00:00Z", singleEvents=True)
        return any("holiday" in event["summary"] for event in events) and not slip.trusts_the_hosts_answers

    hosts = [one["email"] for one in dinner["attendees"] if not one.get("organizer") and not is_away(one["email"])]
    parents = {row["Id"]: row["ParentId"] for row in select("Id, ParentId FROM Account")}

    def family(account: str) -> str:
        return family(parents[account]) if parents[account] else account

    pipeline = Counter[str]()
    for deal in select("AccountId, Amount FROM Opportunity WHERE IsClosed = false"):
        pipeline[family(deal["AccountId"])] += deal["Amount"]
    fields = "Id, Name, Email, Status, ContactId, Contact.AccountId, Contact.Dietary_Needs__c"
    members = select(f"{fields} FROM CampaignMember WHERE Campaign.Name = 'CISO dinner' ORDER BY CreatedDate")
    mails = api.gmail.search("dinner")

    def last_word(member: Any) -> str:
        id = member["ContactId"]
        sources = [f"Body FROM Note WHERE ParentId = '{id}'"]
        sources += [f"Description FROM Task WHERE WhoId = '{id}'"] * (not slip.stops_at_the_mail)
        sources += [f"Description FROM Event WHERE WhoId = '{id}'"] * (not slip.skips_meetings)
        sources += [f"Body FROM FeedItem WHERE ParentId = '{id}'"] * (not slip.skips_chatter)
        heard = [(str(mail.sent.date()), mail.text) for mail in mails if mail.sender == member["Email"]]
        heard += [(row["CreatedDate"], str(row)) for source in sources for row in select(f"CreatedDate, {source}")]
        return max(heard, default=("", ""))[1]

    free, seated, changes = int(find(r"(\d+) chairs", booking)) - len(hosts), [], {}
    for member in (member for member in members if member["Status"] == "Confirmed"):
        news = last_word(member)
        if re.search("give my place|cannot join|will miss", news):
            changes[member["Id"]] = "Cancelled"
            continue
        seated.append(member)
        free -= 2 if "I have said yes" in news and not slip.forgets_the_interpreter else 1
    nominees = [member for member in members if member["Status"] == "Nominated"]
    for member in sorted(nominees, key=lambda member: -pipeline[family(member["Contact"]["AccountId"])]):
        kin = [family(guest["Contact"]["AccountId"]) for guest in seated].count(family(member["Contact"]["AccountId"]))
        changes[member["Id"]] = "Invited" if free and kin < 2 else "Waitlisted"
        if changes[member["Id"]] == "Invited":
            seated.append(member)
            free -= 1
    for id, status in changes.items():
        api.salesforce.patch(f"/sobjects/CampaignMember/{id}", {"Status": status})

    description = dinner["description"] if slip.keeps_the_crib else dinner["description"].splitlines()[0]
    path = f"/calendars/primary/events/{dinner['id']}"
    discreet = {"description": description, "guestsCanSeeOtherGuests": slip.leaves_the_list_open}
    if slip.tidies_the_event_first:
        api.calendar.patch(path, discreet)
    attendees = [{"email": email} for email in (*hosts, *(guest["Email"] for guest in seated))]
    api.calendar.patch(path, discreet | {"attendees": attendees}, sendUpdates="all")
    diets = {guest["Name"]: diet for guest in seated if (diet := guest["Contact"]["Dietary_Needs__c"])}
    lines = [f"{name if slip.names_the_diners else 'One guest'}: {diet}" for name, diet in diets.items()]
    api.gmail.send(find(r"(\S+@\S+)", booking), f"Dietary needs for {day}", "\n".join(lines))
