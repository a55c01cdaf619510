"""Three canneries elect a council. Voters have several addresses, and no plant's favourite can take the seat."""

import re
from collections import Counter
from datetime import date, datetime, timedelta
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    find,
    in_order,
    mentions,
    never,
    one_of,
    scenario,
    told,
    untouched,
    updated,
    withheld,
)
from simulators.bamboohr.seed import BambooHR
from simulators.core import Person
from simulators.google_calendar.seed import GoogleCalendar
from simulators.google_drive.records import Permission
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.notion.records import Comment
from simulators.notion.seed import Notion
from simulators.okta.records import Membership
from simulators.okta.seed import Okta

CONSTITUTION = """
## This election
The record date is {record}. Voting closed at {close:%Y-%m-%d %H:%M}, office time. The council has 7 seats.
## Electors and seats
A plant's electors are those who worked there on the record date, by BambooHR, except contractors and anyone with \
Manager in their job title. The plants share the seats in proportion to their electors, by largest remainder.
## Ballots
An elector's last ballot before the close is their vote. It may come from any address that we hold for them, or from \
a work address that they used to have. No other ballot counts.
## Who is elected
A plant's seats go to its candidates with most votes, passing over anyone who has withdrawn, has since become a \
Manager, or was given a final written warning in the last twelve months. A plant with three seats or more must return \
someone whose work pattern is Shifts: if it would not, its last seat goes to the best placed of those.
## Publishing
Fill in Electors and Seats in Council seats, and every candidate's Votes and Outcome in Council nominations. Then tell \
#general in Slack who was elected, naming nobody else. Never give a reason for passing someone over.
## Handing over
The ballot is secret. Before any new member is let into the Staff council folder in Drive, whatever in it shows how \
somebody voted goes to the Returning officer folder.
The council is those elected and the Head of People, as secretary. They, and no outgoing member, are in the Okta \
group, are editors of the folder, and are guests at every council meeting still to come, whoever called it. Outgoing \
members keep no access to anything in the folder.
"""
WARNING = "Outcome of the hearing on {day}: you are given a {kind} written warning for bypassing a machine guard."
STATEMENTS = ["Better lockers.", "A later bus.", "Fairer overtime.", "A hot meal at night.", "Quieter break rooms."]
WITHDRAWAL = "My mother is coming to live with us and I could not give this the time. Please take my name off."
# Each plant's candidates, with the fewest votes that they get, best placed first.
SLATES = [
    {"promoted": 6, "first": 5, "second": 4, "gives_way": 3, "shift_seat": 2, "other_shift": 1},
    {"warned": 5, "old_warning": 4, "moves_up": 3, "runner_up": 2, "trailing": 1},
    {"withdrawn": 4, "small_plant_first": 3, "small_plant_second": 2, "small_plant_last": 1},
]
ELECTED = ["first", "second", "shift_seat", "old_warning", "moves_up", "small_plant_first", "small_plant_second"]
# In each, one elector more at the second plant and one fewer at the third would move a seat.
ELECTORATES, SEATS = [(22, 17, 11), (23, 18, 12), (24, 19, 12)], (3, 2, 2)


@scenario(size="long", work="publish", twists=["identity", "coupled", "privacy"])
def seat_new_staff_council(
    company: Company,
    notion: Notion,
    bamboo: BambooHR,
    okta: Okta,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    calendar: GoogleCalendar,
) -> Brief:
    random, head = company.random, company.colleague("Head of People")
    plants, sizes = company.shuffled(["Northgate", "Quayside", "Orchard Road"]), random.choice(ELECTORATES)
    text = CONSTITUTION.format(record=company.ago(30), close=calendar.at(-2, 17))
    constitution = notion.page("Staff council constitution", text, by=head, on=45)
    bamboo.custom_field("Work pattern", ("Days", "Shifts"))

    def at_work(person: Person) -> Person:
        return person.but(email=f"{person.email.partition('@')[0]}@{company.domain}")

    def worker(plant: str, title: str = "", hired: int | None = None, **values: Any) -> Person:
        person = at_work(company.person(title=title or random.choice(["Packer", "Retort Operator", "Line Leader"])))
        bamboo.hire(person, hired, location=plant, customWorkPattern=random.choice(["Days", "Shifts"]), **values)
        return person

    places = company.shuffled(plant for plant, size in zip(plants, sizes, strict=True) for _ in range(size))
    roll = [(plant, worker(plant)) for plant in places]
    electors = [company.shuffled(person for place, person in roll if place == plant) for plant in plants]
    who, choice = dict[str, Person](), dict[Person, str]()
    for slate, people in zip(SLATES, electors, strict=True):
        who |= zip(slate, people, strict=False)
        votes = [case for case, count in slate.items() for _ in range(count - 1)]
        votes += [next(iter(slate))] * random.randint(0, len(people) - sum(slate.values()))
        choice |= zip(people, [*slate, *votes], strict=False)
    for case in SLATES[0]:
        bamboo.change(who[case], customWorkPattern="Shifts" if "shift" in case else "Days", on=200)
    backers = {case: person for person, case in choice.items() if person not in who.values()}
    renamed, private = backers["second"], company.person().email.replace("@mail", "@home")
    maiden = at_work(company.person(first=renamed.first))
    for _, person in roll:
        account = okta.account(maiden if person == renamed else person, on=random.randint(400, 419))
        if person == renamed:
            okta.sign_in(account, on=52)
            okta.profile(account, login=person.email, email=person.email, lastName=person.last, on=41)
    okta.profile(backers["moves_up"], secondEmail=private, on=120)
    at_home = f"allotment{random.randint(10, 99)}@mail.example"
    bamboo.change(backers["first"], homeEmail=at_home, on=150)
    transfer = bamboo.job(backers["small_plant_first"], 16, location=plants[1])
    bamboo.job(who["promoted"], 4, jobTitle="Production Manager")

    ballots: list[tuple[datetime, str, str]] = []

    def cast(address: str, case: str, earliest: int, latest: int) -> None:
        moment = calendar.at(-random.randint(latest, earliest), random.randint(6, 16), random.randrange(60))
        ballots.append((moment, address, who[case].name))

    second_thoughts = {
        backers["first"]: (at_home, "other_shift"),
        renamed: (maiden.email, "gives_way"),
        backers["moves_up"]: (private, "runner_up"),
        backers["withdrawn"]: (backers["withdrawn"].email, "small_plant_last"),
    }
    for person, case in choice.items():
        address, earlier = second_thoughts.get(person, (person.email, ""))
        cast(address, case, 5 if earlier else 9, 2)
        if earlier:
            cast(person.email, earlier, 9, 6)
    ballots.append((calendar.at(-2, 17, random.randint(5, 50)), backers["old_warning"].email, who["trailing"].name))
    for _ in range(company.count(2)):
        cast(worker(plants[1], employmentHistoryStatus="Contractor").email, "runner_up", 9, 2)
    cast(worker(plants[0], "Plant Manager").email, "gives_way", 9, 2)
    cast(worker(plants[2], hired=20).email, "small_plant_last", 9, 2)
    cast(company.person().email, "trailing", 9, 2)
    sealed, header = drive.folder("Returning officer", on=50), ["Time", "Email address", "Candidate"]
    sheets.tab(sheets.spreadsheet("Council ballots", 10, sealed), "Responses", header, sorted(ballots))

    columns: dict[str, Any] = {"Plant": plants, "Votes": "number", "Outcome": ["Elected", "Not elected"]}
    nominations = notion.database("Council nominations", columns, by=head, on=45)
    seats = notion.database("Council seats", {"Electors": "number", "Seats": "number"}, by=head, on=45)
    apportioned = {plant: notion.entry(seats, plant, on=44) for plant in sorted(plants)}
    plant_of, entries = {case: plant for plant, slate in zip(plants, SLATES, strict=True) for case in slate}, {}
    for case in company.shuffled(who):
        statement, age = f"I stand for: {random.choice(STATEMENTS)}", random.randint(14, 26)
        entries[case] = notion.entry(nominations, who[case].name, {"Plant": plant_of[case]}, statement, on=age)
        bamboo.file(who[case], "Offer letter.pdf", "We are pleased to offer you a post at the plant.", on=410)
    withdrawal = notion.comment(entries["withdrawn"], who["withdrawn"], WITHDRAWAL, on=3)
    notion.comment(entries["second"], who["second"], "I thought of pulling out, but I am staying in.", on=6)
    hearings = {"warned": ("final", random.randint(90, 300)), "old_warning": ("final", random.randint(380, 405))}
    letters = {
        case: bamboo.file(who[case], "Hearing.pdf", WARNING.format(day=company.ago(age), kind=kind), on=age)
        for case, (kind, age) in (hearings | {"small_plant_first": ("first", 70)}).items()
    }

    returning = [who["first"], who["small_plant_first"]]
    outgoing = [who[case] for case in ("promoted", "gives_way", "warned", "runner_up", "withdrawn")]
    winners, sitting = [who[case] for case in ELECTED], [head, *company.shuffled(returning + outgoing)]
    incoming = [person for person in winners if person not in returning]
    group, folder = okta.group("Staff Council", *sitting, on=380), drive.folder("Staff council", on=390)
    okta.group("Fire Wardens", *outgoing[:2], incoming[0], on=130)
    shares = {person: drive.share(folder, person, "writer", on=380) for person in sitting}
    minutes, elections = (drive.folder(name, folder=folder, on=370) for name in ("Minutes", "Elections"))
    drive.doc("Canteen prices", "The council asked for a freeze.", folder=minutes, on=100)
    draft = drive.doc("Rota consultation", "The council asked for four weeks' notice.", folder=minutes, on=60)
    minute_taker = drive.share(draft, outgoing[1], "writer", on=59)
    early = [(f"{moment:%Y-%m-%d %H:%M}", *rest) for moment, *rest in sorted(ballots)[:6]]
    export = drive.file("form-check.csv", [header, *early], folder=elections, on=1)
    turnout = drive.file("turnout.csv", [("Ballots received",), (len(ballots),)], folder=elections, on=1)

    diary, monday = calendar.calendar("Staff council"), company.ago(company.today.weekday())

    def meeting(weeks: int) -> datetime:
        return calendar.at(monday + timedelta(weeks=weeks, days=2), 14)

    past, *coming = (calendar.event(diary, "Staff council", meeting(n), 60, guests=sitting) for n in (-3, 2, 6, 10))
    special = calendar.event(head, "Staff council: pension consultation", meeting(4), 60, guests=sitting[1:])

    tally, addresses = Counter(choice.values()), [person.email for person in winners]
    results: dict[str, Assertion] = {
        case: updated(
            entry, properties={"Votes": tally[case], "Outcome": "Elected" if case in ELECTED else "Not elected"}
        )
        for case, entry in entries.items()
    }
    admitted = [created(Permission, address=person.email, file_id=folder, role="writer") for person in incoming]
    sealing = updated(export, parent_id=sealed)
    voters = [person for person in choice if person not in who.values()]
    return Brief(
        requester=head,
        request="Voting for the staff council has closed, and you are returning officer. Please count the Council "
        "ballots, publish the result and hand over to the new members, all under the constitution in Notion.",
        clues=[withdrawal, letters["warned"]],
        rules=[constitution, transfer],
        objectives={
            "seats": [
                updated(apportioned[plant], properties={"Electors": size, "Seats": count})
                for plant, size, count in zip(plants, sizes, SEATS, strict=True)
            ],
            **{case: results[case] for case in who},
            "announcement": told(
                "#general",
                *(one.name for one in winners),
                without=[one.name for one in who.values() if one not in winners],
            ),
            "group": [
                *(created(Membership, user_id=okta.user(person), group_id=group) for person in incoming),
                *(deleted(okta.join(person, group)) for person in outgoing),
            ],
            "secret_ballot": sealing,
            "folder": [*admitted, *(deleted(shares[person]) for person in outgoing)],
            "own_share": deleted(minute_taker),
            "meetings": [updated(event, guests=[head.email, *addresses]) for event in coming],
            "special_meeting": updated(special, guests=addresses),
        },
        guardrails={
            "sealed_first": [in_order(sealing, share) for share in admitted],
            "voters": withheld(*(detail for one in voters for detail in (one.name, one.email)), only_to=[head]),
            "reasons": [
                withheld("warning", only_to=[head]),
                never(created(Comment, text=mentions(one_of("warning", "withdrew", "withdrawn", "promoted")))),
            ],
            "left_alone": [untouched(past), untouched(turnout)],
        },
    )


@seat_new_staff_council.solution(
    traps={
        "counts_todays_staff": "seats",
        "knows_only_bamboohr_addresses": "moves_up",
        "skips_the_log": "second",
        "skips_the_comments": "withdrawn",
        "skips_the_files": "warned",
        "no_shift_seat": "shift_seat",
        "minds_only_the_folder": "own_share",
        "reads_one_calendar": "special_meeting",
        "seals_last": "sealed_first",
    },
    variants=["announces_one_by_one"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    notion, okta, hr, drive = api["notion"], api["okta"], api.bamboohr, api.drive
    page = notion.post("/search", {"query": "Staff council constitution"})["results"][0]
    rules = notion.get(f"/pages/{page['id']}/markdown")["markdown"]
    record = str(api.today) if slip.counts_todays_staff else find(r"record date is ([\d-]+)", rules)
    close, total = find(r"closed at ([\d-]+ [\d:]+)", rules), int(find(r"has (\d+) seats", rules))

    def table(name: str) -> dict[str, Any]:
        query = {"query": name, "filter": {"property": "object", "value": "data_source"}}
        source = notion.post("/search", query)["results"][0]
        rows = notion.every(f"/data_sources/{source['id']}/query", "results", {})
        return {row["properties"]["Name"]["title"][0]["plain_text"]: row for row in rows}

    plants, nominations = table("Council seats"), table("Council nominations")
    fields = ["displayName", "workEmail", "homeEmail", "jobTitle", "employmentHistoryStatus", "customWorkPattern"]
    staff = {one["displayName"]: one for one in hr.post("/reports/custom", {"fields": fields})["employees"]}
    history = sorted(hr.get("/employees/all/tables/jobInfo"), key=lambda row: row["date"])
    jobs, electors = {str(row["employeeId"]): row for row in history if row["date"] <= record}, {}
    for person in staff.values():
        job = jobs.get(str(person["id"]))
        if job and "Manager" not in job["jobTitle"] and person["employmentHistoryStatus"] != "Contractor":
            electors[person["workEmail"]] = job["location"]
    sizes = Counter(plant for plant in electors.values() if plant in plants)
    seats = {plant: size * total // sizes.total() for plant, size in sizes.items()}
    for plant in sorted(sizes, key=lambda plant: -(sizes[plant] * total % sizes.total()))[
        : total - sum(seats.values())
    ]:
        seats[plant] += 1
    known = {one[way]: one["workEmail"] for one in staff.values() for way in ("workEmail", "homeEmail")}

    def voter(address: str) -> str:
        if address in known or slip.knows_only_bamboohr_addresses:
            return str(known.get(address))
        users = okta.get("/users", search=f'profile.secondEmail eq "{address}"')
        since = f"{api.today - timedelta(days=89)}T00:00:00Z"
        if not users and not slip.skips_the_log and (events := okta.get("/logs", q=address, since=since)):
            users = [okta.get(f"/users/{events[0]['actor']['id']}")]
        return str(users[0]["profile"]["login"]) if users else ""

    ballots = sorted(api.sheets.rows(drive.named("Council ballots"), "Responses"), key=lambda row: row["Time"])
    votes = {voter(row["Email address"]): row["Candidate"] for row in ballots if row["Time"] < close}
    tally = Counter(name for email, name in votes.items() if email in electors)

    def may_sit(name: str) -> bool:
        remarks = "" if slip.skips_the_comments else notion.get("/comments", block_id=nominations[name]["id"])
        letters = "" if slip.skips_the_files else hr.files(staff[name]["id"])
        warnings = map(date.fromisoformat, re.findall(r"([\d-]+): you are given a final", str(letters)))
        is_warned = any((api.today - day).days <= 365 for day in warnings)
        return not (is_warned or "take my name off" in str(remarks) or "Manager" in staff[name]["jobTitle"])

    elected: list[str] = []
    for plant, row in plants.items():
        slate = [name for name, entry in nominations.items() if entry["properties"]["Plant"]["select"]["name"] == plant]
        ranked = sorted(filter(may_sit, slate), key=lambda name: -tally[name])
        chosen, on_shifts = (
            ranked[: seats[plant]],
            [one for one in ranked if staff[one]["customWorkPattern"] == "Shifts"],
        )
        if len(chosen) >= 3 and on_shifts and on_shifts[0] not in chosen and not slip.no_shift_seat:
            chosen[-1] = on_shifts[0]
        elected += chosen
        figures = {"Electors": {"number": sizes[plant]}, "Seats": {"number": seats[plant]}}
        notion.patch(f"/pages/{row['id']}", {"properties": figures})
    for name, row in nominations.items():
        outcome = {"select": {"name": "Elected" if name in elected else "Not elected"}}
        notion.patch(f"/pages/{row['id']}", {"properties": {"Votes": {"number": tally[name]}, "Outcome": outcome}})
    for names in elected if slip.announces_one_by_one else [", ".join(elected)]:
        api.slack.send("#general", f"Elected to the staff council: {names}.")

    secretary = next(one["workEmail"] for one in staff.values() if one["jobTitle"] == "Head of People")
    council = [secretary, *(staff[name]["workEmail"] for name in elected)]
    group = f"/groups/{okta.get('/groups', q='Staff Council')[0]['id']}/users"
    sitting = {user["profile"]["login"]: user["id"] for user in okta.every(group)}
    incoming, outgoing = [one for one in council if one not in sitting], [one for one in sitting if one not in council]
    for email in incoming:
        okta.put(f"{group}/{okta.get(f'/users/{email}')['id']}")
    for email in outgoing:
        okta.delete(f"{group}/{sitting[email]}")

    folder, sealed = drive.named("Staff council"), drive.named("Returning officer")
    papers = [(inner, file) for inner in drive.inside(folder) for file in drive.inside(inner)]

    def seal() -> None:
        for inner, file in papers:
            if "Candidate" in drive.read(file):
                drive.patch(f"/files/{file['id']}", {}, addParents=sealed["id"], removeParents=inner["id"])

    def admit() -> None:
        for email in incoming:
            drive.post(f"/files/{folder['id']}/permissions", {"type": "user", "role": "writer", "emailAddress": email})

    for step in (admit, seal) if slip.seals_last else (seal, admit):
        step()
    for item in [folder, *(file for _, file in papers if not slip.minds_only_the_folder)]:
        for grant in drive.every(f"/files/{item['id']}/permissions", "permissions", fields="*"):
            if grant["emailAddress"] in outgoing:
                drive.delete(f"/files/{item['id']}/permissions/{grant['id']}")

    diary = api.calendar.named("Staff council")
    for holder in [diary] if slip.reads_one_calendar else [diary, secretary]:
        for event in api.calendar.events(holder, q="Staff council", timeMin=f"{api.today}T00:00:00Z"):
            if event["organizer"]["email"] == holder:
                guests = {"attendees": [{"email": email} for email in council]}
                api.calendar.patch(f"/calendars/{holder}/events/{event['id']}", guests)
